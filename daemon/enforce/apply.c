/* Each change is written down, then made, then settled. Whatever a crash cuts off, the next survey shows as a
 * step whose memory lags behind Slurm, and it is settled then. */
#include "daemon/enforce/enforcer.h"
#include "daemon/log.h"
#include "sql/daemon/enforcer.sql.h"

#define DB_PLACE(place)                                                                                      \
    DB_TEXT((place).account), DB_TEXT((place).user), DB_TEXT((place).partition), DB_TEXT((place).limit),     \
        DB_BOOL((place).is_hook)

enum {
    ACCOUNTS_PER_CHANGE = 200 /* slurmdbd holds its locks for the whole of one */
};

typedef struct {
    Enforcer *enforcer;
    Actor actor;
    GPtrArray *steps;
} Batch;

static bool is_change(const Step *step) {
    return step->kind == STEP_SET || step->kind == STEP_RESTORE;
}

static bool lags(const Step *step) {
    return step->kind == STEP_FORGET || (step->kind == STEP_IN_FORCE && step->memory->stage != STAGE_SET) ||
           (step->kind == STEP_OVERRIDDEN && step->memory->stage != STAGE_OVERRIDDEN);
}

bool survey_has_work(const Survey *survey) {
    for (guint i = 0; i < survey->steps->len; i++)
        if (is_change(step_at(survey, i)) || lags(step_at(survey, i)))
            return true;
    return false;
}

static int64_t replaced_by(const Step *step) {
    return step->kind == STEP_SET ? step->actual : step->memory->replaced;
}

static void remember(const Enforcer *enforcer, const Step *step, Stage stage) {
    const Subject *subject = step_subject(step);
    db_queue(enforcer->db, sql_remember_limit, DB_INT(enforcer->cluster->id), DB_PLACE(step->place),
             DB_INT(subject->account), DB_INT(subject->resource), DB_INT(subject->user), DB_INT(stage),
             DB_INT(step->want ? step->want->verdict.wanted : step->memory->state),
             DB_INT(replaced_by(step)));
}

static bool write_down(G_GNUC_UNUSED Db *db, void *context, G_GNUC_UNUSED GError **error) {
    const Batch *batch = context;
    for (guint i = 0; i < batch->steps->len; i++) {
        const Step *step = batch->steps->pdata[i];
        remember(batch->enforcer, step, step->kind == STEP_SET ? STAGE_SETTING : STAGE_RESTORING);
    }
    return true;
}

static void journal(const Batch *batch, const Step *step, const char *kind, int64_t from, int64_t to) {
    const Subject *subject = step_subject(step);
    g_autoptr(json_t) detail =
        step->place.is_hook
            ? json_pack("{sb}", "hook", true)
            : json_pack("{so so so so so}", "slurm_account", json_text(step->place.account), "partition",
                        json_filled(step->place.partition), "limit", json_text(step->place.limit), "from",
                        json_limit(from), "to", json_limit(to));
    json_object_set_new(detail, "cluster", json_text(batch->enforcer->cluster->section.name));
    if (subject->user)
        json_object_set_new(detail, "user_id", json_integer(subject->user));
    journal_queue(batch->enforcer->db, &(Entry){kind, batch->actor, subject->account, subject->resource,
                                                step->want ? step->want->verdict.reason : NULL, detail});
}

static void settle_step(const Batch *batch, const Step *step) {
    const Enforcer *enforcer = batch->enforcer;
    const Memory *memory = step->memory;
    if (!step->want) {
        if (step->kind == STEP_RESTORE || (memory->stage == STAGE_RESTORING && !step->place.is_hook))
            journal(batch, step, "release", 0, step->kind == STEP_RESTORE ? memory->replaced : step->actual);
        db_queue(enforcer->db, sql_forget_limit, DB_INT(enforcer->cluster->id), DB_PLACE(step->place));
    } else if (step->kind == STEP_OVERRIDDEN) {
        journal(batch, step, "stop_overridden", 0, step->actual);
        remember(enforcer, step, STAGE_OVERRIDDEN);
    } else {
        if (step->kind == STEP_SET || memory->stage == STAGE_SETTING)
            journal(batch, step, step_wanted(step) == WANT_STOP ? "stop" : "low_priority", replaced_by(step),
                    0);
        remember(enforcer, step, STAGE_SET);
    }
}

static bool settle(G_GNUC_UNUSED Db *db, void *context, G_GNUC_UNUSED GError **error) {
    const Batch *batch = context;
    for (guint i = 0; i < batch->steps->len; i++)
        settle_step(batch, batch->steps->pdata[i]);
    return true;
}

