#include "api/undo.h"

#include "api/awards.h"
#include "sql/api_entries.sql.h"

#include <inttypes.h>

static const struct {
    const char *kind;
    Undo *undo;
} undoable[] = {
    {"grant", undo_grant_change},        {"amend", undo_grant_change}, {"revoke", undo_grant_change},
    {"grant_import", undo_grant_import}, {"transfer", undo_transfer},  {"charge", undo_charge},
    {"opening", undo_opening},           {"refund", undo_refund},      {"move", undo_move},
    {"reprice", undo_repricing},
};

static Undo *find_undo(const UndoneEntry *entry, GError **error) {
    for (size_t i = 0; i < G_N_ELEMENTS(undoable); i++)
        if (g_str_equal(undoable[i].kind, entry->kind))
            return undoable[i].undo;
    int64_t whole = json_integer_value(json_object_get(entry->detail, "part_of"));
    if (whole && !g_str_equal(entry->kind, "undo"))
        return fail_null(error, ERROR_CONFLICT, "not_undoable",
                         "this is part of entry %" PRId64 ": undo that one", whole);
    return fail_null(error, ERROR_CONFLICT, "not_undoable",
                     "an entry of the kind \"%s\" cannot be undone: make the change that you want anew",
                     entry->kind);
}

static json_t *undo_entry(Request *request, GError **error) {
    db_queue(request->db, sql_lock_entry, DB_INT(request_id(request)));
    g_autoptr(DbRows) rows = db_query(request->db, error, sql_entry_to_undo, DB_INT(request_id(request)));
    if (!rows || db_count(rows) == 0)
        return rows ? not_found(error, "entry") : NULL;
    if (!db_is_null(rows, 0, 4))
        return fail_null(error, ERROR_CONFLICT, "already_undone", "entry %s has already undone it",
                         db_text(rows, 0, 4));
    g_autoptr(json_t) detail = db_json(rows, 0, 3);
    UndoneEntry entry = {request_id(request), db_text(rows, 0, 0), db_id(rows, 0, 1), db_id(rows, 0, 2),
                         detail};
    Undo *undo = find_undo(&entry, error);
    int64_t made = undo ? undo(request, &entry, error) : 0;
    return !made ? NULL
                 : json_pack("{sI sI ss}", "entry", (json_int_t)made, "undoes", (json_int_t)entry.id, "kind",
                             entry.kind);
}

const Route undo_routes[] = {
    {"POST", "/v1/entries/{id}/undo", FOR_ADMIN, undo_entry, ROUTE_BULK, .body = FIELDS(REASON_FIELD),
     .status = 201},
    {0},
};
