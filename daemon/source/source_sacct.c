/* source = sacct. The setting's last word is the program. Any words before it lead to its host: "ssh head
 * sacct". ssh would split the arguments again and drop the environment, so both are sent as a script to a
 * shell. */
#include "daemon/source/source.h"
#include "daemon/thread.h"
#include "lib/allocation/scontrol.h"
#include "lib/base/quantity.h"
#include "lib/records/helper_rows.h"
#include "lib/records/reader.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define COMMON_FIELDS                                                                                        \
    "JobIDRaw,Account,User,Group,Partition,QOS,Reservation,ReservationId,State,Submit,Start,End,ElapsedRaw," \
    "TimelimitRaw"
#define STARTED_FIELDS "JobName,JobID," COMMON_FIELDS ",AllocTRES"
#define ENDED_STATES "CD,CA,F,TO,NF,PR,BF,DL,OOM,RQ,RS"

#define INSTANT_MIN INT64_C(1000000) /* the earliest that sacct accepts: 12 January 1970 */

enum {
    POLLS_PER_SQUEUE = 6, /* since each call locks slurmctld */
};

typedef struct {
    const ClusterSettings *cluster;
    Bounds bounds;
    Answer *answer;
    const SourceQuery *query;
} SacctCall;

/* sacct lists a job that is held, or waits for another, only by its id, and only squeue knows those. */
typedef struct {
    GArray *ids; /* of JobId: what squeue last listed as waiting */
    int64_t ask_ms;
} PendingIds;

typedef struct {
    Answer *answer;
    ReaderOptions options;
    enum {
        KEEP_ALL,
        KEEP_WAITING,
        KEEP_RUNNING,
    } keep;
    const SourceQuery *query;
    GHashTable *waiting; /* the raw ids of the waiting jobs that the answer has */
} JobListing;

typedef struct {
    Answer *answer;
    bool has_cluster, is_operator;
    const char *user;
} ProbeResult;

static const char *program_of(const ClusterSettings *cluster) {
    return cluster->sacct[g_strv_length(cluster->sacct) - 1];
}

/* A shell expression for the path of another Slurm program: beside sacct, or else on the PATH. */
static char *program_beside_sacct(const ClusterSettings *cluster, const char *name) {
    const char *program = program_of(cluster), *slash = strrchr(program, '/');
    g_autofree char *beside =
        g_strdup_printf("%.*s%s", slash ? (int)(slash + 1 - program) : 0, program, name);
    g_autofree char *quoted = g_shell_quote(beside);
    return g_strdup_printf("\"$(command -v %s || echo %s)\"", quoted, name);
}

