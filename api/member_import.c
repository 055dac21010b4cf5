/* Loading members and their e-mail addresses from a sheet. */
#include "api/members.h"
#include "lib/ledger/listed_users.h"
#include "lib/records/sheet/members.h"
#include "sql/api_members.sql.h"

enum {
    COLUMN_JOURNALLED = 5
};

typedef struct {
    const Name *account, *user;
} Pair;

static MemberSheet *read_members(const Request *request, GError **error) {
    g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(fileno(request->upload), FALSE, error);
    return !file ? NULL
                 : member_sheet_read(g_mapped_file_get_contents(file), g_mapped_file_get_length(file),
                                     field_text(request->query, "encoding"),
                                     field_text(request->query, "account"), error);
}

/* Fills `table` with the rows by id, less those of erased people, and `accounts` with their accounts. */
static bool resolve(Db *db, const GArray *rows, DbTable *table, DbTable *accounts, GError **error) {
    g_autoptr(Names) names = names_new();
    g_autofree Pair *pairs = g_new0(Pair, rows->len);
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

static json_t *notices_of(Db *db, const Sheet *sheet, DbTable *accounts, size_t erased, GError **error) {
    g_autoptr(DbRows) fresh = db_query(db, error, sql_new_account_names, DB_TABLE(accounts));
    if (!fresh)
        return NULL;
    json_t *notices = json_array();
    if (db_int(fresh, 0, 0) > 0)
        notice_add(notices, "new_account", "new accounts (%s in all): %s", db_text(fresh, 0, 0),
                   db_text(fresh, 0, 1));
    if (erased > 0)
        notice_add(notices, "erased", "rows left out because they name a person who was erased: %zu", erased);
    g_autofree char *ignored = g_strjoinv(", ", (char **)sheet_ignored(sheet));
    if (*ignored)
        notice_add(notices, "ignored_columns", "columns that were not read: %s", ignored);
    return notices;
}

static json_t *import_members(Request *request, GError **error) {
    Db *db = request->db;
    g_autoptr(MemberSheet) sheet = read_members(request, error);
    g_autoptr(DbTable) table = db_table_new(4);
    g_autoptr(DbTable) accounts = db_table_new(1);
    if (!sheet || !resolve(db, sheet->rows, table, accounts, error))
        return NULL;
    g_autoptr(json_t) notices =
        notices_of(db, sheet->sheet, accounts, sheet->rows->len - db_table_rows(table), error);
    g_autoptr(DbRows) done = notices ? db_query(db, error, sql_import_members, DB_TABLE(table),
                                                DB_BOOL(field_bool(request->query, "replace")))
                                     : NULL;
    if (!done)
        return NULL;
    g_autoptr(json_t) detail = json_pack("{so}", "members", db_json(done, 0, COLUMN_JOURNALLED));
    Entry entry = write_entry(request, "member_import", detail);
    entry.reason = field_text(request->query, "reason");
    int64_t id = journal_add(db, &entry, error);
    json_t *reply = id ? db_row_json(done, 0) : NULL;
    if (reply)
        json_object_update_new(reply, json_pack("{sI sO}", "entry", (json_int_t)id, "notices", notices));
    return reply;
}

const Route member_import_routes[] = {
    {"POST", "/v1/members/import", FOR_ADMIN, import_members, ROUTE_UPLOAD | ROUTE_BULK,
     .query =
         FIELDS(OPTIONAL_REASON, {"encoding", FIELD_NAME}, {"account", FIELD_NAME}, {"replace", FIELD_BOOL}),
     .body_bytes_max = SHEET_BYTES_MAX},
    {0},
};
