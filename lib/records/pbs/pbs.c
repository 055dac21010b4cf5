/* PBS accounting logs. A record is a line: date and time;type;job id;key=value key=value ... */
#include "lib/records/pbs/pbs.h"

#include "lib/base/quantity.h"
#include "lib/records/dates.h"
#include "lib/records/format.h"
#include "lib/records/pbs/tracker.h"

#include <string.h>

#define NODE_DOWN_TEXT ";Job deleted, execution node "

enum {
    STAMP_BYTES = sizeof "03/04/2025 10:00:00" - 1,
    PREFIX_BYTES_MAX = 300,
};

/* The position of the record's type, or NULL if the line is not a record. The date may have a prefix from
 * grep or syslog. */
static const char *find_type(const char *line, size_t length) {
    const char *end = memchr(line, ';', MIN(length, PREFIX_BYTES_MAX));
    if (!end || end - line < STAMP_BYTES || line + length - end < 3)
        return NULL;
    const char *stamp = end - STAMP_BYTES;
    bool has_stamp =
        g_ascii_isdigit(stamp[0]) && stamp[2] == '/' && (stamp == line || strchr(": ", stamp[-1]));
    return has_stamp && g_ascii_isalpha(end[1]) && end[2] == ';' ? end + 1 : NULL;
}

/* 0 where it is no time. */
static int64_t stamp_of(const char *line) {
    char text[STAMP_BYTES + 1] = "";
    Stamp stamp;
    return stamp_parse(memcpy(text, line, STAMP_BYTES), ORDER_MONTH_FIRST, &stamp) == STAMP_OK ? stamp.seconds
                                                                                               : 0;
}

static PbsEventKind kind_of(const char *type, size_t length) {
    static const PbsEventKind kinds[] = {
        ['Q'] = PBS_QUEUED,    ['S'] = PBS_STARTED, ['E'] = PBS_ENDED,      ['R'] = PBS_RERUN,
        ['D'] = PBS_DELETED,   ['A'] = PBS_DELETED, ['M'] = PBS_DELETED,    ['C'] = PBS_CHECKPOINTED,
        ['T'] = PBS_RESTARTED, ['u'] = PBS_PHASE,   ['c'] = PBS_NEXT_PHASE, ['e'] = PBS_LAST_PHASE,
        ['s'] = PBS_PRUNED,    ['z'] = PBS_OTHER,
    };
    if (*type == 'D' && memmem(type, length, NODE_DOWN_TEXT, strlen(NODE_DOWN_TEXT)))
        return PBS_NODE_DOWN;
    return kinds[(guchar)*type];
}

/* 301.server, 301[2].server, 301[].server, or old Torque's 301-2.server. */
static bool read_id(char *text, PbsEvent *event, GError **error) {
    text[strcspn(text, ".@")] = '\0';
    int64_t number, index;
    const char *rest = digits_take(text, &number);
    const char *end = rest && *rest == '-' ? digits_take(rest + 1, &index) : NULL;
    event->is_array_parent = rest && strcmp(rest, "[]") == 0 && number <= JOB_NUMBER_MAX;
    if (event->is_array_parent)
        text[rest - text] = '\0';
    JobId id = end && !*end ? job_id_task(number ? number : JOB_ZERO, index) : job_id_parse(text);
    *(id < 0 ? &event->run.task_id : &event->run.job_id) = id;
    return id || fail(error, ERROR_INVALID, "bad_record", "\"%.60s\" is not a job id", text);
}

static bool refuse(PbsValues *values, const char *name, const char *wanted, GError **error) {
    const char *text = pbs_value(values, name);
    if (!text)
        return fail(error, ERROR_INVALID, "bad_record", "the record has no %s", name);
    return fail(error, ERROR_INVALID, "bad_record", "%s \"%.60s\" is not %s", name, text, wanted);
}

static bool read_instant(PbsValues *values, const char *name, int64_t *instant, GError **error) {
    const char *text = pbs_value(values, name);
    if (text && (!count_parse(text, instant) || *instant > DAY_MAX * SECONDS_PER_DAY))
        return refuse(values, name, "a time in seconds since 1970", error);
    return true;
}