static bool run_script(const SacctCall *call, const char *commands, bool (*read)(int, void *, GError **),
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

/* The number of tasks in an id such as "5_[1-9:2,12%4]". */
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

static void take_run(const JobListing *listing, const Run *run) {
    if (listing->keep == KEEP_ALL || (listing->keep == KEEP_RUNNING && run->start && !run->end))
        answer_add(listing->answer, run, 1);
    else if (listing->keep == KEEP_WAITING && !run->start && !run->end &&
             g_hash_table_add(listing->waiting, GSIZE_TO_POINTER(run->job_id)))
        answer_add(listing->answer, run, waiting_tasks(run->name));
}

static bool read_jobs(int fd, void *context, GError **error) {
    const JobListing *listing = context;
    g_autoptr(Reader) reader = reader_new(fd, &listing->options);
    Record record;
    for (ReadResult result; (result = reader_next(reader, &record, error)) != READ_END;) {
        if (result == READ_FAILED)
            return false;
        if (result == READ_RUN)
            take_run(listing, &record.run);
        else if (listing->query->kind == QUERY_ENDED)
            answer_add_bad_record(listing->answer, listing->query->range, record.cause);
        else if (listing->query->kind == QUERY_IDS)
            return fail(error, ERROR_UNAVAILABLE, "bad_answer", "sacct printed a line that is not a job: %s",
                        record.cause);
    }
    return true;
}

/* For a waiting job, the requested TRES are read as the allocated ones. Its id, which may cover many tasks,
 * is read as its name. */
static bool list_jobs(const SacctCall *call, const char *selection, JobListing listing, GError **error) {
    bool is_waiting = listing.keep == KEEP_WAITING;
    /* A job name cannot contain a delimiter that is chosen after the job was submitted. */
    g_autofree char *delimiter = g_strdup_printf("|%08x%08x|", g_random_int(), g_random_int());
    g_autofree char *program = g_shell_quote(program_of(call->cluster));
    g_autofree char *cluster = g_shell_quote(call->cluster->slurm_name);
    g_autofree char *command = g_strdup_printf(
        "exec %s -a -X -D -P -n --noconvert --delimiter='%s' -M %s --format=%s %s", program, delimiter,
        cluster, is_waiting ? "JobID," COMMON_FIELDS ",ReqTRES" : STARTED_FIELDS, selection);
    listing.answer = call->answer;
    listing.query = call->query;
    listing.options =
        (ReaderOptions){.name = "sacct",
                        .delimiter = delimiter,
                        .fields = is_waiting ? "JobName," COMMON_FIELDS ",AllocTRES" : STARTED_FIELDS};
    return run_script(call, command, read_jobs, &listing, error);
}

static void take_probe_line(void *context, const char *line) {
    ProbeResult *probe = context;
    Answer *answer = probe->answer;
    const char *value = strchrnul(line, ' ');
    value += *value == ' ';
    if (g_str_has_prefix(line, "tres "))
        g_ptr_array_add(answer->tracked, (char *)answer_keep(answer, value));
    if (g_str_has_prefix(line, "config ")) {
        g_auto(GStrv) pair = g_strsplit(value, "=", 2);
        if (pair[0] && pair[1])
            answer_set_config(answer, g_strstrip(pair[0]), g_strstrip(pair[1]));
    }
    if (g_str_has_prefix(line, "user "))
        probe->user = answer_keep(answer, value);
    probe->has_cluster |= g_str_equal(line, "cluster");
    probe->is_operator |= g_str_equal(line, "operator");
}

typedef struct {
    void (*take)(void *context, const char *line);
    void *context;
} LineTarget;

static bool read_lines(int fd, void *context, GError **error) {
    const LineTarget *lines = context;
    FILE *output = fdopen(dup(fd), "r");
    if (!output)
        return fail(error, ERROR_UNAVAILABLE, "command_failed", "there are too many open files");
    g_autofree char *line = g_malloc(HELPER_LINE_BYTES_MAX);
    while (fgets(line, HELPER_LINE_BYTES_MAX, output))
        lines->take(lines->context, g_strchomp(line));
    fclose(output);
    return true;
}

/* slurmdbd grants rights by uid, and the user may have another uid on slurmdbd's host. So the script tries
 * "list problems", which slurmdbd refuses to exactly those users from whom it hides jobs. */
static const char probe_script[] =
    "ask() { \"$sacctmgr\" -nP \"$@\" </dev/null; }\n"
    "set -e; user=$(id -un); echo \"user $user\"\n"
    "found=$(ask list cluster format=cluster)\n"
    "echo \"$found\" | grep -Fxq -e \"$cluster\" || exit 0; echo cluster\n"
    "found=$(ask list tres format=type,name); echo \"$found\" | sed 's/^/tres /; s/|$//; s,|,/,'\n"
    "ask show config 2>&1 | sed 's/^/config /'\n"
    "if found=$(ask list problems \"cluster=$cluster\" account=root user=root 2>&1); then echo operator\n"
    "else case $found in *denied*) ;; *) echo \"$found\" >&2; exit 1 ;; esac; fi";

static bool probe_cluster(const SacctCall *call, GError **error) {
    const ClusterSettings *cluster = call->cluster;
    g_autofree char *sacctmgr = program_beside_sacct(cluster, "sacctmgr"),
                    *name = g_shell_quote(cluster->slurm_name);
    g_autofree char *commands = g_strdup_printf("cluster=%s sacctmgr=%s\n%s", name, sacctmgr, probe_script);
    ProbeResult probe = {call->answer, .user = "USER"};
    if (!run_script(call, commands, read_lines, &(LineTarget){take_probe_line, &probe}, error))
        return false;
    if (!probe.has_cluster)
        return fail(
            error, ERROR_UNAVAILABLE, "unknown_cluster",
            "slurmdbd has no cluster named %s. Set slurm_name to one that \"sacctmgr list cluster\" shows",
            cluster->slurm_name);
    if (!probe.is_operator)
        return fail(error, ERROR_FORBIDDEN, "not_operator", NOT_OPERATOR_MESSAGE, probe.user, probe.user);
    return true;
}

static char *id_list(const SourceQuery *query) {
    GString *list = g_string_new(NULL);
    for (size_t i = 0; i < query->id_count; i++)
        g_string_append_printf(list, "%s%" G_GINT64_FORMAT, i ? "," : "", query->ids[i]);
    return g_string_free(list, FALSE);
}

static void take_reservation(void *answer, const char *line) {
    g_auto(GStrv) fields = g_strsplit(line, "|", 3);
    Reservation reservation;
    if (g_strv_length(fields) == 3 && count_parse(fields[0], &reservation.id) &&
        count_parse(fields[1], &reservation.start)) {
        reservation.name = answer_keep(answer, fields[2]);
        g_array_append_val(((Answer *)answer)->reservations, reservation);
    }
}

static bool list_reservations(const SacctCall *call, GError **error) {
    g_autofree char *sacctmgr = program_beside_sacct(call->cluster, "sacctmgr");
    g_autofree char *name = g_shell_quote(call->cluster->slurm_name), *ids = id_list(call->query);
    g_autofree char *command =
        g_strdup_printf("exec %s -nP list reservation cluster=%s ids=%s format=id,timestart,name </dev/null",
                        sacctmgr, name, ids);
    return run_script(call, command, read_lines, &(LineTarget){take_reservation, call->answer}, error);
}

static void take_scontrol_line(void *text, const char *line) {
    g_string_append_printf(text, "%s\n", line);
}

static bool list_partitions(const SacctCall *call, GError **error) {
    g_autofree char *scontrol = program_beside_sacct(call->cluster, "scontrol");
    g_autofree char *sacctmgr = program_beside_sacct(call->cluster, "sacctmgr");
    g_autofree char *name = g_shell_quote(call->cluster->slurm_name);
    g_autofree char *commands =
        g_strdup_printf("cluster=%s scontrol=%s sacctmgr=%s\n%s", name, scontrol, sacctmgr, SCONTROL_SCRIPT);
    return run_script(call, commands, read_lines, &(LineTarget){take_scontrol_line, call->answer->scontrol},
                      error);
}

static char *selection_of(const SourceQuery *query) {
    if (query->kind == QUERY_ENDED)
        return g_strdup_printf("-s " ENDED_STATES " -S uts%" G_GINT64_FORMAT " -E uts%" G_GINT64_FORMAT,
                               MAX(query->range.from, INSTANT_MIN), MAX(query->range.to, INSTANT_MIN));
    g_autofree char *ids = id_list(query);
    return g_strconcat("-j ", ids, NULL);
}

static void *pending_new(const ClusterSettings *cluster G_GNUC_UNUSED) {
    return g_memdup2(&(PendingIds){g_array_new(FALSE, FALSE, sizeof(JobId))}, sizeof(PendingIds));
}

static void pending_free(void *pending) {
    g_array_unref(((PendingIds *)pending)->ids);
    g_free(pending);
}

static void take_id(void *ids, const char *line) {
    JobId id = job_id_parse(line);
    if (id > 0)
        g_array_append_val(ids, id);
}

/* Charging does not wait for slurmctld: if squeue fails, its last list is used. */
static void refresh_pending(const SacctCall *call, PendingIds *pending) {
    if (steady_ms() < pending->ask_ms)
        return;
    ClusterSettings quick = cluster_with_short_timeout(call->cluster);
    g_autofree char *squeue = program_beside_sacct(&quick, "squeue"), *name = g_shell_quote(quick.slurm_name);
    g_autofree char *command = g_strdup_printf("exec %s -a -h -t PD -o %%A -M %s", squeue, name);
    g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(JobId));
    if (run_script(&(SacctCall){&quick, call->bounds}, command, read_lines, &(LineTarget){take_id, ids},
                   NULL))
        g_array_append_vals(g_array_set_size(pending->ids, 0), ids->data, ids->len);
    pending->ask_ms = steady_ms() + quick.poll_seconds * INT64_C(1000) * POLLS_PER_SQUEUE;
}

