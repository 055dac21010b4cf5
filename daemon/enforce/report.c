/* What a pass found: for `allot enforce status`, for admins' alarms, and for contrib/job_submit.lua. */
#include "daemon/enforce/enforcer.h"
#include "daemon/enforce/obstacles.h"
#include "daemon/log.h"
#include "daemon/thread.h"
#include "sql/daemon/enforcer.sql.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

enum {
    PROBLEMS_PER_EVENT = 20,
    BRIEF_FAILURE_S = 300,
    ENDED_JOB_POLLS = 10, /* how long a job that escaped a stop is reported after its end */
    SUBMIT_FILE_LIFE_S = 300,
    SUBMIT_FILE_LIFE_POLLS = 3,
    SUBMIT_FILE_MODE = 0640, /* it holds balances */
};

static json_t *json_id(int32_t id) {
    return id ? json_integer(id) : json_null();
}

/* A row of enforcement_steps. */
static json_t *step_json(const Step *step) {
    const Subject *subject = step_subject(step);
    const Restriction *restriction =
        step->restriction ? step->restriction : &(Restriction){.account = step->key.account};
    bool has_other_name = step->key.is_hook && !g_str_equal(step->key.account, restriction->account);
    g_autofree char *alias = has_other_name ? g_strdup_printf("under the name %s", step->key.account) : NULL;
    json_t *row = json_pack(
        "{so so so so ss ss sb ss? so so}", "account", json_id(subject->account), "resource",
        json_id(subject->resource), "user_id", json_id(subject->user), "account_name",
        json_text(restriction->account), "wanted", wanted_name(step_wanted(step)), "status",
        step_status(step), "is_hook", step->key.is_hook, "cause", restriction->verdict.cause, "reason",
        json_text(restriction->verdict.reason), "note", json_text(step->problem ? step->problem : alias));
    if (!step->key.is_hook)
        json_object_update_new(
            row,
            json_pack("{so so so so so so}", "shares",
                      json_limit(restriction->shares ? restriction->shares : LIMIT_UNSET), "slurm_account",
                      json_filled(step->key.account), "partition", json_filled(step->key.partition),
                      "limit_name", json_filled(step->key.limit), "actual", json_limit(step->actual),
                      "replaced", json_limit(step->saved ? step->saved->replaced : LIMIT_UNSET)));
    return row;
}

bool report_has_news(const Enforcer *enforcer, const Snapshot *snapshot) {
    if (json_array_size(enforcer->steps) != snapshot->steps->len)
        return true;
    for (guint i = 0; i < snapshot->steps->len; i++)
        if (g_strcmp0(json_get_text(json_array_get(enforcer->steps, i), "status"),
                      step_status(step_at(snapshot, i))) != 0)
            return true;
    return false;
}

/* A confirmation is for the stops that were listed, and must not let a later mass stop through. */
static void expire_confirmations(const Enforcer *enforcer, const Snapshot *snapshot) {
    g_autoptr(GHashTable) pending = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < snapshot->steps->len; i++)
        if (step_at(snapshot, i)->kind == STEP_SET)
            g_hash_table_add(pending, (char *)step_at(snapshot, i)->restriction->account);
    g_autoptr(json_t) expired = json_array();
    for (size_t i = 0; i < json_array_size(snapshot->confirmed); i++)
        if (!g_hash_table_contains(pending, json_string_value(json_array_get(snapshot->confirmed, i))))
            json_array_append(expired, json_array_get(snapshot->confirmed, i));
    if (json_array_size(expired) > 0)
        db_queue(enforcer->db, sql_expire_confirmations, DB_INT(enforcer->cluster->id), DB_JSON(expired));
}

static void free_string(void *string) {
    g_string_free(string, TRUE);
}

/* ",ada,bob," by account. A name that would break the file's format is skipped. */
static GHashTable *users_by_account(const GArray *associations) {
    GHashTable *users = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_string);
    for (guint i = 0; i < associations->len; i++) {
        const PlanAssociation *at = &g_array_index(associations, PlanAssociation, i);
        if (!*at->user || strpbrk(at->user, ",\t\n") || strpbrk(at->account, ",\t\n"))
            continue;
        if (!g_hash_table_contains(users, at->account))
            g_hash_table_insert(users, (char *)at->account, g_string_new(","));
        g_string_append_printf(g_hash_table_lookup(users, at->account), "%s,", at->user);
    }
    return users;
}

/* A job's billing is not known at submission, so a stop on billing only makes jobs wait. */
static void add_submit_lines(GString *text, const Snapshot *snapshot) {
    g_autoptr(GHashTable) users = users_by_account(snapshot->input.associations);
    for (guint i = 0; i < snapshot->steps->len; i++) {
        const Step *step = step_at(snapshot, i);
        const LimitKey *key = &step->key;
        const GString *members = g_hash_table_lookup(users, key->account);
        if (!members || key->is_hook || step_wanted(step) != WANT_STOP || !step_is_applied(step) ||
            strpbrk(key->user, ",\t\n") || g_str_equal(key->limit, LIMIT_BILLING))
            continue;
        g_autofree char *account = g_ascii_strdown(key->account, -1);
        g_autofree char *member = g_strconcat(",", key->user, ",", NULL);
        g_string_append_printf(text, "%s\t%s\t%s\t%s. For more, ask %s\n", account,
                               *key->user ? member : members->str, strchr(key->limit, '/') ? key->limit : "",
                               step->restriction->verdict.reason, step->restriction->policy.ask);
    }
}

