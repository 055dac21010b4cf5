/* An account's members. Those whom an admin names are kept apart from those whom a cluster lists. */
#include "api/routes/notices.h"
#include "api/routes/users.h"
#include "lib/db/locks.h"
#include "lib/ledger/names.h"
#include "sql/api/members.sql.h"

/* With a `user` of 0, all of them. */
static DbRows *find_members(Request *request, const Page *page, int32_t user, GError **error) {
    return db_query(request->db, error, sql_list_members, DB_INT(request->account.id), DB_PAGE(page),
                    DB_ID(user));
}

static json_t *list_members(Request *request, Page *page, GError **error) {
    int32_t only = request->account.sees_members ? 0 : request->caller.actor.user;
    return page_of_rows(page, find_members(request, page, only, error));
}

static json_t *put_member(Request *request, GError **error) {
    const Account *account = &request->account;
    const char *role = field_text(request->body, "role");
    int32_t user;
    if (!user_find(request, request_path(request, "user"), true, &user, error) ||
        !write_touch(request, account->id, NULL, error))
        return NULL;
    db_queue(request->db, sql_put_member, DB_INT(account->id), DB_INT(user), DB_TEXT(role));
    json_t *member = row_or_not_found(find_members(request, &(Page){0}, user, error), error, "member");
    if (!member)
        return NULL;
    json_t *notices = json_array();
    notice_new_account(notices, request);
    if (!g_str_equal(json_get_text(member, "role"), role))
        notice_add(notices, "follows_slurm",
                   "they stay a manager for as long as Slurm has them as a coordinator");
    json_object_update_new(member, json_pack("{ss so}", "account", account->name, "notices", notices));
    return reply_with_entry(request, "member", json_pack("{si ss}", "user_id", user, "role", role), member,
                            error);
}

static json_t *drop_member(Request *request, GError **error) {
    const Account *account = &request->account;
    int32_t user;
    /* A name that nobody has answers like any other that is no member's, so as not to tell who exists. */
    lock_shared(request->db, LOCK_NAMES, 0);
    if (!name_id(request->db, NAME_USER, request_path(request, "user"), false, &user, error) ||
        !write_touch(request, account->id, NULL, error))
        return NULL;
    g_autoptr(DbRows) row = db_query(request->db, error, sql_drop_member, DB_INT(account->id), DB_INT(user));
    if (!row)
        return NULL;
    const char *role = db_text(row, 0, 0), *clusters = db_text(row, 0, 1);
    if (!role && clusters)
        return fail_null(error, ERROR_CONFLICT, "follows_slurm",
                         "they are a member because Slurm says so on %s: remove them there", clusters);
    if (!role)
        return not_found(error, "member");
    json_t *notices = json_array();
    if (clusters)
        notice_add(notices, "follows_slurm", "they stay a member until Slurm no longer says so on %s",
                   clusters);
    return reply_with_entry(request, "member_removal", json_pack("{si ss}", "user_id", user, "role", role),
                            json_pack("{ss ss so}", "account", account->name, "user",
                                      request_path(request, "user"), "notices", notices),
                            error);
}

const Route member_routes[] = {
    {"GET", "/v1/accounts/{account}/members", FOR_VIEWERS, .list = list_members},
    {"PUT", "/v1/accounts/{account}/members/{user}", FOR_ADMIN | FOR_LIMITED, put_member, ROUTE_MAKES_ACCOUNT,
     .body = FIELDS({"role", FIELD_CHOICE, FIELD_REQUIRED, CHOICES("member", "manager")}, OPTIONAL_REASON)},
    {"DELETE", "/v1/accounts/{account}/members/{user}", FOR_ADMIN | FOR_LIMITED, drop_member,
     .body = FIELDS(OPTIONAL_REASON)},
    {0},
};
