#include "lib/ledger/pools/grants.h"

#include "lib/ledger/tree.h"
#include "sql/ledger/pools/grants.sql.h"
#include "sql/ledger/runs/totals.sql.h"

#include <inttypes.h>

enum {
    HOURS_PER_DAY = 24,
    POOL_SLICES_MAX = 20000, /* bounds the time and memory of one balance */
};

Grant grant_from_row(const DbRows *rows, int row) {
    return (Grant){.id = db_int(rows, row, "id"),
                   .amount = db_amount(rows, row, "amount"),
                   .starts = db_day(rows, row, "starts"),
                   .ends = db_day(rows, row, "ends"),
                   .carry_debt = db_bool(rows, row, "carry_debt"),
                   .is_rate = !db_is_null(rows, row, "rate"),
                   .slice_months = db_id(rows, row, "slice_months"),
                   .slice_carry = db_id(rows, row, "slice_carry"),
                   .slice_borrow = db_id(rows, row, "slice_borrow"),
                   .has_equal_slices = db_bool(rows, row, "has_equal_slices")};
}

Award award_from_row(const DbRows *rows, int row) {
    return (Award){.terms = grant_from_row(rows, row),
                   .account = db_id(rows, row, "account"),
                   .resource = db_id(rows, row, "resource"),
                   .account_name = db_text(rows, row, "account_name"),
                   .resource_name = db_text(rows, row, "resource_name"),
                   .reference = db_text(rows, row, "reference"),
                   .rate = db_amount(rows, row, "rate"),
                   .transferred = db_amount(rows, row, "transferred"),
                   .source = db_int(rows, row, "source"),
                   .revision = db_id(rows, row, "revision"),
                   .is_revoked = db_bool(rows, row, "is_revoked")};
}

static json_t *slices_json(const Grant *terms) {
    if (!terms->slice_months)
        return json_null();
    return json_pack("{ss si si ss*}", "every", terms->slice_months == 1 ? "month" : "quarter", "carry",
                     terms->slice_carry, "borrow", terms->slice_borrow, "split",
                     terms->has_equal_slices ? "equal" : NULL);
}

static json_t *terms_json(const Award *award) {
    const Grant *terms = &award->terms;
    return json_pack("{so so so so so so sb so so sb}", "account", json_text(award->account_name), "resource",
                     json_text(award->resource_name), "amount", json_amount(terms->amount), "rate",
                     terms->is_rate ? json_amount(award->rate) : json_null(), "starts",
                     json_day(terms->starts), "ends", json_day(terms->ends), "carry_debt", terms->carry_debt,
                     "slices", slices_json(terms), "reference", json_text(award->reference), "revoked",
                     award->is_revoked);
}

json_t *award_json(const Award *award) {
    json_t *object = json_pack("{sI}", "id", (json_int_t)award->terms.id);
    json_object_update_new(object, terms_json(award));
    json_object_set_new(object, "transferred", json_amount(award->transferred));
    json_object_set_new(object, "source", award->source ? json_integer(award->source) : json_null());
    json_object_set_new(object, "revision", json_integer(award->revision));
    return object;
}

DbRows *award_load(Db *db, int64_t id, Award *award, GError **error) {
    g_autoptr(DbRows) rows = db_query(db, error, sql_award, DB_INT(id));
    if (rows && db_count(rows) == 0)
        return fail_null(error, ERROR_NOT_FOUND, "unknown_grant", "there is no grant %" PRId64, id);
    if (rows)
        *award = award_from_row(rows, 0);
    return g_steal_pointer(&rows);
}

bool award_validate(Award *award, GError **error) {
    Grant *terms = &award->terms;
    if (terms->is_rate && terms->ends == DAY_NONE)
        return fail(error, ERROR_INVALID, "bad_rate", "a rate needs an end: give ends a date");
    if (terms->is_rate && award->rate < 0)
        return fail(error, ERROR_INVALID, "bad_rate", "rate cannot be negative");
    if (terms->is_rate)
        terms->amount =
            award->rate * HOURS_PER_DAY * MAX(terms->ends - terms->starts + 1, 0) - award->transferred;
    if (terms->amount < 0 && award->transferred > 0 && terms->ends >= terms->starts)
        return fail(error, ERROR_CONFLICT, "already_transferred",
                    "%s has been transferred out of grant %" PRId64
                    ": undo the transfer first, or give a larger amount",
                    amount_text(award->transferred).s, terms->id);
    return grant_check(terms, error);
}

