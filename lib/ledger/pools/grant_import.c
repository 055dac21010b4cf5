#include "lib/ledger/pools/grant_import.h"

#include "sql/ledger/pools/grants.sql.h"

#include <inttypes.h>

typedef struct Stored Stored;
struct Stored {
    Award award;
    Stored *next; /* of the same pool and start */
    bool is_taken;
};

static guint hash_start(const void *key) {
    const Award *award = key;
    return ((guint)award->account * 131 + (guint)award->resource) * 8191 + (guint)award->terms.starts;
}

static gboolean is_same_start(const void *left, const void *right) {
    const Award *a = left, *b = right;
    return a->account == b->account && a->resource == b->resource && a->terms.starts == b->terms.starts;
}

/* Rows may share a pool and a start only where each has a reference. */
static bool check_distinct(const Import *import, GError **error) {
    g_autoptr(GHashTable) references = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) starts = g_hash_table_new(hash_start, is_same_start);
    for (ImportRow *row = import->rows; row < import->rows + import->count; row++) {
        Award *award = &row->change.after;
        const ImportRow *twin = award->reference ? g_hash_table_lookup(references, award->reference) : NULL;
        if (twin)
            return fail(error, ERROR_INVALID, "bad_sheet",
                        "row %d: reference \"%s\" is also that of row %d: give each row its own", row->number,
                        award->reference, twin->number);
        twin = g_hash_table_lookup(starts, award);
        if (twin && !(award->reference && twin->change.after.reference))
            return fail(error, ERROR_INVALID, "bad_sheet",
                        "row %d has the account, resource and start of row %d: join them, or give each a "
                        "reference",
                        row->number, twin->number);
        g_hash_table_insert(starts, award, row);
        if (award->reference)
            g_hash_table_insert(references, (char *)award->reference, row);
    }
    return true;
}

static DbRows *load_candidates(Db *db, const Import *import, GError **error) {
    g_autoptr(DbTable) keys = db_table_new(4);
    for (size_t i = 0; i < import->count; i++) {
        const Award *award = &import->rows[i].change.after;
        db_table_add(keys, DB_INT(award->account), DB_INT(award->resource), DB_DAY(award->terms.starts),
                     DB_TEXT(award->reference));
    }
    return db_query(db, error, sql_import_candidates, DB_TABLE(keys));
}

static void take(ImportRow *row, Stored *stored) {
    stored->is_taken = true;
    row->change.before = stored->award;
}

static bool match_reference(ImportRow *row, GHashTable *by_reference, GError **error) {
    const Award *award = &row->change.after;
    Stored *stored = award->reference ? g_hash_table_lookup(by_reference, award->reference) : NULL;
    if (!stored)
        return true;
    /* Next year's sheet with this year's references must not move this year's grants. */
    const Grant *terms = &stored->award.terms;
    if (terms->ends >= award->terms.starts && award->terms.ends >= terms->starts)
        take(row, stored);
    else if (!stored->award.is_revoked)
        return fail(error, ERROR_CONFLICT, "reference_in_use",
                    "row %d: reference \"%s\" is that of grant %" PRId64
                    ", which starts on %s and shares no day "
                    "with the row: give a new award a new reference, or amend that grant's dates",
                    row->number, award->reference, terms->id, day_text(terms->starts).s);
    return true;
}

/* Grants that stand come before revoked ones in the chain. */
static bool match_start(ImportRow *row, GHashTable *by_start, GError **error) {
    const Award *award = &row->change.after;
    Stored *found = NULL;
    for (Stored *stored = g_hash_table_lookup(by_start, award); stored; stored = stored->next) {
        if (stored->is_taken || (award->reference && stored->award.reference))
            continue;
        if (found && !stored->award.is_revoked)
            return fail(error, ERROR_CONFLICT, "ambiguous_row",
                        "row %d could stand for grant %" PRId64 " or %" PRId64
                        ": give the row and one of them the same reference",
                        row->number, found->award.terms.id, stored->award.terms.id);
        found = found ? found : stored;
    }
    if (found)
        take(row, found);
    return true;
}

static void inherit(const Import *import, const Award *before, Award *after) {
    after->terms.id = before->terms.id;
    after->revision = before->revision;
    after->reference = after->reference ? after->reference : before->reference;
    after->transferred = before->transferred;
    after->terms.amount -= before->transferred;
    if (import->keeps_carry_debt)
        after->terms.carry_debt = before->terms.carry_debt;
    if (import->keeps_slices) {
        after->terms.slice_months = before->terms.slice_months;
        after->terms.slice_carry = before->terms.slice_carry;
        after->terms.slice_borrow = before->terms.slice_borrow;
    }
}

static bool decide(const Import *import, ImportRow *row, GError **error) {
    GrantChange *change = &row->change;
    inherit(import, &change->before, &change->after);
    if (!award_settle(&change->after, error)) {
        g_prefix_error(error, "row %d: ", row->number);
        return false;
    }
    if (change->after.transferred > 0 && change->after.resource != change->before.resource)
        return fail(
            error, ERROR_CONFLICT, "already_transferred",
            "row %d: %s has been transferred out of this grant: undo that before changing its resource",
            row->number, change->before.resource_name);
    change->kind = change->before.revision ? "amend" : "grant";
    if (!change->before.revision)
        row->outcome = IMPORT_CREATED;
    else if (change->before.is_revoked)
        row->outcome = IMPORT_LEFT_REVOKED;
    else
        row->outcome = award_is_same(&change->before, &change->after) ? IMPORT_UNCHANGED : IMPORT_AMENDED;
    return true;
}

static bool match_rows(const Import *import, GHashTable *by_reference, GHashTable *by_start, GError **error) {
    ImportRow *end = import->rows + import->count;
    for (ImportRow *row = import->rows; row < end; row++)
        if (!match_reference(row, by_reference, error))
            return false;
    for (ImportRow *row = import->rows; row < end; row++)
        if ((!row->change.before.revision && !match_start(row, by_start, error)) ||
            !decide(import, row, error))
            return false;
    return true;
}

DbRows *import_match(Db *db, const Import *import, GError **error) {
    g_autoptr(DbRows) rows = check_distinct(import, error) ? load_candidates(db, import, error) : NULL;
    if (!rows)
        return NULL;
    g_autofree Stored *stored = g_new0(Stored, (size_t)db_count(rows));
    g_autoptr(GHashTable) by_reference = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) by_start = g_hash_table_new(hash_start, is_same_start);
    for (int i = db_count(rows) - 1; i >= 0; i--) {
        Award *award = &stored[i].award;
        *award = award_from_row(rows, i, 0);
        stored[i].next = g_hash_table_lookup(by_start, award);
        g_hash_table_insert(by_start, award, &stored[i]);
        if (award->reference)
            g_hash_table_insert(by_reference, (char *)award->reference, &stored[i]);
    }
    return match_rows(import, by_reference, by_start, error) ? g_steal_pointer(&rows) : NULL;
}
