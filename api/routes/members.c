/* An account's members, one at a time or from a sheet. Members that an admin adds are stored apart from those
 * that a cluster lists. */
#include "lib/sheet/members.h"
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

/* `pairs` has (account, user). Being a member here does not let anyone submit a job. */
static bool notice_no_association(json_t *notices, Request *request, DbTable *pairs, GError **error) {
    g_autoptr(DbRows) row = db_query(request->db, error, sql_without_association, DB_TABLE(pairs));
    if (row && !db_is_null(row, 0, 0))
        notice_add(notices, "no_association",
                   "Slurm has no association for %s, so sbatch will refuse the jobs: add it with sacctmgr",
                   db_text(row, 0, 0));
    return row;
}

static json_t *put_member(Request *request, GError **error) {
    const Account *account = &request->account;
    const char *role = field_text(request->body, "role");
    int32_t user;
    if (!user_find(request, request_path(request, "user"), true, &user, error) ||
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

typedef struct {
    const Name *account, *user;
} MemberNames;

static MemberSheet *read_members(const Request *request, GError **error) {
    g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(fileno(request->upload), FALSE, error);
    return !file ? NULL
                 : member_sheet_read(g_mapped_file_get_contents(file), g_mapped_file_get_length(file),
                                     field_text(request->query, "encoding"),
                                     field_text(request->query, "account"), error);
}

/* Fills `table` with the rows by id, less those of erased people, and `accounts` with their accounts. */
static bool find_ids(Db *db, const GArray *rows, DbTable *table, DbTable *accounts, GError **error) {
    g_autoptr(Names) names = names_new();
    g_autofree MemberNames *pairs = g_new0(MemberNames, rows->len);
    const MemberRow *row = (const MemberRow *)rows->data;
    if (!names_lock(names, db, error))
        return false;
    for (guint i = 0; i < rows->len; i++) {
        if (!names_want_listed_user(names, db, row[i].user, NULL, &pairs[i].user, error))
            return false;
        if (pairs[i].user)
            pairs[i].account = names_want(names, NAME_ACCOUNT, row[i].account);
    }
    if (!names_sync(names, db, true, error))
        return false;
    for (guint i = 0; i < rows->len; i++) {
        if (!pairs[i].user)
            continue;
        db_table_add(table, DB_INT(pairs[i].account->id), DB_INT(pairs[i].user->id), DB_TEXT(row[i].role),
                     DB_TEXT(row[i].email));
        db_table_add(accounts, DB_INT(pairs[i].account->id));
    }
    return true;
}

static json_t *notices_of(const Request *request, const Sheet *sheet, DbTable *accounts, size_t erased,
                          GError **error) {
    g_autoptr(json_t) notices = json_array();
    if (!notice_new_accounts(notices, request, accounts, error))
        return NULL;
    if (erased > 0)
        notice_add(notices, "erased", "rows skipped because they name a person who was erased: %zu", erased);
    g_autofree char *ignored = g_strjoinv(", ", (char **)sheet_ignored(sheet));
    if (*ignored)
        notice_add(notices, "ignored_columns", "columns that were not read: %s", ignored);
    return g_steal_pointer(&notices);
}

static json_t *import_members(Request *request, GError **error) {
    Db *db = request->db;
    g_autoptr(MemberSheet) sheet = read_members(request, error);
    g_autoptr(DbTable) table = db_table_new(4);
    g_autoptr(DbTable) accounts = db_table_new(1);
    if (!sheet || !find_ids(db, sheet->rows, table, accounts, error))
        return NULL;
    g_autoptr(json_t) notices =
        notices_of(request, sheet->sheet, accounts, sheet->rows->len - db_table_rows(table), error);
    g_autoptr(DbRows) done =
        notices ? db_query(db, error, sql_import_members, DB_TABLE(table),
                           DB_BOOL(field_bool(request->query, "replace")), DB_BOOL(sheet->is_export))
                : NULL;
    if (!done)
        return NULL;
    g_autoptr(json_t) changes = db_json(done, 0, "_journalled");
    g_autoptr(DbTable) pairs = db_table_new(2);
    size_t i;
    const json_t *change;
    json_array_foreach (changes, i, change)
        if (json_is_string(json_array_get(change, 2)))
            db_table_add(pairs, DB_INT(json_integer_value(json_array_get(change, 0))),
                         DB_INT(json_integer_value(json_array_get(change, 1))));
    if (!notice_no_association(notices, request, pairs, error))
        return NULL;
    json_t *reply = db_row_json(done, 0);
    json_object_set(reply, "notices", notices);
    return reply_with_entry(request, "member_import", json_pack("{sO}", "members", changes), reply, error);
}

const Route member_routes[] = {
    {"GET", "/v1/accounts/{account}/members", FOR_VIEWERS, .list = list_members},
    {"PUT", "/v1/accounts/{account}/members/{user}", FOR_ADMIN | FOR_LIMITED, put_member, ROUTE_MAKES_ACCOUNT,
     .body = FIELDS({"role", FIELD_CHOICE, FIELD_REQUIRED, CHOICES("member", "manager")}, OPTIONAL_REASON)},
    {"DELETE", "/v1/accounts/{account}/members/{user}", FOR_ADMIN | FOR_LIMITED, drop_member,
     .body = FIELDS(OPTIONAL_REASON)},
    {"POST", "/v1/members/import", FOR_ADMIN, import_members, ROUTE_UPLOAD | ROUTE_BULK,
     .query =
         FIELDS(OPTIONAL_REASON, {"encoding", FIELD_NAME}, {"account", FIELD_NAME}, {"replace", FIELD_BOOL}),
     .body_bytes_max = SHEET_BYTES_MAX},
    {0},
};
