#include "daemon/tasks/partitions.h"

#include "daemon/log.h"
#include "daemon/source/slurm.h"
#include "lib/allocation/scontrol.h"
#include "lib/base/quantity.h"
#include "sql/daemon/partitions.sql.h"

bool partitions_are_read(const ClusterSettings *cluster) {
    return cluster_is_slurm(cluster) && !source_is_retired(cluster);
}

/* A partition with no limit of its own shows NONE, and is left out. */
static void add_overtime(json_t *limits, const char *name, const char *text) {
    const char *value = scontrol_value(text, "OverTimeLimit");
    int64_t minutes;
    if (g_strcmp0(value, "UNLIMITED") == 0)
        json_object_set_new(limits, name, json_integer(RUN_UNLIMITED));
    else if (value && count_parse(value, &minutes))
        json_object_set_new(limits, name, json_integer(MIN(minutes, INT32_MAX) * 60));
}

/* `overtime_s` is by partition, with the cluster's under "". `access` has an object for each partition. */
static void add_rules(json_t *facts, const char *output) {
    static const char *const keys[] = {"PartitionName", "QoS",     "AllowAccounts", "DenyAccounts",
                                       "AllowQos",      "DenyQos", "TRES",          "TRESBillingWeights"};
    json_t *overtime = json_object(), *access = json_array();
    add_overtime(overtime, "", output);
    g_auto(GStrv) lines = g_strsplit(output, "\n", 0);
    for (char **line = lines; *line; line++) {
        if (!g_str_has_prefix(*line, "PartitionName="))
            continue;
        add_overtime(overtime, scontrol_value(*line, "PartitionName"), *line);
        json_t *partition = json_object();
        for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
            const char *value = scontrol_value(*line, keys[i]);
            if (value && *value && !g_str_equal(value, "N/A") && !g_str_equal(value, "(null)"))
                json_object_set_new(partition, keys[i], json_text(value));
        }
        json_array_append_new(access, partition);
    }
    json_object_set_new(facts, "overtime_s", overtime);
    json_object_set_new(facts, "access", access);
}

static json_t *read_facts(const TaskContext *context, GError **error) {
    g_autofree char *output = slurm_get_partitions(context->cluster, (Bounds){context->stop}, error);
    json_t *facts = output ? scontrol_read_facts(output, error) : NULL;
    if (facts)
        add_rules(facts, output);
    return facts;
}

bool partitions_read(const TaskContext *context, GError **error) {
    if (!context->source)
        return true;
    g_autoptr(GError) failure = NULL;
    g_autoptr(json_t) facts = read_facts(context, &failure);
    if (facts)
        return db_exec(context->db, error, sql_store_slurm_facts, DB_INT(context->cluster->id),
                       DB_JSON(facts));
    if (*context->stop)
        return true;
    g_autofree char *message = g_utf8_make_valid(failure->message, -1);
    g_autoptr(DbRows) first_failure = db_query(context->db, error, sql_note_slurm_facts_error,
                                               DB_INT(context->cluster->id), DB_TEXT(message));
    if (first_failure && db_bool(first_failure, 0, 0))
        log_warning("%s: cannot read the partitions, so allot uses the last ones that were read: %s",
                    context->cluster->section.name, message);
    return first_failure;
}
