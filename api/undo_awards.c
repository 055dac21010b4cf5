#include "api/awards.h"
#include "api/undo.h"
#include "lib/ledger/manual_usage.h"
#include "lib/ledger/transfers.h"

/* The plan is made twice: to learn which accounts to touch, and again once they can no longer change. */
static bool plan_undo(Request *request, const UndoneEntry *entry, GrantPlan *plan, GError **error) {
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

int64_t undo_grant_change(Request *request, const UndoneEntry *entry, GError **error) {
    g_auto(GrantPlan) plan = {0};
    Act act = request_act(request);
    return plan_undo(request, entry, &plan, error) && grants_undo(request->db, &plan, &act, error)
               ? g_array_index(plan.changes, GrantChange, 0).entry
               : 0;
}

int64_t undo_grant_import(Request *request, const UndoneEntry *entry, GError **error) {
    g_auto(GrantPlan) plan = {0};
    Act act = request_act(request);
    Entry whole = act_entry(request, "undo", NULL);
    whole.undoes = entry->id;
    return plan_undo(request, entry, &plan, error) &&
                   (act.part_of = journal_add(request->db, &whole, error)) &&
                   grants_undo(request->db, &plan, &act, error)
               ? act.part_of
               : 0;
}

static bool touch_transfer(Request *request, const UndoneEntry *entry, GError **error) {
    int32_t giver, taker, giver_now, taker_now;
    if (!transfer_accounts(request->db, entry->id, &giver, &taker, error) ||
        !write_touch_all(request, (Touch[]){{giver}, {taker}}, 2, error) ||
        !transfer_accounts(request->db, entry->id, &giver_now, &taker_now, error))
        return false;
    return (giver == giver_now && taker == taker_now) ||
           fail(error, ERROR_STALE, "stale",
                "one of its grants has just moved to another account: try again");
}

int64_t undo_transfer(Request *request, const UndoneEntry *entry, GError **error) {
    Act act = request_act(request);
    return touch_transfer(request, entry, error)
               ? transfer_undo(request->db, entry->id, &act, request->today, error)
               : 0;
}

static bool touch_usage(Request *request, const UndoneEntry *entry, GError **error) {
    int32_t account;
    return manual_usage_account(request->db, entry->id, &account, error) &&
           write_touch(request, account, NULL, error);
}

int64_t undo_charge(Request *request, const UndoneEntry *entry, GError **error) {
    Act act = request_act(request);
    return touch_usage(request, entry, error) ? manual_charge_undo(request->db, entry->id, &act, error) : 0;
}

int64_t undo_opening(Request *request, const UndoneEntry *entry, GError **error) {
    Act act = request_act(request);
    return touch_usage(request, entry, error) ? opening_undo(request->db, entry->id, &act, error) : 0;
}