bool award_is_same(const Award *a, const Award *b) {
    const Grant *x = &a->terms, *y = &b->terms;
    return a->account == b->account && a->resource == b->resource && x->amount == y->amount &&
           x->starts == y->starts && x->ends == y->ends && x->carry_debt == y->carry_debt &&
           x->is_rate == y->is_rate && x->slice_months == y->slice_months &&
           x->slice_carry == y->slice_carry && x->slice_borrow == y->slice_borrow &&
           x->has_equal_slices == y->has_equal_slices && a->is_revoked == b->is_revoked &&
           g_strcmp0(a->reference, b->reference) == 0;
}

static void add_change(DbTable *table, GrantChange *change) {
    Award *award = &change->after;
    const Grant *terms = &award->terms;
    award->revision = change->before.revision + 1;
    g_autoptr(json_t) detail = terms_json(award);
    if (change->before.revision)
        json_object_set_new(detail, "before", terms_json(&change->before));
    db_table_add(table, DB_ID(terms->id), DB_INT(award->account), DB_INT(award->resource),
                 DB_AMOUNT(terms->amount), DB_DAY(terms->starts), DB_DAY(terms->ends),
                 DB_BOOL(terms->carry_debt), terms->is_rate ? DB_AMOUNT(award->rate) : DB_NULL,
                 DB_INT(terms->slice_months), DB_INT(terms->slice_carry), DB_INT(terms->slice_borrow),
                 DB_BOOL(award->is_revoked), DB_TEXT(award->reference), DB_INT(award->revision),
                 DB_TEXT(change->kind), DB_JSON(detail), DB_ID(change->undoes),
                 DB_BOOL(terms->has_equal_slices));
}

static bool fail_write(GError *cause, GError **error) {
    if (error_is(cause, "duplicate"))
        return fail(error, ERROR_CONFLICT, "reference_in_use",
                    "another grant has that reference: amend that grant, or choose another reference");
    g_propagate_error(error, g_error_copy(cause));
    return false;
}

static bool check_room(Db *db, const GrantChange *changes, size_t count, GError **error) {
    g_autoptr(DbTable) pools = db_table_new(2);
    for (size_t i = 0; i < count; i++)
        db_table_add(pools, DB_INT(changes[i].after.account), DB_INT(changes[i].after.resource));
    g_autoptr(DbRows) rows = db_query(db, error, sql_crowded_pool, DB_TABLE(pools), DB_INT(POOL_SLICES_MAX));
    if (rows && db_count(rows) > 0)
        return fail(error, ERROR_TOO_LARGE, "too_many_grants",
                    "a pool of %s would have more than %d grants and slices: amend a grant instead",
                    db_text(rows, 0, 0), POOL_SLICES_MAX);
    return rows;
}

/* Revoking one end of a transfer would create or destroy the hours that were moved. */
static bool check_revocation(Db *db, const GrantChange *change, GError **error) {
    const Award *award = &change->before;
    if (!change->after.is_revoked || award->is_revoked || !(award->transferred || award->source))
        return true;
    g_autoptr(DbRows) transfer = db_query(db, error, sql_last_transfer_of_grant, DB_INT(award->terms.id));
    if (!transfer || db_count(transfer) == 0)
        return transfer;
    /* The other account is not named, since the caller's token may not cover it. */
    return fail(error, ERROR_CONFLICT, "already_transferred",
                "grant %" PRId64 " is part of the transfer of %s %s in entry %s: "
                "undo that entry first, or amend the grant's amount or end",
                award->terms.id, amount_text(db_amount(transfer, 0, "amount")).s, award->resource_name,
                db_text(transfer, 0, "entry"));
}

