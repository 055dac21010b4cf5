/* Each change is saved as begun, then made, then saved as done. After a crash, the next snapshot shows a step
 * whose saved limit is behind Slurm, and that step is finished then. */
#include "daemon/enforce/enforcer.h"
#include "daemon/log.h"
#include "sql/daemon/enforcer.sql.h"

#define DB_LIMIT_KEY(key)                                                                                    \
    DB_TEXT((key).account), DB_TEXT((key).user), DB_TEXT((key).partition), DB_TEXT((key).limit),             \
        DB_BOOL((key).is_hook)

enum {
    ACCOUNTS_PER_CALL = 200, /* slurmdbd holds its locks until the call ends */
    HOOK_TIMEOUT_S = 30,
};

/* Steps that share a transaction, and a call to Slurm. */
typedef struct {
    Enforcer *enforcer;
    Actor actor;
    GHashTable *announced; /* the restrictions whose stop has had its event */
    GPtrArray *steps;
} StepGroup;

static bool is_change(const Step *step) {
    return step->kind == STEP_SET || step->kind == STEP_RESTORE;
}

static bool is_newly_overridden(const Step *step) {
    return step->kind == STEP_OVERRIDDEN && step->saved->stage != STAGE_OVERRIDDEN;
}

/* Whether the ledger must catch up, with nothing to change in Slurm. */
static bool needs_saving(const Step *step) {
    if (step->kind != STEP_IN_FORCE)
        return step->kind == STEP_FORGET || is_newly_overridden(step);
    const SavedLimit *saved = step->saved;
    return saved->stage != STAGE_SET || saved->subject.resource != step_subject(step)->resource ||
           (saved->has_old_tariff && !step->key.is_hook);
}

bool snapshot_has_work(const Snapshot *snapshot) {
    for (guint i = 0; i < snapshot->steps->len; i++)
        if (is_change(step_at(snapshot, i)) || needs_saving(step_at(snapshot, i)))
            return true;
    return false;
}

static int64_t replaced_by(const Step *step) {
    bool is_new = step->kind == STEP_SET && !limit_is_intact(step->saved, step->actual);
    return is_new ? step->actual : step->saved->replaced;
}

/* What the journal gives as the value before a change. */
static int64_t changed_from(const Step *step) {
    if (step->kind == STEP_SET)
        return step->actual;
    return step->saved->previous != step->saved->value ? step->saved->previous : step->saved->replaced;
}

static void save(const Enforcer *enforcer, const Step *step, Stage stage) {
    const Subject *subject = step_subject(step);
    int64_t value = stage == STAGE_RESTORING ? step->actual : step_value(step);
    bool is_revision = stage == STAGE_SETTING && limit_is_intact(step->saved, step->actual);
    db_queue(enforcer->db, sql_save_limit, DB_INT(enforcer->cluster->id), DB_LIMIT_KEY(step->key),
             DB_INT(subject->account), DB_INT(subject->resource), DB_INT(subject->user), DB_INT(stage),
             DB_INT(step->restriction ? step_wanted(step) : step->saved->state), DB_INT(replaced_by(step)),
             DB_INT(enforcer->tariff_id), DB_INT(step->shared_with), DB_BOOL(stage == STAGE_SET),
             DB_INT(value), DB_INT(is_revision ? step->actual : value));
}

static bool save_as_begun(G_GNUC_UNUSED Db *db, void *context, G_GNUC_UNUSED GError **error) {
    const StepGroup *group = context;
    for (guint i = 0; i < group->steps->len; i++) {
        const Step *step = group->steps->pdata[i];
        save(group->enforcer, step, step->kind == STEP_SET ? STAGE_SETTING : STAGE_RESTORING);
    }
    return true;
}

static void journal(const StepGroup *group, const Step *step, const char *kind, int64_t from, int64_t to) {
    const Subject *subject = step_subject(step);
    g_autoptr(json_t) detail =
        step->key.is_hook
            ? json_pack("{sb}", "hook", true)
            : json_pack("{so so so so so}", "slurm_account", json_text(step->key.account), "partition",
                        json_filled(step->key.partition), "limit", json_text(step->key.limit), "from",
                        json_limit(from), "to", json_limit(to));
    json_object_set_new(detail, "cluster", json_text(group->enforcer->cluster->section.name));
    if (subject->user)
        json_object_set_new(detail, "user_id", json_integer(subject->user));
    journal_queue(group->enforcer->db,
                  &(Entry){kind, group->actor, subject->account, subject->resource,
                           step->restriction ? step->restriction->verdict.reason : NULL, detail});
}

