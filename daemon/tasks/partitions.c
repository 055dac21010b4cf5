#include "daemon/tasks/partitions.h"

#include "daemon/log.h"
#include "lib/allocation/scontrol.h"
#include "sql/daemon/partitions.sql.h"

bool partitions_are_read(const ClusterSettings *cluster) {
    return (cluster->source == SOURCE_SLURMDBD || cluster->source == SOURCE_SACCT) &&
           !source_is_retired(cluster);
}

static json_t *read_facts(const TaskContext *context, GError **error) {
    g_autoptr(Answer) answer =
        source_query(context->source, &(SourceQuery){QUERY_PARTITIONS}, (Bounds){context->stop}, error);
    return answer ? scontrol_read_facts(answer->scontrol->str, error) : NULL;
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
        log_warning("%s: cannot read the partitions, so quotes use the last ones that were read: %s",
                    context->cluster->section.name, message);
    return first_failure;
}
