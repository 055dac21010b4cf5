#include "lib/policy/plan.h"

#include <string.h>

enum {
    MASS_STOP_ACCOUNTS = 5
};

typedef struct {
    const PlanInput *input;
    GHashTable *accounts; /* PlanAssociation by name */
    GHashTable *children; /* a GPtrArray of sub-accounts by the parent's name */
    GHashTable *saved;    /* a GPtrArray of SavedLimit by association; each leaves when it gets a step */
    GHashTable *matched;  /* the restrictions that have a step */
    GArray *steps;
} Planner;

/* What a limit does to jobs that should still run. */
typedef enum {
    HARM_NONE,
    HARM_UNUSED, /* it catches only jobs that nobody runs */
    HARM_REAL,
} Harm;

typedef struct {
    const char *limit;
    Harm harm;
    const char *sub_account; /* that suffers the harm, or NULL */
} Choice;

static guint hash_association(const void *pointer) {
    const LimitKey *key = pointer;
    return g_str_hash(key->account) * 31 + g_str_hash(key->user);
}

static gboolean is_same_association(const void *left, const void *right) {
    const LimitKey *a = left, *b = right;
    return a->is_hook == b->is_hook && g_str_equal(a->account, b->account) && g_str_equal(a->user, b->user) &&
           g_str_equal(a->partition, b->partition);
}

static void add_to_list(GHashTable *lists, const void *key, const void *item) {
    if (!g_hash_table_contains(lists, key))
        g_hash_table_insert(lists, (void *)key, g_ptr_array_new());
    g_ptr_array_add(g_hash_table_lookup(lists, key), (void *)item);
}

/* With `take`, it leaves the table. */
static const SavedLimit *find_saved(const Planner *planner, const LimitKey *key, bool take) {
    GPtrArray *list = g_hash_table_lookup(planner->saved, key);
    for (guint i = 0; list && i < list->len; i++)
        if (g_str_equal(((const SavedLimit *)list->pdata[i])->key.limit, key->limit))
            return take ? g_ptr_array_remove_index(list, i) : list->pdata[i];
    return NULL;
}

static const GArray *kinds_of(const Planner *planner, const char *account) {
    return planner->input->kinds_of(planner->input->context, account);
}

static bool limit_catches(const char *limit, const JobKind *kind) {
    if (!strchr(limit, '/') && !g_str_equal(limit, LIMIT_BILLING))
        return true;
    for (const char *at = kind->tres; (at = strstr(at, limit)); at++)
        if (at[-1] == ',' && at[strlen(limit)] == ',')
            return true;
    return false;
}

static bool covers(const Restriction *restriction, const JobKind *kind) {
    return !restriction->resources || (restriction->resources & kind->resources);
}

static bool pays(const Planner *planner, const JobKind *kind, const Restriction *restriction) {
    GPtrArray *all = g_hash_table_lookup(planner->input->by_payer, kind->payer);
    return all && covers(restriction, kind) && g_ptr_array_find(all, restriction, NULL);
}

/* Whether these jobs are due at least this restriction anyway, for any pool that they pay. */
static bool is_due(const Planner *planner, const JobKind *kind, const Restriction *restriction) {
    const GPtrArray *all = g_hash_table_lookup(planner->input->by_payer, kind->payer);
    for (guint i = 0; all && i < all->len; i++) {
        const Restriction *other = all->pdata[i];
        if (covers(other, kind) && other->verdict.wanted >= restriction->verdict.wanted &&
            (!other->user || g_strcmp0(other->user, restriction->user) == 0))
            return true;
    }
    return false;
}

/* Anyone who coordinates an account can add a sub-account, so one that has no grant and no charge must not
 * block a stop. */
static Harm harm_to(const Planner *planner, const Restriction *restriction, const char *limit,
                    const char *account, bool is_sub_account) {
    const GArray *kinds = kinds_of(planner, account);
    Harm harm = HARM_NONE;
    for (guint i = 0; i < kinds->len; i++) {
        const JobKind *kind = &g_array_index(kinds, JobKind, i);
        if (!limit_catches(limit, kind) || is_due(planner, kind, restriction))
            continue;
        bool is_empty = is_sub_account && *kind->payer &&
                        !g_hash_table_contains(planner->input->payers_in_use, kind->payer);
        if (!kind->is_unused && !is_empty)
            return HARM_REAL;
        harm = HARM_UNUSED;
    }
    return harm;
}