/* One event for a stop, however many limits it takes. A closed account gets no alerts. */
static void announce(const StepGroup *group, const Restriction *stop) {
    if (stop->verdict.wanted != WANT_STOP || !stop->subject.account ||
        g_str_equal(stop->verdict.cause, "closed") || g_hash_table_contains(group->announced, stop))
        return;
    g_hash_table_add(group->announced, (void *)stop);
    const ClusterSettings *cluster = group->enforcer->cluster;
    g_autofree char *summary = g_strdup_printf("%s%s is stopped on %s", stop->user ? "a member of " : "",
                                               stop->account, cluster->section.name);
    g_autofree char *message = g_strdup_printf("%s. New jobs wait, and running jobs finish. For more, ask %s",
                                               stop->verdict.reason, stop->policy.ask);
    g_autoptr(json_t) detail = json_pack("{ss sO?}", "cause", stop->verdict.cause, "balance", stop->balance);
    Event event = {.kind = "stopped",
                   .account = stop->subject.account,
                   .resource = stop->subject.resource,
                   .cluster = cluster->id,
                   .summary = summary,
                   .message = message,
                   .detail = detail,
                   .user = stop->subject.user};
    event_add(group->enforcer->db, &event, &group->enforcer->destinations);
}

static void save_step_as_done(const StepGroup *group, const Step *step) {
    const Enforcer *enforcer = group->enforcer;
    const SavedLimit *saved = step->saved;
    if (!step->restriction) {
        if (step->kind == STEP_RESTORE || (saved->stage == STAGE_RESTORING && !step->key.is_hook))
            journal(group, step, "release", saved->value,
                    step->kind == STEP_RESTORE ? saved->replaced : step->actual);
        db_queue(enforcer->db, sql_forget_limit, DB_INT(enforcer->cluster->id), DB_LIMIT_KEY(step->key));
    } else if (step->kind == STEP_OVERRIDDEN) {
        journal(group, step, "stop_overridden", saved->value, step->actual);
        save(enforcer, step, STAGE_OVERRIDDEN);
    } else {
        if (step->kind == STEP_SET || saved->stage == STAGE_SETTING) {
            static const char *const kinds[] = {
                [WANT_RUN] = "fairshare", [WANT_LOW_PRIORITY] = "low_priority", [WANT_STOP] = "stop"};
            journal(group, step, kinds[step_wanted(step)], changed_from(step), step_value(step));
            announce(group, step->restriction);
        }
        save(enforcer, step, STAGE_SET);
    }
}

static bool save_as_done(G_GNUC_UNUSED Db *db, void *context, G_GNUC_UNUSED GError **error) {
    const StepGroup *group = context;
    for (guint i = 0; i < group->steps->len; i++)
        save_step_as_done(group, group->steps->pdata[i]);
    return true;
}

static bool run_hook(const Enforcer *enforcer, const Step *step, GError **error) {
    const ClusterSettings *cluster = enforcer->cluster;
    const Restriction *restriction = step->restriction ? step->restriction : &(Restriction){0};
    g_autoptr(json_t) change =
        json_pack("{so so so so ss ss? so sO?}", "cluster", json_text(cluster->section.name), "account",
                  json_text(step->key.account), "resource", json_filled(step->key.limit), "user",
                  json_filled(step->key.user), "state", wanted_name(step_wanted(step)), "cause",
                  restriction->verdict.cause, "reason", json_text(restriction->verdict.reason), "balance",
                  restriction->balance);
    g_autofree char *text = json_dumps(change, JSON_COMPACT), *line = g_strconcat(text, "\n", NULL);
    Process hook = {.words = cluster->enforce_hook,
                    .input = line,
                    .timeout_s = MIN(cluster->timeout_seconds, HOOK_TIMEOUT_S),
                    .bounds = enforcer->bounds};
    return process_run(&hook, error);
}

static int64_t new_value(const Step *step) {
    return step->kind == STEP_SET ? step_value(step) : step->saved->replaced;
}

static bool is_shares(const Step *step) {
    return step->restriction && step->restriction->shares;
}

static bool call_scheduler(const Enforcer *enforcer, const GPtrArray *steps, GError **error) {
    const Step *first = steps->pdata[0];
    if (first->key.is_hook)
        return run_hook(enforcer, first, error);
    g_autofree const char **accounts = g_new0(const char *, steps->len + 1);
    for (guint i = 0; i < steps->len; i++)
        accounts[i] = ((const Step *)steps->pdata[i])->key.account;
    SlurmLimitTarget target = {accounts, first->key.user, first->key.partition, first->key.limit};
    return slurm_set_limit(enforcer->cluster, enforcer->bounds, &target, new_value(first), error);
}

