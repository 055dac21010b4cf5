#include "lib/ledger/pools/transfers.h"

#include "lib/ledger/pools/account_state.h"
#include "lib/ledger/tree.h"
#include "sql/ledger/pools/transfers.sql.h"

#include <inttypes.h>

bool transfer_find_source(Db *db, int32_t account, const char *resource, Day today, int64_t *grant,
                          GError **error) {
    g_autoptr(AccountState) state = account_state_load(db, account, today, error);
    if (!state)
        return false;
    const Pool *pool = account_state_pool(state, resource);
    *grant = 0;
    g_autofree Amount *left = pool ? balance_grants_left(&pool->facts, today) : NULL;
    for (size_t i = 0; pool && i < pool->facts.grant_count; i++) {
        const Grant *terms = &pool->facts.grants[i];
        if (left[i] == 0)
            continue;
        if (*grant)
            return fail(error, ERROR_CONFLICT, "ambiguous_grant",
                        "%s has %s left in more than one grant, such as %" PRId64 " and %" PRId64
                        ": name the grant",
                        state->name, resource, *grant, terms->id);
        *grant = terms->id;
    }
    return *grant || fail(error, ERROR_CONFLICT, "insufficient", "%s has no %s left", state->name, resource);
}

/* The balance on a day if one more cut were made in a grant. */
static Balance balance_after(const PoolFacts *facts, int64_t grant, Cut cut, Day on) {
    g_autofree Grant *grants = g_memdup2(facts->grants, facts->grant_count * sizeof(Grant));
    g_autoptr(GArray) cuts = g_array_new(FALSE, FALSE, sizeof(Cut));
    for (Grant *each = grants; each < grants + facts->grant_count; each++)
        if (each->id == grant) {
            g_array_append_vals(cuts, each->cuts, (guint)each->cut_count++);
            each->cuts = (const Cut *)g_array_append_val(cuts, cut)->data;
            each->amount -= cut.amount;
        }
    PoolFacts after = *facts;
    after.grants = grants;
    return balance_on(&after, on);
}

/* Whether lowering a grant leaves usage unpaid, counting what is already booked for later days. */
static bool uncovers_usage(const PoolFacts *facts, const Grant *terms, Cut cut) {
    Day last = MIN(terms->ends, DAY_MAX);
    Balance before = balance_on(facts, last), after = balance_after(facts, terms->id, cut, last);
    return after.debt + after.written_off > before.debt + before.written_off;
}

static bool check_spare(const Pool *pool, Transfer *transfer, Day on, GTimeZone *zone, GError **error) {
    const Grant *terms = &transfer->out.before.terms;
    Amount left = balance_grant_left(&pool->facts, terms->id, on);
    Amount most = MAX(MIN(left, pool_balance(pool, instant_now(), zone).available), 0);
    /* What is left is shown to six decimals. Asking for that figure means all of it. */
    if (most > 0 && g_str_equal(amount_text(transfer->amount).s, amount_text(most).s))
        transfer->amount = most;
    Amount amount = transfer->amount;
    if (amount > most)
        return fail(error, ERROR_CONFLICT, "insufficient", "at most %s can be moved from grant %" PRId64 "%s",
                    amount_text(most).s, terms->id,
                    most < left ? ": running jobs need the rest" : ": that is what is left of it");
    if (uncovers_usage(&pool->facts, terms, (Cut){on, amount}))
        return fail(error, ERROR_CONFLICT, "insufficient",
                    "grant %" PRId64 " cannot spare %s: usage that is already booked needs it", terms->id,
                    amount_text(amount).s);
    return true;
}

static bool check_transfer(const Transfer *transfer, Day today, GError **error) {
    const Award *source = &transfer->out.before;
    if (source->account == transfer->in.after.account)
        return fail(error, ERROR_INVALID, "same_account",
                    "the grant already belongs to %s: name another account in to_account",
                    source->account_name);
    if (source->is_revoked || source->terms.ends < today)
        return fail(error, ERROR_CONFLICT, "insufficient",
                    "grant %" PRId64 " has %s, so nothing is left of it", source->terms.id,
                    source->is_revoked ? "been revoked" : "ended");
    return true;
}