static const char *harmed_sub_account(const Planner *planner, const Restriction *restriction,
                                      const char *limit, const char *account) {
    const GPtrArray *children = g_hash_table_lookup(planner->children, account);
    for (guint i = 0; children && i < children->len; i++) {
        const char *child = ((const PlanAssociation *)children->pdata[i])->account;
        if (harm_to(planner, restriction, limit, child, true) == HARM_REAL)
            return child;
        const char *below = harmed_sub_account(planner, restriction, limit, child);
        if (below)
            return below;
    }
    return NULL;
}

/* The resources that other jobs under the limit pay, here and in sub-accounts: those of the jobs that are due
 * the restriction anyway, or those of the jobs that should run. */
static unsigned other_pools_caught(const Planner *planner, const Restriction *restriction, const char *limit,
                                   const char *account, bool are_due) {
    const GArray *kinds = kinds_of(planner, account);
    unsigned resources = 0;
    for (guint i = 0; i < kinds->len; i++) {
        const JobKind *kind = &g_array_index(kinds, JobKind, i);
        if (limit_catches(limit, kind) && !pays(planner, kind, restriction) &&
            is_due(planner, kind, restriction) == are_due &&
            g_hash_table_contains(planner->input->payers_in_use, kind->payer))
            resources |= kind->resources;
    }
    const GPtrArray *children = restriction->user ? NULL : g_hash_table_lookup(planner->children, account);
    for (guint i = 0; children && i < children->len; i++)
        resources |= other_pools_caught(planner, restriction, limit,
                                        ((const PlanAssociation *)children->pdata[i])->account, are_due);
    return resources;
}

static Choice assess(const Planner *planner, const Restriction *restriction, const char *account,
                     const char *limit) {
    const char *child = restriction->user ? NULL : harmed_sub_account(planner, restriction, limit, account);
    if (child)
        return (Choice){limit, HARM_REAL, child};
    Harm harm = harm_to(planner, restriction, limit, account, false);
    return (Choice){limit, restriction->policy.catch_other_jobs ? MIN(harm, HARM_UNUSED) : harm};
}

static bool catches_all_payers(const Planner *planner, const Restriction *restriction, const char *account,
                               const char *limit) {
    const GArray *kinds = kinds_of(planner, account);
    for (guint i = 0; i < kinds->len; i++) {
        const JobKind *kind = &g_array_index(kinds, JobKind, i);
        if (!limit_catches(limit, kind) && pays(planner, kind, restriction))
            return false;
    }
    return true;
}

/* Of the limits that catch every paying job, the one that does least harm. Of equals, one that is set already
 * wins, and then the first of: a GRES or licence, GrpJobs, billing. */
static Choice choose_limit(const Planner *planner, const Restriction *restriction, LimitKey key) {
    if (restriction->verdict.wanted == WANT_LOW_PRIORITY)
        return assess(planner, restriction, key.account, restriction->policy.priority_limit);
    if (!restriction->resources)
        return assess(planner, restriction, key.account, LIMIT_JOBS);
    if (restriction->policy.limit)
        return assess(planner, restriction, key.account, restriction->policy.limit);
    const GPtrArray *tres = planner->input->tres;
    const char *const general[] = {LIMIT_JOBS, LIMIT_BILLING};
    Choice best = {0};
    for (guint i = 0; i < tres->len + G_N_ELEMENTS(general); i++) {
        key.limit = i < tres->len ? tres->pdata[i] : general[i - tres->len];
        if (!catches_all_payers(planner, restriction, key.account, key.limit))
            continue;
        Choice choice = assess(planner, restriction, key.account, key.limit);
        if (!best.limit || choice.harm < best.harm ||
            (choice.harm == best.harm && find_saved(planner, &key, false)))
            best = choice;
    }
    return best;
}

static char *describe_harm(Choice choice, bool is_set) {
    const char *verb = is_set ? "also catches" : "would also catch";
    if (choice.sub_account)
        return g_strdup_printf(
            "%s %s the sub-account %s. Move the sub-account, or make an exception in the policy",
            choice.limit, verb, choice.sub_account);
    return g_strdup_printf(
        "%s %s jobs that do not pay this pool. Set limit or catch_other_jobs in the policy", choice.limit,
        verb);
}

static StepKind kind_when_wanted(const SavedLimit *saved, int64_t actual, int64_t value) {
    if (!saved)
        return actual == value ? STEP_BY_HAND : STEP_SET;
    if (saved->value != value)
        return STEP_SET;
    if (actual == value)
        return saved->stage == STAGE_OVERRIDDEN ? STEP_BY_HAND : STEP_IN_FORCE;
    return saved->stage == STAGE_SET || saved->stage == STAGE_OVERRIDDEN ? STEP_OVERRIDDEN : STEP_SET;
}

