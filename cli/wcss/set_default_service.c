/* set-default-service: the caller's default account in Slurm. */
#include "cli/frame/table.h"
#include "cli/frame/task.h"
#include "cli/frame/write.h"

static char *cluster;

static bool set_default(Call *call, GError **error) {
    g_autoptr(GString) target = target_new("/v1/default-account");
    g_autoptr(json_t) body = json_object();
    body_set_text(body, "account", call->arguments[0]);
    body_set_text(body, "cluster", cluster);
    g_autoptr(json_t) queued = write_send(call, "POST", target, body, error);
    if (!queued)
        return false;
    g_autoptr(json_t) task = call->dry_run ? json_incref(queued) : task_follow(call, queued, error);
    if (!task)
        return false;
    write_report(call, task,
                 call->dry_run ? "Your default service on %s would be %s."
                               : "Slurm took the change: your default service on %s is now %s.",
                 json_get_text(task, "cluster"),
                 json_string_value(json_at(task, "parameters.slurm_account")));
    return true;
}

int main(int argc, char **argv) {
    const Command command = {
        .name = "set-default-service",
        .arguments = "SERVICE",
        .summary = "Choose the service that pays for your jobs when they name none",
        .example = "set-default-service hpc-physics-2027",
        .options = OPTIONS(
            TEXT_OPTION("cluster", 0, cluster, "The cluster, if you have the service on several", "NAME")),
        .writes = true,
        .run = set_default,
    };
    return command_main(&command, argc, argv);
}
