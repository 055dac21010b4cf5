#include "api/frame/stops.h"

#include "api/frame/above.h"
#include "lib/ledger/pools/caps.h"
#include "lib/policy/verdict.h"

#include <string.h>

/* One cluster's verdicts on one account. */
typedef struct {
    Request *request;
    const AccountState *account;
    const ClusterStatus *cluster;
    Stop *stop;
    int32_t asked_about;       /* the account whose jobs a stop must hold */
    const AccountAbove *above; /* `account` again, where it is above the one that is asked about */
} Judging;

/* Takes the verdict. */
static bool add_verdict(const Judging *judging, Verdict given, int32_t resource, int32_t user,
                        GError **error) {
    g_auto(Verdict) verdict = given;
    Stop *stop = judging->stop;
    if (verdict.wanted != WANT_STOP || stop->is_in_force ||
        (judging->above && !verdict_reaches_below(&verdict)))
        return true;
    Request *request = judging->request;
    Subject subject = {judging->asked_about, resource, user};
    if (!stops_in_force_find(request->service->stops, request->db, judging->cluster->id,
                             judging->cluster->steps_stamp, subject, &stop->is_in_force, error))
        return false;
    if (!stop->cause || stop->is_in_force) {
        stop->cause = verdict.cause;
        stop->account = judging->above ? judging->account->name : NULL;
    }
    return true;
}

static void note_spare(const Judging *judging, const Policy *policy, const Balance *balance) {
    Stop *stop = judging->stop;
    Amount held_back = policy_held_back(policy, balance);
    if (!judging->above) {
        stop->held_back = MAX(stop->held_back, held_back);
    } else if (balance_is_limit(balance)) {
        Amount spare = balance_spare(balance, held_back);
        stop->spare_above = stop->is_limited_above ? MIN(stop->spare_above, spare) : spare;
        stop->is_limited_above = true;
    }
}

static bool judge_pool(const Judging *judging, StopQuery query, GError **error) {
    const Request *request = judging->request;
    const AccountState *account = judging->account;
    GTimeZone *zone = request->service->zone;
    const Pool *pool = account_state_pool(account, query.resource_name);
    Balance balance = {0};
    if (pool)
        balance = judging->above ? *above_balance(judging->above, pool->name)
                                 : pool_balance(pool, request->now, zone);
    Policy policy = policy_for(judging->cluster->policy, account->name, query.resource_name);
    PolicyCase facts = {
        .account = account->name, .resource = query.resource_name, .balance = pool ? &balance : NULL};
    note_spare(judging, &policy, &balance);
    const MemberCap *cap;
    if (!add_verdict(judging, policy_judge_pool(&policy, &facts), query.resource, 0, error) ||
        !member_cap_find(request->db, account, query.user, query.resource_name, &cap, error))
        return false;
    if (!cap)
        return true;
    facts.has_cap = true;
    facts.cap = cap->cap;
    facts.member_used = cap->used;
    facts.member_open = member_open_totals(account, cap, request->now, zone);
    return add_verdict(judging, policy_judge_member(&policy, &facts), query.resource, query.user, error);
}

static bool takes_jobs_of(const Judging *judging, int32_t resource) {
    const ClusterStatus *cluster = judging->cluster;
    const char *at = strrchr(judging->account->name, '@');
    bool is_of_other_realm = cluster->realm && at && !g_str_equal(at + 1, cluster->realm);
    return cluster->until >= judging->request->today && !is_of_other_realm &&
           cluster_status_charges(cluster, resource);
}

static bool judge_account(Judging judging, StopQuery query, GError **error) {
    const AccountState *account = judging.account;
    Stop *stop = judging.stop;
    PolicyCase facts = {.account = account->name, .account_state = account->state};
    g_auto(Verdict) by_state = policy_judge_account(&facts);
    if (!stop->cause && by_state.cause) {
        stop->cause = by_state.cause;
        stop->account = judging.above ? account->name : NULL;
    }
    const ClusterStatuses *clusters = judging.request->clusters;
    for (size_t i = 0; i < clusters->count; i++) {
        judging.cluster = &clusters->each[i];
        if (query.cluster ? query.cluster != judging.cluster->id : !takes_jobs_of(&judging, query.resource))
            continue;
        if (!add_verdict(&judging, policy_judge_account(&facts), 0, 0, error) ||
            (query.resource && !judge_pool(&judging, query, error)))
            return false;
    }
    return true;
}

bool stop_find(Request *request, const AccountState *account, StopQuery query, Stop *stop, GError **error) {
    const AccountAbove *above;
    if (!above_find(request, account, &above, error) ||
        !judge_account((Judging){request, account, .stop = stop, account->id}, query, error))
        return false;
    for (; above; above = above->next)
        if (!judge_account((Judging){request, above->state, .stop = stop, account->id, above}, query, error))
            return false;
    return true;
}

json_t *stop_json(const AccountState *account, Stop stop) {
    if (!stop.cause)
        return json_null();
    return json_pack("{ss ss sb}", "cause", stop.cause, "account",
                     stop.account ? stop.account : account->name, "in_force", stop.is_in_force);
}
