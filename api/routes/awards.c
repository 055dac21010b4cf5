#include "api/routes/awards.h"

#include "api/frame/payer.h"
#include "lib/ledger/names.h"
#include "sql/api/awards.sql.h"
#include "sql/api/members.sql.h"

bool resource_want(Request *request, const char *name, Resource *resource, json_t *notices, GError **error) {
    g_autoptr(DbRows) rows = db_query(request->db, error, sql_find_resource, DB_TEXT(name));
    if (!rows)
        return false;
    *resource = (Resource){db_id(rows, 0, 0), request_keep(request, g_strdup(name), g_free)};
    if (!resource->id && request->caller.user)
        return fail(error, ERROR_NOT_FOUND, "unknown_resource", "there is no resource \"%s\"", name);
    if (!db_is_null(rows, 0, 1))
        notice_add(notices, "uncharged_resource", "no tariff charges \"%s\" (they charge: %s)",
                   resource->name, db_text(rows, 0, 1));
    return resource->id || name_id(request->db, NAME_RESOURCE, name, true, &resource->id, error);
}

bool resource_of_account(Request *request, int32_t account, Resource *resource, GError **error) {
    g_autoptr(DbRows) only = db_query(request->db, error, sql_only_resource, DB_INT(account));
    *resource = (Resource){0};
    if (only && db_count(only) > 0)
        *resource = (Resource){db_id(only, 0, "id"),
                               request_keep(request, g_strdup(db_text(only, 0, "name")), g_free)};
    return only;
}

bool path_pool_lock(Request *request, Resource *resource, json_t *notices, GError **error) {
    notice_new_account(notices, request);
    if (!resource_want(request, request_path(request, "resource"), resource, notices, error))
        return false;
    g_autoptr(DbTable) pools = db_table_new(2);
    if (request->account.is_new)
        db_table_add(pools, DB_INT(request->account.id), DB_INT(resource->id));
    return payers_check_new_pools(request, pools, error) &&
           write_lock(request, request->account.id, resource->name, error);
}