/* In this order, a job that starts in between is never listed twice: it is looked up by id. */
static bool list_open(const SacctCall *call, PendingIds *pending, GError **error) {
    g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
    JobListing waiting = {.keep = KEEP_WAITING, .waiting = listed};
    if (!list_jobs(call, "-S now -E now+1days", (JobListing){.keep = KEEP_RUNNING}, error) ||
        !list_jobs(call, "-s PD -S now -E now+3650days", waiting, error))
        return false;
    refresh_pending(call, pending);
    g_autoptr(GArray) rest = g_array_new(FALSE, FALSE, sizeof(JobId));
    for (guint i = 0; i < pending->ids->len; i++)
        if (!g_hash_table_contains(listed, GSIZE_TO_POINTER(g_array_index(pending->ids, JobId, i))))
            g_array_append_val(rest, g_array_index(pending->ids, JobId, i));
    for (guint first = 0; first < rest->len; first += QUERY_IDS_MAX) {
        g_autofree char *selection =
            selection_of(&(SourceQuery){QUERY_IDS, .ids = &g_array_index(rest, JobId, first),
                                        .id_count = MIN(rest->len - first, QUERY_IDS_MAX)});
        if (!list_jobs(call, selection, waiting, error))
            return false;
    }
    return true;
}

static bool ask(void *pending, const ClusterSettings *cluster, const SourceQuery *query, Bounds bounds,
                Answer *answer, GError **error) {
    const SacctCall call = {cluster, bounds, answer, query};
    const char *slash = strrchr(program_of(cluster), '/');
    if (!strstr(slash ? slash : program_of(cluster), "sacct"))
        return fail(error, ERROR_INVALID, "bad_setting",
                    "the last word of the setting sacct must be the program, as in \"ssh head sacct\"");
    if (query->kind == QUERY_PROBE)
        return probe_cluster(&call, error);
    if (query->kind == QUERY_RESERVATIONS)
        return list_reservations(&call, error);
    if (query->kind == QUERY_PARTITIONS)
        return list_partitions(&call, error);
    if (query->kind == QUERY_OPEN)
        return list_open(&call, pending, error);
    g_autofree char *selection = selection_of(query);
    return list_jobs(&call, selection, (JobListing){.keep = KEEP_ALL}, error);
}

const SourceKind sacct_source = {pending_new, pending_free, ask, .can_fail_silently = true};
