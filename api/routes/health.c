/* What anyone may ask: whether allotd runs, whether it can answer, and what its API is. */
#include "api/openapi.h"
#include "api/routes/handler.h"
#include "sql/api/frame.sql.h"

static json_t *get_health(G_GNUC_UNUSED Request *request, G_GNUC_UNUSED GError **error) {
    return json_pack("{ss}", "status", "ok");
}

static json_t *get_readiness(Request *request, GError **error) {
    return db_exec(request->db, error, sql_reach_ledger) ? json_pack("{ss}", "status", "ready") : NULL;
}

static json_t *get_description(Request *request, G_GNUC_UNUSED GError **error) {
    return reply_bytes(request, "application/json",
                       g_bytes_new_static(openapi_text, sizeof openapi_text - 1));
}

const Route health_routes[] = {
    {"GET", "/healthz", FOR_ANYONE, get_health, ROUTE_NO_DATABASE},
    {"GET", "/readyz", FOR_ANYONE, get_readiness},
    {"GET", "/v1/openapi.json", FOR_ANYONE, get_description, ROUTE_NO_DATABASE},
    {0},
};
