#include "lib/records/sacct/run.h"

#include "lib/base/text.h"
#include "lib/records/run_texts.h"
#include "lib/records/slurm_state.h"
#include "lib/records/spelling.h"

#include <stdlib.h>
#include <string.h>

static bool refuse_cut(const Row *row, Field field, GError **error) {
    return fail(error, ERROR_INVALID, "bad_row", "%s \"%.60s\" was cut short by sacct: export again with -P",
                sacct_field_name(field), row->values[field]);
}

bool row_refuse(const Row *row, Field field, const char *wanted, GError **error) {
    if (row_is_cut_short(row, field))
        return refuse_cut(row, field, error);
    return fail(error, ERROR_INVALID, "bad_row", "%s \"%.60s\" is not %s", sacct_field_name(field),
                row->values[field], wanted);
}

/* Spreadsheets write the id 1234 as 1234.0 or 1,234 too. */
static JobId id_parse(const char *text) {
    JobId id = job_id_parse(text);
    int64_t number;
    bool is_number = !id && *text && g_ascii_isdigit(text[strlen(text) - 1]) && count_parse(text, &number);
    return is_number && number <= JOB_NUMBER_MAX ? number : id;
}

/* 5_[2-9] stands for the tasks of an array that have not started. */
static bool is_waiting_tasks(const char *text, JobId *array) {
    int64_t number;
    const char *end = digits_take(text, &number);
    *array = end && number <= JOB_NUMBER_MAX && g_str_has_prefix(end, "_[") ? number : 0;
    return *array != 0;
}

static bool read_ids(const Row *row, Run *run, bool *has_run, GError **error) {
    const char *text = row->values[FIELD_JOB_ID];
    if (row->values[FIELD_JOB_ID_RAW] && (run->job_id = id_parse(row->values[FIELD_JOB_ID_RAW])) <= 0)
        return row_refuse(row, FIELD_JOB_ID_RAW, "a job id", error);
    JobId id = text ? id_parse(text) : 0;
    if (!id && text && is_waiting_tasks(text, &id))
        *has_run = false;
    else if (!id && run->job_id && (!text || row_is_cut_short(row, FIELD_JOB_ID)))
        run->flags |= RUN_RAW_ID_ONLY;
    else if (!id)
        return row_refuse(row, FIELD_JOB_ID, "a job id", error);
    if (id < 0)
        run->task_id = id;
    else if (!run->job_id)
        run->job_id = id;
    return true;
}

/* Most cells begin with a digit, and are spared the comparisons. */
static bool is_any_of(const char *text, const char *const *words) {
    return !g_ascii_isdigit(*text) && word_is_among(text, words);
}

/* Both instants are 0 for a time that has not come. */
static bool read_time(RunMaker *maker, const Row *row, Field field, Run *run, Instants *instants,
                      GError **error) {
    /* With epoch times, 22.05 prints a start of None as -2. */
    static const char *const never[] = {"Unknown", "None", "-2", "", NULL};
    const char *text = row->values[field];
    *instants = (Instants){0};
    if (is_any_of(text, never))
        return true;
    Stamp stamp;
    StampResult result = stamp_parse(text, maker->order, &stamp);
    if (result == STAMP_AMBIGUOUS)
        return fail(error, ERROR_INVALID, "ambiguous_dates",
                    "in line %" G_GINT64_FORMAT
                    ", %s \"%.40s\" may have the day or the month first, and no other "
                    "date tells which: write dates as YYYY-MM-DD",
                    row->line, sacct_field_name(field), text);
    if (result == STAMP_BAD)
        return row_refuse(row, field, "a date and time with its year, such as 2027-03-01T14:30:00", error);
    if (!stamp.has_seconds)
        return row_refuse(row, field, "exact to the second, which it must be to tell runs apart", error);
    if (!wall_clock_read(&maker->clock, &stamp, instants))
        return row_refuse(row, field, "in the time zone that the file is read in: give the file's own",
                          error);
    if (!stamp.is_exact)
        run->local_origin = maker->local_origin;
    /* Old versions print their mark for "none" as a day in 2106. */
    if (stamp.seconds == 0 || llabs(stamp.seconds - SLURM_NO_VALUE) < SECONDS_PER_DAY)
        *instants = (Instants){0};
    else
        *instants = (Instants){MAX(instants->early, 1), MAX(instants->late, 1)};
    return true;
}

/* sacct always prints hours, so 1:30 has been through a spreadsheet and may have lost its seconds. */
static bool length_parse(const char *text, int64_t *seconds) {
    const char *colon = strchr(text, ':');
    return (!colon || strchr(colon + 1, ':')) && duration_parse(text, seconds);
}

static bool read_elapsed(const Row *row, Run *run, GError **error) {
    Field field = row_has(row, FIELD_ELAPSED_RAW) ? FIELD_ELAPSED_RAW : FIELD_ELAPSED;
    const char *text = row->values[field];
    int64_t seconds;
    if (!row_has(row, field))
        return true;
    if (field == FIELD_ELAPSED_RAW ? count_parse(text, &seconds) : length_parse(text, &seconds))
        run->elapsed_s = seconds;
    else if (g_ascii_strcasecmp(text, "INVALID") == 0 || (*text == '-' && g_ascii_isdigit(text[1])))
        run->flags |= RUN_ELAPSED_INVALID;
    else
        return row_refuse(row, field, "a length of time", error);
    return true;
}