/* The receiver's entry is part of the giver's. */
static bool write_pair(Db *db, GrantChange *giver, GrantChange *receiver, const Act *act, GError **error) {
    if (!grants_write(db, giver, 1, act, error))
        return false;
    return grants_write(db, receiver, 1, &(Act){act->actor, act->reason, giver->entry}, error);
}

static bool write_transfer(Db *db, Transfer *transfer, const Act *act, Day starts, GError **error) {
    GrantChange *out = &transfer->out, *in = &transfer->in;
    out->kind = "transfer";
    out->after = out->before;
    out->after.terms.amount -= transfer->amount;
    out->after.transferred += transfer->amount;
    in->kind = "transfer_in";
    in->after.terms = (Grant){0, transfer->amount, starts, out->before.terms.ends};
    in->after.resource = out->before.resource;
    in->after.resource_name = out->before.resource_name;
    in->after.source = out->before.terms.id;
    return write_pair(db, out, in, act, error);
}

bool transfer_make(Db *db, Transfer *transfer, const Act *act, GTimeZone *zone, GError **error) {
    const Award *source = &transfer->out.before;
    Day today = zone_day(zone, instant_now()), starts = MAX(today, source->terms.starts);
    if (!check_transfer(transfer, today, error) ||
        !tree_check_passing(db, source->account, transfer->in.after.account, error))
        return false;
    g_autoptr(AccountState) state = account_state_load(db, source->account, starts, error);
    if (!state ||
        !check_spare(account_state_pool(state, source->resource_name), transfer, starts, zone, error) ||
        !write_transfer(db, transfer, act, starts, error))
        return false;
    db_queue(db, sql_add_transfer, DB_INT(transfer->out.entry), DB_INT(source->terms.id),
             DB_INT(transfer->in.after.terms.id), DB_DAY(today), DB_AMOUNT(transfer->amount));
    return true;
}

static DbRows *load_transfer(Db *db, int64_t entry, GError **error) {
    g_autoptr(DbRows) rows = db_query(db, error, sql_transfer, DB_INT(entry));
    if (rows && db_count(rows) == 0)
        return fail_null(error, ERROR_CONFLICT, "already_undone", "that transfer has already been undone");
    return g_steal_pointer(&rows);
}

bool transfer_accounts(Db *db, int64_t entry, int32_t *giver, int32_t *taker, GError **error) {
    g_autoptr(DbRows) rows = load_transfer(db, entry, error);
    *giver = rows ? db_id(rows, 0, "giver") : 0;
    *taker = rows ? db_id(rows, 0, "taker") : 0;
    return rows;
}

static bool check_return(Db *db, const Award *source, const Award *received, Amount amount, Day today,
                         GError **error) {
    if (source->is_revoked || received->is_revoked || received->terms.amount != amount ||
        received->transferred > 0)
        return fail(error, ERROR_CONFLICT, "changed_since",
                    "grant %" PRId64 " has changed since: undo the later entries first",
                    source->is_revoked ? source->terms.id : received->terms.id);
    g_autoptr(AccountState) state = account_state_load(db, received->account, today, error);
    if (state && uncovers_usage(&account_state_pool(state, received->resource_name)->facts, &received->terms,
                                (Cut){received->terms.starts, amount}))
        return fail(error, ERROR_CONFLICT, "insufficient",
                    "%s has spent some of these hours: transfer back what is left of grant %" PRId64
                    " instead",
                    state->name, received->terms.id);
    return state;
}

int64_t transfer_undo(Db *db, int64_t entry, const Act *act, Day today, GError **error) {
    GrantChange back = {"undo", .undoes = entry}, taken = {"undo"};
    g_autoptr(DbRows) rows = load_transfer(db, entry, error);
    g_autoptr(DbRows) source = rows ? award_load(db, db_int(rows, 0, "source"), &back.before, error) : NULL;
    g_autoptr(DbRows) received =
        source ? award_load(db, db_int(rows, 0, "received"), &taken.before, error) : NULL;
    if (!received ||
        !check_return(db, &back.before, &taken.before, db_amount(rows, 0, "amount"), today, error))
        return 0;
    back.after = back.before;
    back.after.terms.amount += db_amount(rows, 0, "amount");
    taken.after = taken.before;
    taken.after.is_revoked = true;
    db_queue(db, sql_drop_transfer, DB_INT(entry));
    return write_pair(db, &back, &taken, act, error) ? back.entry : 0;
}
