/* What a job would cost, and whether it is allowed. */
#include "api/frame/above.h"
#include "api/frame/cluster_rules.h"
#include "api/routes/handler.h"
#include "api/routes/quote_job.h"
#include "lib/base/text.h"
#include "lib/ledger/pools/caps.h"
#include "lib/policy/verdict.h"
#include "lib/pricing/quote.h"
#include "sql/api/quotes.sql.h"

#include <string.h>

enum {
    COLUMN_STAMP,
    COLUMN_ACCOUNT,
    COLUMN_VERSION,
    COLUMN_STATE,
    COLUMN_IS_COVERED,
    COLUMN_IS_MEMBER,
    COLUMN_CAPPED_USER,
    COLUMN_MINUTE_LIMITS,
    COLUMN_LACKS_ASSOCIATION,
    COLUMN_LACKS_QOS,
    COLUMN_DEFAULT_QOS,
    COLUMN_PARTITION,
    COLUMN_IS_RUNNING,
    COLUMN_CPUS,
    COLUMN_MEMORY,
    COLUMN_GPUS,
    COLUMN_COUNT,
};

/* What it points to is kept by the request. */
typedef struct {
    Request *request;
    Run job;
    Allocation *allocation;
    const ClusterRules *rules;
    Pricer *pricer;
    const char *payer; /* as the ledger names it; NULL where the job names nobody to bill */
    const DbRows *facts;
    const AccountState *account; /* NULL if the payer is not in the ledger */
    const AccountAbove *above;
    Quote *quote;
} Quoting;

/* A name may come as the cluster or as the ledger spells it. */
static const char *outside_realm(const Quoting *quoting, const char *name) {
    return name ? request_keep(quoting->request, name_out_of_realm(name, quoting->rules->realm), g_free)
                : NULL;
}

static const char *inside_realm(const Quoting *quoting, const char *name) {
    return name ? request_keep(quoting->request, name_in_realm(name, quoting->rules->realm), g_free) : NULL;
}

/* Takes `rules`, which may be NULL. */
static bool read_facts(Quoting *quoting, ClusterRules *rules, GError **error) {
    Request *request = quoting->request;
    const Caller *caller = &request->caller;
    Run *job = &quoting->job;
    quoting->rules = request_keep(request, rules, cluster_rules_unref);
    if (!rules)
        return false;
    quoting->allocation = quote_job_allocate(request, rules->slurm_facts, error);
    if (!quoting->allocation)
        return false;
    *job = quoting->allocation->job;
    job->account = outside_realm(quoting, field_text(request->body, "account"));
    job->user = outside_realm(quoting, caller->user ? caller->user : field_text(request->body, "user"));
    quoting->pricer = request_keep(request, pricer_new(rules->tariff, request->service->zone), pricer_free);
    quoting->payer = inside_realm(quoting, pricer_account(quoting->pricer, job));
    DbRows *facts = db_query(
        request->db, error, sql_quote_facts, DB_TEXT(job->cluster),
        DB_TEXT(request_folded(request, quoting->payer)),
        DB_TEXT(caller->user ? caller->user : inside_realm(quoting, job->user)), DB_TEXT(caller->patterns),
        DB_ID(caller->actor.user), DB_BOOL(tariff_reads_open_jobs(rules->tariff)), DB_TEXT(job->account),
        DB_BOOL(g_strcmp0(quoting->payer, inside_realm(quoting, job->account)) == 0), DB_TEXT(job->qos));
    quoting->facts = request_keep(request, facts, db_rows_free);
    return facts;
}

/* The tariff says which account to look up. Try the cached tariff: the look-up shows whether it is current.
 */
static bool read_rules_and_facts(Quoting *quoting, GError **error) {
    RulesCache *cache = quoting->request->service->rules;
    const char *cluster = field_text(quoting->request->body, "cluster");
    ClusterRules *known = cluster_rules_cached(cache, cluster);
    if (known && read_facts(quoting, known, NULL) && db_count(quoting->facts) &&
        g_str_equal(known->stamp, db_text(quoting->facts, 0, COLUMN_STAMP)))
        return true;
    return read_facts(quoting, cluster_rules_load(cache, quoting->request->db, cluster, error), error) &&
           (db_count(quoting->facts) || not_found(error, "cluster"));
}

