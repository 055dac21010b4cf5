/* PBS accounting logs. A record is a line: date and time;type;job id;key=value key=value ... */
#include "lib/records/pbs/pbs.h"

#include "lib/records/format.h"
#include "lib/records/pbs/tracker.h"
#include "lib/records/pbs/values.h"
#include "lib/records/run_texts.h"
#include "lib/records/spelling.h"

#include <string.h>

enum {
    TYPE_AT = sizeof "03/04/2025 10:00:00;" - 1,
    ID_AT = TYPE_AT + 2
};

static bool is_record(const char *line, size_t length) {
    return length >= ID_AT && g_ascii_isdigit(line[0]) && line[2] == '/' && line[TYPE_AT - 1] == ';' &&
           g_ascii_isalpha(line[TYPE_AT]) && line[ID_AT - 1] == ';';
}

/* 0 where it is no time. */
static int64_t stamp_of(const char *line) {
    int64_t parts[6];
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        if (!(line = digits_take(line + (i > 0), &parts[i])) || parts[i] > 9999 || !*line)
            return 0;
    Day day = DAY_NONE;
    if (!day_from_date((Date){(int)parts[2], (int)parts[0], (int)parts[1]}, &day))
        return 0;
    return day * SECONDS_PER_DAY + parts[3] * SECONDS_PER_HOUR + parts[4] * 60 + parts[5];
}

static PbsEventKind kind_of(char type) {
    switch (type) {
    case 'Q':
        return PBS_QUEUED;
    case 'S':
        return PBS_STARTED;
    case 'E':
        return PBS_ENDED;
    case 'R':
        return PBS_RERUN;
    case 'D':
    case 'A':
        return PBS_DELETED;
    case 'C':
        return PBS_CHECKPOINTED;
    case 'T':
        return PBS_RESTARTED;
    case 'u':
        return PBS_PHASE;
    case 'e':
        return PBS_LAST_PHASE;
    default:
        return PBS_OTHER;
    }
}

/* 301.server, 301[2].server, 301[].server, or old Torque's 301-2.server. */
static bool read_id(char *text, PbsEvent *event, GError **error) {
    text[strcspn(text, ".@")] = '\0';
    int64_t number, index;
    const char *rest = digits_take(text, &number);
    const char *end = rest && *rest == '-' ? digits_take(rest + 1, &index) : NULL;
    event->is_array_parent = rest && strcmp(rest, "[]") == 0 && number <= JOB_NUMBER_MAX;
    JobId id = event->is_array_parent ? number
               : end && !*end         ? job_id_task(number, index)
                                      : job_id_parse(text);
    *(id < 0 ? &event->run.task_id : &event->run.job_id) = id;
    return id || fail(error, ERROR_INVALID, "bad_record", "\"%.60s\" is not a job id", text);
}

static bool read_instant(const PbsValues *values, PbsKey key, int64_t *instant, GError **error) {
    return !values->of[key] ||
           (count_parse(values->of[key], instant) && *instant <= DAY_MAX * SECONDS_PER_DAY) ||
           pbs_refuse(values, key, "a time in seconds since 1970", error);
}

static int64_t duration_of(const char *text) {
    int64_t seconds;
    return text && duration_parse(text, &seconds) ? seconds : RUN_ABSENT;
}

static bool read_times(const PbsValues *values, PbsEvent *event, GError **error) {
    Run *run = &event->run;
    if (!read_instant(values, values->of[PBS_CTIME] ? PBS_CTIME : PBS_QTIME, &run->submit, error) ||
        !read_instant(values, PBS_START, &run->start, error) ||
        !read_instant(values, PBS_END, &run->end, error))
        return false;
    run->limit_s = duration_of(values->of[PBS_WALLTIME]);
    run->cpu_used_s = duration_of(values->of[PBS_USED_CPUT]);
    run->elapsed_s = duration_of(values->of[PBS_USED_WALLTIME]);
    if (values->of[PBS_USED_WALLTIME] && run->elapsed_s == RUN_ABSENT)
        run->flags |= RUN_ELAPSED_INVALID;
    if (event->kind == PBS_ENDED && !run->end)
        return pbs_refuse(values, PBS_END, "a time", error);
    if (!run->start && run->elapsed_s > 0 && !event->is_array_parent)
        return pbs_refuse(values, PBS_START, "a time, although the job ran", error);
    if (!run->submit)
        run->submit = run->start;
    if (event->kind == PBS_QUEUED || event->is_array_parent)
        run->start = 0;
    if (event->kind != PBS_ENDED && event->kind != PBS_RERUN)
        run->end = 0;
    return true;
}

static const char *account_of(const PbsValues *values) {
    const char *account = values->of[PBS_ACCOUNT], *project = values->of[PBS_PROJECT];
    if (account && *account)
        return account;
    return project && *project && strcmp(project, "_pbs_project_default") != 0 ? project
                                                                               : values->of[PBS_GROUP];
}