/* Takes `problem`. */
static void add_limit_step(Planner *planner, const PlanAssociation *at, const Restriction *restriction,
                           const char *limit, char *problem) {
    Step step = {.key = {at->account, at->user, at->partition, limit},
                 .restriction = restriction,
                 .actual = planner->input->read_limit(at->limits, limit),
                 .problem = problem};
    step.saved = find_saved(planner, &step.key, true);
    step.kind = kind_when_wanted(step.saved, step.actual, restriction->shares);
    step.shared_with = step.saved && !step.saved->has_old_tariff
                           ? step.saved->shared_with
                           : other_pools_caught(planner, restriction, limit, at->account, true);
    if (step.kind == STEP_OVERRIDDEN) {
        g_free(step.problem);
        step.problem = g_strdup_printf("an admin changed %s. Set it to %" G_GINT64_FORMAT " again%s or make "
                                       "an exception in the policy",
                                       limit, restriction->shares,
                                       restriction->shares ? "," : ", give the account hours,");
    }
    g_array_append_val(planner->steps, step);
}

/* Among the steps from `first` on. */
static Step *find_step(const Planner *planner, guint first, const char *limit) {
    for (guint i = first; i < planner->steps->len; i++) {
        Step *step = &g_array_index(planner->steps, Step, i);
        if (step->kind != STEP_BLOCKED && g_str_equal(step->key.limit, limit))
            return step;
    }
    return NULL;
}

static bool was_saved_for(const SavedLimit *saved, const Restriction *restriction) {
    return saved && saved->subject.resource == restriction->subject.resource &&
           saved->state == restriction->verdict.wanted && saved->stage != STAGE_RESTORING;
}

/* Keeps the limits that were set for this restriction and that would not be chosen today. Says whether one of
 * them is `choice`. `is_replaced` is true once another limit does their work. */
static bool keep_saved(Planner *planner, const PlanAssociation *at, const Restriction *restriction,
                       Choice choice, bool is_replaced) {
    const GPtrArray *list =
        g_hash_table_lookup(planner->saved, &(LimitKey){at->account, at->user, at->partition});
    bool has_choice = false;
    for (guint i = list && !is_replaced ? list->len : 0; i-- > 0;) {
        const SavedLimit *saved = list->pdata[i];
        /* An admin's new tariff may have made these jobs free. */
        if (!was_saved_for(saved, restriction) || (!choice.limit && saved->has_old_tariff))
            continue;
        bool is_choice = g_strcmp0(choice.limit, saved->key.limit) == 0;
        /* It was allowed only because another pool was empty too, and that pool has hours again. */
        if (is_choice &&
            (saved->shared_with & other_pools_caught(planner, restriction, choice.limit, at->account, false)))
            continue;
        char *problem = is_choice ? describe_harm(choice, true) : NULL;
        if (!choice.limit)
            problem = g_strdup("no job of this Slurm account seems to pay the pool now. If that is right, "
                               "make an exception in the policy");
        add_limit_step(planner, at, restriction, saved->key.limit, problem);
        g_hash_table_add(planner->matched, (void *)restriction);
        has_choice |= is_choice;
    }
    return has_choice;
}

/* Says whether the limit is in force. Two restrictions can share one, and the step names the one that the
 * limit was set for. */
static bool apply_choice(Planner *planner, guint first, const PlanAssociation *at,
                         const Restriction *restriction, const char *limit) {
    Step *step = find_step(planner, first, limit);
    if (!step)
        add_limit_step(planner, at, restriction, limit, NULL);
    else if (was_saved_for(step->saved, restriction))
        step->restriction = restriction;
    return step_is_applied(find_step(planner, first, limit));
}

/* The restrictions on those whom the association may bill. */
static GPtrArray *restrictions_at(const Planner *planner, const PlanAssociation *at) {
    GPtrArray *found = g_ptr_array_new();
    const PlanAssociation *account = g_hash_table_lookup(planner->accounts, at->account);
    /* A limit on the root would reach every account that is added later. */
    if (!account || (!*at->user && !*at->parent))
        return found;
    const GArray *kinds = account->payer ? NULL : kinds_of(planner, at->account);
    for (guint k = 0; k < (kinds ? kinds->len : 1); k++) {
        const char *payer = kinds ? g_array_index(kinds, JobKind, k).payer : account->payer;
        const GPtrArray *all = g_hash_table_lookup(planner->input->by_payer, payer);
        for (guint i = 0; all && i < all->len; i++) {
            Restriction *restriction = all->pdata[i];
            if (g_str_equal(restriction->user ? restriction->user : "", at->user) &&
                !g_ptr_array_find(found, restriction, NULL))
                g_ptr_array_add(found, restriction);
        }
    }
    return found;
}

