/* The most that one member may use of a pool. */
#include "lib/ledger/pools/caps.h"

#include "api/routes/awards.h"
#include "api/routes/users.h"
#include "lib/db/locks.h"
#include "lib/ledger/names.h"
#include "sql/api/members.sql.h"

static json_t *list_caps(Request *request, Page *page, GError **error) {
    const Account *account = &request->account;
    g_autoptr(AccountState) state =
        account_state_get(request->service->accounts, request->db,
                          (AccountVersion){account->id, account->version}, request->today, error);
    int32_t only = account->sees_members ? 0 : request->caller.actor.user;
    g_autoptr(GArray) caps = state ? member_caps_get(request->db, state, only, error) : NULL;
    if (!caps)
        return NULL;
    g_autoptr(json_t) items = json_array();
    for (guint i = 0; i < caps->len; i++) {
        const MemberCap *cap = &g_array_index(caps, MemberCap, i);
        OpenTotals open = member_open_totals(state, cap, request->now, request->service->zone);
        json_array_append_new(items,
                              json_pack("{ss ss so so so ss sb}", "user", cap->user_name, "resource",
                                        cap->resource, "cap", json_amount(cap->cap), "used",
                                        json_amount(cap->used), "reserved", json_amount(open.reserved), "per",
                                        cap_period_name(cap->is_monthly), "is_default", cap->is_default));
    }
    page_add_columns(page, NULL, COLUMNS("user", "resource", "cap", "used", "reserved", "per", "is_default"));
    return page_of_items(page, items);
}

/* A limited token must not learn whom the ledger knows. So an unknown user has no cap to lift (`user` is 0),
 * and is refused as a typo only where the caller sees everything. */
static bool find_capped_user(Request *request, bool is_set, int32_t *user, GError **error) {
    const char *name = request_path(request, "user");
    *user = 0;
    if (g_str_equal(name, CAP_DEFAULT_USER))
        return true;
    if (is_set)
        return user_find(request, name, !caller_sees_everything(&request->caller), user, error);
    lock_shared(request->db, LOCK_NAMES, 0);
    return name_id(request->db, NAME_USER, name, false, user, error);
}

/* A manager may have set them before the default came, and whoever sets the default must know. */
static bool notice_looser_caps(json_t *notices, Request *request, int32_t resource, GError **error) {
    g_autoptr(DbRows) row = db_query(request->db, error, sql_caps_looser_than_default,
                                     DB_INT(request->account.id), DB_INT(resource));
    if (row && !db_is_null(row, 0, 0))
        notice_add(notices, "looser_caps", "these members keep a cap of their own, which allows more: %s",
                   db_text(row, 0, 0));
    return row;
}

/* With no `amount` in the body, the cap is lifted. */
static json_t *change_cap(Request *request, GError **error) {
    const char *name = request_path(request, "user");
    int32_t user;
    g_autoptr(json_t) notices = json_array();
    Resource resource;
    bool is_set = field_is_given(request->body, "amount");
    if (!find_capped_user(request, is_set, &user, error) ||
        !path_pool_lock(request, &resource, notices, error))
        return NULL;
    Amount amount = field_amount(request->body, "amount", 0);
    bool is_monthly = g_strcmp0(field_text(request->body, "per"), "month") == 0;
    g_autoptr(DbTable) change = cap_changes_new();
    if (user || g_str_equal(name, CAP_DEFAULT_USER))
        cap_changes_add(change, request->account.id, user, resource.id, is_set ? &amount : NULL, is_monthly);
    g_autoptr(DbRows) row = member_caps_write(request->db, change, error);
    if (!row || (is_set && !user && !notice_looser_caps(notices, request, resource.id, error)))
        return NULL;
    if (!is_set && (db_count(row) == 0 || db_is_null(row, 0, "was")))
        return fail_null(error, ERROR_NOT_FOUND, "unknown_user", "\"%s\" has no cap of their own on %s", name,
                         resource.name);
    g_autoptr(json_t) before = json_pack("{so ss*}", "cap", db_json(row, 0, "was"), "per",
                                         db_bool(row, 0, "_was_monthly") ? "month" : NULL);
    g_autoptr(json_t) cap = db_json(row, 0, "cap");
    return reply_with_entry(request, "cap",
                            json_pack("{si ss sO ss* sO}", "user_id", user, "resource", resource.name, "cap",
                                      cap, "per", is_monthly ? "month" : NULL, "before", before),
                            json_pack("{ss ss ss sO ss sO sO}", "account", request->account.name, "user",
                                      name, "resource", resource.name, "cap", cap, "per",
                                      cap_period_name(is_monthly), "before", before, "notices", notices),
                            error);
}

const Route cap_routes[] = {
    {"GET", "/v1/accounts/{account}/caps", FOR_VIEWERS, .list = list_caps},
    {"PUT", "/v1/accounts/{account}/caps/{user}/{resource}", FOR_ADMIN | FOR_LIMITED | FOR_MANAGER,
     change_cap,
     .body = FIELDS({"amount", FIELD_AMOUNT, FIELD_REQUIRED},
                    {"per", FIELD_CHOICE, CHOICES("period", "month")}, OPTIONAL_REASON)},
    {"DELETE", "/v1/accounts/{account}/caps/{user}/{resource}", FOR_ADMIN | FOR_LIMITED | FOR_MANAGER,
     change_cap, .body = FIELDS(OPTIONAL_REASON)},
    {0},
};