static bool check_access(const Quoting *quoting, GError **error) {
    const Request *request = quoting->request;
    const char *user = outside_realm(quoting, field_text(request->body, "user"));
    if (user && !g_str_equal(user, quoting->job.user))
        return fail(error, ERROR_NOT_FOUND, "unknown_user",
                    "you can ask for a quote only for yourself, not for \"%s\"", user);
    bool is_outsider = request->caller.user && !db_bool(quoting->facts, 0, COLUMN_IS_MEMBER);
    if (quoting->payer && (is_outsider || !db_bool(quoting->facts, 0, COLUMN_IS_COVERED)))
        return fail(error, ERROR_NOT_FOUND, "unknown_account", "there is no account \"%s\"", quoting->payer);
    return true;
}

static bool read_account(Quoting *quoting, GError **error) {
    Request *request = quoting->request;
    AccountVersion account = {db_id(quoting->facts, 0, COLUMN_ACCOUNT),
                              db_int(quoting->facts, 0, COLUMN_VERSION)};
    if (!account.id)
        return true;
    AccountState *state =
        account_state_get(request->service->accounts, request->db, account, request->today, error);
    quoting->account = request_keep(request, state, account_state_unref);
    return state && above_find(request, state, &quoting->above, error);
}

/* All 0 where there is no such pool. */
static Balance balance_of(const Quoting *quoting, const char *resource) {
    const Pool *pool = quoting->account ? account_state_pool(quoting->account, resource) : NULL;
    return pool ? pool_balance(pool, quoting->request->now, quoting->request->service->zone) : (Balance){0};
}

static Quote *price(const Quoting *quoting, const Run *job) {
    const DbRows *rows = quoting->facts;
    const Tariff *tariff = quoting->rules->tariff;
    g_autofree OpenJobs *open = g_new(OpenJobs, (size_t)db_count(rows));
    for (int row = 0; row < db_count(rows); row++)
        open[row] = (OpenJobs){db_text(rows, row, COLUMN_PARTITION), db_bool(rows, row, COLUMN_IS_RUNNING),
                               db_int(rows, row, COLUMN_CPUS),       db_int(rows, row, COLUMN_MEMORY),
                               db_int(rows, row, COLUMN_GPUS),       db_int(rows, row, COLUMN_COUNT)};
    QuoteFacts facts = {field_integer(quoting->request->body, "count", 1), open, (size_t)db_count(rows),
                        .lacks_account = !quoting->payer};
    for (int i = 0; tariff_reads_pools(tariff) && i < tariff_resource_count(tariff); i++) {
        Balance balance = balance_of(quoting, tariff_resource_name(tariff, i));
        PathLimit limit = above_limit(quoting->above, tariff_resource_name(tariff, i), &balance);
        facts.pools[i] = (PoolFigures){balance.granted, balance.remaining, limit.available};
    }
    return request_keep(quoting->request, pricer_quote(quoting->pricer, job, quoting->request->now, facts),
                        quote_free);
}

static void take_default_qos(Quoting *quoting) {
    const char *qos = db_text(quoting->facts, 0, COLUMN_DEFAULT_QOS);
    if (!qos || quoting->job.qos)
        return;
    quoting->job.qos = qos;
    g_ptr_array_add(quoting->allocation->assumed, g_strdup_printf("the default QOS, %s (--qos)", qos));
}

/* What sbatch would refuse. Until slurmctld has reported what it enforces, assume the associations. */
static void judge_submission(const Quoting *quoting) {
    const json_t *slurm = quoting->rules->slurm_facts;
    const Run *job = &quoting->job;
    if (db_bool(quoting->facts, 0, COLUMN_LACKS_ASSOCIATION) &&
        (!slurm || json_get_flag(slurm, "enforces_associations")))
        quote_add_reason(
            quoting->quote, true, 0,
            "Slurm on %s has no association of %s with the account %s, so sbatch would refuse the "
            "job. Ask an admin to add it",
            job->cluster, job->user, job->account);
    if (db_bool(quoting->facts, 0, COLUMN_LACKS_QOS) && json_get_flag(slurm, "enforces_qos"))
        quote_add_reason(quoting->quote, true, 0,
                         "Slurm on %s does not let %s use the QOS %s with the account %s", job->cluster,
                         job->user, job->qos, job->account);
    g_auto(Partition) partition = partition_find(slurm, job->partition);
    if (slurm && *job->partition && !partition.name)
        quote_add_reason(quoting->quote, false, 0, "Slurm on %s has no partition \"%s\". Check its name",
                         job->cluster, job->partition);
}

