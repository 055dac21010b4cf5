/* source = sacct. The setting's last word is the program, and any before it lead to its host: "ssh head
 * sacct". ssh would split arguments again and drop the environment, so both go as a script to a shell's
 * input. */
#include "daemon/poll/source.h"
#include "lib/records/reader.h"
#include "lib/records/spelling.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define COMMON_FIELDS                                                                                        \
    "JobIDRaw,Account,User,Group,Partition,QOS,Reservation,State,Submit,Start,End,ElapsedRaw,TimelimitRaw"
#define STARTED_FIELDS "JobName,JobID," COMMON_FIELDS ",AllocTRES"
#define ENDED_STATES "CD,CA,F,TO,NF,PR,BF,DL,OOM,RQ,RS"

#define INSTANT_MIN INT64_C(1000000) /* that sacct takes: 12 January 1970 */

typedef struct {
    const ClusterSettings *cluster;
    Bounds bounds;
    Answer *answer;
} Call;

typedef struct {
    Answer *answer;
    ReaderOptions options;
    enum {
        KEEP_ALL,
        KEEP_WAITING,
        KEEP_RUNNING,
    } keep;
} Listing;

typedef struct {
    Answer *answer;
    bool has_cluster, is_operator;
    const char *user;
} Probe;

static const char *program_of(const ClusterSettings *cluster) {
    return cluster->sacct[g_strv_length(cluster->sacct) - 1];
}

static bool run_script(const Call *call, const char *commands, bool (*read)(int, void *, GError **),
                       void *context, GError **error) {
    const ClusterSettings *cluster = call->cluster;
    g_autofree char *conf = cluster->slurm_conf ? g_shell_quote(cluster->slurm_conf) : NULL;
    g_autofree char *script =
        g_strdup_printf("export TZ=UTC LC_ALL=C SLURM_TIME_FORMAT=%%s SLURM_BITSTR_LEN=0 %s%s\n%s\n",
                        conf ? "SLURM_CONF=" : "", conf ? conf : "", commands);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (char **word = cluster->sacct; word[1]; word++)
        g_strv_builder_add(builder, *word);
    g_strv_builder_add(builder, "sh");
    g_auto(GStrv) words = g_strv_builder_end(builder);
    g_autoptr(GError) cause = NULL;
    if (process_run(&(Process){words, script, cluster->timeout_seconds, call->bounds, read, context,
                               "error:", "sacct"},
                    &cause))
        return true;
    if (error_is(cause, "command_failed"))
        return fail(error, ERROR_UNAVAILABLE, "slurm_unavailable",
                    "%s. Check that slurmdbd is running, and that sacct and sacctmgr "
                    "work for allotd's user",
                    cause->message);
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}

/* Of an id such as "5_[1-9:2,12%4]". */
static int64_t waiting_tasks(const char *id) {
    int64_t count = 0;
    for (const char *at = id ? strchr(id, '[') : NULL; at && (*at == '[' || *at == ',');) {
        int64_t first = 0, step = 1;
        at = digits_take(at + 1, &first);
        int64_t last = first;
        if (at && *at == '-')
            at = digits_take(at + 1, &last);
        if (at && *at == ':')
            at = digits_take(at + 1, &step);
        count += at ? CLAMP((last - first) / MAX(step, 1) + 1, 0, JOB_INDEX_MAX) : 0;
    }
    return MAX(count, 1);
}

static void take_run(const Listing *listing, const Run *run) {
    if (listing->keep == KEEP_ALL || (!run->end && (listing->keep == KEEP_RUNNING) == (run->start != 0)))
        answer_add(listing->answer, run, listing->keep == KEEP_WAITING ? waiting_tasks(run->name) : 1);
}

static bool read_jobs(int fd, void *context, GError **error) {
    const Listing *listing = context;
    g_autoptr(Reader) reader = reader_new(fd, &listing->options);
    Record record;
    for (ReadResult result; (result = reader_next(reader, &record, error)) != READ_END;) {
        if (result == READ_FAILED)
            return false;
        if (result == READ_RUN)
            take_run(listing, &record.run);
        else if (!listing->answer->unreadable)
            listing->answer->unreadable = answer_keep(listing->answer, record.cause);
    }
    return true;
}

/* A waiting job is read as if it had been given what it asks for, and its id, which may stand for many tasks,
 * as its name. */
static bool list_jobs(const Call *call, const char *selection, Listing listing, GError **error) {
    bool is_waiting = listing.keep == KEEP_WAITING;
    /* No job name can hold what is chosen after it was submitted. */
    g_autofree char *delimiter = g_strdup_printf("|%08x%08x|", g_random_int(), g_random_int());
    g_autofree char *program = g_shell_quote(program_of(call->cluster));
    g_autofree char *cluster = g_shell_quote(call->cluster->slurm_name);
    g_autofree char *command = g_strdup_printf(
        "exec %s -a -X -D -P -n --noconvert --delimiter='%s' -M %s --format=%s %s", program, delimiter,
        cluster, is_waiting ? "JobID," COMMON_FIELDS ",ReqTRES" : STARTED_FIELDS, selection);
    listing.answer = call->answer;
    listing.options =
        (ReaderOptions){.name = "sacct",
                        .delimiter = delimiter,
                        .fields = is_waiting ? "JobName," COMMON_FIELDS ",AllocTRES" : STARTED_FIELDS};
    return run_script(call, command, read_jobs, &listing, error);
}

