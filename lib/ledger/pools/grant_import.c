#include "lib/ledger/pools/grant_import.h"

#include "sql/ledger/pools/grants.sql.h"

#include <inttypes.h>

typedef struct Candidate Candidate;
struct Candidate {
    Award award;
    Candidate *next; /* of the same pool and start */
    int taken_by;    /* the number of the row that it matches, or 0 */
};

static guint hash_start(const void *key) {
    const Award *award = key;
    return ((guint)award->account * 131 + (guint)award->resource) * 8191 + (guint)award->terms.starts;
}

static gboolean is_same_start(const void *left, const void *right) {
    const Award *a = left, *b = right;
    return a->account == b->account && a->resource == b->resource && a->terms.starts == b->terms.starts &&
           a->source == b->source;
}

/* Rows may share a pool and a start only where each has a reference or has been matched by its id. */
static bool check_distinct(const Import *import, GError **error) {
    g_autoptr(GHashTable) references = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) starts = g_hash_table_new(hash_start, is_same_start);
    for (ImportRow *row = import->rows; row < import->rows + import->count; row++) {
        Award *award = &row->change.after;
        if (award->is_revoked || row->change.before.revision)
            continue;
        const ImportRow *twin = award->reference ? g_hash_table_lookup(references, award->reference) : NULL;
        if (twin)
            return fail(error, ERROR_INVALID, "bad_sheet",
                        "row %d: reference \"%s\" is also in row %d: give each row its own reference",
                        row->number, award->reference, twin->number);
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
    g_autoptr(DbTable) keys = db_table_new(5);
    for (size_t i = 0; i < import->count; i++) {
        const Award *award = &import->rows[i].change.after;
        db_table_add(keys, DB_INT(award->account), DB_INT(award->resource), DB_DAY(award->terms.starts),
                     DB_TEXT(award->reference), DB_ID(award->terms.id));
    }
    return db_query(db, error, sql_import_candidates, DB_TABLE(keys));
}

static bool take(ImportRow *row, Candidate *stored, GError **error) {
    if (stored->taken_by)
        return fail(error, ERROR_INVALID, "bad_sheet",
                    "rows %d and %d both name grant %" PRId64
                    ": for a new grant, clear the id and the reference",
                    stored->taken_by, row->number, stored->award.terms.id);
    stored->taken_by = row->number;
    row->change.before = stored->award;
    return true;
}

static bool share_a_day(const Grant *a, const Grant *b) {
    return a->ends >= b->starts && b->ends >= a->starts;
}

/* The id counts only if the row still describes that grant. The row may be a copy, or from another ledger. */
static bool match_id(ImportRow *row, GHashTable *by_id, GError **error) {
    const Award *award = &row->change.after;
    Candidate *stored = g_hash_table_lookup(by_id, &award->terms.id);
    if (!stored || stored->award.account != award->account || stored->award.resource != award->resource ||
        !share_a_day(&stored->award.terms, &award->terms))
        return true;
    return take(row, stored, error);
}

static bool match_reference(ImportRow *row, GHashTable *by_reference, GError **error) {
    const Award *award = &row->change.after;
    Candidate *stored = award->reference ? g_hash_table_lookup(by_reference, award->reference) : NULL;
    if (!stored || award->is_revoked)
        return true;
    /* Next year's sheet with this year's references must not move this year's grants. */
    const Grant *terms = &stored->award.terms;
    if (share_a_day(terms, &award->terms))
        return take(row, stored, error);
    return stored->award.is_revoked ||
           fail(error, ERROR_CONFLICT, "reference_in_use",
                "row %d: reference \"%s\" belongs to grant %" PRId64 ", which starts on %s and shares no day "
                "with the row: give the new award a new reference, or amend that grant's dates",
                row->number, award->reference, terms->id, day_text(terms->starts).s);
}

/* Revoked grants come last in the chain. */
static bool match_start(ImportRow *row, GHashTable *by_start, GError **error) {
    const Award *award = &row->change.after;
    if (award->is_revoked)
        return true;
    Candidate *found = NULL;
    for (Candidate *stored = g_hash_table_lookup(by_start, award); stored; stored = stored->next) {
        if (stored->taken_by || (award->reference && stored->award.reference))
            continue;
        if (found && !stored->award.is_revoked)
            return fail(error, ERROR_CONFLICT, "ambiguous_row",
                        "row %d could mean grant %" PRId64 " or %" PRId64
                        ": give the row and one of them the same reference",
                        row->number, found->award.terms.id, stored->award.terms.id);
        found = found ? found : stored;
    }
    return !found || take(row, found, error);
}

