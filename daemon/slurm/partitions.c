/* Runs scontrol, not libslurm, so that every source gives the same text to one reader. */
#include "daemon/slurm/operations.h"
#include "daemon/slurm/rows.h"
#include "lib/allocation/scontrol.h"

bool operation_partitions(const Session *session, GError **error) {
    /* The commands of the Slurm that this helper was built for come first. */
    const char *script =
        "PATH=${2:+$2/bin:}$PATH scontrol=scontrol sacctmgr=sacctmgr cluster=$1\n" SCONTROL_SCRIPT;
    const char *words[] = {"/bin/sh", "-c", script, "sh", session->cluster, SLURM_PREFIX, NULL};
    g_autofree char *output = NULL, *complaint = NULL;
    g_autoptr(GError) cause = NULL;
    int status;
    if (!g_spawn_sync(NULL, (char **)words, NULL, 0, NULL, NULL, &output, &complaint, &status, &cause))
        return fail(error, ERROR_UNAVAILABLE, "slurm_unavailable", "%s", cause->message);
    if (status != 0)
        return fail(
            error, ERROR_UNAVAILABLE, "slurm_unavailable",
            "scontrol failed: %.500s. Check that slurmctld is running, and that \"scontrol -M %s show "
            "partition\" works on the helper's host",
            g_strstrip(complaint), session->cluster);
    g_auto(GStrv) lines = g_strsplit(output, "\n", 0);
    for (char **line = lines; *line; line++) {
        row_begin("line");
        row_text(*line);
        row_end();
    }
    return true;
}
