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
                              json_pack("{ss ss so so so}", "user", cap->user_name, "resource", cap->resource,
                                        "cap", json_amount(cap->cap), "used", json_amount(cap->used),
                                        "reserved", json_amount(open.reserved)));
    }
    page_add_columns(page, NULL, COLUMNS("user", "resource", "cap", "used", "reserved"));
    return page_of_items(page, items);
}

/* A limited token must not learn whom the ledger knows. So an unknown user has no cap to lift (`user` is 0),
 * and is refused as a typo only where the caller sees everything. */
static bool find_capped_user(Request *request, bool is_set, int32_t *user, GError **error) {
    const char *name = request_path(request, "user");
    if (is_set)
        return user_find(request, name, !caller_sees_everything(&request->caller), user, error);
    lock_shared(request->db, LOCK_NAMES, 0);
    return name_id(request->db, NAME_USER, name, false, user, error);
}

/* With no `amount` in the body, the cap is lifted. */
static json_t *change_cap(Request *request, GError **error) {
    int32_t account = request->account.id, user;
    g_autoptr(json_t) notices = json_array();
    Resource resource;
    bool is_set = field_is_given(request->body, "amount");
    if (!find_capped_user(request, is_set, &user, error) ||
        !path_pool_lock(request, &resource, notices, error))
        return NULL;
    Amount amount = field_amount(request->body, "amount", 0);
    g_autoptr(DbRows) earlier =
        db_query(request->db, error, sql_cap_before, DB_INT(account), DB_INT(user), DB_INT(resource.id));
    if (!earlier)
        return NULL;
    if (!is_set && db_count(earlier) == 0)
        return fail_null(error, ERROR_NOT_FOUND, "unknown_user", "\"%s\" has no cap on %s",
                         request_path(request, "user"), resource.name);
    g_autoptr(json_t) before =
        json_pack("{so}", "cap", db_count(earlier) > 0 ? json_amount(db_amount(earlier, 0, 0)) : json_null());
    if (!member_cap_set(request->db, account, user, resource.id, is_set ? &amount : NULL, error))
        return NULL;
    g_autoptr(json_t) cap = is_set ? json_amount(amount) : json_null();
    return reply_with_entry(
        request, "cap",
        json_pack("{si ss sO sO}", "user_id", user, "resource", resource.name, "cap", cap, "before", before),
        json_pack("{ss ss ss sO sO sO}", "account", request->account.name, "user",
                  request_path(request, "user"), "resource", resource.name, "cap", cap, "before", before,
                  "notices", notices),
        error);
}

const Route cap_routes[] = {
    {"GET", "/v1/accounts/{account}/caps", FOR_VIEWERS, .list = list_caps},
    {"PUT", "/v1/accounts/{account}/caps/{user}/{resource}", FOR_ADMIN | FOR_LIMITED, change_cap,
     .body = FIELDS({"amount", FIELD_AMOUNT, FIELD_REQUIRED}, OPTIONAL_REASON)},
    {"DELETE", "/v1/accounts/{account}/caps/{user}/{resource}", FOR_ADMIN | FOR_LIMITED, change_cap,
     .body = FIELDS(OPTIONAL_REASON)},
    {0},
};