static void inherit(const Import *import, const Award *before, Award *after) {
    after->terms.id = before->terms.id;
    after->revision = before->revision;
    after->reference = after->reference ? after->reference : before->reference;
    after->source = before->source;
    after->terms.amount += after->transferred - before->transferred;
    after->transferred = before->transferred;
    /* A transfer may move an amount that six decimals cannot show. */
    Amount difference = ABS(after->terms.amount - before->terms.amount);
    if ((before->transferred || before->source) && difference * 1000000 <= 2 * AMOUNT_ONE)
        after->terms.amount = before->terms.amount;
    if (import->keeps_carry_debt)
        after->terms.carry_debt = before->terms.carry_debt;
    if (import->keeps_slices) {
        after->terms.slice_months = before->terms.slice_months;
        after->terms.slice_carry = before->terms.slice_carry;
        after->terms.slice_borrow = before->terms.slice_borrow;
        after->terms.has_equal_slices = before->terms.has_equal_slices;
    }
}

static bool decide(const Import *import, ImportRow *row, GError **error) {
    GrantChange *change = &row->change;
    bool is_new = !change->before.revision;
    if (change->after.is_revoked && !is_new && !change->before.is_revoked)
        return fail(error, ERROR_CONFLICT, "bad_sheet",
                    "row %d says revoked, but grant %" PRId64
                    " is not: revoke the grant itself, or remove the row",
                    row->number, change->before.terms.id);
    if (change->after.is_revoked || change->before.is_revoked) {
        change->before = is_new ? change->after : change->before;
        row->outcome = IMPORT_LEFT_REVOKED;
        return true;
    }
    if (is_new && (change->after.transferred || change->after.source))
        return fail(error, ERROR_INVALID, "bad_sheet",
                    "row %d is part of a transfer, but matches no grant: to give its amount as a new grant, "
                    "clear its transferred and source cells",
                    row->number);
    inherit(import, &change->before, &change->after);
    if (!award_validate(&change->after, error)) {
        g_prefix_error(error, "row %d: ", row->number);
        return false;
    }
    if ((change->after.transferred || change->after.source) &&
        change->after.resource != change->before.resource)
        return fail(
            error, ERROR_CONFLICT, "already_transferred",
            "row %d: this grant is part of a transfer of %s: undo the transfer before changing the resource",
            row->number, change->before.resource_name);
    change->kind = is_new ? "grant" : "amend";
    if (is_new)
        row->outcome = IMPORT_CREATED;
    else
        row->outcome = award_is_same(&change->before, &change->after) ? IMPORT_UNCHANGED : IMPORT_AMENDED;
    return true;
}

typedef bool Matcher(ImportRow *row, GHashTable *candidates, GError **error);

static bool match_remaining_rows(const Import *import, Matcher *match, GHashTable *candidates,
                                 GError **error) {
    for (ImportRow *row = import->rows; row < import->rows + import->count; row++)
        if (!row->change.before.revision && !match(row, candidates, error))
            return false;
    return true;
}

DbRows *import_match(Db *db, const Import *import, GError **error) {
    g_autoptr(DbRows) rows = load_candidates(db, import, error);
    if (!rows)
        return NULL;
    g_autofree Candidate *stored = g_new0(Candidate, (size_t)db_count(rows));
    g_autoptr(GHashTable) by_id = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_autoptr(GHashTable) by_reference = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) by_start = g_hash_table_new(hash_start, is_same_start);
    for (int i = db_count(rows) - 1; i >= 0; i--) {
        Award *award = &stored[i].award;
        *award = award_from_row(rows, i);
        g_hash_table_insert(by_id, &award->terms.id, &stored[i]);
        /* An award whose grant was undone can be loaded again. */
        if (db_bool(rows, i, "was_undone"))
            continue;
        stored[i].next = g_hash_table_lookup(by_start, award);
        g_hash_table_insert(by_start, award, &stored[i]);
        if (award->reference)
            g_hash_table_insert(by_reference, (char *)award->reference, &stored[i]);
    }
    if (!match_remaining_rows(import, match_id, by_id, error) || !check_distinct(import, error) ||
        !match_remaining_rows(import, match_reference, by_reference, error) ||
        !match_remaining_rows(import, match_start, by_start, error))
        return NULL;
    for (ImportRow *row = import->rows; row < import->rows + import->count; row++)
        if (!decide(import, row, error))
            return NULL;
    return g_steal_pointer(&rows);
}