static int64_t duration_of(const char *text) {
    int64_t seconds;
    return text && duration_parse(text, &seconds) ? seconds : RUN_ABSENT;
}

static bool read_times(PbsValues *values, PbsEvent *event, GError **error) {
    Run *run = &event->run;
    if (!read_instant(values, pbs_value(values, "ctime") ? "ctime" : "qtime", &run->submit, NULL))
        run->submit = 0;
    if (!read_instant(values, "start", &run->start, error) || !read_instant(values, "end", &run->end, error))
        return false;
    run->limit_s = duration_of(pbs_value(values, "Resource_List.walltime"));
    run->cpu_used_s = duration_of(pbs_value(values, "resources_used.cput"));
    run->elapsed_s = duration_of(pbs_value(values, "resources_used.walltime"));
    if (pbs_value(values, "resources_used.walltime") && run->elapsed_s == RUN_ABSENT)
        run->flags |= RUN_ELAPSED_INVALID;
    if (event->kind == PBS_ENDED && !run->end)
        return refuse(values, "end", "a time", error);
    if (!run->start && run->elapsed_s > 0 && !event->is_array_parent)
        return refuse(values, "start", "a time, although the job ran", error);
    if (!run->submit)
        run->submit = run->start;
    int64_t eligible = 0;
    if (read_instant(values, "etime", &eligible, NULL))
        run_set_eligible(run, eligible);
    if (event->kind == PBS_QUEUED || event->is_array_parent)
        run->start = 0;
    if (event->kind != PBS_ENDED && event->kind != PBS_RERUN)
        run->end = 0;
    /* A job that used the processor did run, so its walltime of 0 was lost. */
    const char *percent = pbs_value(values, "resources_used.cpupercent");
    if (run->elapsed_s == 0 && run->start &&
        (run->cpu_used_s > 0 || (percent && strpbrk(percent, "123456789"))))
        run->elapsed_s = run->end ? MAX(run->end - run->start, 0) : RUN_ABSENT;
    return true;
}

static const char *first_given(const char *text, const char *other) {
    return text && *text ? text : other;
}

/* In Slurm's words, so that one tariff serves both. */
static const char *state_of(PbsEventKind kind, PbsValues *values) {
    const char *status = pbs_value(values, "Exit_status");
    /* A sister node or the first node failed. Torque, which has no exec_vnode, gives these other meanings. */
    if (pbs_value(values, "exec_vnode") && (g_strcmp0(status, "-14") == 0 || g_strcmp0(status, "-20") == 0))
        return "NODE_FAIL";
    if (kind == PBS_PHASE)
        return "RESIZING";
    if (kind != PBS_ENDED)
        return kind == PBS_QUEUED ? "PENDING" : kind == PBS_STARTED ? "RUNNING" : "REQUEUED";
    return !status ? NULL : strcmp(status, "0") == 0 ? "COMPLETED" : "FAILED";
}

static void read_names(PbsValues *values, PbsEvent *event) {
    Run *run = &event->run;
    run->user = pbs_value(values, "user");
    run->group = pbs_value(values, "group");
    char *account = (char *)pbs_value(values, "account");
    const char *project = pbs_value(values, "project");
    if (g_strcmp0(project, "_pbs_project_default") == 0)
        project = NULL;
    run->account = account && *account ? g_strstrip(account) : first_given(project, run->group);
    run->partition = pbs_value(values, "queue");
    /* With Torque, Moab runs a job in the reservation that advres names. "!name" means any other. */
    const char *advres = first_given(pbs_value(values, "Resource_List.advres"), "");
    const char *unnamed = first_given(pbs_value(values, "resvID"), *advres == '!' ? "" : advres);
    run->reservation = first_given(pbs_value(values, "resvname"), unnamed);
    run->name = pbs_value(values, "jobname");
    run->state = state_of(event->kind, values);
}

