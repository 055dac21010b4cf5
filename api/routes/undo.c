/* Undoing an entry of the journal with a new one. To make a kind undoable, add its row to `undoable`. */
#include "api/routes/entries.h"
#include "api/routes/tree_changes.h"
#include "lib/corrections/correct.h"
#include "lib/db/locks.h"
#include "lib/ledger/accounts.h"
#include "lib/ledger/billing/terms.h"
#include "lib/ledger/pools/caps.h"
#include "lib/ledger/pools/charges.h"
#include "lib/ledger/pools/openings.h"
#include "lib/ledger/pools/transfers.h"
#include "sql/api/entries.sql.h"
#include "sql/api/members.sql.h"

typedef int64_t UndoRuns(Db *db, const Entry *entry, AccountWatch watch, GError **error);

/* The entry to undo. Its row is locked. */
typedef struct {
    int64_t id;
    int32_t account;    /* 0 where it concerns no single one */
    Act act;            /* of the undoing */
    const char *parent; /* that it gave the account, or NULL */
} Undone;

/* Locks the accounts, reverses the change, and adds an entry of the kind "undo". Gives that entry's id, or 0.
 */
typedef int64_t Undo(Request *request, const Undone *entry, GError **error);

/* The plan is made twice: to learn which accounts to lock, and again once they can no longer change. */
static bool plan_undo(Request *request, const Undone *entry, GrantPlan *plan, GError **error) {
    g_auto(GrantPlan) first = {0};
    if (!grants_plan_undo(request->db, entry->id, &first, error))
        return false;
    const GrantChange *changes = (GrantChange *)first.changes->data;
    size_t count = first.changes->len;
    g_autofree PoolToLock *pools = g_new(PoolToLock, 2 * count);
    for (size_t i = 0; i < count; i++) {
        pools[2 * i] = (PoolToLock){changes[i].before.account};
        pools[2 * i + 1] = (PoolToLock){changes[i].after.account};
    }
    if (!write_lock_pools(request, pools, 2 * count, error) ||
        !grants_plan_undo(request->db, entry->id, plan, error))
        return false;
    bool is_same = plan->changes->len == count;
    for (size_t i = 0; is_same && i < count; i++)
        is_same = g_array_index(plan->changes, GrantChange, i).before.account == changes[i].before.account;
    if (!is_same)
        return fail(error, ERROR_STALE, "stale", "someone has just changed these grants: try again");
    return count > 0 ||
           fail(error, ERROR_CONFLICT, "already_undone", "all parts of that entry have already been undone");
}

static int64_t undo_grant_change(Request *request, const Undone *entry, GError **error) {
    g_auto(GrantPlan) plan = {0};
    if (!plan_undo(request, entry, &plan, error) || !grants_undo(request->db, &plan, &entry->act, error))
        return 0;
    return g_array_index(plan.changes, GrantChange, 0).entry;
}

static int64_t undo_grant_import(Request *request, const Undone *entry, GError **error) {
    g_auto(GrantPlan) plan = {0};
    if (!plan_undo(request, entry, &plan, error))
        return 0;
    Act act = entry->act;
    act.part_of = journal_add(request->db,
                              &(Entry){"undo", act.actor, .reason = act.reason, .undoes = entry->id}, error);
    if (!act.part_of || !grants_undo(request->db, &plan, &act, error))
        return 0;
    return act.part_of;
}

static int64_t undo_transfer(Request *request, const Undone *entry, GError **error) {
    int32_t giver, taker, giver_now, taker_now;
    if (!transfer_accounts(request->db, entry->id, &giver, &taker, error) ||
        !write_lock_pools(request, (PoolToLock[]){{giver}, {taker}}, 2, error) ||
        !transfer_accounts(request->db, entry->id, &giver_now, &taker_now, error))
        return 0;
    if (giver != giver_now || taker != taker_now)
        return fail(error, ERROR_STALE, "stale",
                    "one of its grants has just moved to another account: try again");
    return transfer_undo(request->db, entry->id, &entry->act, request->today, error);
}

static bool lock_usage(Request *request, const Undone *entry, GError **error) {
    int32_t account;
    if (!charge_or_opening_account(request->db, entry->id, &account, error))
        return false;
    return write_lock(request, account, NULL, error);
}

