/* Verifying the ledger: against its own facts (audit), a cluster's source (reconciliation) and sreport
 * (comparison). */
#include "api/frame/progress.h"
#include "api/routes/tasks.h"
#include "lib/audit/audit.h"
#include "lib/ledger/clusters.h"
#include "sql/api/runs.sql.h"

static json_t *run_audit(Db *db, G_GNUC_UNUSED void *context, Watch *watch, GError **error) {
    return audit_ledger(db, watch, error);
}

static json_t *audit(Request *request, GError **error) {
    g_autoptr(DbRows) rows = db_query(request->db, error, sql_count_all_runs);
    return rows ? progress_run(request, (LongWork){run_audit, .total = db_int(rows, 0, 0)}, error) : NULL;
}

static json_t *reconcile(Request *request, GError **error) {
    g_autoptr(Cluster) cluster = cluster_find(request->db, request_path(request, "cluster"), error);
    if (!cluster)
        return NULL;
    if (g_str_equal(cluster->source, "push"))
        return fail_null(error, ERROR_CONFLICT, "no_source",
                         "cluster %s has no source to read: compare a file with `allot import --dry-run`",
                         cluster->name);
    return task_start(request, cluster->id, "reconcile", request->body, error);
}

static json_t *compare(Request *request, GError **error) {
    g_autoptr(Cluster) cluster = cluster_find(request->db, request_path(request, "cluster"), error);
    if (!cluster)
        return NULL;
    if (g_str_equal(cluster->source, "push") || g_str_equal(cluster->source, "pbs"))
        return fail_null(error, ERROR_CONFLICT, "no_source",
                         "cluster %s has no sreport to compare with: that needs source = slurmdbd or sacct",
                         cluster->name);
    return task_start(request, cluster->id, "compare", request->body, error);
}

const Route audit_routes[] = {
    {"POST", "/v1/audits", FOR_STAFF, audit, ROUTE_READ_ONLY | ROUTE_BULK, .query = PROGRESS_QUERY},
    {"POST", "/v1/clusters/{cluster}/reconciliations", FOR_ADMIN, reconcile,
     .body =
         FIELDS({"from", FIELD_DAY, FIELD_REQUIRED}, {"to", FIELD_DAY, FIELD_REQUIRED}, {"fix", FIELD_BOOL}),
     .status = 202},
    {"POST", "/v1/clusters/{cluster}/comparisons", FOR_ADMIN, compare,
     .body = FIELDS({"from", FIELD_DAY, FIELD_REQUIRED}, {"to", FIELD_DAY, FIELD_REQUIRED}), .status = 202},
    {0},
};
