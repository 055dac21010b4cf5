#include "api/frame/service.h"

#include "lib/db/migrate.h"
#include "sql/api/frame.sql.h"

enum {
    BULK_PATIENCE = 30, /* times that with a request's statement */
};

static bool read_ledger(Service *service, GError **error) {
    g_auto(DbLoan) loan = db_pool_borrow(service->pool, error);
    service->zone = loan.db ? ledger_zone(loan.db, error) : NULL;
    g_autoptr(DbRows) rows = service->zone ? db_query(loan.db, error, sql_cursor_key) : NULL;
    if (!rows)
        return false;
    service->cursor_key = g_strdup(db_text(rows, 0, 0));
    service->public_id = g_compute_checksum_for_string(G_CHECKSUM_SHA256, service->cursor_key, -1);
    service->accounts = account_cache_new(service->zone);
    return true;
}

Service *service_new(const ApiOptions *options, GError **error) {
    Service *service = g_new0(Service, 1);
    service->options = *options;
    service->rules = rules_cache_new();
    service->statuses = status_cache_new();
    service->stops = stops_in_force_new();
    service->pool = db_pool_new(options->database, options->database_connections, options->statement_seconds,
                                options->database_wait_seconds);
    service->bulk_pool =
        db_pool_new(options->database, API_BULK_CONNECTIONS, BULK_PATIENCE * options->statement_seconds,
                    options->database_wait_seconds);
    if (!read_ledger(service, error))
        g_clear_pointer(&service, service_free);
    return service;
}

void service_free(Service *service) {
    if (!service)
        return;
    db_pool_free(service->pool);
    db_pool_free(service->bulk_pool);
    account_cache_free(service->accounts);
    rules_cache_free(service->rules);
    status_cache_free(service->statuses);
    stops_in_force_free(service->stops);
    g_clear_pointer(&service->zone, g_time_zone_unref);
    g_free(service->cursor_key);
    g_free(service->public_id);
    g_free(service);
}
