#include "daemon/tasks/capacity.h"

#include "daemon/log.h"
#include "daemon/source/command.h"
#include "lib/base/quantity.h"
#include "lib/base/resources.h"
#include "sql/daemon/capacity.sql.h"

/* A line is "START|END|cpu=224,mem=1000G,gres/gpu=6". The present size has no end. */
static void add_event(DbTable *sizes, const char *line, GString *buffer) {
    g_auto(GStrv) cells = g_strsplit(line, "|", 3);
    int64_t starts = 0, ends = 0;
    if (g_strv_length(cells) != 3 || !count_parse(cells[0], &starts) || starts == 0)
        return;
    Run size = run_blank();
    tres_read(cells[2], &size, buffer, NULL);
    if (size.cpus > 0)
        db_table_add(sizes, DB_INSTANT(starts), DB_INSTANT(count_parse(cells[1], &ends) ? ends : 0),
                     DB_INT(size.cpus), DB_INT(MAX(size.gpus, 0)));
}

/* slurmdbd records an event whenever the cluster's size changes, and sreport's figures come from those. No
 * charge needs them, so a failure only leaves the stored sizes as they are. */
static void read_events(const TaskContext *context, DbTable *sizes) {
    g_autofree char *cluster = g_strconcat("clusters=", context->cluster->slurm_name, NULL);
    const char *const words[] = {"sacctmgr", "-nP",           "list",  "event",
                                 "all_time", "event=cluster", cluster, "format=timestart,timeend,tres",
                                 NULL};
    g_autoptr(GError) failure = NULL;
    g_autofree char *output = slurm_command(context->cluster, (Bounds){context->stop}, words, &failure);
    if (failure && !*context->stop)
        log_info("%s: cannot read the cluster's size, so utilisation uses the last one that was read: %s",
                 context->cluster->section.name, failure->message);
    g_auto(GStrv) lines = g_strsplit(output ? output : "", "\n", 0);
    g_autoptr(GString) buffer = g_string_new(NULL);
    for (char **line = lines; *line; line++)
        add_event(sizes, *line, buffer);
}

bool capacity_read(const TaskContext *context, GError **error) {
    const ClusterSettings *cluster = context->cluster;
    g_autoptr(DbTable) sizes = db_table_new(4);
    if (cluster->capacity_cores || cluster->capacity_gpus)
        db_table_add(sizes, DB_NULL, DB_NULL, DB_INT(cluster->capacity_cores),
                     DB_INT(cluster->capacity_gpus));
    else if (cluster_is_slurm(cluster) && !source_is_retired(cluster))
        read_events(context, sizes);
    return db_exec(context->db, error, sql_store_cluster_sizes, DB_INT(cluster->id), DB_TABLE(sizes));
}
