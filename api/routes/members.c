/* An account's members. Members that an admin adds are stored apart from those
 * that a cluster lists. */
#include "api/routes/members.h"

#include "api/routes/users.h"
#include "lib/db/locks.h"
#include "lib/ledger/names.h"
#include "lib/ledger/pools/caps.h"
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

bool notice_no_association(json_t *notices, Request *request, DbTable *pairs, GError **error) {
    g_autoptr(DbRows) row = db_query(request->db, error, sql_without_association, DB_TABLE(pairs));
    if (row && !db_is_null(row, 0, 0))
        notice_add(notices, "no_association",
                   "Slurm has no association for %s, so sbatch will refuse the jobs: add it with sacctmgr",
                   db_text(row, 0, 0));
    return row;
}

bool member_find_user(Request *request, const char *name, int32_t *user, GError **error) {
    if (g_str_equal(name, CAP_DEFAULT_USER))
        return fail(error, ERROR_INVALID, "bad_name", "* names the default cap: give a user's name");
    return user_find(request, name, true, user, error);
}

static json_t *put_member(Request *request, GError **error) {
    const Account *account = &request->account;
    const char *role = field_text(request->body, "role");
    int32_t user;
    if (!member_find_user(request, request_path(request, "user"), &user, error) ||
        !write_lock(request, account->id, NULL, error))
        return NULL;
    g_autoptr(DbRows) before =
        db_query(request->db, error, sql_put_member, DB_INT(account->id), DB_INT(user), DB_TEXT(role));
    g_autoptr(DbTable) pair = db_table_new(2);
    db_table_add(pair, DB_INT(account->id), DB_INT(user));
    g_autoptr(json_t) notices = json_array();
    if (!before || !notice_no_association(notices, request, pair, error))
        return NULL;
    json_t *member = row_or_not_found(find_members(request, &(Page){0}, user, error), error, "member");
    if (!member)
        return NULL;
    notice_new_account(notices, request);
    if (!g_str_equal(json_get_text(member, "role"), role))
        notice_add(notices, "follows_slurm",
                   "this user stays a manager while they are a coordinator in Slurm");
    json_object_update_new(member, json_pack("{ss sO}", "account", account->name, "notices", notices));
    return reply_with_entry(
        request, "member",
        json_pack("{si ss so}", "user_id", user, "role", role, "before", db_row_json(before, 0)), member,
        error);
}

static json_t *drop_member(Request *request, GError **error) {
    const Account *account = &request->account;
    int32_t user;
    /* An unknown name gets the same answer as a non-member, so that the caller cannot learn who exists. */
    lock_shared(request->db, LOCK_NAMES, 0);
    if (!name_id(request->db, NAME_USER, request_path(request, "user"), false, &user, error) ||
        !write_lock(request, account->id, NULL, error))
        return NULL;
    g_autoptr(DbRows) row = db_query(request->db, error, sql_drop_member, DB_INT(account->id), DB_INT(user));
    if (!row)
        return NULL;
    const char *role = db_text(row, 0, 0), *clusters = db_text(row, 0, 1);
    if (!role && clusters)
        return fail_null(error, ERROR_CONFLICT, "follows_slurm",
                         "this user is a member through Slurm on %s: remove the association there", clusters);
    if (!role)
        return fail_null(error, ERROR_NOT_FOUND, "unknown_member", "\"%s\" is not a member of %s",
                         request_path(request, "user"), account->name);
    json_t *notices = json_array();
    if (clusters)
        notice_add(notices, "follows_slurm", "this user stays a member through Slurm on %s", clusters);
    return reply_with_entry(request, "member_removal", json_pack("{si ss}", "user_id", user, "role", role),
                            json_pack("{ss ss so}", "account", account->name, "user",
                                      request_path(request, "user"), "notices", notices),
                            error);
}

const Route member_routes[] = {
    {"GET", "/v1/accounts/{account}/members", FOR_VIEWERS, .list = list_members},
    {"PUT", "/v1/accounts/{account}/members/{user}", FOR_ADMIN | FOR_LIMITED | FOR_MANAGER, put_member,
     ROUTE_MAKES_ACCOUNT,
     .body = FIELDS({"role", FIELD_CHOICE, FIELD_REQUIRED, CHOICES("member", "manager")}, OPTIONAL_REASON)},
    {"DELETE", "/v1/accounts/{account}/members/{user}", FOR_ADMIN | FOR_LIMITED | FOR_MANAGER, drop_member,
     .body = FIELDS(OPTIONAL_REASON)},
    {0},
};
