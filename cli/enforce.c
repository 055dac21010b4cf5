#include "cli/frame/list.h"
#include "cli/frame/task.h"
#include "cli/frame/write.h"

static char *cluster_name;
static gboolean is_for_all;

#define CLUSTER_OPTION TEXT_OPTION("cluster", 'M', cluster_name, "Only this cluster", "NAME")

static bool has_mode(const json_t *cluster, const char *mode) {
    return g_strcmp0(json_get_text(cluster, "mode"), mode) == 0;
}

static char *format_waiting(const json_t *cluster) {
    if (json_get_flag(cluster, "paused"))
        return g_strdup("paused: allot enforce confirm resumes");
    if (json_get_flag(cluster, "backfilling"))
        return g_strdup("for the first backfill");
    long long count = json_get_integer(cluster, "unconfirmed");
    return count ? g_strdup_printf("for allot enforce confirm, to stop %lld accounts", count) : NULL;
}

static char *format_place(const json_t *step) {
    const char *account = json_get_text(step, "slurm_account"), *partition = json_get_text(step, "partition");
    if (!account)
        return json_get_flag(step, "hook") ? g_strdup("the hook") : NULL;
    return g_strconcat(account, partition ? " in " : NULL, partition, NULL);
}

static char *format_actual(const json_t *step) {
    const char *limit = json_get_text(step, "limit");
    g_autofree char *value = cell_at(step, "actual", CELL_TEXT);
    return limit ? g_strconcat(limit, value ? "=" : " unset", value, NULL) : NULL;
}

static char *format_wanted(const json_t *step) {
    long long shares = json_get_integer(step, "shares");
    return shares ? g_strdup_printf("%lld shares", shares) : g_strdup(json_get_text(step, "wanted"));
}

static char *format_why(const json_t *step) {
    const char *note = json_get_text(step, "note");
    return g_strconcat(json_get_text(step, "reason") ? json_get_text(step, "reason") : "no longer needed",
                       note ? "; but " : NULL, note, NULL);
}

static const Column cluster_columns[] = {
    {"CLUSTER", "cluster"},
    {"MODE", "mode"},
    {"CHANGES IN FORCE", "limits", CELL_COUNT},
    {"CHECKED", "checked_at", CELL_INSTANT},
    {"WAITING", .optional = true, .format = format_waiting},
    {"LAST ERROR", "last_error", .optional = true},
    {0},
};

static const Column step_columns[] = {
    {"CLUSTER", "cluster"},
    {"ACCOUNT", "account"},
    {"RESOURCE", "resource"},
    {"USER", "user", .optional = true},
    {"WANTED", .format = format_wanted},
    {"STATUS", "status"},
    {"WHERE", .format = format_place},
    {"ACTUAL", .optional = true, .format = format_actual},
    {"REPLACED", "replaced", .optional = true},
    {"WHY", .format = format_why},
    {0},
};

static json_t *fetch_clusters(Call *call, GError **error) {
    g_autoptr(GString) target = g_string_new("/v1/enforcement");
    target_add(target, "cluster", cluster_name);
    return client_get_all(call->client, target, error);
}

static void print_minute_limits(const json_t *cluster) {
    const json_t *all = json_object_get(cluster, "grp_tres_mins");
    if (json_array_size(all) == 0)
        return;
    putchar('\n');
    print_line(
        "Slurm still has GrpTRESMins on %s. A grant does not raise them, so remove them with sacctmgr:",
        json_get_text(cluster, "cluster"));
    for (size_t i = 0; i < json_array_size(all); i++)
        print_line("  %s (%s)", json_get_text(json_array_get(all, i), "slurm_account"),
                   json_get_text(json_array_get(all, i), "limits"));
}

static bool run_status(Call *call, GError **error) {
    g_autoptr(json_t) reply = steps_fetch(call, "/v1/enforcement", cluster_name, call->arguments[0], error);
    if (reply && call->json)
        print_json(reply);
    if (!reply || call->json)
        return reply;
    const json_t *clusters = json_object_get(reply, "clusters"), *steps = json_object_get(reply, "items");
    table_print(cluster_columns, clusters);
    putchar('\n');
    if (table_print(step_columns, steps) == 0)
        print_line("Nothing is stopped, or due to be.");
    for (size_t i = 0; i < json_array_size(clusters); i++)
        print_minute_limits(json_array_get(clusters, i));
    return true;
}

