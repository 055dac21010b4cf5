#include "daemon/enforce/enforcer.h"

enum {
    HOOK_TIMEOUT_S = 30
};

bool hook_tell(const Enforcer *enforcer, const Step *step, GError **error) {
    const ClusterSettings *cluster = enforcer->cluster;
    const Want *want = step->want;
    g_autoptr(json_t) change =
        json_pack("{so so so so ss ss? so sO?}", "cluster", json_text(cluster->section.name), "account",
                  json_text(step->place.account), "resource", json_filled(step->place.limit), "user",
                  json_filled(step->place.user), "state", wanted_name(step_wanted(step)), "cause",
                  want ? want->verdict.cause : NULL, "reason", json_text(want ? want->verdict.reason : NULL),
                  "balance", want ? want->balance : NULL);
    g_autofree char *text = json_dumps(change, JSON_COMPACT), *line = g_strconcat(text, "\n", NULL);
    Process hook = {.words = cluster->enforce_hook,
                    .input = line,
                    .timeout_s = MIN(cluster->timeout_seconds, HOOK_TIMEOUT_S),
                    .bounds = enforcer->bounds};
    return process_run(&hook, error);
}