/* Slurm gives a QOS to a job that names none, so a tariff that reads it needs a guess. */
static Quote *price_with_defaults(const Quoting *quoting) {
    Run job = quoting->job;
    job.account = quoting->payer || job.account ? job.account : "anyone";
    Quote *quote = price(quoting, &job);
    if (!quote->hold || job.qos)
        return quote;
    job.qos = "normal";
    Quote *guessed = price(quoting, &job);
    quote_add_reason(guessed, false, 0, "the price depends on the QOS. This quote assumes \"%s\"", job.qos);
    return guessed->hold ? quote : guessed;
}

/* Takes the verdict, and returns whether it stops the job. */
static bool add_verdict(Quote *quote, Verdict given) {
    g_auto(Verdict) verdict = given;
    if (verdict.cause)
        quote_add_reason(quote, verdict.wanted == WANT_STOP, 0, "%s%s", verdict.reason,
                         verdict.wanted == WANT_LOW_PRIORITY ? "; jobs have a lower priority" : "");
    return verdict.wanted == WANT_STOP;
}

static bool judge_cap(const Quoting *quoting, const AccountState *account, const char *resource, Amount cost,
                      GError **error) {
    const Request *request = quoting->request;
    const MemberCap *cap = NULL;
    if (account && !member_cap_find(request->db, account, db_id(quoting->facts, 0, COLUMN_CAPPED_USER),
                                    resource, &cap, error))
        return false;
    if (!cap)
        return true;
    Policy policy = policy_for(quoting->rules->policy, account->name, resource);
    PolicyCase facts = {.account = account->name,
                        .resource = resource,
                        .has_cap = true,
                        .cap = cap->cap,
                        .member_used = cap->used,
                        .member_open =
                            member_open_totals(account, cap, request->now, request->service->zone)};
    Amount left = cap->cap - cap->used - facts.member_open.reserved;
    if (!add_verdict(quoting->quote, policy_judge_member(&policy, &facts)) && cost > left)
        quote_add_reason(quoting->quote, false, 0, "this costs %s %s, and the member's cap leaves %s",
                         verdict_amount(cost).s, resource, verdict_amount(left).s);
    return true;
}

static void judge_pool_above(const Quoting *quoting, const AccountAbove *above, const char *resource) {
    PolicyCase facts = {
        .account = above->state->name, .resource = resource, .balance = above_balance(above, resource)};
    Policy policy = policy_for(quoting->rules->policy, facts.account, resource);
    g_auto(Verdict) verdict = policy_judge_pool(&policy, &facts);
    if (verdict_reaches_below(&verdict))
        add_verdict(quoting->quote, verdict_inherit(&verdict, quoting->payer, facts.account, resource));
}

/* A policy stops an account once its pool is spent, and never a job for what it may yet spend. */
static bool judge_pool(const Quoting *quoting, PolicyCase facts, Amount cost, GError **error) {
    const Balance *balance = facts.balance;
    Policy policy = policy_for(quoting->rules->policy, facts.account, facts.resource);
    Amount held_back = policy_held_back(&policy, balance), spare = balance_spare(balance, held_back);
    PathLimit limit = above_limit(quoting->above, facts.resource, balance);
    if (add_verdict(quoting->quote, policy_judge_pool(&policy, &facts))) {
        if (policy.ask && *policy.ask)
            quote_add_reason(quoting->quote, false, 0, "To ask for more: %s", policy.ask);
    } else if (limit.account && cost > limit.available) {
        quote_add_reason(quoting->quote, false, 0,
                         "this costs %s %s, and %s draws on %s, which has %s available",
                         verdict_amount(cost).s, facts.resource, facts.account, limit.account,
                         verdict_amount(limit.available).s);
    } else if (balance_draws_above(balance) || balance->is_billed) {
        /* It has no limit of its own. */
    } else if (balance->state == POOL_UNFUNDED) {
        quote_add_reason(quoting->quote, false, 0, "%s has no live %s grant to pay for this", facts.account,
                         facts.resource);
    } else if (cost > balance->available) {
        quote_add_reason(
            quoting->quote, false, 0, "this costs %s %s, and %s has %s available%s", verdict_amount(cost).s,
            facts.resource, facts.account, verdict_amount(balance->available).s,
            policy.stop_at == PERCENT_NEVER ? "" : ": later jobs may have to wait for a new grant");
    } else if (cost > spare) {
        quote_add_reason(quoting->quote, false, 0, "this costs %s %s, and %s can use %s now: %s",
                         verdict_amount(cost).s, facts.resource, facts.account, verdict_amount(spare).s,
                         balance->booked > held_back ? "charges that are booked ahead need the rest"
                                                     : "the centre stops jobs before all hours are used");
    }
    for (const AccountAbove *above = quoting->above; above; above = above->next) {
        judge_pool_above(quoting, above, facts.resource);
        if (!judge_cap(quoting, above->state, facts.resource, cost, error))
            return false;
    }
    return judge_cap(quoting, quoting->account, facts.resource, cost, error);
}

