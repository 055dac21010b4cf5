#include "api/routes/utilisation.h"

#include "api/routes/handler.h"
#include "api/routes/usage.h"
#include "lib/allocation/partition.h"
#include "sql/api/utilisation.sql.h"

enum {
    DAYS_DEFAULT = 30
};

typedef enum {
    CORES,
    GPUS,
    DEVICE_KINDS
} DeviceKind;

static const struct {
    const char *used, *capacity, *ratio;
} members[DEVICE_KINDS] = {{"core_hours", "capacity_core_hours", "utilisation"},
                           {"gpu_hours", "capacity_gpu_hours", "gpu_utilisation"}};

Amount amount_of(const json_t *item, const char *key) {
    const char *text = json_get_text(item, key);
    Amount amount = 0;
    return text && amount_parse(text, &amount, NULL) ? amount : 0;
}

static void set_capacity(json_t *item, DeviceKind kind, Amount used, Amount capacity) {
    json_object_set_new(item, members[kind].capacity, capacity > 0 ? json_amount(capacity) : json_null());
    json_object_set_new(item, members[kind].ratio, json_ratio(used, capacity));
}

/* Slurm keeps no history of a partition's size, so today's counts for all days. */
static void find_partition_capacity(const json_t *facts, const char *name, int64_t seconds,
                                    Amount *device_s) {
    g_auto(Partition) partition = partition_find(facts, name ? name : "");
    for (const NodeGroup *group = partition.groups; group < partition.groups + partition.group_count;
         group++) {
        device_s[CORES] += (Amount)group->count * group->cpus * seconds;
        device_s[GPUS] += (Amount)group->count * group->gpus * seconds;
    }
}

/* Each item of the cluster in this row. */
static void add_capacities(json_t *items, bool by_partition, const DbRows *rows, int row) {
    g_autoptr(json_t) facts = by_partition ? db_json(rows, row, "facts") : NULL;
    for (size_t i = 0; i < json_array_size(items); i++) {
        json_t *item = json_array_get(items, i);
        if (g_strcmp0(json_get_text(item, "cluster"), db_text(rows, row, "name")) != 0)
            continue;
        Amount device_s[DEVICE_KINDS] = {0};
        if (by_partition) {
            find_partition_capacity(facts, json_get_text(item, "partition"), db_int(rows, row, "seconds"),
                                    device_s);
        } else {
            device_s[CORES] = db_amount(rows, row, "core_s");
            device_s[GPUS] = db_amount(rows, row, "gpu_s");
        }
        for (DeviceKind kind = 0; kind < DEVICE_KINDS; kind++)
            set_capacity(item, kind, amount_of(item, members[kind].used),
                         device_s[kind] * AMOUNT_ONE / SECONDS_PER_HOUR);
    }
}

json_t *utilisation_items(Request *request, const UtilisationQuery *query, GError **error) {
    g_autoptr(json_t) parameters =
        json_pack("{so so s[ss*] ss* ss* ss* ss*}", "from", json_day(query->from), "to", json_day(query->to),
                  "group_by", "cluster", query->by_partition ? "partition" : NULL, "account", query->account,
                  "branch", query->branch, "cluster", query->cluster, "partition", query->partition);
    g_autoptr(json_t) items = activity_items(request, parameters, error);
    if (!items)
        return NULL;
    /* An idle partition has a capacity too. */
    if (query->partition && json_array_size(items) == 0)
        json_array_append_new(items,
                              json_pack("{ss ss si ss ss}", "cluster", query->cluster, "partition",
                                        query->partition, "runs", 0, "core_hours", "0", "gpu_hours", "0"));
    GTimeZone *zone = request->service->zone;
    g_autoptr(DbRows) rows =
        db_query(request->db, error, sql_cluster_capacities, DB_INSTANT(zone_midnight(zone, query->from)),
                 DB_INSTANT(zone_midnight(zone, query->to + 1)));
    if (!rows)
        return NULL;
    for (int row = 0; row < db_count(rows); row++)
        add_capacities(items, query->by_partition, rows, row);
    return g_steal_pointer(&items);
}

void utilisation_add_up(json_t *total, const json_t *clusters) {
    for (DeviceKind kind = 0; kind < DEVICE_KINDS; kind++) {
        Amount used = 0, capacity = 0;
        for (size_t i = 0; i < json_array_size(clusters); i++) {
            const json_t *cluster = json_array_get(clusters, i);
            Amount own = amount_of(cluster, members[kind].capacity);
            capacity += own;
            used += own > 0 ? amount_of(cluster, members[kind].used) : 0;
        }
        set_capacity(total, kind, used, capacity);
    }
}

static json_t *item_json(const json_t *activity, bool by_partition) {
    static const char *const keys[] = {"cluster", "partition", "runs", "mean_wait_seconds"};
    json_t *item = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (by_partition || !g_str_equal(keys[i], "partition"))
            json_object_set_new(item, keys[i], json_pack("O?", json_object_get(activity, keys[i])));
    for (DeviceKind kind = 0; kind < DEVICE_KINDS; kind++) {
        const char *figures[] = {members[kind].used, members[kind].capacity, members[kind].ratio};
        for (size_t i = 0; i < G_N_ELEMENTS(figures); i++)
            json_object_set_new(item, figures[i], json_text(json_get_text(activity, figures[i])));
    }
    return item;
}

/* Activity shows an owner all that ran in a partition, when it is asked for that one partition. */
static json_t *owned_partitions(Request *request, const char *owner, UtilisationQuery query, GError **error) {
    g_autoptr(DbRows) rows = db_query(request->db, error, sql_partitions_of_owner, DB_SCOPE(request),
                                      DB_TEXT(request_folded(request, owner)));
    g_autoptr(json_t) items = rows ? json_array() : NULL;
    for (int row = 0; rows && row < db_count(rows); row++) {
        query.cluster = db_text(rows, row, "cluster");
        query.partition = db_text(rows, row, "partition");
        g_autoptr(json_t) found = utilisation_items(request, &query, error);
        if (!found)
            return NULL;
        json_array_extend(items, found);
    }
    return g_steal_pointer(&items);
}

static json_t *list_utilisation(Request *request, Page *page, GError **error) {
    const json_t *given = request->query;
    Day to = field_day_or(given, "to", MAX(request->today, field_day_or(given, "from", DAY_MIN)));
    const char *owner = field_text(given, "owner");
    UtilisationQuery query = {field_day_or(given, "from", MAX(to - DAYS_DEFAULT + 1, DAY_MIN)), to,
                              owner || g_strcmp0(field_text(given, "group_by"), "partition") == 0,
                              field_text(given, "account"), field_text(given, "branch")};
    g_autoptr(json_t) found =
        owner ? owned_partitions(request, owner, query, error) : utilisation_items(request, &query, error);
    if (!found)
        return NULL;
    g_autoptr(json_t) items = json_array();
    for (size_t i = 0; i < json_array_size(found); i++)
        json_array_append_new(items, item_json(json_array_get(found, i), query.by_partition));
    page->example = item_json(NULL, query.by_partition);
    return page_of_items(page, items);
}

const Route utilisation_routes[] = {
    {"GET", "/v1/utilisation", FOR_VIEWERS, .list = list_utilisation,
     .query =
         FIELDS({"group_by", FIELD_CHOICE, CHOICES("cluster", "partition")}, {"from", FIELD_DAY},
                {"to", FIELD_DAY}, {"account", FIELD_NAME}, {"branch", FIELD_NAME}, {"owner", FIELD_NAME})},
    {0},
};
