#include "daemon/source/process.h"

#include "daemon/thread.h"
#include "lib/base/text.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    WATCH_EVERY_MS = 10,
    STDERR_BYTES_MAX = 1 << 20,
    STDERR_BYTES_SHOWN = 400,
    GRACE_MS = 500, /* for the command to print why it failed, after its output was rejected */
};

typedef struct {
    const Process *process;
    GPid pid;
    int input, stderr_fd; /* files in memory, which never block either side */
    int output[2];        /* a socket, so that shutting it down ends a blocked read */
    _Atomic int64_t deadline_ms;
    Wakeup ended;
    GError *kill_reason; /* set by the watcher thread */
    atomic_bool is_killed;
} Child;

static void child_clear(Child *child) {
    const int fds[] = {child->input, child->stderr_fd, child->output[0], child->output[1]};
    for (size_t i = 0; i < G_N_ELEMENTS(fds); i++)
        if (fds[i] >= 0)
            close(fds[i]);
    g_clear_error(&child->kill_reason);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Child, child_clear)

static const char *name_of(const Process *process) {
    return process->name ? process->name : process->words[0];
}

static void detach(void *context G_GNUC_UNUSED) {
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

static bool spawn(Child *child, GError **error) {
    const Process *process = child->process;
    size_t length = strlen(process->input);
    child->input = memfd_create("input", MFD_CLOEXEC);
    child->stderr_fd = memfd_create("stderr", MFD_CLOEXEC);
    if (child->input < 0 || child->stderr_fd < 0 ||
        pwrite(child->input, process->input, length, 0) != (ssize_t)length ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, child->output) != 0)
        return fail(error, ERROR_UNAVAILABLE, "command_failed", "cannot run %s: %s", process->words[0],
                    g_strerror(errno));
    g_autoptr(GError) cause = NULL;
    if (!g_spawn_async_with_fds(NULL, (char **)process->words, NULL,
                                G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, detach, NULL, &child->pid,
                                child->input, child->output[1], child->stderr_fd, &cause))
        return fail(error, ERROR_UNAVAILABLE, "command_missing",
                    "%s. Install it, or correct its path in the settings", cause->message);
    close(child->output[1]);
    child->output[1] = -1;
    return true;
}

static int64_t resident_mib(GPid pid) {
    char path[40];
    snprintf(path, sizeof path, "/proc/%d/statm", pid);
    g_autofree char *pages = NULL;
    const char *second = g_file_get_contents(path, &pages, NULL, NULL) ? strchr(pages, ' ') : NULL;
    return second ? strtoll(second, NULL, 10) * sysconf(_SC_PAGESIZE) >> 20 : 0;
}

static bool check_limits(const Child *child, GError **error) {
    const Process *process = child->process;
    const char *name = name_of(process);
    if (process->bounds.stop && *process->bounds.stop)
        return fail(error, ERROR_UNAVAILABLE, "stopped", "%s was stopped", name);
    if (steady_ms() > child->deadline_ms)
        return fail(
            error, ERROR_UNAVAILABLE, "source_timeout",
            "%s gave no answer in %d s. Check that slurmdbd, or whatever the command calls, responds. If it "
            "is only slow, raise timeout_seconds",
            name, process->timeout_s);
    if (process->bounds.memory_mib && resident_mib(child->pid) > process->bounds.memory_mib)
        return fail(error, ERROR_TOO_LARGE, "too_large", "%s used over %d MiB of memory", name,
                    process->bounds.memory_mib);
    if (lseek(child->stderr_fd, 0, SEEK_END) > STDERR_BYTES_MAX)
        return fail(error, ERROR_UNAVAILABLE, "command_failed",
                    "%s keeps printing errors. Run it by hand to see them", name);
    return true;
}

static void *watch(void *context) {
    Child *child = context;
    while (!wakeup_wait(&child->ended, WATCH_EVERY_MS))
        if (!check_limits(child, &child->kill_reason)) {
            child->is_killed = true;
            kill(-child->pid, SIGKILL);
            shutdown(child->output[0], SHUT_RDWR);
            break;
        }
    return NULL;
}

/* Returns the wait status. The child is reaped last, so that no other process can get its id before. */
static int read_until_exit(Child *child, GError **read_error) {
    const Process *process = child->process;
    child->deadline_ms = steady_ms() + process->timeout_s * INT64_C(1000);
    pthread_t watcher = thread_start(watch, child);
    char rest[4096];
    if (!process->read || process->read(child->output[0], process->context, read_error))
        while (read(child->output[0], rest, sizeof rest) > 0)
            continue;
    /* If the watcher killed the command, the broken output is not the cause. */
    if (child->is_killed)
        g_clear_error(read_error);
    if (*read_error)
        child->deadline_ms = MIN(child->deadline_ms, steady_ms() + GRACE_MS);
    shutdown(child->output[0], SHUT_RDWR);
    siginfo_t ending;
    TEMP_FAILURE_RETRY(waitid(P_PID, (id_t)child->pid, &ending, WEXITED | WNOWAIT));
    wakeup_signal(&child->ended);
    pthread_join(watcher, NULL);
    kill(-child->pid, SIGKILL);
    int status = -1;
    TEMP_FAILURE_RETRY(waitpid(child->pid, &status, 0));
    return status;
}

static char *read_stderr(const Child *child) {
    size_t size = (size_t)CLAMP(lseek(child->stderr_fd, 0, SEEK_END), 0, STDERR_BYTES_MAX);
    char *text = g_malloc0(size + 1);
    return pread(child->stderr_fd, text, size, 0) > 0 ? g_strstrip(g_strdelimit(text, "\r\n", ' ')) : text;
}

static bool check_exit(const Child *child, int status, const GError *read_error, GError **error) {
    const Process *process = child->process;
    g_autofree char *printed = read_stderr(child);
    size_t length = strlen(printed);
    g_autofree char *tail = text_printable(printed + length - MIN(length, STDERR_BYTES_SHOWN));
    g_autofree char *suffix = *tail ? g_strdup_printf(" (%s)", tail) : g_strdup("");
    if (read_error) {
        g_set_error(error, read_error->domain, read_error->code, "%s%s", read_error->message, suffix);
        return false;
    }
    if (status == 0 && !(process->failure_mark && strstr(printed, process->failure_mark)))
        return true;
    return fail(error, ERROR_UNAVAILABLE, "command_failed", "%s failed with %s %d%s", name_of(process),
                WIFEXITED(status) ? "status" : "signal",
                WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status), suffix);
}

bool process_run(const Process *process, GError **error) {
    g_auto(Child) child = {process, .input = -1, .stderr_fd = -1, .output = {-1, -1}, .ended = WAKEUP_INIT};
    if (!spawn(&child, error))
        return false;
    g_autoptr(GError) read_error = NULL;
    int status = read_until_exit(&child, &read_error);
    if (!child.kill_reason || read_error)
        return check_exit(&child, status, read_error, error);
    g_propagate_error(error, g_steal_pointer(&child.kill_reason));
    return false;
}