static bool change(StepGroup *group, GError **error) {
    Enforcer *enforcer = group->enforcer;
    const Step *first = group->steps->pdata[0];
    if (!db_transact(enforcer->db, DB_COMMIT, save_as_begun, group, error))
        return false;
    /* A daemon that was frozen just now may have lost the lock, and this change may no longer be wanted. */
    if (!db_is_alive(enforcer->db))
        return fail(error, ERROR_UNAVAILABLE, "lock_lost", "the connection that held the lock has ended");
    if (!call_scheduler(enforcer, group->steps, error)) {
        g_prefix_error(error, "could not make %s %s: ", first->key.account,
                       is_shares(first) ? "follow its grants" : wanted_name(step_wanted(first)));
        return false;
    }
    for (guint i = 0; i < group->steps->len; i++) {
        const Step *step = group->steps->pdata[i];
        if (is_shares(step)) {
            log_info("%s: %s now has %" G_GINT64_FORMAT " shares", enforcer->cluster->section.name,
                     step->key.account, step_value(step));
            continue;
        }
        log_info("%s: %s%s is now %s (%s%s)", enforcer->cluster->section.name,
                 *step->key.user ? "a member of " : "", step->key.account, wanted_name(step_wanted(step)),
                 step->key.is_hook ? "ran the hook" : "changed ", step->key.is_hook ? "" : step->key.limit);
    }
    return db_transact(enforcer->db, DB_COMMIT, save_as_done, group, error);
}

/* Slurm goes first, so that a hook that hangs cannot delay it, stops go before releases, and shares come
 * last. Steps that compare equal can share a call. */
static int compare_changes(const Step *a, const Step *b) {
    if (a->key.is_hook || b->key.is_hook)
        return a->key.is_hook - b->key.is_hook;
    if (is_shares(a) != is_shares(b))
        return is_shares(a) - is_shares(b);
    if (new_value(a) != new_value(b))
        return (uint64_t)new_value(a) < (uint64_t)new_value(b) ? -1 : 1;
    int order = g_strcmp0(a->key.limit, b->key.limit);
    order = order ? order : g_strcmp0(a->key.user, b->key.user);
    return order ? order : g_strcmp0(a->key.partition, b->key.partition);
}

static int compare_change_pointers(const void *left, const void *right) {
    return compare_changes(*(const Step *const *)left, *(const Step *const *)right);
}

static bool change_all(StepGroup group, GPtrArray *changes, GError **error) {
    g_ptr_array_sort(changes, compare_change_pointers);
    bool is_ok = true;
    for (guint next = 0; next < changes->len;) {
        const Step *first = changes->pdata[next];
        g_autoptr(GPtrArray) call = group.steps = g_ptr_array_new();
        do
            g_ptr_array_add(call, changes->pdata[next++]);
        while (next < changes->len && call->len < ACCOUNTS_PER_CALL && !first->key.is_hook &&
               compare_changes(first, changes->pdata[next]) == 0);
        g_autoptr(GError) failure = NULL;
        if (change(&group, &failure))
            continue;
        /* The rest would each wait just as long. */
        if (error_is(failure, "source_timeout") || *group.enforcer->bounds.stop ||
            !db_is_alive(group.enforcer->db))
            next = changes->len;
        if (is_ok)
            g_propagate_error(error, g_steal_pointer(&failure));
        is_ok = false;
    }
    return is_ok;
}

/* Only an admin can lift a stop. A limit that a coordinator changed, or that was lost when the association
 * was deleted and added again, is set again. */
static bool is_admins_change(const Enforcer *enforcer, const LimitKey *key) {
    SlurmLimitTarget target = {(const char *[]){key->account, NULL}, key->user, key->partition, key->limit};
    g_autoptr(GError) failure = NULL;
    bool is_admins;
    if (slurm_limit_is_admins(enforcer->cluster, enforcer->bounds, &target, &is_admins, &failure))
        return is_admins;
    log_warning("%s: cannot find out who changed %s of %s, so it is set again: %s",
                enforcer->cluster->section.name, key->limit, key->account, failure->message);
    return false;
}

bool snapshot_apply(Enforcer *enforcer, const Snapshot *snapshot, Actor actor, GError **error) {
    g_autoptr(GHashTable) announced = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) unsaved = g_ptr_array_new();
    g_autoptr(GPtrArray) changes = g_ptr_array_new();
    for (guint i = 0; i < snapshot->steps->len; i++) {
        Step *step = step_at(snapshot, i);
        if (is_newly_overridden(step) && !is_admins_change(enforcer, &step->key))
            step->kind = STEP_SET;
        if (step->saved && step->saved->state == WANT_STOP && step->saved->stage != STAGE_SETTING)
            g_hash_table_add(announced, (void *)step->restriction);
        if (is_change(step))
            g_ptr_array_add(changes, step);
        else if (needs_saving(step))
            g_ptr_array_add(unsaved, step);
    }
    StepGroup group = {enforcer, actor, announced, unsaved};
    if (!db_transact(enforcer->db, DB_COMMIT, save_as_done, &group, error))
        return false;
    return change_all(group, changes, error);
}