static json_t *judge_charges(const Quoting *quoting, GError **error) {
    PolicyCase facts = {.account = quoting->payer, .account_state = db_text(quoting->facts, 0, COLUMN_STATE)};
    add_verdict(quoting->quote, policy_judge_account(&facts));
    for (const AccountAbove *above = quoting->above; above; above = above->next)
        add_verdict(quoting->quote,
                    policy_judge_account(&(PolicyCase){above->state->name, above->state->state}));
    const char *limited = db_text(quoting->facts, 0, COLUMN_MINUTE_LIMITS);
    if (limited)
        quote_add_reason(quoting->quote, false, 0,
                         "Slurm has its own GrpTRESMins on %s, so the job may wait whatever the balance is",
                         limited);
    g_autoptr(json_t) charges = json_array();
    for (int i = 0; i < quoting->quote->charge_count; i++) {
        const QuoteCharge *charge = &quoting->quote->charges[i];
        Balance balance = balance_of(quoting, charge->resource);
        facts.resource = charge->resource;
        facts.balance = &balance;
        if (quoting->payer && !judge_pool(quoting, facts, charge->total, error))
            return NULL;
        PathLimit limit = above_limit(quoting->above, charge->resource, &balance);
        bool is_funded = limit.account || (balance.state != POOL_UNFUNDED && !balance.is_billed);
        const JsonMember members[] = {
            {"resource", json_string(charge->resource)},
            {"unit", json_text(charge->unit)},
            {"amount", json_amount(charge->total)},
            {"each", json_amount(charge->each)},
            {"available", is_funded ? json_amount(limit.available) : json_null()},
            {"left_after", is_funded ? json_amount(limit.available - charge->total) : json_null()},
        };
        json_array_append_new(charges, object_of(members, G_N_ELEMENTS(members)));
    }
    for (const char **resource = quoting->quote->left_out; quoting->payer && *resource; resource++) {
        Balance balance = balance_of(quoting, *resource);
        facts.resource = *resource;
        facts.balance = &balance;
        if (!judge_pool(quoting, facts, 0, error))
            return NULL;
    }
    return g_steal_pointer(&charges);
}

static json_t *messages(const Quote *quote, bool refuses) {
    json_t *list = json_array();
    for (guint i = 0; i < quote->reasons->len; i++)
        if (g_array_index(quote->reasons, QuoteReason, i).refuses == refuses)
            json_array_append_new(list, json_text(g_array_index(quote->reasons, QuoteReason, i).message));
    return list;
}

static json_t *create_quote(Request *request, GError **error) {
    Quoting quoting = {.request = request};
    if (!read_rules_and_facts(&quoting, error) || !check_access(&quoting, error) ||
        !read_account(&quoting, error))
        return NULL;
    quoting.payer = quoting.account ? quoting.account->name : quoting.payer;
    take_default_qos(&quoting);
    const Quote *quote = quoting.quote = price_with_defaults(&quoting);
    judge_submission(&quoting);
    json_t *charges = judge_charges(&quoting, error);
    if (!charges)
        return NULL;
    json_t *assumed = json_array();
    for (guint i = 0; i < quoting.allocation->assumed->len; i++)
        json_array_append_new(assumed, json_text(quoting.allocation->assumed->pdata[i]));
    const JsonMember members[] = {
        {"account", json_text(quoting.payer)},
        {"count", json_integer(field_integer(request->body, "count", 1))},
        {"charges", charges},
        {"allowed", json_boolean(quote->allowed)},
        {"reasons", messages(quote, true)},
        {"warnings", messages(quote, false)},
        {"job", quote_job_describe(request, &quoting.job)},
        {"whole_nodes", json_boolean(quoting.allocation->is_whole)},
        {"assumed", assumed},
    };
    return object_of(members, G_N_ELEMENTS(members));
}

const Route quote_routes[] = {
    {"POST", "/v1/quotes", FOR_VIEWERS, create_quote, ROUTE_READ_ONLY | ROUTE_NO_SCOPE, .body = quote_fields,
     .body_bytes_max = 16 * 1024},
    {0},
};
