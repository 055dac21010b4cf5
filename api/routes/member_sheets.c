/* Members, their e-mail addresses and their caps, from a sheet. */
#include "api/routes/awards.h"
#include "api/routes/members.h"
#include "lib/ledger/names.h"
#include "lib/ledger/pools/caps.h"
#include "lib/sheet/members.h"
#include "sql/api/members.sql.h"

typedef struct {
    const Name *account; /* NULL for the row of an erased person */
    const Name *user;    /* NULL for the default cap */
} RowNames;

typedef struct {
    Request *request;
    MemberSheet *sheet;
    Names *names;
    RowNames *rows;
    json_t *notices;
} MemberImport;

static void member_import_clear(MemberImport *import) {
    member_sheet_free(import->sheet);
    names_free(import->names);
    g_free(import->rows);
    json_decref(import->notices);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MemberImport, member_import_clear)

static const MemberRow *row_at(const MemberImport *import, guint index) {
    return &g_array_index(import->sheet->rows, MemberRow, index);
}

static MemberSheet *read_sheet(const Request *request, GError **error) {
    const json_t *query = request->query;
    const char *decimal = field_text(query, "decimal");
    MemberSheetOptions options = {field_text(query, "encoding"), field_text(query, "account"),
                                  field_text(query, "resource"), field_text(query, "per")};
    if (decimal)
        options.decimal = g_str_equal(decimal, "point") ? DECIMAL_POINT : DECIMAL_COMMA;
    g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(fileno(request->upload), FALSE, error);
    if (!file)
        return NULL;
    return member_sheet_read(g_mapped_file_get_contents(file), g_mapped_file_get_length(file), &options,
                             error);
}

static bool find_names(MemberImport *import, GError **error) {
    Db *db = import->request->db;
    import->rows = g_new0(RowNames, import->sheet->rows->len + 1);
    if (!names_lock(import->names, db, error))
        return false;
    size_t erased = 0;
    for (guint i = 0; i < import->sheet->rows->len; i++) {
        const MemberRow *row = row_at(import, i);
        RowNames *names = &import->rows[i];
        bool is_default = g_str_equal(row->user, CAP_DEFAULT_USER);
        if (!is_default && !names_want_listed_user(import->names, db, row->user, NULL, &names->user, error))
            return false;
        if (is_default || names->user)
            names->account = names_want(import->names, NAME_ACCOUNT, row->account);
        else
            erased++;
    }
    if (erased > 0)
        notice_add(import->notices, "erased", "rows skipped because they name a person who was erased: %zu",
                   erased);
    return names_sync(import->names, db, true, error);
}

/* The notice comes first, since after the lock every account looks new. */
static bool lock_accounts(const MemberImport *import, GError **error) {
    g_autoptr(DbTable) table = db_table_new(1);
    g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(int32_t));
    for (guint i = 0; i < import->sheet->rows->len; i++) {
        const Name *account = import->rows[i].account;
        if (!account)
            continue;
        db_table_add(table, DB_INT(account->id));
        g_array_append_val(ids, account->id);
    }
    if (!notice_new_accounts(import->notices, import->request, table, error))
        return false;
    return write_lock_accounts(ids, import->request, error);
}

/* `known` caches the ids: by the resource's name, or by the account's id for a row that names no resource. */
static int32_t resource_of(const MemberImport *import, guint index, json_t *known, GError **error) {
    Request *request = import->request;
    const MemberRow *row = row_at(import, index);
    int32_t account = import->rows[index].account->id;
    g_autofree char *key = row->resource ? g_strdup(row->resource) : g_strdup_printf(" %d", account);
    Resource resource = {(int32_t)json_get_integer(known, key)};
    if (resource.id)
        return resource.id;
    if (row->resource) {
        if (!resource_want(request, request_folded(request, row->resource), &resource, import->notices,
                           error))
            return 0;
    } else if (!resource_of_account(request, account, &resource, error)) {
        return 0;
    }
    if (!resource.id)
        return fail(
            error, ERROR_INVALID, "bad_sheet",
            "row %d does not say which resource its cap is for: add a resource column, or give --resource",
            row->number);
    json_object_set_new(known, key, json_integer(resource.id));
    return resource.id;
}