static bool read_event(char *line, PbsValues *values, PbsEvent *event, GError **error) {
    *event = (PbsEvent){.run = run_blank()};
    Run *run = &event->run;
    run->flags = RUN_PBS;
    if (!*g_strstrip(line))
        return true;
    const char *type = find_type(line, strlen(line));
    if (!type)
        return fail(error, ERROR_INVALID, "bad_record",
                    "the line is not a PBS record: date;type;job id;values");
    event->kind = kind_of(type, strlen(type));
    if (event->kind == PBS_OTHER)
        return true;
    const char *stamp = type - 1 - STAMP_BYTES;
    event->stamp = stamp_of(stamp);
    if (!event->stamp && event->kind != PBS_ENDED)
        return fail(error, ERROR_INVALID, "bad_record",
                    "\"%.19s\" is not a date and time as MM/DD/YYYY HH:MM:SS", stamp);
    char *id = line + (type - line) + 2, *message = strchrnul(id, ';');
    if (*message)
        *message++ = '\0';
    if (!read_id(id, event, error))
        return false;
    if (strchr("DAMCT", *type))
        return true;
    pbs_values_split(values, message);
    if (!read_times(values, event, error))
        return false;
    read_names(values, event);
    event->has_more = pbs_resources_read(values, run);
    event->is_exclusive = pbs_lacks_node_sizes(values);
    /* Text that a user typed can imitate the server's own values. Those then come twice. */
    if (values->repeated)
        return fail(error, ERROR_INVALID, "bad_record",
                    "%s has two different values. The job's own text may have added one: fix the line",
                    values->repeated);
    run_drop_bad_names(run, NULL); /* users type their account, so a bad one holds the run */
    return true;
}

bool pbs_may_be_run(const char *line, size_t length) {
    const char *type = find_type(line, length);
    return !type || strchr("ERTue", *type) || kind_of(type, length - (size_t)(type - line)) == PBS_NODE_DOWN;
}

bool pbs_read_line(char *line, PbsValues *values, PbsEvent *event, GError **error) {
    bool may_be_run = pbs_may_be_run(line, strlen(line));
    if (read_event(line, values, event, may_be_run ? error : NULL))
        return true;
    event->kind = PBS_OTHER;
    return !may_be_run;
}

typedef struct {
    Input *input;
    GString *line;
    PbsValues values;
    int64_t first_line; /* what comes before it is a title */
    PbsTracker *tracker;
} Pbs;

static void *open_pbs(const FormatSource *source, G_GNUC_UNUSED GError **error) {
    Substring rest = source->head, line = {"", 0};
    int64_t number = 1;
    for (; input_head_line(source->input, &rest, &line) && !find_type(line.at, line.length); number++) {
        if (memchr(line.at, '|', line.length))
            return NULL;
        /* Not a title, but perhaps the end of a record that was cut in two. It is rejected. */
        if (memchr(line.at, ';', line.length) || memchr(line.at, '=', line.length)) {
            if (!input_head_line(source->input, &rest, &line))
                return NULL;
            break;
        }
    }
    if (!find_type(line.at, line.length))
        return NULL;
    Pbs *pbs = g_new(Pbs, 1);
    *pbs = (Pbs){source->input, g_string_new(NULL), pbs_values_new(), number, pbs_tracker_new()};
    return pbs;
}

static void close_pbs(void *state) {
    Pbs *pbs = state;
    g_string_free(pbs->line, TRUE);
    pbs_values_clear(&pbs->values);
    pbs_tracker_free(pbs->tracker);
    g_free(pbs);
}

static ReadResult next_pbs(void *state, Record *record, GError **error) {
    Pbs *pbs = state;
    for (InputLine line; input_line(pbs->input, &line);) {
        const char *type = find_type(line.text.at, line.text.length);
        if (line.number < pbs->first_line || (type && *type == 'Q'))
            continue;
        record->line = line.number;
        g_string_append_len(g_string_truncate(pbs->line, 0), line.text.at, (gssize)line.text.length);
        PbsEvent event;
        if (!line_check_length(line, error) || !pbs_read_line(pbs->line->str, &pbs->values, &event, error))
            return READ_REJECTED;
        PbsOutcome outcome = pbs_tracker_take(pbs->tracker, &event, &record->run, error);
        if (outcome != PBS_NO_RUN)
            return outcome == PBS_LACKS_START ? READ_REJECTED : READ_RUN;
    }
    return READ_END;
}

const Format pbs_format = {open_pbs, next_pbs, close_pbs};
