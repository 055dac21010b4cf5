#include "lib/policy/aim.h"

#include <string.h>

typedef struct {
    const Scene *scene;
    GHashTable *accounts; /* by name */
    GHashTable *children; /* by an account's name: a GPtrArray of its sub-accounts */
    GHashTable *matched;  /* the wants that have a step */
    GArray *steps;
} Aim;

static bool is_account(const PlanAssociation *association) {
    return !*association->user;
}

static const JobKind *kind_at(const PlanAssociation *account, guint index) {
    return &g_array_index(account->kinds, JobKind, index);
}

/* `tres` is what a job holds besides cores and memory, or NULL. */
static bool limit_catches(const char *limit, const char *tres) {
    if (!strchr(limit, '/'))
        return true;
    size_t length = strlen(limit);
    return tres && strncmp(tres, limit, length) == 0 && (tres[length] == '\0' || tres[length] == ':');
}

static bool is_paid_by(const Want *want, const JobKind *kind) {
    return !want->resources || (want->resources & kind->resources);
}

static GPtrArray *wants_of(const Aim *aim, const JobKind *kind) {
    return g_hash_table_lookup(aim->scene->wants_by_payer, kind->payer);
}

static bool concerns(const Aim *aim, const Want *want, const JobKind *kind) {
    GPtrArray *wants = wants_of(aim, kind);
    return wants && is_paid_by(want, kind) && g_ptr_array_find(wants, want, NULL);
}

/* Whether these jobs are to be held back as much as `want` would do anyway, for any pool that they pay. */
static bool is_due(const Aim *aim, const Want *want, const JobKind *kind) {
    GPtrArray *wants = wants_of(aim, kind);
    for (guint i = 0; wants && i < wants->len; i++) {
        const Want *other = wants->pdata[i];
        if (is_paid_by(other, kind) && other->verdict.wanted >= want->verdict.wanted &&
            (!other->user || g_strcmp0(other->user, want->user) == 0))
            return true;
    }
    return false;
}

static bool catches_others(const Aim *aim, const Want *want, const PlanAssociation *account,
                           const char *limit) {
    for (guint i = 0; i < account->kinds->len; i++)
        if (limit_catches(limit, kind_at(account, i)->tres) && !is_due(aim, want, kind_at(account, i)))
            return true;
    /* Where the tariff could price nothing, nobody knows who pays. */
    return account->kinds->len == 0;
}

static const char *caught_below(const Aim *aim, const Want *want, const PlanAssociation *account,
                                const char *limit) {
    GPtrArray *children = g_hash_table_lookup(aim->children, account->account);
    for (guint i = 0; children && i < children->len; i++) {
        const PlanAssociation *child = children->pdata[i];
        const char *caught =
            catches_others(aim, want, child, limit) ? child->account : caught_below(aim, want, child, limit);
        if (caught)
            return caught;
    }
    return NULL;
}

static bool catches_all_payers(const Aim *aim, const Want *want, const PlanAssociation *account,
                               const char *limit) {
    for (guint i = 0; i < account->kinds->len; i++)
        if (concerns(aim, want, kind_at(account, i)) && !limit_catches(limit, kind_at(account, i)->tres))
            return false;
    return true;
}

/* Unless the policy names one: a TRES that every paying job holds, since that catches the fewest others. */
static const char *choose_limit(const Aim *aim, const Want *want, const PlanAssociation *account) {
    if (want->verdict.wanted == WANT_LOW_PRIORITY)
        return want->policy.priority_limit;
    if (!want->resources)
        return LIMIT_JOBS;
    if (want->policy.limit)
        return want->policy.limit;
    for (guint i = 0; i < account->kinds->len; i++) {
        const char *tres = kind_at(account, i)->family;
        if (tres && catches_all_payers(aim, want, account, tres))
            return tres;
    }
    return LIMIT_JOBS;
}

static char *obstacle(const Aim *aim, const Want *want, const PlanAssociation *account, const char *limit) {
    const char *child = want->user ? NULL : caught_below(aim, want, account, limit);
    if (child)
        return g_strdup_printf("%s would also catch the sub-account %s", limit, child);
    if (!want->policy.catch_other_jobs && catches_others(aim, want, account, limit))
        return g_strdup_printf("%s would also catch jobs that do not pay this pool: name another limit, or "
                               "set catch_other_jobs",
                               limit);
    return NULL;
}

static void aim_want(Aim *aim, const Want *want, const PlanAssociation *at, const PlanAssociation *account) {
    const char *limit = choose_limit(aim, want, account);
    Step step = {.place = {at->account, at->user, at->partition, limit},
                 .want = want,
                 .actual = aim->scene->read_limit(at->limits, limit),
                 .note = obstacle(aim, want, account, limit)};
    step.kind = step.note ? STEP_BLOCKED : STEP_SET;
    g_array_append_val(aim->steps, step);
    g_hash_table_add(aim->matched, (void *)want);
}

static void aim_at(Aim *aim, const PlanAssociation *at) {
    const PlanAssociation *account = g_hash_table_lookup(aim->accounts, at->account);
    /* A limit on the root would reach every account that is made later. */
    if (!account || (is_account(at) && !*at->parent))
        return;
    g_autoptr(GPtrArray) done = g_ptr_array_new();
    for (guint k = 0; k < account->kinds->len; k++) {
        GPtrArray *wants = wants_of(aim, kind_at(account, k));
        for (guint i = 0; wants && i < wants->len; i++) {
            Want *want = wants->pdata[i];
            if (g_str_equal(want->user ? want->user : "", at->user) &&
                is_paid_by(want, kind_at(account, k)) && !g_ptr_array_find(done, want, NULL)) {
                g_ptr_array_add(done, want);
                aim_want(aim, want, at, account);
            }
        }
    }
}

static void index_account(Aim *aim, PlanAssociation *account) {
    g_hash_table_insert(aim->accounts, (char *)account->account, account);
    if (!g_hash_table_contains(aim->children, account->parent))
        g_hash_table_insert(aim->children, (char *)account->parent, g_ptr_array_new());
    g_ptr_array_add(g_hash_table_lookup(aim->children, account->parent), account);
}

/* Accounts of past years are rightly gone from Slurm. */
static bool is_worth_a_report(const Want *want) {
    static const char *const of_the_past[] = {"lapsed", "closed", "ungranted", NULL};
    return !g_strv_contains(of_the_past, want->verdict.cause);
}

void aim_at_associations(const Scene *scene, GArray *steps) {
    g_autoptr(GHashTable) accounts = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) children =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) matched = g_hash_table_new(NULL, NULL);
    Aim aim = {scene, accounts, children, matched, steps};
    PlanAssociation *all = (PlanAssociation *)scene->associations->data;
    for (guint i = 0; i < scene->associations->len; i++)
        if (is_account(&all[i]))
            index_account(&aim, &all[i]);
    for (guint i = 0; i < scene->associations->len; i++)
        aim_at(&aim, &all[i]);
    for (guint i = 0; i < scene->wants->len; i++) {
        const Want *want = scene->wants->pdata[i];
        Step step = {STEP_UNMATCHED, {"", want->user ? want->user : "", "", ""}, want, .actual = LIMIT_UNSET};
        if (is_worth_a_report(want) && !g_hash_table_contains(matched, want))
            g_array_append_val(steps, step);
    }
}