static int64_t undo_charge(Request *request, const Undone *entry, GError **error) {
    if (!lock_usage(request, entry, error))
        return 0;
    return manual_charge_undo(request->db, entry->id, &entry->act, error);
}

static int64_t undo_charge_import(Request *request, const Undone *entry, GError **error) {
    g_autoptr(GArray) accounts = charge_sheet_accounts(request->db, entry->id, error);
    if (!accounts || !write_lock_accounts(accounts, request, error))
        return 0;
    return charge_sheet_undo(request->db, entry->id, &entry->act, error);
}

static int64_t undo_opening(Request *request, const Undone *entry, GError **error) {
    if (!lock_usage(request, entry, error))
        return 0;
    return opening_undo(request->db, entry->id, &entry->act, error);
}

static bool restore_setting(Db *db, int32_t account, const DbRows *setting, GError **error) {
    int32_t user = db_id(setting, 0, "user_id"), resource = db_id(setting, 0, "resource");
    const char *was = db_text(setting, 0, "was");
    if (resource) {
        Amount cap = 0;
        if (was && !amount_parse(was, &cap, error))
            return false;
        g_autoptr(DbTable) change = cap_changes_new();
        cap_changes_add(change, account, user, resource, was ? &cap : NULL,
                        db_bool(setting, 0, "was_monthly"));
        return db_rows_drop(member_caps_write(db, change, error));
    }
    if (!user)
        account_set_state(db, account, was);
    else if (was)
        db_queue(db, sql_put_member, DB_INT(account), DB_INT(user), DB_TEXT(was));
    else
        db_queue(db, sql_drop_member, DB_INT(account), DB_INT(user));
    return true;
}

static bool check_known_and_current(const DbRows *row, GError **error) {
    if (!db_bool(row, 0, "is_known"))
        return fail(error, ERROR_CONFLICT, "not_undoable",
                    "this entry did not record the earlier value: make a new change instead");
    return db_bool(row, 0, "is_current") ||
           fail(error, ERROR_CONFLICT, "changed_since",
                "what this entry set has changed since: undo the later entry first, or make a new change");
}

static Entry undo_of(const Undone *entry) {
    return (Entry){"undo", entry->act.actor, entry->account, .reason = entry->act.reason,
                   .undoes = entry->id};
}

/* A member's role or cap, or an account's state. */
static int64_t undo_setting(Request *request, const Undone *entry, GError **error) {
    if (!write_lock(request, entry->account, NULL, error))
        return 0;
    g_autoptr(DbRows) setting = db_query(request->db, error, sql_setting_to_undo, DB_INT(entry->id));
    if (!setting || !check_known_and_current(setting, error) ||
        !restore_setting(request->db, entry->account, setting, error))
        return 0;
    Entry undo = undo_of(entry);
    return journal_add(request->db, &undo, error);
}

/* An account's details, or its place in the tree. */
static int64_t undo_account_change(Request *request, const Undone *entry, GError **error) {
    lock_exclusive(request->db, LOCK_TREE, 0);
    if (!write_lock(request, entry->account, NULL, error))
        return 0;
    g_autoptr(DbRows) change = db_query(request->db, error, sql_account_change_to_undo, DB_INT(entry->id),
                                        DB_TEXT(request_folded(request, entry->parent)));
    if (!change || !check_known_and_current(change, error))
        return 0;
    if (!db_is_null(change, 0, "later"))
        return fail(
            error, ERROR_CONFLICT, "changed_since",
            "entry %s has since changed this account, or one below it: undo that first, or make a new change",
            db_text(change, 0, "later"));
    g_autoptr(json_t) detail = db_json(change, 0, "detail");
    if (!undo_tree_change(request, entry->account, detail, error))
        return 0;
    account_edit(request->db, entry->account, json_object_get(detail, "before"));
    Entry undo = undo_of(entry);
    return journal_add(request->db, &undo, error);
}

static int64_t undo_price(Request *request, const Undone *entry, GError **error) {
    return price_undo(request->db, entry->id, &entry->act, error);
}

