#include "daemon/enforce/enforcer.h"
#include "daemon/log.h"
#include "daemon/thread.h"
#include "sql/daemon/enforcer.sql.h"

enum {
    REREAD_POLLS = 6 /* how long a change made by hand can go unseen while nothing else happens */
};

typedef struct {
    Enforcer *enforcer;
    const Actor *releaser;
    Survey *survey;
    GError *failure; /* the first */
} Pass;

static GError **first(Pass *pass) {
    return pass->failure ? NULL : &pass->failure;
}

static bool is_enforcing(const Pass *pass) {
    return pass->enforcer->cluster->enforce == ENFORCE_ON && !pass->survey->is_paused &&
           !pass->survey->is_backfilling;
}

static bool must_apply(const Pass *pass) {
    return (pass->releaser || is_enforcing(pass)) && survey_has_work(pass->survey);
}

static bool look(Pass *pass, bool rereads) {
    g_clear_pointer(&pass->survey, survey_free);
    if (rereads)
        g_clear_pointer(&pass->enforcer->slurm, slurm_accounts_free);
    pass->survey = survey_take(pass->enforcer, pass->releaser, first(pass));
    return pass->survey;
}

/* Associations that were read a while ago only ever show that there is nothing new. */
static bool look_afresh_if_needed(Pass *pass) {
    const Enforcer *enforcer = pass->enforcer;
    int64_t age_ms = steady_ms() - enforcer->slurm_read_at_ms;
    bool is_old = !enforcer->slurm || age_ms > INT64_C(1000) * REREAD_POLLS * enforcer->cluster->poll_seconds;
    if (!look(pass, is_old) || is_old)
        return pass->survey;
    g_autoptr(json_t) listing = listing_of(pass->survey);
    return (json_equal(listing, enforcer->listing) && !must_apply(pass)) || look(pass, true);
}

static int count_steps(const Survey *survey, StepKind kind) {
    int count = 0;
    for (guint i = 0; i < survey->steps->len; i++)
        count += step_at(survey, i)->kind == kind;
    return count;
}

static void warn_of_mass_stop(Pass *pass) {
    Enforcer *enforcer = pass->enforcer;
    bool is_asking = is_enforcing(pass) && count_steps(pass->survey, STEP_UNCONFIRMED) > 0;
    if (is_asking && !enforcer->is_asking)
        log_warning(
            "%s: many accounts are due to stop at once. Load their grants, or see `allot enforce status` "
            "and run `allot enforce confirm`",
            enforcer->cluster->section.name);
    enforcer->is_asking = is_asking;
}

static void warn_of_leftovers(const Pass *pass) {
    Enforcer *enforcer = pass->enforcer;
    guint count = pass->survey->scene.memories->len;
    if (enforcer->cluster->enforce == ENFORCE_ON || count == 0 || enforcer->has_warned_of_leftovers)
        return;
    log_warning(
        "%s: allot still holds jobs back (%u limits), and with enforce = %s no grant will release them: "
        "run `allot enforce release --all`",
        enforcer->cluster->section.name, count, enforce_name(enforcer->cluster->enforce));
    enforcer->has_warned_of_leftovers = true;
}

/* The limits are still set, so that they hold as soon as slurm.conf is mended. */
static void check_that_limits_count(const Enforcer *enforcer, GError **error) {
    if (enforcer->cluster->enforce != ENFORCE_OFF && enforcer->slurm && enforcer->slurm->ignores_limits)
        error_set(error, ERROR_CONFLICT, "limits_ignored",
                  "no stop can hold a job back: add limits to AccountingStorageEnforce in slurm.conf, and "
                  "restart slurmctld");
}

static void publish(Pass *pass, int64_t began_ms) {
    Enforcer *enforcer = pass->enforcer;
    if (pass->survey) {
        warn_of_mass_stop(pass);
        warn_of_leftovers(pass);
        submit_file_write(enforcer, pass->survey, is_enforcing(pass) && !pass->releaser, first(pass));
        listing_store(enforcer, pass->survey, first(pass));
    }
    if (!pass->releaser)
        check_that_limits_count(enforcer, first(pass));
    if (pass->survey && pass->survey->escape)
        g_propagate_error(first(pass), g_steal_pointer(&pass->survey->escape));
    g_autofree char *message = pass->failure ? g_utf8_make_valid(pass->failure->message, -1) : NULL;
    db_exec(enforcer->db, first(pass), sql_note_enforcement_pass, DB_INT(enforcer->cluster->id),
            DB_BOOL(pass->survey && pass->survey->is_backfilling), DB_INT(steady_ms() - began_ms),
            DB_TEXT(message));
}

bool pass_run(Enforcer *enforcer, const Actor *releaser, int *undone, GError **error) {
    int64_t began_ms = steady_ms();
    Pass pass = {enforcer, releaser};
    if (look_afresh_if_needed(&pass) && must_apply(&pass)) {
        if (undone)
            *undone = count_steps(pass.survey, STEP_RESTORE);
        survey_apply(enforcer, pass.survey, releaser ? *releaser : (Actor){0}, first(&pass));
        look(&pass, true);
    }
    publish(&pass, began_ms);
    survey_free(pass.survey);
    if (!pass.failure)
        return true;
    g_propagate_error(error, pass.failure);
    return false;
}
