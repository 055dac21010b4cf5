/* allot refund and allot move. */
#include "cli/frame/table.h"
#include "cli/frame/write.h"
#include "lib/base/job_id.h"

static char *cluster, *partition, *account, *user, *state, *from, *to, *running_from, *running_to, *share;

#define FILTER_OPTIONS                                                                                       \
    TEXT_OPTION("cluster", 'M', cluster, "Only this cluster's runs", "NAME"),                                \
        TEXT_OPTION("partition", 'p', partition, "Only this partition's", "NAME"),                           \
        TEXT_OPTION("account", 'A', account, "Only those that this account pays for", "NAME"),               \
        TEXT_OPTION("user", 'u', user, "Only this user's", "NAME"),                                          \
        TEXT_OPTION("state", 0, state, "Only those that ended so, such as NODE_FAIL", "STATE"),              \
        TEXT_OPTION("from", 0, from, "Only those that ended on this day or later", "DATE"),                  \
        TEXT_OPTION("to", 0, to, "Only those that ended on this day or earlier", "DATE"),                    \
        TEXT_OPTION("running-from", 0, running_from, "Only those that ran at some time from this one",       \
                    "TIME"),                                                                                 \
        TEXT_OPTION("running-to", 0, running_to, "...until this one", "TIME")

#define WHICH_RUNS                                                                                           \
    "JOB is a job id, with --cluster, for all runs of that job; or one run's id, from `allot runs "          \
    "--json`.\n"                                                                                             \
    "With no JOB, every run that matches all the options. A TIME with no offset is in your time zone.\n"     \
    "`allot undo ENTRY` takes it back."

static json_t *selection(const char *job, GError **error) {
    g_autoptr(json_t) body = json_object();
    g_autoptr(json_t) filter = json_object();
    const char *conditions[][2] = {{"cluster", cluster},
                                   {"partition", partition},
                                   {"account", account},
                                   {"user", user},
                                   {"state", state},
                                   {"from", from},
                                   {"to", to}};
    for (size_t i = 0; i < G_N_ELEMENTS(conditions); i++)
        body_set_text(filter, conditions[i][0], conditions[i][1]);
    if (!body_set_instant(filter, "running_from", running_from, error) ||
        !body_set_instant(filter, "running_to", running_to, error))
        return NULL;
    bool is_run = job && !job_id_parse(job);
    body_set_text(is_run ? body : filter, is_run ? "run" : "job", job);
    if (json_object_size(filter) > 0)
        json_object_set(body, "filter", filter);
    return g_steal_pointer(&body);
}

static bool correct(Call *call, const char *job, const char *receiver, GError **error) {
    g_autoptr(json_t) body = selection(job, error);
    if (!body)
        return false;
    body_set_text(body, "share", share);
    body_set_text(body, "to_account", receiver);
    g_autoptr(GString) target = target_new("/v1/%s", receiver ? "moves" : "refunds");
    g_autoptr(json_t) reply = write_send(call, "POST", target, body, error);
    if (!reply)
        return false;
    g_autofree char *amounts = amounts_words(json_object_get(reply, "totals")), *runs = runs_words(reply);
    g_autofree char *whither = receiver ? g_strconcat(" to ", receiver, NULL) : g_strdup("");
    write_report(call, reply, "%s %s for %s%s%s.", receiver ? "Moved" : "Refunded",
                 amounts ? amounts : "nothing more", runs, whither, entry_words(call, reply).s);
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
    .summary = "Have another account pay for runs",
    .details = WHICH_RUNS,
    .example = "allot move chemistry 4711 --cluster rorqual --reason 'submitted to the wrong account'\n"
               "allot move chemistry --account physics --user ada --from 2026-03-01 --reason 'changed group'",
    .options = OPTIONS(FILTER_OPTIONS),
    .writes = true,
    .run = move,
};
