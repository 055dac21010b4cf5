#include "lib/records/json/job.h"

#include "lib/base/quantity.h"
#include "lib/base/resources.h"
#include "lib/records/slurm.h"
#include "lib/records/steps.h"

#include <string.h>

/* Besides these, a number may be RUN_ABSENT: its member is missing. */
#define UNSET RUN_UNLIMITED /* null, "set": false, infinite, or Slurm's own mark for either */
#define NEGATIVE INT64_C(-3)
#define MALFORMED INT64_C(-4)

enum {
    LIST_BYTES_MAX = 64 << 10
};

typedef enum {
    JOB_ID,
    ARRAY_ID,
    ARRAY_INDEX,
    HET_ID,
    HET_OFFSET,
    SUBMIT,
    START,
    END,
    ELAPSED,
    LIMIT_MINUTES,
    NODES,
    ELIGIBLE,
    CPU_S,
    CPU_US,
    RESERVATION_ID,
    STEP_CPU_S, /* from here on, of the step that is being read */
    STEP_CPU_US,
    STEP_ELAPSED,
    STEP_TASKS,
    STEP_TASK_BYTES,
    STEP_BYTES,
    STEP_GPU_PERCENT,
    NUMBER_COUNT
} NumberSlot;

typedef enum {
    ACCOUNT,
    ASSOCIATION_ACCOUNT,
    USER,
    ASSOCIATION_USER,
    GROUP,
    CLUSTER,
    PARTITION,
    QOS,
    RESERVATION,
    NAME,
    STATE,
    TRES_TYPE,
    TRES_NAME,
    TRES_COUNT,
    TEXT_COUNT
} TextSlot;

typedef enum {
    ALLOCATED,
    REQUESTED,
    LIST_COUNT
} ListSlot;

struct JsonJob {
    int64_t numbers[NUMBER_COUNT];
    ScanText texts[TEXT_COUNT];
    bool has_text[TEXT_COUNT];
    GString *lists[LIST_COUNT], *tres;
    StepTotals steps;
};

/* A table of these ends with {0}. */
typedef struct JobMember {
    const char *key;
    void (*take)(JsonJob *job, JsonScanner *scan, const struct JobMember *member);
    int slot;
    const struct JobMember *members;
    void (*add)(JsonJob *job, int slot);
} JobMember;

static void take_member(JsonJob *job, JsonScanner *scan, const JobMember *members, const char *key) {
    while (members->key && (*members->key != *key || strcmp(members->key, key) != 0))
        members++;
    if (members->key)
        members->take(job, scan, members);
    else
        scan_skip(scan);
}

static void take_object(JsonJob *job, JsonScanner *scan, const JobMember *member) {
    ScanText key;
    if (scan_enter(scan, '{'))
        while (scan_member(scan, &key))
            take_member(job, scan, member->members, key.s);
}

/* Takes a number's spelling. From data parser v0.0.39 many are {"set", "infinite", "number"}. */
static void scan_number(JsonScanner *scan, ScanText *number) {
    if (scan_peek(scan) != '{') {
        scan_text(scan, number);
        if (g_str_has_suffix(number->s, ".0"))
            number->s[strlen(number->s) - 2] = '\0';
        return;
    }
    bool is_set = true;
    ScanText key, flag;
    *number->s = '\0';
    for (scan_enter(scan, '{'); scan_member(scan, &key);) {
        scan_text(scan, strcmp(key.s, "number") == 0 ? number : &flag);
        if (strcmp(key.s, "set") == 0)
            is_set &= strcmp(flag.s, "true") == 0;
        else if (strcmp(key.s, "infinite") == 0)
            is_set &= strcmp(flag.s, "false") == 0;
    }
    if (!is_set)
        g_strlcpy(number->s, "null", sizeof number->s);
}

static int64_t number_of(const char *text) {
    int64_t number;
    if (count_parse(text, &number))
        return number;
    if (strcmp(text, "null") == 0 || strcmp(text, "Infinity") == 0)
        return UNSET;
    return *text == '-' ? NEGATIVE : MALFORMED;
}

