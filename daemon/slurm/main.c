/* allot-slurm: takes one JSON request on standard input, asks slurmdbd, and answers on standard output. It is
 * a process of its own because libslurm is GPL, changes its ABI, may exit, and may block for minutes. */
#include "daemon/slurm/operations.h"
#include "daemon/slurm/rows.h"
#include "lib/records/helper_rows.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static const struct {
    const char *name;
    Operation *run;
    bool needs_slurmdbd;
} operations[] = {
    {"probe", operation_probe, true},
    {"ended", operation_ended, true},
    {"open", operation_open, true},
    {"jobs", operation_jobs, true},
    {"reservations", operation_reservations, true},
    {"access", operation_access, true},
    {"associations", operation_associations, true},
    {"names", operation_names, false},
    {"command", operation_command, false},
    {"set_default", operation_set_default, true},
    {"set_limits", operation_set_limits, true},
    {"changes", operation_changes, true},
    {"rights", operation_rights, true},
};

static bool serve(GError **error) {
    json_error_t fault;
    Session session = {.request = json_loadf(stdin, JSON_REJECT_DUPLICATES, &fault)};
    if (!session.request)
        return fail_request(error, "the request is not JSON: %s", fault.text);
    if (json_get_integer(session.request, "protocol") != HELPER_PROTOCOL)
        return fail_request(
            error, "this allot-slurm, %s, speaks protocol %d: install the allot-slurm of allotd's release",
            ALLOT_VERSION, HELPER_PROTOCOL);
    const char *name = json_get_text(session.request, "operation");
    for (size_t i = 0; i < G_N_ELEMENTS(operations); i++)
        if (g_strcmp0(operations[i].name, name) == 0)
            return (!operations[i].needs_slurmdbd || session_connect(&session, error)) &&
                   operations[i].run(&session, error);
    return fail_request(error, "allot-slurm does not know the requested operation");
}

int main(int argc, char **argv) {
    if (argc > 1) {
        printf("allot-slurm %s, built for Slurm %d.%02d.\n"
               "allotd runs it with a request on standard input. It takes no arguments.\n",
               ALLOT_VERSION, SLURM_VERSION_MAJOR(SLURM_VERSION_NUMBER),
               SLURM_VERSION_MINOR(SLURM_VERSION_NUMBER));
        return g_str_equal(argv[1], "--help") || g_str_equal(argv[1], "--version") ? 0 : 2;
    }
    static char buffer[1 << 16];
    setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
    signal(SIGPIPE, SIG_IGN);
    g_autoptr(GError) error = NULL;
    bool is_served = serve(&error);
    /* libslurm's exit handlers would only wait on the network and free memory. */
    _exit(rows_close(error) && is_served ? 0 : 1);
}
