#include "lib/records/slurm_state.h"

#include <string.h>

const char *slurm_state_word(const char *text) {
    size_t length = strcspn(text, " +");
    for (const char *const *word = run_states; length > 0 && *word; word++)
        if (g_ascii_strncasecmp(text, *word, length) == 0 && (!(*word)[length] || text[length] == '+'))
            return *word;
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