static DbRows *write_caps(const MemberImport *import, GError **error) {
    g_autoptr(DbTable) changes = cap_changes_new();
    g_autoptr(json_t) resources = json_object();
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < import->sheet->rows->len; i++) {
        const MemberRow *row = row_at(import, i);
        const RowNames *names = &import->rows[i];
        if (!row->has_cap || !names->account)
            continue;
        int32_t user = names->user ? names->user->id : 0, resource = resource_of(import, i, resources, error);
        if (!resource)
            return NULL;
        g_autofree char *key = g_strdup_printf("%d %d %d", names->account->id, user, resource);
        const MemberRow *earlier = g_hash_table_lookup(seen, key);
        if (earlier && (earlier->cap != row->cap || earlier->is_monthly != row->is_monthly))
            return fail_null(error, ERROR_INVALID, "bad_sheet",
                             "rows %d and %d give %s different caps: remove one", earlier->number,
                             row->number, row->user);
        if (earlier)
            continue;
        g_hash_table_insert(seen, g_steal_pointer(&key), (void *)row);
        cap_changes_add(changes, names->account->id, user, resource, &row->cap, row->is_monthly);
    }
    return member_caps_write(import->request->db, changes, error);
}

/* Lists the caps that changed: by name in the reply, and by id for the journal. */
static void describe_caps(const DbRows *caps, json_t *reply, json_t *detail) {
    json_t *shown = json_array(), *journalled = json_array();
    for (int row = 0; row < db_count(caps); row++) {
        if (!db_bool(caps, row, "_is_change"))
            continue;
        json_array_append_new(shown, db_row_json(caps, row));
        json_array_append_new(journalled, json_pack("[ii s o s]", db_id(caps, row, "_account"),
                                                    db_id(caps, row, "_user"), db_text(caps, row, "resource"),
                                                    db_json(caps, row, "cap"), db_text(caps, row, "per")));
    }
    json_object_set_new(reply, "caps", shown);
    json_object_set_new(detail, "caps", journalled);
}

static DbRows *write_members(const MemberImport *import, GError **error) {
    Request *request = import->request;
    g_autoptr(DbTable) table = db_table_new(4);
    bool has_skipped_email = false;
    for (guint i = 0; i < import->sheet->rows->len; i++) {
        const MemberRow *row = row_at(import, i);
        const RowNames *names = &import->rows[i];
        /* An address gets the alerts of all its owner's accounts. */
        const char *email = request->caller.user ? NULL : row->email;
        has_skipped_email |= email != row->email;
        if (names->user)
            db_table_add(table, DB_INT(names->account->id), DB_INT(names->user->id), DB_TEXT(row->role),
                         DB_TEXT(email));
    }
    if (has_skipped_email)
        notice_add(import->notices, "ignored_columns",
                   "the e-mail addresses were not read: only an admin can set them");
    return db_query(request->db, error, sql_import_members, DB_TABLE(table),
                    DB_BOOL(field_bool(request->query, "replace")), DB_BOOL(import->sheet->is_export));
}

/* `changes` has [account, user, role] for each member who changed. */
static bool add_notices(const MemberImport *import, const json_t *changes, GError **error) {
    g_autofree char *ignored = g_strjoinv(", ", (char **)sheet_ignored(import->sheet->sheet));
    if (*ignored)
        notice_add(import->notices, "ignored_columns", "columns that were not read: %s", ignored);
    g_autoptr(DbTable) pairs = db_table_new(2);
    size_t i;
    const json_t *change;
    json_array_foreach (changes, i, change)
        if (json_is_string(json_array_get(change, 2)))
            db_table_add(pairs, DB_INT(json_integer_value(json_array_get(change, 0))),
                         DB_INT(json_integer_value(json_array_get(change, 1))));
    return notice_no_association(import->notices, import->request, pairs, error);
}

static json_t *import_members(Request *request, GError **error) {
    g_auto(MemberImport) import = {request, read_sheet(request, error), names_new(), .notices = json_array()};
    if (!import.sheet || !find_names(&import, error) || !lock_accounts(&import, error))
        return NULL;
    g_autoptr(DbRows) members = write_members(&import, error);
    if (!members)
        return NULL;
    g_autoptr(DbRows) caps = write_caps(&import, error);
    g_autoptr(json_t) changes = db_json(members, 0, "_journalled");
    if (!caps || !add_notices(&import, changes, error))
        return NULL;
    json_t *reply = db_row_json(members, 0), *detail = json_pack("{sO}", "members", changes);
    describe_caps(caps, reply, detail);
    json_object_set(reply, "notices", import.notices);
    return reply_with_entry(request, "member_import", detail, reply, error);
}

const Route member_sheet_routes[] = {
    {"POST", "/v1/members/import", FOR_ADMIN | FOR_MANAGER, import_members, ROUTE_UPLOAD | ROUTE_BULK,
     .query =
         FIELDS(OPTIONAL_REASON, {"encoding", FIELD_NAME}, {"account", FIELD_NAME}, {"replace", FIELD_BOOL},
                {"resource", FIELD_NAME}, {"per", FIELD_CHOICE, CHOICES("period", "month")},
                {"decimal", FIELD_CHOICE, CHOICES("point", "comma")}),
     .body_bytes_max = SHEET_BYTES_MAX},
    {0},
};
