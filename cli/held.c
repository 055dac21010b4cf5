/* held, changed, accept and dismiss. */
#include "cli/frame/cluster.h"
#include "cli/frame/list.h"
#include "cli/frame/write.h"

static char *cluster, *hold;

#define CLUSTER_OPTION                                                                                       \
    { "cluster", 0, 0, G_OPTION_ARG_STRING, &cluster, "Only this cluster's", "CLUSTER" }

static void print_group(json_t *group, void *count) {
    g_autofree char *runs = cell_text(json_object_get(group, "runs"), CELL_COUNT);
    if ((*(int *)count)++)
        print_line("%s", "");
    print_line("%s run%s on %s (%s): %s", runs, g_str_equal(runs, "1") ? "" : "s",
               json_get_text(group, "cluster"), json_get_text(group, "hold"), json_get_text(group, "reason"));
    print_line("  %s", json_get_text(group, "remedy"));
    print_line("  One of them: allot explain %s", json_get_text(group, "example_run"));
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
    .summary = "Show the runs that could not be charged, and how to mend each kind",
    .details = "`allot runs --held` lists them one by one.",
    .example = "allot held --cluster rorqual",
    .options = (const GOptionEntry[]){CLUSTER_OPTION, {0}},
    .run = held,
};

static char *side_words(const json_t *side) {
    if (json_is_true(json_object_get(side, "held")))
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
    .summary = "List the runs that came back with another price or pool",
    .example = "allot changed",
    .options = (const GOptionEntry[]){CLUSTER_OPTION, {0}},
    .run = changed,
};

static bool decide(Call *call, const char *action, const char *headline, GError **error) {
    if (!call->arguments[0] == !hold)
        return fail(error, ERROR_INVALID, "missing_option", "name one run, or all of a kind with --hold");
    g_autofree char *name = hold ? cluster_choose(call, cluster, error) : NULL;
    if (hold && !name)
        return false;
    g_autoptr(json_t) body = json_pack("{ss}", "action", action);
    body_set_text(body, "run", call->arguments[0]);
    body_set_text(body, "cluster", name);
    body_set_text(body, "hold", hold);
    g_autoptr(GString) target = target_new("/v1/decisions");
    g_autoptr(json_t) reply = write_send(call, "POST", target, body, error);
    if (!reply)
        return false;
    g_autofree char *runs = cell_text(json_object_get(reply, "runs"), CELL_COUNT);
    write_report(call, reply, "%s %s run%s.", headline, runs, g_str_equal(runs, "1") ? "" : "s");
    return true;
}

static bool accept_runs(Call *call, GError **error) {
    return decide(call, "accept", "Accepted", error);
}

static bool dismiss_runs(Call *call, GError **error) {
    return decide(call, "dismiss", "Dismissed", error);
}

static const GOptionEntry decision_options[] = {
    {"hold", 0, 0, G_OPTION_ARG_STRING, &hold, "All runs that wait for this, as `allot held` names it",
     "KIND"},
    CLUSTER_OPTION,
    {0},
};

const Command accept_command = {
    .name = "accept",
    .arguments = "[RUN]",
    .arguments_max = 1,
    .summary = "Charge a changed run by its new facts, or a likely twin as a run of its own",
    .details = "It also takes back the dismissal of a run.",
    .example = "allot accept --hold changed --reason \"GPU counts were corrected in Slurm\"",
    .options = decision_options,
    .writes = true,
    .run = accept_runs,
};

const Command dismiss_command = {
    .name = "dismiss",
    .arguments = "[RUN]",
    .arguments_max = 1,
    .summary = "Leave a held run uncharged, or a changed run as it is charged",
    .example = "allot dismiss --hold twin --reason \"March was sent in the wrong time zone\"",
    .options = decision_options,
    .writes = true,
    .run = dismiss_runs,
};
