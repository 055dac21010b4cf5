/* The alerts that have been raised. */
#include "api/routes/handler.h"
#include "sql/api/events.sql.h"

static json_t *list_events(Request *request, Page *page, GError **error) {
    const json_t *query = request->query;
    return page_of_rows(page, db_query(request->db, error, sql_list_events, DB_SCOPE(request), DB_PAGE(page),
                                       DB_FIELD(query, "after"), DB_ACCOUNT_FILTER(request),
                                       DB_FIELD(query, "kind"), DB_FIELD(query, "from"),
                                       DB_BOOL(caller_sees_everything(&request->caller))));
}

const Route event_routes[] = {
    {"GET", "/v1/events", FOR_VIEWERS, .list = list_events,
     .query = FIELDS({"after", FIELD_INTEGER}, {"account", FIELD_NAME}, {"from", FIELD_DAY},
                     {"kind", FIELD_CHOICE,
                      CHOICES("threshold", "forecast", "expiring", "held_runs", "changed_runs",
                              "cluster_stalled", "cluster_recovered", "reload_failed", "non_member",
                              "cap_reached", "stopped", "enforcement_failing", "monthly_limit",
                              "missing_price", "month_closed", "closing_failed", "monthly_summary")})},
    {0},
};