static int64_t undo_terms(Request *request, const Undone *entry, GError **error) {
    lock_exclusive(request->db, LOCK_BILLING, 0);
    int32_t customer = terms_customer(request->db, entry->account, error);
    if (!customer || !write_lock(request, customer, NULL, error))
        return 0;
    return terms_undo(request->db, entry->id, customer, &entry->act, error);
}

typedef struct {
    const char *kind;
    Undo *undo;
    UndoRuns *undo_runs; /* instead, for a correction of runs */
} Undoable;

static const Undoable undoable[] = {
    {"grant", undo_grant_change},
    {"amend", undo_grant_change},
    {"revoke", undo_grant_change},
    {"grant_import", undo_grant_import},
    {"transfer", undo_transfer},
    {"charge", undo_charge},
    {"charge_import", undo_charge_import},
    {"opening", undo_opening},
    {"member", undo_setting},
    {"member_removal", undo_setting},
    {"cap", undo_setting},
    {"suspend", undo_setting},
    {"close", undo_setting},
    {"reopen", undo_setting},
    {"account", undo_account_change},
    {"price", undo_price},
    {"terms", undo_terms},
    {"refund", .undo_runs = runs_undo_refund},
    {"move", .undo_runs = runs_undo_move},
    {"reprice", .undo_runs = runs_undo_repricing},
};

static const Undoable *find_undoable(const char *kind) {
    for (size_t i = 0; i < G_N_ELEMENTS(undoable); i++)
        if (g_str_equal(undoable[i].kind, kind))
            return &undoable[i];
    return NULL;
}

bool entry_kind_is_undoable(const char *kind) {
    return find_undoable(kind);
}

static int64_t undo_by_kind(Request *request, const DbRows *row, GError **error) {
    Undone entry = {request_id(request), db_id(row, 0, "account"), request_act(request),
                    db_text(row, 0, "parent")};
    const char *kind = db_text(row, 0, "kind"), *part_of = db_text(row, 0, "part_of");
    const Undoable *way = find_undoable(kind);
    if (way && way->undo)
        return way->undo(request, &entry, error);
    if (way) {
        Entry undo = undo_of(&entry);
        return way->undo_runs(request->db, &undo, (AccountWatch){write_lock_accounts, request}, error);
    }
    if (part_of && !g_str_equal(kind, "undo"))
        return fail(error, ERROR_CONFLICT, "not_undoable", "this is part of entry %s: undo that one",
                    part_of);
    return fail(error, ERROR_CONFLICT, "not_undoable",
                "an entry of the kind \"%s\" cannot be undone: make a new change instead", kind);
}

/* The write frame checks the undoing like any other change. */
static bool is_own_act(const Request *request, const DbRows *entry) {
    const Undoable *way = find_undoable(db_text(entry, 0, "kind"));
    return db_id(entry, 0, "user_id") == request->caller.actor.user && way &&
           (way->undo == undo_setting || way->undo == undo_grant_change);
}

static json_t *undo_entry(Request *request, GError **error) {
    db_queue(request->db, sql_lock_entry, DB_INT(request_id(request)));
    g_autoptr(DbRows) rows = db_query(request->db, error, sql_entry_to_undo, DB_INT(request_id(request)));
    if (!rows)
        return NULL;
    if (request->caller.user && (db_count(rows) == 0 || !is_own_act(request, rows)))
        return fail_null(error, ERROR_FORBIDDEN, "forbidden",
                         "a manager can undo only their own changes to members, caps, states and budgets");
    if (db_count(rows) == 0)
        return not_found(error, "entry");
    if (!db_is_null(rows, 0, "undone_by"))
        return fail_null(error, ERROR_CONFLICT, "already_undone", "entry %s has already undone it",
                         db_text(rows, 0, "undone_by"));
    int64_t made = undo_by_kind(request, rows, error);
    if (!made)
        return NULL;
    return json_pack("{sI sI ss}", "entry", (json_int_t)made, "undoes", (json_int_t)request_id(request),
                     "kind", db_text(rows, 0, "kind"));
}

const Route undo_routes[] = {
    {"POST", "/v1/entries/{id}/undo", FOR_ADMIN | FOR_MANAGER, undo_entry, ROUTE_BULK,
     .body = FIELDS(REASON_FIELD), .status = 201},
    {0},
};