static void take_number(JsonJob *job, JsonScanner *scan, const JobMember *member) {
    ScanText text;
    scan_number(scan, &text);
    int64_t number = number_of(text.s);
    job->numbers[member->slot] = number == SLURM_NO_VALUE || number == SLURM_NO_VALUE + 1 ? UNSET : number;
}

/* Slurm 22.05 writes a name that is all digits as a number. */
static void take_text(JsonJob *job, JsonScanner *scan, const JobMember *member) {
    ScanText *text = &job->texts[member->slot];
    job->has_text[member->slot] = scan_text(scan, text) || g_ascii_isdigit(*text->s);
    if (member->slot != NAME)
        g_strstrip(text->s);
}

/* From v0.0.40 a list: the base state, then flags, of which sacct shows these in its place. */
static void take_state(JsonJob *job, JsonScanner *scan, const JobMember *member) {
    static const char *const shown[] = {"REQUEUED", "REQUEUE_FED", "REQUEUE_HOLD", "RESIZING", "SPECIAL_EXIT",
                                        "REVOKED",  NULL};
    if (scan_peek(scan) != '[') {
        take_text(job, scan, member);
        return;
    }
    for (scan_enter(scan, '['); scan_item(scan);) {
        ScanText word;
        if (scan_text(scan, &word) && (!job->has_text[STATE] || g_strv_contains(shown, word.s))) {
            g_strlcpy(job->texts[STATE].s, word.s, sizeof word.s);
            job->has_text[STATE] = true;
        }
    }
}

static const char *text_of(const JsonJob *job, TextSlot slot) {
    return job->has_text[slot] ? job->texts[slot].s : NULL;
}

static void take_tres_count(JsonJob *job, JsonScanner *scan, G_GNUC_UNUSED const JobMember *member) {
    scan_number(scan, &job->texts[TRES_COUNT]);
}

/* Takes each object of an array by its `members`, and gives it to `add`. */
static void take_array(JsonJob *job, JsonScanner *scan, const JobMember *member) {
    if (!scan_enter(scan, '['))
        return;
    while (scan_item(scan)) {
        *job->texts[TRES_TYPE].s = *job->texts[TRES_COUNT].s = '\0';
        job->has_text[TRES_NAME] = false;
        take_object(job, scan, member);
        member->add(job, member->slot);
    }
}

/* Writes the list as sacct's text has it, so that one function reads both. */
static void add_tres(JsonJob *job, int slot) {
    GString *list = job->lists[slot];
    const char *name = text_of(job, TRES_NAME), *count = job->texts[TRES_COUNT].s;
    if (strcmp(count, "null") == 0 || list->len > LIST_BYTES_MAX)
        return;
    g_string_append(g_string_append_c(list, ','), job->texts[TRES_TYPE].s);
    if (name && *name)
        g_string_append(g_string_append_c(list, '/'), name);
    g_string_append(g_string_append_c(list, '='), count);
}

/* Under a step, "requested" is what it used, and memory is in bytes. */
static void add_usage(JsonJob *job, int slot) {
    if (strcmp(job->texts[TRES_TYPE].s, "mem") == 0)
        job->numbers[slot] = number_of(job->texts[TRES_COUNT].s);
    else if (slot == STEP_BYTES && g_strcmp0(text_of(job, TRES_NAME), "gpuutil") == 0)
        job->numbers[STEP_GPU_PERCENT] = number_of(job->texts[TRES_COUNT].s);
}

static void add_step(JsonJob *job, G_GNUC_UNUSED int slot) {
    int64_t *numbers = job->numbers;
    Step step = {numbers[STEP_ELAPSED], step_cpu_us(numbers[STEP_CPU_S], numbers[STEP_CPU_US]),
                 (numbers[STEP_BYTES] + 512) / 1024, numbers[STEP_GPU_PERCENT]};
    if (numbers[STEP_BYTES] < 0)
        step_set_task_peak(&step, (numbers[STEP_TASK_BYTES] + 512) / 1024, numbers[STEP_TASKS]);
    step_totals_add(&job->steps, &step);
    for (int i = STEP_CPU_S; i < NUMBER_COUNT; i++)
        numbers[i] = RUN_ABSENT;
}

