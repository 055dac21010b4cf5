/* Working every charge and total out again. */
#include "api/frame/progress.h"
#include "api/routes/handler.h"
#include "lib/audit/audit.h"
#include "sql/api/runs.sql.h"

static json_t *run_audit(Db *db, G_GNUC_UNUSED void *context, Watch *watch, GError **error) {
    return audit_ledger(db, watch, error);
}

static json_t *audit(Request *request, GError **error) {
    g_autoptr(DbRows) rows = db_query(request->db, error, sql_count_all_runs);
    return rows ? progress_run(request, (LongWork){run_audit, .total = db_int(rows, 0, 0)}, error) : NULL;
}

const Route audit_routes[] = {
    {"POST", "/v1/audits", FOR_STAFF, audit, ROUTE_READ_ONLY | ROUTE_BULK, .query = PROGRESS_QUERY},
    {0},
};
