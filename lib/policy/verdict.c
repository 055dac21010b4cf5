#include "lib/policy/verdict.h"

const char *wanted_name(Wanted wanted) {
    static const char *const names[] = {"running", "low_priority", "stopped"};
    return names[wanted];
}

AmountText verdict_amount(Amount amount) {
    Amount rounded = amount_scale(amount, 100, AMOUNT_ONE) * (AMOUNT_ONE / 100);
    return amount_text(rounded ? rounded : amount);
}

void verdict_clear(Verdict *verdict) {
    g_clear_pointer(&verdict->reason, g_free);
}

bool verdict_reaches_below(const Verdict *verdict) {
    return verdict->cause && !g_str_equal(verdict->cause, "ungranted");
}

Verdict verdict_inherit(const Verdict *verdict, const char *account, const char *above,
                        const char *resource) {
    static const char *const endings[][3] = {
        {"closed", "which is closed"},
        {"suspended", "which is suspended"},
        {"monthly_limit", "which is at or near its monthly limit"},
        {"lapsed", "which has no ", " grant that is live today"},
        {"exhausted", "which has no ", " left"},
        {"threshold", "which has reached the centre's limit for ", ""},
        {"grace", "which is over its limit for ", "; jobs will stop soon"},
        {"member_cap", "where this member has reached the cap on ", ""},
    };
    GString *reason = g_string_new(NULL);
    g_string_printf(reason, "%s draws on %s", account, above);
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        if (!g_str_equal(verdict->cause, endings[i][0]))
            continue;
        g_string_append_printf(reason, ", %s", endings[i][1]);
        if (endings[i][2])
            g_string_append_printf(reason, "%s%s", resource, endings[i][2]);
    }
    return (Verdict){verdict->wanted, verdict->cause, g_string_free(reason, FALSE)};
}

Verdict policy_judge_account(const PolicyCase *facts) {
    if (!facts->account_state || g_str_equal(facts->account_state, "open"))
        return (Verdict){WANT_RUN};
    const char *cause = g_str_equal(facts->account_state, "closed") ? "closed" : "suspended";
    return (Verdict){WANT_STOP, cause, g_strdup_printf("%s is %s", facts->account, cause)};
}

/* What running jobs count towards a stop. A runaway's cost is only a guess, so it stops nobody by default. */
static Amount open_cost(const Policy *policy, OpenTotals open) {
    return policy->count_reserved ? open.reserved : open.running - open.runaway;
}

static Amount pool_open_cost(const Policy *policy, const Balance *balance) {
    return open_cost(policy, (OpenTotals){.running = balance->running,
                                          .runaway = balance->runaway,
                                          .reserved = balance->reserved});
}

static bool has_reached(const Policy *policy, const Balance *balance, int percent) {
    if (percent == PERCENT_NEVER)
        return false;
    Amount spent = balance->used + pool_open_cost(policy, balance);
    return balance->state == POOL_UNFUNDED || spent * 100 >= balance_whole(balance) * percent;
}

static GString *describe(const Policy *policy, const PolicyCase *facts) {
    const Balance *balance = facts->balance;
    GString *text = g_string_new(facts->account);
    if (balance->state == POOL_UNFUNDED) {
        g_string_append_printf(text, " has no %s grant that is live today", facts->resource);
        return text;
    }
    g_string_append_printf(text, " has used %s of its %s %s (%s left)", verdict_amount(balance->used).s,
                           verdict_amount(balance_whole(balance)).s, facts->resource,
                           verdict_amount(balance->remaining).s);
    Amount open = pool_open_cost(policy, balance);
    bool explains_stop = balance->remaining > 0 || policy->stop_at > 100;
    if (open > 0 && (policy->count_reserved || explains_stop))
        g_string_append_printf(text, ", and its running jobs %s %s",
                               policy->count_reserved ? "reserve" : "have cost", verdict_amount(open).s);
    return text;
}

static const char *cause_of(const Balance *balance) {
    if (balance->state == POOL_UNFUNDED)
        return "lapsed";
    bool is_spent =
        balance->state == POOL_EXHAUSTED || balance->running - balance->runaway >= balance->remaining;
    return is_spent ? "exhausted" : "threshold";
}

/* Grace begins when the pool is empty, so a pool that still has hours is within it. */
static bool is_in_grace(const Policy *policy, const Balance *balance) {
    return policy->grace_days > 0 &&
           (balance->empty_since == DAY_NONE || balance->on < balance->empty_since + policy->grace_days);
}