/* Gives the reply; NULL with no error where the cluster needs nothing. */
typedef json_t *ClusterAction(Call *call, const json_t *cluster, const char *name, GError **error);

/* It goes on after a cluster that fails. */
static bool act_on_clusters(Call *call, ClusterAction *act, const char *when_idle, GError **error) {
    g_autoptr(json_t) clusters = fetch_clusters(call, error);
    if (!clusters)
        return false;
    g_autoptr(json_t) replies = json_array();
    for (size_t i = 0; i < json_array_size(clusters); i++) {
        const json_t *cluster = json_array_get(clusters, i);
        g_autoptr(GError) failure = NULL;
        json_t *reply = act(call, cluster, json_get_text(cluster, "cluster"), &failure);
        if (reply)
            json_array_append_new(replies, reply);
        if (failure) {
            print_lines(stderr, "  ", "%s: %s", json_get_text(cluster, "cluster"), failure->message);
            call->status = STATUS_PROBLEM;
        }
    }
    if (call->json)
        print_json_items(replies);
    else if (json_array_size(replies) == 0 && call->status == STATUS_OK)
        print_line("%s", when_idle);
    return true;
}

static json_t *send_to(Call *call, const char *name, const char *act, GError **error) {
    g_autoptr(GString) target = target_new("/v1/clusters/%s/enforcement/%s", name, act);
    g_autoptr(json_t) body = json_object();
    return write_send(call, "POST", target, body, error);
}

static json_t *release(Call *call, const json_t *cluster, const char *name, GError **error) {
    if (!has_mode(cluster, "on") && json_get_integer(cluster, "limits") == 0)
        return NULL;
    g_autoptr(json_t) task = send_to(call, name, "release", error);
    json_t *ended = task && !call->dry_run ? task_follow(call, task, error) : json_incref(task);
    if (ended && !call->json)
        write_report(call, ended, "Changes undone on %s: %lld.%s", name,
                     call->dry_run ? json_get_integer(cluster, "limits")
                                   : json_get_integer(json_object_get(ended, "result"), "released"),
                     has_mode(cluster, "on") ? " It is paused until `allot enforce confirm`." : "");
    return ended;
}

static bool run_release(Call *call, GError **error) {
    if (!is_for_all)
        return fail(error, ERROR_INVALID, "usage",
                    "add --all. To release one account, give it a grant or an exception in the policy");
    return act_on_clusters(call, release, "allot has set nothing.", error);
}

static json_t *confirm(Call *call, const json_t *cluster, const char *name, GError **error) {
    if (!has_mode(cluster, "on") ||
        (!json_get_flag(cluster, "paused") && json_get_integer(cluster, "unconfirmed") == 0))
        return NULL;
    json_t *reply = send_to(call, name, "confirm", error);
    if (reply && !call->json)
        write_report(call, reply, "Stops confirmed on %s: %zu.%s", name,
                     json_array_size(json_object_get(reply, "confirmed")),
                     json_get_flag(reply, "resumed") ? " It is no longer paused." : "");
    return reply;
}

static bool run_confirm(Call *call, GError **error) {
    return act_on_clusters(call, confirm, "Nothing is waiting for confirmation.", error);
}

static const GOptionEntry cluster_options[] = {CLUSTER_OPTION, {0}};

static const GOptionEntry release_options[] = {
    FLAG_OPTION("all", 0, is_for_all, "Release every account"),
    CLUSTER_OPTION,
    {0},
};

const Command enforce_status_command = {
    .name = "enforce status",
    .arguments = "[ACCOUNT]",
    .summary = "Show which accounts are stopped or due to be, and why",
    .example = "allot enforce status\nallot enforce status physics --cluster rorqual",
    .options = cluster_options,
    .run = run_status,
};

const Command enforce_release_command = {
    .name = "enforce release",
    .summary = "Undo every limit that allot set, and pause enforcement",
    .example = "allot enforce release --all --reason \"wrong tariff\"",
    .options = release_options,
    .writes = true,
    .run = run_release,
};

const Command enforce_confirm_command = {
    .name = "enforce confirm",
    .summary = "Confirm a stop of many accounts, or end a pause",
    .details = "It confirms the accounts that `allot enforce status` lists as unconfirmed, and no others.",
    .example = "allot enforce confirm --cluster rorqual",
    .options = cluster_options,
    .writes = true,
    .run = run_confirm,
};
