#include "api/routes/handler.h"

#include "lib/ledger/runs/retention.h"

static json_t *preview_retention(Request *request, GError **error) {
    return retention_preview(request->db, (int)field_integer(request->query, "days", 0), request->today,
                             error);
}

const Route retention_routes[] = {
    {"GET", "/v1/retention", FOR_STAFF, preview_retention, ROUTE_BULK,
     .query = FIELDS({"days", FIELD_INTEGER, .least = 1, .most = KEEP_RUNS_DAYS_MAX})},
    {0},
};