/* clang-format off */
#define MEMBERS(...) .members = (const JobMember[]){__VA_ARGS__, {0}}
/* clang-format on */
#define TRES(add, slot) take_array, slot, tres_members, add

static const JobMember tres_members[] = {
    {"type", take_text, TRES_TYPE}, {"name", take_text, TRES_NAME}, {"count", take_tres_count}, {0}};

static const JobMember step_members[] = {
    {"time", take_object,
     MEMBERS({"elapsed", take_number, STEP_ELAPSED},
             {"total", take_object,
              MEMBERS({"seconds", take_number, STEP_CPU_S}, {"microseconds", take_number, STEP_CPU_US})})},
    {"tasks", take_object, MEMBERS({"count", take_number, STEP_TASKS})},
    {"tres", take_object,
     MEMBERS({"requested", take_object,
              MEMBERS({"max", TRES(add_usage, STEP_TASK_BYTES)}, {"total", TRES(add_usage, STEP_BYTES)})})},
    {0},
};

/* Every version gives slurmdbd's own elapsed time, in seconds and net of suspension. */
static const JobMember time_members[] = {
    {"submission", take_number, SUBMIT},
    {"start", take_number, START},
    {"end", take_number, END},
    {"elapsed", take_number, ELAPSED},
    {"limit", take_number, LIMIT_MINUTES},
    {"total", take_object, MEMBERS({"seconds", take_number, CPU_S}, {"microseconds", take_number, CPU_US})},
    {"eligible", take_number, ELIGIBLE},
    {0},
};

static const JobMember job_members[] = {
    {"job_id", take_number, JOB_ID},
    {"array", take_object, MEMBERS({"job_id", take_number, ARRAY_ID}, {"task_id", take_number, ARRAY_INDEX})},
    {"het", take_object, MEMBERS({"job_id", take_number, HET_ID}, {"job_offset", take_number, HET_OFFSET})},
    {"account", take_text, ACCOUNT},
    {"user", take_text, USER},
    {"association", take_object,
     MEMBERS({"account", take_text, ASSOCIATION_ACCOUNT}, {"user", take_text, ASSOCIATION_USER})},
    {"group", take_text, GROUP},
    {"cluster", take_text, CLUSTER},
    {"partition", take_text, PARTITION},
    {"qos", take_text, QOS},
    {"reservation", take_object,
     MEMBERS({"id", take_number, RESERVATION_ID}, {"name", take_text, RESERVATION})},
    {"name", take_text, NAME},
    {"state", take_object, MEMBERS({"current", take_state, STATE})},
    {"allocation_nodes", take_number, NODES},
    {"time", take_object, .members = time_members},
    {"tres", take_object,
     MEMBERS({"allocated", TRES(add_tres, ALLOCATED)}, {"requested", TRES(add_tres, REQUESTED)})},
    {"steps", take_array, 0, step_members, add_step},
    {0},
};

JsonJob *json_job_new(void) {
    JsonJob *job = g_new0(JsonJob, 1);
    for (int i = 0; i < LIST_COUNT; i++)
        job->lists[i] = g_string_new(NULL);
    job->tres = g_string_new(NULL);
    return job;
}

void json_job_free(JsonJob *job) {
    for (int i = 0; i < LIST_COUNT; i++)
        g_string_free(job->lists[i], TRUE);
    g_string_free(job->tres, TRUE);
    g_free(job);
}

void json_job_clear(JsonJob *job) {
    for (int i = 0; i < NUMBER_COUNT; i++)
        job->numbers[i] = RUN_ABSENT;
    for (int i = 0; i < LIST_COUNT; i++)
        g_string_truncate(job->lists[i], 0);
    memset(job->has_text, 0, sizeof job->has_text);
    job->steps = (StepTotals){0};
}