static bool read_times(RunMaker *maker, const Row *row, bool has_run, Run *run, GError **error) {
    Instants submit, start, end;
    if (!read_time(maker, row, FIELD_SUBMIT, run, &submit, error) ||
        !read_time(maker, row, FIELD_START, run, &start, error) ||
        !read_time(maker, row, FIELD_END, run, &end, error) || !read_elapsed(row, run, error))
        return false;
    if (!submit.early && !maker->is_own_export)
        return row_refuse(row, FIELD_SUBMIT, "a time, which a run needs to be told from others", error);
    int64_t suspended_s = 0;
    if (row_has(row, FIELD_SUSPENDED) && !length_parse(row->values[FIELD_SUSPENDED], &suspended_s)) {
        if (run->elapsed_s == RUN_ABSENT)
            return row_refuse(row, FIELD_SUSPENDED, "a length of time", error);
        suspended_s = 0;
    }
    wall_clock_settle(submit, has_run ? start : (Instants){0}, end, suspended_s, run);
    if (run->elapsed_s == RUN_ABSENT && suspended_s > 0 && run->start && run->end)
        run->elapsed_s = MAX(run->end - run->start - suspended_s, 0);
    return true;
}

bool sacct_row_times(RunMaker *maker, const Row *row, Run *run) {
    *run = run_blank();
    return read_times(maker, row, true, run, NULL);
}

static int64_t limit_of(const Row *row) {
    static const char *const no_number[] = {"UNLIMITED", "Partition_Limit", "Partition+", NULL};
    Field field = row_has(row, FIELD_TIMELIMIT_RAW) ? FIELD_TIMELIMIT_RAW : FIELD_TIMELIMIT;
    const char *text = row->values[field];
    int64_t limit;
    if (!text)
        return RUN_ABSENT;
    if (is_any_of(text, no_number))
        return RUN_UNLIMITED;
    if (count_parse(text, &limit))
        return limit < SLURM_NO_VALUE ? limit * 60 : RUN_UNLIMITED;
    return length_parse(text, &limit) ? limit : RUN_ABSENT;
}

/* Padded text that went through a spreadsheet has no widths left to tell by. */
static bool looks_cut_short(const RunMaker *maker, const char *name) {
    size_t length = name ? strlen(name) : 0;
    return !maker->is_own_export && length > 1 && name[length - 1] == '+' && name[length - 2] != '+';
}

static const char *if_whole(const Row *row, Field field) {
    return row_is_cut_short(row, field) ? NULL : row->values[field];
}

static bool read_names(const RunMaker *maker, const Row *row, Run *run, GError **error) {
    static const Field vital[] = {FIELD_ACCOUNT, FIELD_USER, FIELD_CLUSTER, FIELD_PARTITION};
    for (const Field *field = vital; run->start && field < vital + G_N_ELEMENTS(vital); field++)
        if (row_is_cut_short(row, *field) ||
            (*field != FIELD_PARTITION && looks_cut_short(maker, row->values[*field])))
            return refuse_cut(row, *field, error);
    run->cluster = if_whole(row, FIELD_CLUSTER);
    run->account = if_whole(row, FIELD_ACCOUNT);
    run->user = if_whole(row, FIELD_USER);
    run->group = if_whole(row, FIELD_GROUP);
    run->partition = if_whole(row, FIELD_PARTITION);
    run->qos = if_whole(row, FIELD_QOS);
    run->reservation = if_whole(row, FIELD_RESERVATION);
    run->name = row->values[FIELD_JOB_NAME];
    run->state = row->values[FIELD_STATE] ? slurm_state_word(row->values[FIELD_STATE]) : NULL;
    return true;
}

/* A poller's row cannot be exported again, so what is wrong in it is absent, as it is through libslurm. */
static void keep_what_is_sound(RunMaker *maker, const Row *row, Run *run) {
    Run counted = *run;
    if (sacct_resources_read(maker, row, &counted, NULL))
        *run = counted;
    run_texts_drop_bad(run);
}

bool sacct_run_read(RunMaker *maker, const Row *row, Run *run, GError **error) {
    bool has_run = true;
    *run = run_blank();
    run->limit_s = limit_of(row);
    run->cpu_used_s = sacct_cpu_used_s(row);
    run->mem_peak_kib = sacct_mem_peak_kib(row);
    if (!read_ids(row, run, &has_run, error) || !read_times(maker, row, has_run, run, error) ||
        !read_names(maker, row, run, error))
        return false;
    if (maker->is_own_export)
        keep_what_is_sound(maker, row, run);
    else if (!slurm_state_check_end(run, error) || !sacct_resources_read(maker, row, run, error))
        return false;
    return run_texts_check(run, error);
}

static bool agrees_with_elapsed(const Row *row, DateOrder order) {
    Run run = run_blank();
    Stamp start, end;
    return read_elapsed(row, &run, NULL) && run.elapsed_s >= 0 &&
           stamp_parse(row->values[FIELD_START], order, &start) == STAMP_OK &&
           stamp_parse(row->values[FIELD_END], order, &end) == STAMP_OK &&
           end.seconds - start.seconds == run.elapsed_s;
}

DateOrder sacct_row_date_order(const Row *row) {
    for (Field field = FIELD_SUBMIT; field <= FIELD_END; field++) {
        DateOrder order = date_order_of(row->values[field]);
        if (order != ORDER_UNKNOWN)
            return order;
    }
    bool day_first = agrees_with_elapsed(row, ORDER_DAY_FIRST);
    if (day_first == agrees_with_elapsed(row, ORDER_MONTH_FIRST))
        return ORDER_UNKNOWN;
    return day_first ? ORDER_DAY_FIRST : ORDER_MONTH_FIRST;
}