static int64_t value_for(const Step *step) {
    return step->kind == STEP_SET ? 0 : step->memory->replaced;
}

static bool can_share_a_call(const Step *a, const Step *b) {
    return !a->place.is_hook && !b->place.is_hook && value_for(a) == value_for(b) &&
           g_str_equal(a->place.limit, b->place.limit) && g_str_equal(a->place.user, b->place.user) &&
           g_str_equal(a->place.partition, b->place.partition);
}

/* Takes the first of `changes`, and those that can go with it. */
static GPtrArray *take_call(GQueue *changes) {
    GPtrArray *call = g_ptr_array_new();
    const Step *first = g_queue_pop_head(changes);
    g_ptr_array_add(call, (void *)first);
    for (GList *link = changes->head, *next; link && call->len < ACCOUNTS_PER_CHANGE; link = next) {
        next = link->next;
        if (can_share_a_call(first, link->data)) {
            g_ptr_array_add(call, link->data);
            g_queue_delete_link(changes, link);
        }
    }
    return call;
}

static bool make_call(Enforcer *enforcer, const GPtrArray *call, GError **error) {
    const Step *first = call->pdata[0];
    if (first->place.is_hook)
        return hook_tell(enforcer, first, error);
    g_autofree const char **accounts = g_new0(const char *, call->len + 1);
    for (guint i = 0; i < call->len; i++)
        accounts[i] = ((const Step *)call->pdata[i])->place.account;
    return limits_write(enforcer, &first->place, accounts, value_for(first), error);
}

static bool change(Batch *batch, GError **error) {
    Enforcer *enforcer = batch->enforcer;
    const Step *first = batch->steps->pdata[0];
    if (!db_transact(enforcer->db, DB_COMMIT, write_down, batch, error))
        return false;
    /* A daemon that was frozen just now may have lost the lock, and this change may no longer be wanted. */
    if (!db_is_alive(enforcer->db))
        return fail(error, ERROR_UNAVAILABLE, "lock_lost", "the connection that held the lock has ended");
    if (!make_call(enforcer, batch->steps, error)) {
        g_prefix_error(error, "could not make %s %s: ", first->place.account,
                       wanted_name(step_wanted(first)));
        return false;
    }
    for (guint i = 0; i < batch->steps->len; i++) {
        const Step *step = batch->steps->pdata[i];
        log_info("%s: %s%s is now %s (%s%s)", enforcer->cluster->section.name,
                 *step->place.user ? "a member of " : "", step->place.account, wanted_name(step_wanted(step)),
                 step->place.is_hook ? "told the hook" : "changed ",
                 step->place.is_hook ? "" : step->place.limit);
    }
    return db_transact(enforcer->db, DB_COMMIT, settle, batch, error);
}

static bool change_all(Enforcer *enforcer, GQueue *changes, Actor actor, GError **error) {
    g_autoptr(GError) first_failure = NULL;
    for (bool is_hopeless = false; changes->length > 0 && !is_hopeless;) {
        g_autoptr(GPtrArray) call = take_call(changes);
        g_autoptr(GError) failure = NULL;
        if (change(&(Batch){enforcer, actor, call}, &failure))
            continue;
        /* The rest would each wait just as long. */
        is_hopeless =
            error_is(failure, "source_timeout") || *enforcer->bounds.stop || !db_is_alive(enforcer->db);
        if (!first_failure)
            first_failure = g_steal_pointer(&failure);
    }
    if (!first_failure)
        return true;
    g_propagate_error(error, g_steal_pointer(&first_failure));
    return false;
}

bool survey_apply(Enforcer *enforcer, const Survey *survey, Actor actor, GError **error) {
    g_autoptr(GPtrArray) lagging = g_ptr_array_new();
    g_autoptr(GQueue) changes = g_queue_new();
    /* Slurm goes first, so that a hook that hangs cannot hold it up. */
    for (int is_hook = 0; is_hook < 2; is_hook++) {
        for (guint i = 0; i < survey->steps->len; i++) {
            Step *step = (Step *)step_at(survey, i);
            if (step->place.is_hook == is_hook && is_change(step))
                g_queue_push_tail(changes, step);
            else if (step->place.is_hook == is_hook && lags(step))
                g_ptr_array_add(lagging, step);
        }
    }
    return db_transact(enforcer->db, DB_COMMIT, settle, &(Batch){enforcer, actor, lagging}, error) &&
           change_all(enforcer, changes, actor, error);
}
