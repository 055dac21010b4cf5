/* Reading a cluster's source again, to prove that the ledger has all of it. */
#include "api/routes/tasks.h"
#include "lib/ledger/clusters.h"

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

const Route reconciliation_routes[] = {
    {"POST", "/v1/clusters/{cluster}/reconciliations", FOR_ADMIN, reconcile,
     .body =
         FIELDS({"from", FIELD_DAY, FIELD_REQUIRED}, {"to", FIELD_DAY, FIELD_REQUIRED}, {"fix", FIELD_BOOL}),
     .status = 202},
    {0},
};