/* In Slurm's words, so that one tariff serves both. */
static const char *state_of(PbsEventKind kind, const char *exit_status) {
    if (kind == PBS_PHASE)
        return "RESIZING";
    if (kind != PBS_ENDED)
        return kind == PBS_QUEUED ? "PENDING" : kind == PBS_STARTED ? "RUNNING" : "REQUEUED";
    return !exit_status ? NULL : strcmp(exit_status, "0") == 0 ? "COMPLETED" : "FAILED";
}

static void read_names(const PbsValues *values, PbsEvent *event) {
    Run *run = &event->run;
    run->account = account_of(values);
    run->user = values->of[PBS_USER];
    run->group = values->of[PBS_GROUP];
    run->partition = values->of[PBS_QUEUE];
    run->reservation = values->of[PBS_RESERVATION] ? values->of[PBS_RESERVATION] : "";
    run->name = values->of[PBS_JOB_NAME];
    run->state = state_of(event->kind, values->of[PBS_EXIT_STATUS]);
}

bool pbs_read_line(char *line, GString *buffer, PbsEvent *event, GError **error) {
    *event = (PbsEvent){.run = run_blank()};
    event->run.flags = RUN_PBS;
    if (!*g_strstrip(line))
        return true;
    if (!is_record(line, strlen(line)))
        return fail(error, ERROR_INVALID, "bad_record",
                    "the line is not a PBS record: date;type;job id;values");
    event->kind = kind_of(line[TYPE_AT]);
    if (event->kind == PBS_OTHER)
        return true;
    event->stamp = stamp_of(line);
    if (!event->stamp && event->kind != PBS_ENDED)
        return fail(error, ERROR_INVALID, "bad_record",
                    "\"%.19s\" is not a date and time as MM/DD/YYYY HH:MM:SS", line);
    char *message = strchrnul(line + ID_AT, ';');
    if (*message)
        *message++ = '\0';
    if (!read_id(line + ID_AT, event, error))
        return false;
    if (event->kind == PBS_DELETED || event->kind == PBS_CHECKPOINTED || event->kind == PBS_RESTARTED)
        return true;
    PbsValues values;
    if (!pbs_values_split(message, &values, error) || !read_times(&values, event, error))
        return false;
    read_names(&values, event);
    return pbs_resources_read(&values, buffer, &event->run, error) && run_texts_check(&event->run, error);
}

typedef struct {
    Input *input;
    GString *line, *tres;
    int64_t first_line; /* what comes before it is a title */
    PbsTracker *tracker;
} Pbs;

static void *open_pbs(const Source *source, G_GNUC_UNUSED GError **error) {
    Span rest = source->head, line = {"", 0};
    int64_t number = 1;
    while (input_head_line(source->input, &rest, &line) && !memchr(line.at, ';', line.length) &&
           !memchr(line.at, '|', line.length) && !memchr(line.at, '=', line.length))
        number++;
    if (!is_record(line.at, line.length))
        return NULL;
    Pbs *pbs = g_new(Pbs, 1);
    *pbs = (Pbs){source->input, g_string_new(NULL), g_string_new(NULL), number, pbs_tracker_new()};
    return pbs;
}

static void close_pbs(void *state) {
    Pbs *pbs = state;
    g_string_free(pbs->line, TRUE);
    g_string_free(pbs->tres, TRUE);
    pbs_tracker_free(pbs->tracker);
    g_free(pbs);
}

bool pbs_may_be_run(const char *line, size_t length) {
    return !is_record(line, length) || strchr("ERTue", line[TYPE_AT]);
}

static ReadResult next_pbs(void *state, Record *record, GError **error) {
    Pbs *pbs = state;
    for (Line line; input_line(pbs->input, &line);) {
        bool may_be_run = pbs_may_be_run(line.text.at, line.text.length);
        if (line.number < pbs->first_line || (!may_be_run && line.text.at[TYPE_AT] == 'Q'))
            continue;
        record->line = line.number;
        g_string_append_len(g_string_truncate(pbs->line, 0), line.text.at, (gssize)line.text.length);
        PbsEvent event;
        if (!line_check_length(line, error) ||
            !pbs_read_line(pbs->line->str, pbs->tres, &event, may_be_run ? error : NULL)) {
            if (may_be_run)
                return READ_REJECTED;
            continue;
        }
        PbsOutcome outcome = pbs_tracker_take(pbs->tracker, &event, &record->run, error);
        if (outcome != PBS_NO_RUN)
            return outcome == PBS_LACKS_START ? READ_REJECTED : READ_RUN;
    }
    return READ_END;
}

const Format pbs_format = {open_pbs, next_pbs, close_pbs};