static bool write_submit_file(const ClusterSettings *cluster, const Snapshot *snapshot, GError **error) {
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "allot %" G_GINT64_FORMAT "\n",
                    instant_now() + MAX(SUBMIT_FILE_LIFE_S, SUBMIT_FILE_LIFE_POLLS * cluster->poll_seconds));
    if (snapshot->is_acting)
        add_submit_lines(text, snapshot);
    if (!g_file_set_contents_full(cluster->submit_file, text->str, (gssize)text->len,
                                  G_FILE_SET_CONTENTS_CONSISTENT, SUBMIT_FILE_MODE, error))
        return false;
    /* The umask may have taken away what slurmctld's group needs. */
    if (chmod(cluster->submit_file, SUBMIT_FILE_MODE) != 0)
        return fail(error, ERROR_INTERNAL, "internal", "cannot set the mode of %s: %s", cluster->submit_file,
                    g_strerror(errno));
    return true;
}

/* Problems are an object of sentences. A key stays the same for as long as its problem lasts. */
static void add_problem(json_t *problems, const char *key, const char *sentence) {
    g_autofree char *valid_key = g_utf8_make_valid(key, -1), *valid = g_utf8_make_valid(sentence, -1);
    json_object_set_new(problems, valid_key, json_string(valid));
}

static void add_step_problems(json_t *problems, const Snapshot *snapshot) {
    for (guint i = 0; i < snapshot->steps->len; i++) {
        const Step *step = step_at(snapshot, i);
        const Restriction *restriction = step->restriction;
        if (step->kind == STEP_UNCONFIRMED && snapshot->is_acting)
            add_problem(problems, "unconfirmed", step->problem);
        if (step->kind == STEP_UNCONFIRMED || !step->problem)
            continue;
        const Subject *subject = step_subject(step);
        g_autofree char *key = g_strdup_printf("%s %d %d %d %s", step_status(step), subject->account,
                                               subject->resource, subject->user, step->key.account);
        g_autofree char *sentence = g_strdup_printf(
            "%s%s%s%s (%s): %s", restriction->user ? "a member of " : "", restriction->account,
            restriction->resource ? ", " : "", restriction->resource ? restriction->resource : "",
            step_status(step), step->problem);
        add_problem(problems, key, sentence);
    }
}

/* Whatever the cause, such as a coordinator who cleared the limit between two passes. */
static bool add_escaped_jobs(json_t *problems, const Enforcer *enforcer, GError **error) {
    const ClusterSettings *cluster = enforcer->cluster;
    int64_t ended_after = instant_now() - (int64_t)ENDED_JOB_POLLS * cluster->poll_seconds;
    g_autoptr(DbRows) rows = db_query(enforcer->db, error, sql_escaped_jobs, DB_INT(cluster->id),
                                      DB_INT(WANT_STOP), DB_INT(STAGE_SET), DB_INT(cluster->poll_seconds),
                                      DB_INT(ended_after), DB_DAY(zone_day(enforcer->zone, ended_after - 1)));
    for (int row = 0; rows && row < db_count(rows); row++) {
        g_autofree char *key = g_strconcat("escaped ", db_text(rows, row, 0), NULL);
        g_autofree char *sentence = g_strdup_printf("%s: jobs have started despite the stop. Check `sacctmgr "
                                                    "list transactions` for a changed limit, and "
                                                    "cancel the jobs if necessary",
                                                    db_text(rows, row, 1));
        add_problem(problems, key, sentence);
    }
    return rows;
}

/* A restart of slurmdbd shows in the status at once, but only a failure that lasts is mailed. */
static void add_failure(json_t *problems, Enforcer *enforcer, const GError *failure) {
    if (!failure) {
        enforcer->failing_since_ms = 0;
        return;
    }
    if (!enforcer->failing_since_ms)
        enforcer->failing_since_ms = steady_ms();
    int64_t lasted_s = (steady_ms() - enforcer->failing_since_ms) / 1000;
    bool is_brief = lasted_s < MIN(BRIEF_FAILURE_S, enforcer->alerts->stall_seconds);
    add_problem(problems, is_brief ? "brief failure" : "failure", failure->message);
}

static void warn_of_leftovers(Enforcer *enforcer, const Snapshot *snapshot) {
    guint count = snapshot->input.saved->len;
    if (enforcer->cluster->enforce == ENFORCE_ON || count == 0 || enforcer->has_warned_of_leftovers)
        return;
    log_warning("%s: allot still holds jobs back (%u limits). With enforce = %s no grant releases them. Run "
                "`allot enforce release --all`",
                enforcer->cluster->section.name, count, enforce_name(enforcer->cluster->enforce));
    enforcer->has_warned_of_leftovers = true;
}

