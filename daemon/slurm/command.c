#include "daemon/slurm/operations.h"
#include "lib/records/helper_rows.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

bool operation_command(const Session *session, GError **error) {
    static const char *const programs[] = {"sacct", "sacctmgr", "scontrol", "squeue", "sreport", NULL};
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    size_t index = 0;
    const json_t *word = NULL;
    json_array_foreach (json_object_get(session->request, "words"), index, word)
        g_ptr_array_add(words, (char *)json_string_value(word));
    g_ptr_array_add(words, NULL);
    const char *program = words->pdata[0];
    if (!program || !g_strv_contains(programs, program))
        return fail_request(error, "\"words\" must begin with the name of a command of Slurm");
    if (!session_use_conf(session, error))
        return false;
    for (const char *const *variable = slurm_command_environment; *variable; variable++)
        putenv((char *)*variable);
    /* The commands of the Slurm that this helper was built for come first. */
    g_autofree char *own = g_build_filename(SLURM_PREFIX, "bin", program, NULL);
    execvp(*SLURM_PREFIX && access(own, X_OK) == 0 ? own : program, (char **)words->pdata);
    return fail(error, ERROR_UNAVAILABLE, "slurm_unavailable", "cannot run %s on the helper's host: %s",
                program, g_strerror(errno));
}