static bool has_paying_jobs(const Planner *planner, const char *account, const Restriction *restriction) {
    const GArray *kinds = kinds_of(planner, account);
    for (guint i = 0; i < kinds->len; i++)
        if (pays(planner, &g_array_index(kinds, JobKind, i), restriction))
            return true;
    return false;
}

static void plan_association(Planner *planner, const PlanAssociation *at) {
    g_autoptr(GPtrArray) restrictions = restrictions_at(planner, at);
    g_autofree Choice *choices = g_new0(Choice, restrictions->len);
    g_autofree bool *is_applied = g_new0(bool, restrictions->len);
    LimitKey key = {at->account, at->user, at->partition};
    guint first = planner->steps->len;
    for (guint i = 0; i < restrictions->len; i++)
        if (has_paying_jobs(planner, at->account, restrictions->pdata[i])) {
            choices[i] = choose_limit(planner, restrictions->pdata[i], key);
            g_hash_table_add(planner->matched, restrictions->pdata[i]);
        }
    for (guint i = 0; i < restrictions->len; i++)
        if (choices[i].limit && choices[i].harm != HARM_REAL)
            is_applied[i] = apply_choice(planner, first, at, restrictions->pdata[i], choices[i].limit);
    for (guint i = 0; i < restrictions->len; i++) {
        bool is_kept = keep_saved(planner, at, restrictions->pdata[i], choices[i], is_applied[i]);
        if (choices[i].harm != HARM_REAL || is_kept)
            continue;
        key.limit = choices[i].limit;
        Step step = {STEP_BLOCKED, key, restrictions->pdata[i],
                     .actual = planner->input->read_limit(at->limits, key.limit),
                     .problem = describe_harm(choices[i], false)};
        g_array_append_val(planner->steps, step);
    }
    /* A limit has one wanted value, and a lower priority outranks the shares. */
    GHashTable *all_shares = *at->user ? NULL : planner->input->shares;
    const Restriction *shares = all_shares ? g_hash_table_lookup(all_shares, at->account) : NULL;
    if (shares && !find_step(planner, first, LIMIT_FAIRSHARE))
        add_limit_step(planner, at, shares, LIMIT_FAIRSHARE, NULL);
    GPtrArray *unwanted = g_hash_table_lookup(planner->saved, &key);
    while (unwanted && unwanted->len > 0) {
        const SavedLimit *saved = g_ptr_array_remove_index(unwanted, 0);
        Step step = {STEP_FORGET, saved->key, .saved = saved,
                     .actual = planner->input->read_limit(at->limits, saved->key.limit)};
        if (limit_is_intact(saved, step.actual))
            step.kind = STEP_RESTORE;
        g_array_append_val(planner->steps, step);
    }
}

/* Whether the cause is so old that Slurm may rightly have no such account. */
static bool restriction_is_historic(const Restriction *restriction) {
    static const char *const causes[] = {"lapsed", "closed", "ungranted", NULL};
    return g_strv_contains(causes, restriction->verdict.cause);
}

static void plan_limits(Planner *planner) {
    const PlanInput *input = planner->input;
    const PlanAssociation *all = (const PlanAssociation *)input->associations->data;
    for (guint i = 0; i < input->associations->len; i++)
        if (!*all[i].user) {
            g_hash_table_insert(planner->accounts, (char *)all[i].account, (void *)&all[i]);
            add_to_list(planner->children, all[i].parent, &all[i]);
        }
    for (guint i = 0; i < input->associations->len; i++)
        plan_association(planner, &all[i]);
    for (guint i = 0; i < input->restrictions->len; i++) {
        const Restriction *restriction = input->restrictions->pdata[i];
        if (restriction_is_historic(restriction) || restriction->inherited_from ||
            g_hash_table_contains(planner->matched, restriction))
            continue;
        LimitKey key = {"", restriction->user ? restriction->user : "", "", ""};
        Step step = {STEP_UNMATCHED, key, restriction, .actual = LIMIT_UNSET};
        if (!restriction->is_elsewhere)
            step.problem =
                g_strdup("no Slurm association bills it. Check the account's name and the tariff, or "
                         "close the account");
        g_array_append_val(planner->steps, step);
    }
}

