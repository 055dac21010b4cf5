/* held, changed, accept and dismiss. */
#include "cli/frame/command.h"
#include "cli/frame/list.h"
#include "cli/frame/write.h"

#include <string.h>

static char *cluster, *hold;

#define CLUSTER_OPTION TEXT_OPTION("cluster", 'M', cluster, "Only this cluster's runs", "NAME")

static void print_group(json_t *group, void *count) {
    g_autofree char *runs = runs_words(group);
    if ((*(int *)count)++)
        putchar('\n');
    print_line("%s on %s (%s): %s", runs, json_get_text(group, "cluster"), json_get_text(group, "hold"),
               json_get_text(group, "hold_reason"));
    print_line("  %s", json_get_text(group, "remedy"));
    print_line("  One of them: allot explain --cluster %s %s", json_get_text(group, "cluster"),
               json_get_text(group, "example_job"));
}

static bool held(Call *call, GError **error) {
    g_autoptr(GString) target = target_new("/v1/held");
    target_add(target, "cluster", cluster);
    if (call->json)
        return list_print(call, target, &(Listing){0}, error);
    int count = 0;
    if (!client_each(call->client, target, 0, print_group, &count, NULL, error))
        return false;
    if (count == 0)
        print_line("No run is held or changed.");
    return true;
}

const Command held_command = {
    .name = "held",
    .summary = "Show the runs that could not be charged, and how to fix each kind",
    .details = "`allot runs --held` lists them one by one.",
    .example = "allot held --cluster rorqual",
    .options = OPTIONS(CLUSTER_OPTION),
    .run = held,
};

static char *side_words(const json_t *side) {
    if (json_get_flag(side, "held"))
        return g_strdup("held");
    g_autofree char *charges = charges_words(json_object_get(side, "charges"));
    return g_strdup_printf("%s to %s", charges, json_get_text(side, "account"));
}

static char *stored_words(const json_t *item) {
    return side_words(json_object_get(item, "stored"));
}

static char *incoming_words(const json_t *item) {
    return side_words(json_object_get(item, "incoming"));
}

static bool changed(Call *call, GError **error) {
    static const Column columns[] = {{"RUN", "id"},
                                     {"CLUSTER", "cluster"},
                                     {"JOB", "job"},
                                     {"ENDED", "end", CELL_INSTANT},
                                     {"IS CHARGED", .format = stored_words},
                                     {"WOULD BE", .format = incoming_words},
                                     {0}};
    g_autoptr(GString) target = target_new("/v1/changed");
    target_add(target, "cluster", cluster);
    return list_print(call, target, &(Listing){columns, "No run has changed."}, error);
}

const Command changed_command = {
    .name = "changed",
    .summary = "List charged runs whose records now give another price or pool",
    .example = "allot changed",
    .options = OPTIONS(CLUSTER_OPTION),
    .run = changed,
};

/* Takes a run's id, or the id of a job that has only one run. */
static char *find_run(Call *call, const char *named, GError **error) {
    if (strchr(named, '.'))
        return g_strdup(named);
    g_autoptr(GString) target = target_new("/v1/runs");
    target_add(target, "job", named);
    target_add(target, "cluster", cluster);
    g_autoptr(json_t) reply = client_get(call->client, target, error);
    const json_t *runs = json_object_get(reply, "items");
    if (json_array_size(runs) == 1)
        return g_strdup(json_get_text(json_array_get(runs, 0), "id"));
    g_autoptr(GString) ids = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(runs); i++) {
        const json_t *run = json_array_get(runs, i);
        g_string_append_printf(ids, "\n  %s  ended %s%s", json_get_text(run, "id"), json_get_text(run, "end"),
                               json_get_text(run, "hold") ? ", held" : "");
    }
    if (reply && ids->len == 0)
        error_set(error, ERROR_NOT_FOUND, "unknown_run", "job %s has no finished run", named);
    else if (reply)
        error_set(error, ERROR_INVALID, "ambiguous_job", "job %s has several runs; name one:%s", named,
                  ids->str);
    return NULL;
}

static bool decide(Call *call, const char *action, const char *headline, GError **error) {
    if (!call->arguments[0] == !hold)
        return fail(error, ERROR_INVALID, "missing_option", "name one job, or all of a kind with --hold");
    g_autofree char *name = hold ? cluster_choose(call, cluster, error) : NULL;
    g_autofree char *run = hold ? NULL : find_run(call, call->arguments[0], error);
    if (!name && !run)
        return false;
    g_autoptr(json_t) body = json_pack("{ss}", "action", action);
    body_set_text(body, "run", run);
    body_set_text(body, "cluster", name);
    body_set_text(body, "hold", hold);
    g_autoptr(GString) target = target_new("/v1/decisions");
    g_autoptr(json_t) reply = write_send(call, "POST", target, body, error);
    if (!reply)
        return false;
    g_autofree char *runs = runs_words(reply);
    write_report(call, reply, "%s %s.", headline, runs);
    return true;
}

static bool accept_runs(Call *call, GError **error) {
    return decide(call, "accept", "Accepted", error);
}

static bool dismiss_runs(Call *call, GError **error) {
    return decide(call, "dismiss", "Dismissed", error);
}

static const GOptionEntry decision_options[] = {
    TEXT_OPTION("hold", 0, hold, "All runs with this kind of hold, as `allot held` names it", "KIND"),
    CLUSTER_OPTION,
    {0},
};

const Command accept_command = {
    .name = "accept",
    .arguments = "[JOB]",
    .summary = "Charge a changed run by its new facts, or a held run that was in doubt",
    .details = "It also charges a run that was dismissed.",
    .example = "allot accept --hold changed --reason \"GPU counts were corrected in Slurm\"",
    .options = decision_options,
    .writes = true,
    .run = accept_runs,
};

const Command dismiss_command = {
    .name = "dismiss",
    .arguments = "[JOB]",
    .summary = "Leave a held run uncharged, or keep the charge of a run that is changed or in doubt",
    .example = "allot dismiss --hold twin --reason \"March was sent in the wrong time zone\"",
    .options = decision_options,
    .writes = true,
    .run = dismiss_runs,
};
