/* Taking back a journal entry by a new one. To make a kind undoable, add its row to `undoable`. */
#include "api/routes/handler.h"
#include "lib/corrections/correct.h"
#include "lib/ledger/pools/manual_usage.h"
#include "lib/ledger/pools/transfers.h"
#include "sql/api/entries.sql.h"

#include <inttypes.h>

enum {
    COLUMN_KIND,
    COLUMN_ACCOUNT,
    COLUMN_PART_OF,
    COLUMN_UNDONE_BY,
};

/* The entry to take back. Nobody else is undoing it. */
typedef struct {
    int64_t id;
    const char *kind;
    int32_t account; /* 0 where it concerns no single one */
    int64_t part_of; /* or 0 */
} Undone;

/* Touches the accounts, takes the act back, and journals that with the kind "undo" and with `undoes`. Gives
 * the new entry's id, or 0. */
typedef int64_t Undo(Request *request, const Undone *entry, GError **error);

/* The plan is made twice: to learn which accounts to touch, and again once they can no longer change. */
static bool plan_undo(Request *request, const Undone *entry, GrantPlan *plan, GError **error) {
    g_auto(GrantPlan) first = {0};
    if (!grants_plan_undo(request->db, entry->id, &first, error))
        return false;
    const GrantChange *changes = (GrantChange *)first.changes->data;
    size_t count = first.changes->len;
    g_autofree Touch *touches = g_new(Touch, 2 * count);
    for (size_t i = 0; i < count; i++) {
        touches[2 * i] = (Touch){changes[i].before.account};
        touches[2 * i + 1] = (Touch){changes[i].after.account};
    }
    if (!write_touch_all(request, touches, 2 * count, error) ||
        !grants_plan_undo(request->db, entry->id, plan, error))
        return false;
    bool is_same = plan->changes->len == count;
    for (size_t i = 0; is_same && i < count; i++)
        is_same = g_array_index(plan->changes, GrantChange, i).before.account == changes[i].before.account;
    if (!is_same)
        return fail(error, ERROR_STALE, "stale", "someone has just changed these grants: try again");
    return count > 0 || fail(error, ERROR_CONFLICT, "already_undone", "nothing of that entry still stands");
}

static int64_t undo_grant_change(Request *request, const Undone *entry, GError **error) {
    g_auto(GrantPlan) plan = {0};
    Act act = request_act(request);
    return plan_undo(request, entry, &plan, error) && grants_undo(request->db, &plan, &act, error)
               ? g_array_index(plan.changes, GrantChange, 0).entry
               : 0;
}

static int64_t undo_grant_import(Request *request, const Undone *entry, GError **error) {
    g_auto(GrantPlan) plan = {0};
    Act act = request_act(request);
    Entry whole = act_entry(request, "undo", NULL);
    whole.undoes = entry->id;
    act.part_of = plan_undo(request, entry, &plan, error) ? journal_add(request->db, &whole, error) : 0;
    return act.part_of && grants_undo(request->db, &plan, &act, error) ? act.part_of : 0;
}

static bool touch_transfer(Request *request, const Undone *entry, GError **error) {
    int32_t giver, taker, giver_now, taker_now;
    if (!transfer_accounts(request->db, entry->id, &giver, &taker, error) ||
        !write_touch_all(request, (Touch[]){{giver}, {taker}}, 2, error) ||
        !transfer_accounts(request->db, entry->id, &giver_now, &taker_now, error))
        return false;
    return (giver == giver_now && taker == taker_now) ||
           fail(error, ERROR_STALE, "stale",
                "one of its grants has just moved to another account: try again");
}

static int64_t undo_transfer(Request *request, const Undone *entry, GError **error) {
    Act act = request_act(request);
    return touch_transfer(request, entry, error)
               ? transfer_undo(request->db, entry->id, &act, request->today, error)
               : 0;
}

static bool touch_usage(Request *request, const Undone *entry, GError **error) {
    int32_t account;
    return manual_usage_account(request->db, entry->id, &account, error) &&
           write_touch(request, account, NULL, error);
}

static int64_t undo_charge(Request *request, const Undone *entry, GError **error) {
    Act act = request_act(request);
    return touch_usage(request, entry, error) ? manual_charge_undo(request->db, entry->id, &act, error) : 0;
}

static int64_t undo_opening(Request *request, const Undone *entry, GError **error) {
    Act act = request_act(request);
    return touch_usage(request, entry, error) ? opening_undo(request->db, entry->id, &act, error) : 0;
}

typedef int64_t UndoRuns(Db *db, const Entry *entry, AccountWatch watch, GError **error);

static int64_t undo_runs(Request *request, const Undone *undone, UndoRuns *undo, GError **error) {
    Entry entry = act_entry(request, "undo", NULL);
    entry.account = undone->account;
    entry.undoes = undone->id;
    return undo(request->db, &entry, (AccountWatch){write_touch_accounts, request}, error);
}

static int64_t undo_refund(Request *request, const Undone *entry, GError **error) {
    return undo_runs(request, entry, runs_undo_refund, error);
}

static int64_t undo_move(Request *request, const Undone *entry, GError **error) {
    return undo_runs(request, entry, runs_undo_move, error);
}

static int64_t undo_repricing(Request *request, const Undone *entry, GError **error) {
    return undo_runs(request, entry, runs_undo_repricing, error);
}

static const struct {
    const char *kind;
    Undo *undo;
} undoable[] = {
    {"grant", undo_grant_change},        {"amend", undo_grant_change}, {"revoke", undo_grant_change},
    {"grant_import", undo_grant_import}, {"transfer", undo_transfer},  {"charge", undo_charge},
    {"opening", undo_opening},           {"refund", undo_refund},      {"move", undo_move},
    {"reprice", undo_repricing},
};

static Undo *find_undo(const Undone *entry, GError **error) {
    for (size_t i = 0; i < G_N_ELEMENTS(undoable); i++)
        if (g_str_equal(undoable[i].kind, entry->kind))
            return undoable[i].undo;
    if (entry->part_of && !g_str_equal(entry->kind, "undo"))
        return fail_null(error, ERROR_CONFLICT, "not_undoable",
                         "this is part of entry %" PRId64 ": undo that one", entry->part_of);
    return fail_null(error, ERROR_CONFLICT, "not_undoable",
                     "an entry of the kind \"%s\" cannot be undone: make a new change instead", entry->kind);
}

static json_t *undo_entry(Request *request, GError **error) {
    db_queue(request->db, sql_lock_entry, DB_INT(request_id(request)));
    g_autoptr(DbRows) rows = db_query(request->db, error, sql_entry_to_undo, DB_INT(request_id(request)));
    if (!rows || db_count(rows) == 0)
        return rows ? not_found(error, "entry") : NULL;
    if (!db_is_null(rows, 0, COLUMN_UNDONE_BY))
        return fail_null(error, ERROR_CONFLICT, "already_undone", "entry %s has already undone it",
                         db_text(rows, 0, COLUMN_UNDONE_BY));
    Undone entry = {request_id(request), db_text(rows, 0, COLUMN_KIND), db_id(rows, 0, COLUMN_ACCOUNT),
                    db_int(rows, 0, COLUMN_PART_OF)};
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
