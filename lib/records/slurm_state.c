#include "lib/records/slurm_state.h"

#include <string.h>

const char *slurm_state_word(const char *text) {
    static const char *const words[] = {
        "COMPLETED", "FAILED",    "CANCELLED",   "TIMEOUT",      "OUT_OF_MEMORY", "RUNNING",
        "PENDING",   "NODE_FAIL", "PREEMPTED",   "REQUEUED",     "RESIZING",      "SUSPENDED",
        "DEADLINE",  "BOOT_FAIL", "REQUEUE_FED", "REQUEUE_HOLD", "SPECIAL_EXIT",  "REVOKED",
    };
    size_t length = strcspn(text, " +");
    for (size_t i = 0; length > 0 && i < G_N_ELEMENTS(words); i++)
        if (g_ascii_strncasecmp(text, words[i], length) == 0 && (!words[i][length] || text[length] == '+'))
            return words[i];
    return text;
}

bool slurm_state_is_running(const char *word) {
    return g_strcmp0(word, "RUNNING") == 0 || g_strcmp0(word, "SUSPENDED") == 0;
}

bool slurm_state_check_end(const Run *run, GError **error) {
    if (!run->end || !slurm_state_is_running(run->state))
        return true;
    return fail(error, ERROR_INVALID, "clipped_times",
                "the job is %s and yet has an end, as with sacct -T, which also shortens other runs: export "
                "again without -T",
                run->state);
}