static void take_finding(Probe *probe, const char *line) {
    Answer *answer = probe->answer;
    const char *value = strchrnul(line, ' ');
    value += *value == ' ';
    if (g_str_has_prefix(line, "tres "))
        g_ptr_array_add(answer->tracked, (char *)answer_keep(answer, value));
    if (g_str_has_prefix(line, "version "))
        answer->version = answer_keep(answer, value);
    if (g_str_has_prefix(line, "user "))
        probe->user = answer_keep(answer, value);
    probe->has_cluster |= g_str_has_prefix(line, "cluster ");
    probe->is_operator |= g_str_equal(line, "operator");
}

static bool read_findings(int fd, void *probe, GError **error) {
    FILE *output = fdopen(dup(fd), "r");
    if (!output)
        return fail(error, ERROR_UNAVAILABLE, "command_failed", "there are too many open files");
    for (char line[1024]; fgets(line, sizeof line, output);)
        take_finding(probe, g_strchomp(line));
    fclose(output);
    return true;
}

static const char probe_script[] =
    "ask() { \"$sacctmgr\" -nP \"$@\" </dev/null; }\n"
    "set -e; user=$(id -un); echo \"user $user\"\n"
    "found=$(ask list cluster format=cluster); echo \"$found\" | grep -Fx -e \"$cluster\" | sed 's/^/cluster "
    "/'\n"
    "found=$(ask list tres format=type,name); echo \"$found\" | sed 's/^/tres /; s/|$//; s,|,/,'\n"
    "config=$(ask show config 2>&1 || true); echo \"$config\" | sed -n 's/^SLURMDBD_VERSION *= */version "
    "/p'\n"
    "level=$(ask list user \"name=$user\" format=adminlevel)\n"
    "case $(id -u):$level in 0:* | *:Operator* | *:Admin*) echo operator ;; esac\n"
    "echo \"$config\" | sed -n \"s/^SlurmUser *= .*($(id -u))$/operator/p\"";

static bool probe_cluster(const Call *call, GError **error) {
    const ClusterSettings *cluster = call->cluster;
    const char *program = program_of(cluster), *slash = strrchr(program, '/');
    g_autofree char *beside =
        g_strdup_printf("%.*ssacctmgr", slash ? (int)(slash + 1 - program) : 0, program);
    g_autofree char *sacctmgr = g_shell_quote(beside), *name = g_shell_quote(cluster->slurm_name);
    g_autofree char *commands = g_strdup_printf("cluster=%s sacctmgr=$(command -v %s || echo sacctmgr)\n%s",
                                                name, sacctmgr, probe_script);
    Probe probe = {call->answer, .user = "USER"};
    if (!run_script(call, commands, read_findings, &probe, error))
        return false;
    if (!probe.has_cluster)
        return fail(
            error, ERROR_UNAVAILABLE, "unknown_cluster",
            "slurmdbd has no cluster named %s. Set slurm_name to one that \"sacctmgr list cluster\" shows",
            cluster->slurm_name);
    return probe.is_operator || fail(error, ERROR_FORBIDDEN, "not_operator",
                                     "sacct may hide jobs from user %s: allot needs operator rights. Give "
                                     "them with \"sacctmgr add user %s account=root adminlevel=operator\"",
                                     probe.user, probe.user);
}

static char *selection_of(const Question *question) {
    if (question->ask == ASK_ENDED)
        return g_strdup_printf("-s " ENDED_STATES " -S uts%" G_GINT64_FORMAT " -E uts%" G_GINT64_FORMAT,
                               MAX(question->span.from, INSTANT_MIN), MAX(question->span.to, INSTANT_MIN));
    GString *selection = g_string_new("-j ");
    for (size_t i = 0; i < question->id_count; i++)
        g_string_append_printf(selection, "%s%" G_GINT64_FORMAT, i ? "," : "", question->ids[i]);
    return g_string_free(selection, FALSE);
}

static bool ask(void *state G_GNUC_UNUSED, const ClusterSettings *cluster, const Question *question,
                Bounds bounds, Answer *answer, GError **error) {
    const Call call = {cluster, bounds, answer};
    const char *slash = strrchr(program_of(cluster), '/');
    if (!strstr(slash ? slash : program_of(cluster), "sacct"))
        return fail(error, ERROR_INVALID, "bad_setting",
                    "the last word of the setting sacct must be the program, as in \"ssh head sacct\"");
    if (question->ask == ASK_PROBE)
        return probe_cluster(&call, error);
    /* In this order, a job that starts between the two is never listed twice: it is looked up by id. */
    if (question->ask == ASK_OPEN)
        return list_jobs(&call, "-S now -E now+1days", (Listing){.keep = KEEP_RUNNING}, error) &&
               list_jobs(&call, "-s PD -S now -E now+365days", (Listing){.keep = KEEP_WAITING}, error);
    g_autofree char *selection = selection_of(question);
    return list_jobs(&call, selection, (Listing){.keep = KEEP_ALL}, error);
}

const SourceKind sacct_source = {.ask = ask};
