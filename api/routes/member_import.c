/* Loading members and their e-mail addresses from a sheet. */
#include "api/routes/notices.h"
#include "lib/ledger/names.h"
#include "lib/sheet/members.h"
#include "sql/api/members.sql.h"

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

static json_t *notices_of(const Request *request, const Sheet *sheet, DbTable *accounts, size_t erased,
                          GError **error) {
    g_autoptr(json_t) notices = json_array();
    if (!notice_new_accounts(notices, request, accounts, error))
        return NULL;
    if (erased > 0)
        notice_add(notices, "erased", "rows left out because they name a person who was erased: %zu", erased);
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
    if (!sheet || !resolve(db, sheet->rows, table, accounts, error))
        return NULL;
    g_autoptr(json_t) notices =
        notices_of(request, sheet->sheet, accounts, sheet->rows->len - db_table_rows(table), error);
    g_autoptr(DbRows) done = notices ? db_query(db, error, sql_import_members, DB_TABLE(table),
                                                DB_BOOL(field_bool(request->query, "replace")))
                                     : NULL;
    if (!done)
        return NULL;
    json_t *reply = db_row_json(done, 0);
    json_object_set(reply, "notices", notices);
    return reply_with_entry(request, "member_import",
                            json_pack("{so}", "members", db_json(done, 0, COLUMN_JOURNALLED)), reply, error);
}

const Route member_import_routes[] = {
    {"POST", "/v1/members/import", FOR_ADMIN, import_members, ROUTE_UPLOAD | ROUTE_BULK,
     .query =
         FIELDS(OPTIONAL_REASON, {"encoding", FIELD_NAME}, {"account", FIELD_NAME}, {"replace", FIELD_BOOL}),
     .body_bytes_max = SHEET_BYTES_MAX},
    {0},
};