static Verdict judge_balance(const Policy *policy, const PolicyCase *facts) {
    const Balance *balance = facts->balance;
    bool is_over = has_reached(policy, balance, policy->stop_at);
    bool stops = is_over && !is_in_grace(policy, balance);
    bool lowers = has_reached(policy, balance, policy->lower_priority_at);
    bool has_deadline = is_over && !stops && balance->empty_since != DAY_NONE;
    if (!stops && !lowers && !has_deadline)
        return (Verdict){WANT_RUN};
    GString *reason = describe(policy, facts);
    if (has_deadline)
        g_string_append_printf(reason, "; its jobs stop on %s",
                               day_text(balance->empty_since + policy->grace_days).s);
    else if (stops && policy->stop_at != 100 && balance->state != POOL_UNFUNDED)
        g_string_append_printf(reason, "; jobs stop at %d%%", policy->stop_at);
    Wanted wanted = stops ? WANT_STOP : lowers ? WANT_LOW_PRIORITY : WANT_RUN;
    return (Verdict){wanted, has_deadline ? "grace" : cause_of(balance), g_string_free(reason, FALSE)};
}

static bool has_reached_limit(const Policy *policy, const Balance *balance, int percent) {
    Amount open = MAX(pool_open_cost(policy, balance) - MAX(balance->remaining, 0), 0);
    Amount spent = balance->limit.spent + amount_scale(open, MAX(balance->price, 0), PRICE_ONE);
    return percent != PERCENT_NEVER && spent * 100 >= balance->limit.amount * percent;
}

/* Only the monthly limit restricts a billed pool, and only where more usage would cost money. The reason has
 * no sums, since people outside the account may read it. */
static Verdict judge_billed(const Policy *policy, const PolicyCase *facts) {
    const Balance *balance = facts->balance;
    if (!balance->limit.is_set || balance->price == 0 || balance->remaining > pool_open_cost(policy, balance))
        return (Verdict){WANT_RUN};
    Day reached_on = balance->limit.reached_on;
    bool is_over = has_reached_limit(policy, balance, policy->stop_at);
    bool has_grace =
        policy->grace_days > 0 && (reached_on == DAY_NONE || balance->on < reached_on + policy->grace_days);
    Wanted wanted =
        has_reached_limit(policy, balance, policy->lower_priority_at) ? WANT_LOW_PRIORITY : WANT_RUN;
    if (is_over && has_grace && reached_on != DAY_NONE)
        return (Verdict){wanted, "grace",
                         g_strdup_printf("%s has reached its monthly limit; its jobs stop on %s",
                                         facts->account, day_text(reached_on + policy->grace_days).s)};
    if (is_over && !has_grace)
        wanted = WANT_STOP;
    if (wanted == WANT_RUN)
        return (Verdict){WANT_RUN};
    return (Verdict){
        wanted, "monthly_limit",
        g_strdup_printf("%s %s its monthly limit", facts->account,
                        has_reached_limit(policy, balance, 100) ? "has reached" : "is close to")};
}

Verdict policy_judge_pool(const Policy *policy, const PolicyCase *facts) {
    if (facts->balance && facts->balance->is_billed)
        return judge_billed(policy, facts);
    if (facts->balance && facts->balance->ever_granted)
        return judge_balance(policy, facts);
    if (!policy->stop_ungranted || (facts->balance && facts->balance->ever_funded_above))
        return (Verdict){WANT_RUN};
    return (Verdict){WANT_STOP, "ungranted",
                     g_strdup_printf("%s has no %s grant", facts->account, facts->resource)};
}

Verdict policy_judge_member(const Policy *policy, const PolicyCase *facts) {
    Amount spent = facts->member_used + open_cost(policy, facts->member_open);
    if (!facts->has_cap || spent < facts->cap)
        return (Verdict){WANT_RUN};
    return (Verdict){
        WANT_STOP, "member_cap",
        g_strdup_printf("this member of %s has %s %s %s, and has a cap of %s", facts->account,
                        policy->count_reserved && spent > facts->member_used ? "used or reserved" : "used",
                        verdict_amount(spent).s, facts->resource, verdict_amount(facts->cap).s)};
}

Amount policy_held_back(const Policy *policy, const Balance *balance) {
    if (policy->stop_at == PERCENT_NEVER || policy->stop_at >= 100 || policy->grace_days > 0 ||
        balance->is_billed)
        return 0;
    return amount_scale(balance_whole(balance), 100 - policy->stop_at, 100);
}