void json_job_take(JsonJob *job, JsonScanner *scan, const char *key) {
    take_member(job, scan, job_members, key);
}

bool json_job_has_id(const JsonJob *job) {
    return job->numbers[JOB_ID] != RUN_ABSENT;
}

static const char *first_given(const char *text, const char *other) {
    return (text && *text) || !other ? text : other;
}

static void read_names(const JsonJob *job, Run *run) {
    run->account = first_given(text_of(job, ACCOUNT), text_of(job, ASSOCIATION_ACCOUNT));
    run->user = first_given(text_of(job, USER), text_of(job, ASSOCIATION_USER));
    run->group = text_of(job, GROUP);
    run->cluster = text_of(job, CLUSTER);
    run->partition = text_of(job, PARTITION);
    run->qos = text_of(job, QOS);
    run->name = text_of(job, NAME);
    run->state = job->has_text[STATE] ? slurm_state_word(job->texts[STATE].s) : NULL;

    /* Up to v0.0.38 the name is written as a number that means nothing. */
    const char *reservation = text_of(job, RESERVATION);
    int64_t number;
    bool is_name = reservation && *reservation && !count_parse(reservation, &number);
    run->reservation = is_name ? reservation : job->numbers[RESERVATION_ID] == 0 ? "" : NULL;
    run->reservation_id = MAX(job->numbers[RESERVATION_ID], 0);
}

static bool read_ids(const int64_t *numbers, Run *run, GError **error) {
    run->job_id = numbers[JOB_ID];
    if (run->job_id < 1 || run->job_id > JOB_NUMBER_MAX)
        return fail(error, ERROR_INVALID, "bad_job", "the job has no valid job_id");
    run->task_id = job_id_task(numbers[ARRAY_ID], numbers[ARRAY_INDEX]);
    if (!run->task_id)
        run->task_id = job_id_component(numbers[HET_ID], numbers[HET_OFFSET]);
    return true;
}

static bool read_times(const int64_t *numbers, Run *run, GError **error) {
    static const char *const keys[] = {"submission", "start", "end"};
    int64_t *instants[] = {&run->submit, &run->start, &run->end};
    for (int i = 0; i < 3; i++) {
        int64_t number = numbers[SUBMIT + i];
        *instants[i] = MAX(number, 0);
        if ((number < 0 && number != UNSET) || number > DAY_MAX * SECONDS_PER_DAY || !run->submit)
            return fail(error, ERROR_INVALID, "bad_job",
                        "the job has no time.%s in seconds since 1970, as sacct --json and slurmrestd's "
                        "slurmdb/jobs give it",
                        keys[i]);
    }
    run->elapsed_s = MAX(numbers[ELAPSED], RUN_ABSENT);
    if (numbers[ELAPSED] < UNSET)
        run->flags |= RUN_ELAPSED_INVALID;
    int64_t minutes = numbers[LIMIT_MINUTES];
    run->limit_s = minutes > 0 ? minutes * 60 : minutes == UNSET ? RUN_UNLIMITED : RUN_ABSENT;
    return true;
}

bool json_job_run(JsonJob *job, Run *run, GError **error) {
    *run = run_blank();
    read_names(job, run);
    if (!read_ids(job->numbers, run, error) || !read_times(job->numbers, run, error))
        return false;
    run_set_eligible(run, job->numbers[ELIGIBLE]);
    run->nodes = MAX(job->numbers[NODES], RUN_ABSENT);
    GString *list = job->lists[run->start || job->lists[ALLOCATED]->len ? ALLOCATED : REQUESTED];
    if (list->len > LIST_BYTES_MAX)
        g_string_append(list, ",?"); /* for the items that were left out */
    tres_read(list->str, run, job->tres, NULL);
    Step whole = STEP_BLANK;
    whole.cpu_us = step_cpu_us(job->numbers[CPU_S], job->numbers[CPU_US]);
    step_totals_apply(&job->steps, &whole, run);
    return run_drop_bad_names(run, error);
}