typedef struct {
    const Enforcer *enforcer;
    const Snapshot *snapshot; /* or NULL */
    json_t *steps, *problems;
    int64_t began_ms;
} Report;

/* One event for the problems that are new. A pass with no snapshot cannot know which have ended. */
static bool raise_alarm(const Report *report, GError **error) {
    const Enforcer *enforcer = report->enforcer;
    g_autoptr(DbRows) rows = db_query(enforcer->db, error, sql_new_problems, DB_INT(enforcer->cluster->id),
                                      DB_JSON(report->problems), DB_BOOL(report->snapshot != NULL));
    if (!rows || db_count(rows) == 0)
        return rows;
    g_autoptr(GString) message = g_string_new(NULL);
    for (int row = 0; row < MIN(db_count(rows), PROBLEMS_PER_EVENT); row++)
        g_string_append_printf(message, "%s. ", json_get_text(report->problems, db_text(rows, row, 0)));
    g_string_append(message, "`allot enforce status` lists all problems.");
    g_autofree char *summary =
        g_strdup_printf("enforcement on %s needs an admin", enforcer->cluster->section.name);
    g_autoptr(json_t) detail = json_pack("{si}", "problems", (int)json_object_size(report->problems));
    Event event = {.kind = "enforcement_failing",
                   .cluster = enforcer->cluster->id,
                   .summary = summary,
                   .message = message->str,
                   .detail = detail};
    event_add(enforcer->db, &event, &enforcer->destinations);
    return true;
}

/* NULL if there is none. */
static char *summarize(json_t *problems) {
    size_t count = json_object_size(problems);
    const char *first = count ? json_string_value(json_object_iter_value(json_object_iter(problems))) : NULL;
    return count > 1 ? g_strdup_printf("%s. `allot enforce status` lists %zu more", first, count - 1)
                     : g_strdup(first);
}

static bool store(Db *db, void *context, GError **error) {
    const Report *report = context;
    const Enforcer *enforcer = report->enforcer;
    const ClusterSettings *cluster = enforcer->cluster;
    g_autofree char *summary = summarize(report->problems);
    db_queue(db, sql_note_enforcement_pass, DB_INT(cluster->id),
             DB_BOOL(report->snapshot && report->snapshot->is_backfilling),
             DB_INT(steady_ms() - report->began_ms), DB_TEXT(summary));
    if (report->snapshot)
        expire_confirmations(enforcer, report->snapshot);
    if (report->snapshot && !json_equal(report->steps, enforcer->steps)) {
        db_queue(db, sql_clear_enforcement_steps, DB_INT(cluster->id));
        db_queue(db, sql_list_enforcement_steps, DB_INT(cluster->id), DB_JSON(report->steps));
    }
    if (cluster->enforce != ENFORCE_ON || json_equal(report->problems, enforcer->problems))
        return true;
    return raise_alarm(report, error);
}

bool report_pass(Enforcer *enforcer, const Snapshot *snapshot, const GError *failure, int64_t began_ms,
                 GError **error) {
    const ClusterSettings *cluster = enforcer->cluster;
    g_autoptr(json_t) problems = json_object();
    g_autoptr(json_t) steps = snapshot ? json_array() : json_incref(enforcer->steps);
    g_autoptr(GError) unwritten = NULL;
    add_failure(problems, enforcer, failure);
    if (cluster->enforce != ENFORCE_OFF && enforcer->slurm && enforcer->slurm->ignores_limits)
        add_problem(problems, "limits", IGNORED_LIMITS_MESSAGE);
    if (snapshot) {
        if (cluster->submit_file && !write_submit_file(cluster, snapshot, &unwritten))
            add_problem(problems, "submit_file", unwritten->message);
        for (guint i = 0; i < snapshot->steps->len; i++)
            json_array_append_new(steps, step_json(step_at(snapshot, i)));
        add_step_problems(problems, snapshot);
        warn_of_leftovers(enforcer, snapshot);
        if (snapshot->is_acting && snapshot->input.saved->len > 0 &&
            !add_escaped_jobs(problems, enforcer, error))
            return false;
    }
    if (!db_transact(enforcer->db, DB_COMMIT, store, &(Report){enforcer, snapshot, steps, problems, began_ms},
                     error))
        return false;
    const char *key;
    json_t *sentence;
    json_object_foreach (problems, key, sentence)
        if (!json_equal(sentence, json_object_get(enforcer->problems, key)))
            log_warning("%s: enforcement: %s", cluster->section.name, json_string_value(sentence));
    json_decref(enforcer->steps);
    json_decref(enforcer->problems);
    enforcer->steps = g_steal_pointer(&steps);
    enforcer->problems = g_steal_pointer(&problems);
    return true;
}
