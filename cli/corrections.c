/* allot refund and allot move. */
#include "cli/frame/table.h"
#include "cli/frame/write.h"
#include "lib/base/job_id.h"

static char *cluster, *partition, *account, *user, *state, *from, *to, *running_from, *running_to, *share,
    *duplicate_of;
static gboolean all_runs;

#define FILTER_OPTIONS                                                                                       \
    TEXT_OPTION("cluster", 'M', cluster, "Only this cluster's runs", "NAME"),                                \
        TEXT_OPTION("partition", 'p', partition, "Only this partition's runs", "NAME"),                      \
        TEXT_OPTION("account", 'A', account, "Only runs that this account pays for", "NAME"),                \
        TEXT_OPTION("user", 'u', user, "Only this user's runs", "NAME"),                                     \
        TEXT_OPTION("state", 0, state, "Only runs with this state, such as NODE_FAIL", "STATE"),             \
        TEXT_OPTION("from", 0, from, "Only runs that ended on this day or later", "DATE"),                   \
        TEXT_OPTION("to", 0, to, "Only runs that ended on this day or earlier", "DATE"),                     \
        TEXT_OPTION("running-from", 0, running_from, "Only runs that ran after this time", "TIME"),          \
        TEXT_OPTION("running-to", 0, running_to, "Only runs that ran before this time", "TIME"),             \
        TEXT_OPTION("duplicate-of", 0, duplicate_of, "Only runs that this other cluster also has", "NAME"),  \
        FLAG_OPTION("all", 0, all_runs, "Every run of --cluster, with no other condition"), CONFIRM_OPTION

#define WHICH_RUNS                                                                                           \
    "JOB is a job id, with --cluster. It means all runs of the job, and all parts of an array or a\n"        \
    "heterogeneous job. JOB can also be one run's id, from `allot runs --json`.\n"                           \
    "With no JOB, every run that matches all the options. A TIME with no offset is in your time zone.\n"     \
    "`allot undo ENTRY` reverses the change."

static json_t *selection(const char *job, GError **error) {
    g_autoptr(json_t) body = json_object();
    g_autoptr(json_t) filter = json_object();
    const char *conditions[][2] = {
        {"cluster", cluster}, {"partition", partition},       {"account", account}, {"user", user},
        {"state", state},     {"duplicate_of", duplicate_of}, {"from", from},       {"to", to}};
    for (size_t i = 0; i < G_N_ELEMENTS(conditions); i++)
        body_set_text(filter, conditions[i][0], conditions[i][1]);
    if (!body_set_instant(filter, "running_from", running_from, error) ||
        !body_set_instant(filter, "running_to", running_to, error))
        return NULL;
    /* An unset shell variable looks the same as no JOB. */
    if (!job && cluster && json_object_size(filter) == 1 && !all_runs)
        return fail_null(error, ERROR_INVALID, "usage",
                         "JOB is missing. Give a job or more conditions, or add --all for every run of %s",
                         cluster);
    bool is_run = job && !job_id_parse_filter(job);
    body_set_text(is_run ? body : filter, is_run ? "run" : "job", job);
    if (json_object_size(filter) > 0)
        json_object_set(body, "filter", filter);
    return g_steal_pointer(&body);
}

static void print_jobs(const json_t *reply) {
    static const Column columns[] = {
        {"JOB", "job"},   {"CLUSTER", "cluster"}, {"ACCOUNT", "account"},
        {"USER", "user"}, {"NAME", "name"},       {0},
    };
    const json_t *jobs = json_object_get(reply, "jobs");
    putchar('\n');
    table_print(columns, jobs);
    json_int_t more = json_get_integer(reply, "runs") - (json_int_t)json_array_size(jobs);
    if (more > 0)
        print_line("And %lld more.", more);
}

static bool correct(Call *call, const char *job, const char *receiver, GError **error) {
    g_autoptr(json_t) body = selection(job, error);
    if (!body)
        return false;
    body_set_text(body, "share", share);
    body_set_text(body, "to_account", receiver);
    g_autoptr(GString) target = target_new("/v1/%s", receiver ? "moves" : "refunds");
    g_autoptr(json_t) reply = write_send_confirmed(call, "POST", target, body, error);
    if (!reply)
        return false;
    g_autofree char *amounts = amounts_words(json_object_get(reply, "totals")), *runs = runs_words(reply);
    g_autofree char *destination = receiver ? g_strconcat(" to ", receiver, NULL) : g_strdup("");
    write_report(call, reply, "%s %s for %s%s%s.", receiver ? "Moved" : "Refunded",
                 amounts                           ? amounts
                 : json_get_integer(reply, "held") ? "nothing yet"
                                                   : "nothing more",
                 runs, destination, entry_words(call, reply).s);
    if (!call->json)
        print_jobs(reply);
    json_int_t open = json_get_integer(reply, "still_running");
    if (open > 0)
        print_note("Jobs of that interval that are still running, with no charge yet: %lld.", open);
    return true;
}

static bool refund(Call *call, GError **error) {
    return correct(call, call->arguments[0], NULL, error);
}

static bool move(Call *call, GError **error) {
    return correct(call, call->arguments[1], call->arguments[0], error);
}

const Command refund_command = {
    .name = "refund",
    .arguments = "[JOB]",
    .summary = "Refund a run, a share of one, or all that match",
    .details = WHICH_RUNS,
    .example = "allot refund 4711 --cluster rorqual --share 0.5 --reason 'slow file system'\n"
               "allot refund --cluster rorqual --running-from 2026-03-03T08:00 --running-to 2026-03-03T11:30 "
               "--reason outage",
    .options = OPTIONS(
        TEXT_OPTION("share", 0, share, "This much of each charge, such as 0.5 (default: all)", "SHARE"),
        FILTER_OPTIONS),
    .writes = true,
    .run = refund,
};

const Command move_command = {
    .name = "move",
    .arguments = "TO_ACCOUNT [JOB]",
    .summary = "Make another account pay for runs",
    .details = WHICH_RUNS,
    .example = "allot move chemistry 4711 --cluster rorqual --reason 'submitted to the wrong account'\n"
               "allot move chemistry --account physics --user ada --from 2026-03-01 --reason 'changed group'",
    .options = OPTIONS(FILTER_OPTIONS),
    .writes = true,
    .run = move,
};
