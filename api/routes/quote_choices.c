#include "api/routes/quote_choices.h"

#include "api/frame/cluster_rules.h"
#include "api/routes/handler.h"
#include "lib/allocation/partition.h"
#include "lib/base/quantity.h"
#include "lib/base/resources.h"
#include "lib/base/text.h"
#include "sql/api/quotes.sql.h"

#include <string.h>

#define GPU_TYPE "gres/gpu:"

/* A set of names is a JSON object from the name in lower case to the name. The first spelling stays. */
static void add_name(json_t *set, const char *name) {
    g_autofree char *key = name ? name_fold(name) : NULL;
    if (key && *key && !json_object_get(set, key))
        json_object_set_new(set, key, json_text(name));
}

static int compare_keys(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static json_t *sorted_names(json_t *set) {
    g_autoptr(GPtrArray) keys = g_ptr_array_new();
    const char *key;
    json_t *name, *list = json_array();
    json_object_foreach (set, key, name)
        g_ptr_array_add(keys, (char *)key);
    g_ptr_array_sort(keys, compare_keys);
    for (guint i = 0; i < keys->len; i++)
        json_array_append(list, json_object_get(set, keys->pdata[i]));
    return list;
}

typedef struct {
    json_t *of[MENTION_TRES + 1]; /* sets of names */
} Choices;

static void choices_clear(Choices *choices) {
    for (size_t i = 0; i < G_N_ELEMENTS(choices->of); i++)
        json_decref(choices->of[i]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Choices, choices_clear)

static Choices choices_new(void) {
    return (Choices){{json_object(), json_object(), json_object(), json_object()}};
}

/* Skips those that have a field of their own, and those that Slurm measures and no job asks for. */
static void add_tres(Choices *choices, const char *name) {
    static const char *const others[] = {"cpu",  "mem",   "node",        "gres/gpu",     "energy", "fs/disk",
                                         "vmem", "pages", "gres/gpumem", "gres/gpuutil", "*",      NULL};
    if (g_str_has_prefix(name, GPU_TYPE))
        add_name(choices->of[MENTION_GPU_TYPE], name + strlen(GPU_TYPE));
    else if (!word_is_among(name, others))
        add_name(choices->of[MENTION_TRES], name);
}

static void add_tres_list(Choices *choices, const char *list) {
    for (TresItem item; tres_next(&list, &item);) {
        g_autofree char *name = g_strndup(item.name, item.length);
        add_tres(choices, name);
    }
}

/* A node's size is that of the largest. With no groups, only the name is known. */
static json_t *describe_partition(const Partition *partition) {
    g_auto(Choices) own = choices_new();
    NodeGroup most = {0};
    for (const NodeGroup *group = partition->groups; group < partition->groups + partition->group_count;
         group++) {
        add_tres_list(&own, group->gres);
        most = (NodeGroup){.cpus = MAX(most.cpus, group->cpus),
                           .mem_kib = MAX(most.mem_kib, group->mem_kib),
                           .gpus = MAX(most.gpus, group->gpus)};
    }
    bool is_known = partition->group_count > 0;
    const JsonMember members[] = {
        {"name", json_text(partition->name)},
        {"is_default", json_boolean(partition->is_default)},
        {"whole_nodes", is_known ? json_boolean(partition->gives == GIVES_NODES) : json_null()},
        {"node_cpus", is_known ? json_integer(most.cpus) : json_null()},
        {"node_mem_gib",
         is_known ? json_amount(amount_scale(most.mem_kib, AMOUNT_ONE, KIB_PER_GIB)) : json_null()},
        {"node_gpus", is_known ? json_integer(most.gpus) : json_null()},
        {"gpu_types", is_known ? sorted_names(own.of[MENTION_GPU_TYPE]) : json_null()},
    };
    return object_of(members, G_N_ELEMENTS(members));
}

static void add_from_slurm(Choices *choices, const json_t *facts, json_t *partitions) {
    size_t index;
    json_t *each;
    json_array_foreach (json_object_get(facts, "partitions"), index, each) {
        g_auto(Partition) partition = partition_from_json(each);
        if (!partition.is_hidden)
            json_array_append_new(partitions, describe_partition(&partition));
    }
    json_array_foreach (json_object_get(facts, "qos"), index, each)
        add_name(choices->of[MENTION_QOS], json_string_value(each));
    /* A quote calculates billing from the weights. */
    json_array_foreach (json_object_get(facts, "tres"), index, each)
        if (!g_str_equal(json_string_value(each), "billing"))
            add_tres(choices, json_string_value(each));
}

static bool add_from_runs(Choices *choices, Request *request, const char *cluster, GError **error) {
    g_autoptr(DbRows) rows =
        db_query(request->db, error, sql_names_in_runs, DB_SCOPE(request), DB_TEXT(cluster));
    for (int row = 0; rows && row < db_count(rows); row++) {
        add_name(choices->of[MENTION_PARTITION], db_text(rows, row, 0));
        add_name(choices->of[MENTION_QOS], db_text(rows, row, 1));
        add_tres_list(choices, db_text(rows, row, 2));
    }
    return rows;
}

static void add_from_tariff(Choices *choices, const Tariff *tariff) {
    for (TariffMention kind = MENTION_PARTITION; kind <= MENTION_TRES; kind++) {
        g_autoptr(GPtrArray) names = tariff_mentions(tariff, kind);
        for (guint i = 0; i < names->len; i++)
            if (kind == MENTION_TRES)
                add_tres(choices, names->pdata[i]);
            else
                add_name(choices->of[kind], names->pdata[i]);
    }
}

enum {
    COLUMN_STAMP,
    COLUMN_IS_CONFIGURED,
    COLUMN_READ_AT,
    COLUMN_ERROR,
};

json_t *quote_choices(Request *request, const char *cluster, GError **error) {
    g_autoptr(DbRows) row = db_query(request->db, error, sql_slurm_facts_state, DB_TEXT(cluster));
    if (!row)
        return NULL;
    if (db_count(row) == 0)
        return not_found(error, "cluster");
    g_autoptr(ClusterRules) rules = cluster_rules_cached(request->service->rules, cluster);
    if (rules && !g_str_equal(rules->stamp, db_text(row, 0, COLUMN_STAMP)))
        g_clear_pointer(&rules, cluster_rules_unref);
    if (!rules && db_bool(row, 0, COLUMN_IS_CONFIGURED) &&
        !(rules = cluster_rules_load(request->service->rules, request->db, cluster, error)))
        return NULL;

    g_auto(Choices) choices = choices_new();
    g_autoptr(json_t) partitions = json_array();
    if (rules && rules->slurm_facts)
        add_from_slurm(&choices, rules->slurm_facts, partitions);
    else if (!add_from_runs(&choices, request, cluster, error))
        return NULL;
    else if (rules)
        add_from_tariff(&choices, rules->tariff);
    g_autoptr(json_t) names = sorted_names(choices.of[MENTION_PARTITION]);
    for (size_t i = 0; i < json_array_size(names); i++)
        json_array_append_new(partitions,
                              describe_partition(&(Partition){json_string_value(json_array_get(names, i))}));
    bool sees_errors = caller_sees_everything(&request->caller);
    const JsonMember members[] = {
        {"partitions", json_incref(partitions)},
        {"qos", sorted_names(choices.of[MENTION_QOS])},
        {"gpu_types", sorted_names(choices.of[MENTION_GPU_TYPE])},
        {"tres", sorted_names(choices.of[MENTION_TRES])},
        {"partitions_read_at", json_instant(db_int(row, 0, COLUMN_READ_AT))},
        {"partitions_error", json_text(sees_errors ? db_text(row, 0, COLUMN_ERROR) : NULL)},
    };
    return object_of(members, G_N_ELEMENTS(members));
}