static void plan_hook(Planner *planner, const Restriction *restriction) {
    for (const GSList *name = restriction->names; name; name = name->next) {
        LimitKey key = {name->data, restriction->user ? restriction->user : "", "",
                        restriction->resource ? restriction->resource : "", .is_hook = true};
        const SavedLimit *saved = find_saved(planner, &key, true);
        bool is_sent = saved && saved->stage == STAGE_SET && saved->state == restriction->verdict.wanted;
        Step step = {is_sent ? STEP_IN_FORCE : STEP_SET, key, restriction, saved, LIMIT_UNSET};
        g_array_append_val(planner->steps, step);
    }
}

/* What has no step yet: a hook's state that has ended, or a limit whose association is gone. */
static void plan_leftovers(Planner *planner) {
    const PlanInput *input = planner->input;
    for (guint i = 0; i < input->saved->len; i++) {
        const SavedLimit *saved = &g_array_index(input->saved, SavedLimit, i);
        if ((!saved->key.is_hook && !input->associations) || !find_saved(planner, &saved->key, false))
            continue;
        Step step = {saved->key.is_hook && input->has_hook ? STEP_RESTORE : STEP_FORGET, saved->key,
                     .saved = saved, .actual = LIMIT_UNSET};
        g_array_append_val(planner->steps, step);
    }
}

static void clear_step(void *pointer) {
    g_free(((Step *)pointer)->problem);
}

GArray *plan_make(const PlanInput *input) {
    GDestroyNotify free_list = (GDestroyNotify)g_ptr_array_unref;
    g_autoptr(GHashTable) accounts = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) children = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_list);
    g_autoptr(GHashTable) saved =
        g_hash_table_new_full(hash_association, is_same_association, NULL, free_list);
    g_autoptr(GHashTable) matched = g_hash_table_new(NULL, NULL);
    Planner planner = {input, accounts, children, saved, matched, g_array_new(FALSE, FALSE, sizeof(Step))};
    g_array_set_clear_func(planner.steps, clear_step);
    for (guint i = 0; i < input->saved->len; i++) {
        const SavedLimit *limit = &g_array_index(input->saved, SavedLimit, i);
        add_to_list(saved, &limit->key, limit);
    }
    if (input->associations)
        plan_limits(&planner);
    for (guint i = 0; input->has_hook && i < input->restrictions->len; i++)
        plan_hook(&planner, input->restrictions->pdata[i]);
    plan_leftovers(&planner);
    return planner.steps;
}

void plan_hold_mass_stop(GArray *steps, GHashTable *confirmed, size_t running_count, int percent) {
    Step *all = (Step *)steps->data;
    g_autoptr(GHashTable) stopped = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < steps->len; i++)
        if (all[i].saved && all[i].saved->state == WANT_STOP)
            g_hash_table_add(stopped, (void *)all[i].restriction);
    g_autoptr(GPtrArray) new_stops = g_ptr_array_new();
    g_autoptr(GHashTable) accounts = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < steps->len; i++) {
        const Restriction *restriction = all[i].restriction;
        if (all[i].kind == STEP_SET && step_wanted(&all[i]) == WANT_STOP &&
            !restriction->is_from_sub_account && !g_hash_table_contains(stopped, restriction) &&
            !g_hash_table_contains(confirmed, restriction->account)) {
            g_ptr_array_add(new_stops, &all[i]);
            const char *cause =
                restriction->inherited_from ? restriction->inherited_from : restriction->account;
            g_hash_table_add(accounts, (char *)cause);
        }
    }
    size_t count = g_hash_table_size(accounts);
    if (count <= MASS_STOP_ACCOUNTS || count * 100 <= (count + running_count) * (size_t)percent)
        return;
    for (guint i = 0; i < new_stops->len; i++) {
        Step *step = new_stops->pdata[i];
        step->kind = STEP_UNCONFIRMED;
        step->problem = g_strdup(
            "many accounts are due to stop at once. Load their grants, or run `allot enforce confirm`");
    }
}

const char *step_status(const Step *step) {
    static const char *const names[] = {
        [STEP_IN_FORCE] = "in_force", [STEP_SET] = "to_set",          [STEP_RESTORE] = "to_restore",
        [STEP_FORGET] = "to_forget",  [STEP_BY_HAND] = "set_by_hand", [STEP_OVERRIDDEN] = "overridden",
        [STEP_BLOCKED] = "blocked",   [STEP_UNMATCHED] = "unmatched", [STEP_UNCONFIRMED] = "unconfirmed",
    };
    return step->has_no_effect && step_is_applied(step) ? "no_effect" : names[step->kind];
}