static bool update_branches(Db *db, const GrantChange *changes, size_t count, GError **error) {
    g_autoptr(DbTable) standing = db_table_new(1);
    g_autoptr(DbTable) pools = db_table_new(2);
    for (size_t i = 0; i < count; i++) {
        const Award *before = &changes[i].before, *after = &changes[i].after;
        db_table_add(pools, DB_INT(after->account), DB_INT(after->resource));
        if (!after->is_revoked)
            db_table_add(standing, DB_INT(after->terms.id));
        if (!before->account || before->account == after->account)
            continue;
        db_table_add(pools, DB_INT(before->account), DB_INT(before->resource));
        if (!tree_check_passing(db, before->account, after->account, error))
            return false;
    }
    return tree_follow_grants(db, standing, pools, error);
}

bool grants_write(Db *db, GrantChange *changes, size_t count, const Act *act, GError **error) {
    g_autoptr(DbTable) table = db_table_new(18);
    for (size_t i = 0; i < count; i++) {
        if (!check_revocation(db, &changes[i], error))
            return false;
        add_change(table, &changes[i]);
    }
    g_autoptr(GError) cause = NULL;
    g_autoptr(DbRows) rows =
        db_query(db, &cause, sql_write_grants, DB_ID(act->actor.token), DB_ID(act->actor.user),
                 DB_TEXT(act->reason), DB_ID(act->part_of), DB_TABLE(table));
    if (!rows)
        return fail_write(cause, error);
    if ((size_t)db_count(rows) != count)
        return fail(error, ERROR_STALE, "stale",
                    "someone else has changed the grant: read it again, then retry");
    for (int i = 0; i < db_count(rows); i++) {
        changes[i].after.terms.id = db_int(rows, i, "id");
        changes[i].entry = db_int(rows, i, "entry");
    }
    if (!check_room(db, changes, count, error))
        return false;
    return update_branches(db, changes, count, error);
}

json_t *grant_history(Db *db, int64_t id, GError **error) {
    static const char *const keys[] = {"entry", "at", "kind", "by", "reason"};
    g_autoptr(DbRows) rows = db_query(db, error, sql_grant_history, DB_INT(id));
    json_t *history = rows ? json_array() : NULL;
    for (int row = 0; rows && row < db_count(rows); row++) {
        Award award = award_from_row(rows, row);
        json_t *revision = terms_json(&award);
        json_object_set_new(revision, "revision", json_integer(award.revision));
        for (size_t k = 0; k < G_N_ELEMENTS(keys); k++)
            json_object_set_new(revision, keys[k], db_json(rows, row, keys[k]));
        json_array_append_new(history, revision);
    }
    return history;
}

void grant_plan_clear(GrantPlan *plan) {
    g_clear_pointer(&plan->changes, g_array_unref);
    g_clear_pointer(&plan->rows, db_rows_free);
}

bool grants_plan_undo(Db *db, int64_t entry, GrantPlan *plan, GError **error) {
    const DbRows *rows = plan->rows = db_query(db, error, sql_grant_undo_plan, DB_INT(entry));
    plan->changes = g_array_new(FALSE, FALSE, sizeof(GrantChange));
    for (int row = 0; rows && row < db_count(rows); row += 2) {
        GrantChange change = {"undo", award_from_row(rows, row), award_from_row(rows, row + 1),
                              db_int(rows, row, "entry")};
        if (db_bool(rows, row, "has_changed"))
            return fail(error, ERROR_CONFLICT, "changed_since",
                        "grant %" PRId64
                        " of %s has changed since: undo the later entries first, or amend it",
                        change.before.terms.id, change.before.account_name);
        g_array_append_val(plan->changes, change);
    }
    return rows;
}

bool grants_undo(Db *db, const GrantPlan *plan, const Act *act, GError **error) {
    GrantChange *changes = (GrantChange *)plan->changes->data;
    if (!grants_write(db, changes, plan->changes->len, act, error))
        return false;
    g_autoptr(DbTable) pools = db_table_new(3);
    for (guint i = 0; i < plan->changes->len; i++)
        db_table_add(pools, DB_INT(changes[i].before.account), DB_INT(changes[i].before.resource), DB_NULL);
    db_queue(db, sql_drop_empty_pools, DB_TABLE(pools));
    return true;
}
