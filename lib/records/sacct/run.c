#include "lib/records/sacct/run.h"

#include "lib/base/quantity.h"
#include "lib/base/resources.h"
#include "lib/base/text.h"
#include "lib/records/slurm.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Slurm 17.11 printed some per-CPU amounts of MiB with their flag, the 32nd bit, still set. */
#define PER_CPU_FLAG_KIB (INT64_C(1) << 41)

static bool refuse_cut(const Row *row, SacctField field, GError **error) {
    return fail(error, ERROR_INVALID, "bad_row", "%s \"%.60s\" was cut short by sacct: export again with -P",
                sacct_field_name(field), row->values[field]);
}

static bool row_refuse(const Row *row, SacctField field, const char *wanted, GError **error) {
    if (row_is_cut_short(row, field))
        return refuse_cut(row, field, error);
    return fail(error, ERROR_INVALID, "bad_row", "%s \"%.60s\" is not %s", sacct_field_name(field),
                row->values[field], wanted);
}

/* Spreadsheets write the id 1234 as 1234.0 or 1,234 too. */
static JobId id_parse(const char *text) {
    JobId id = *text == '0' && !g_ascii_isdigit(text[1]) ? 0 : job_id_parse(text); /* Slurm has no job 0 */
    int64_t number;
    bool is_number = !id && *text && g_ascii_isdigit(text[strlen(text) - 1]) && count_parse(text, &number);
    return is_number && number <= JOB_NUMBER_MAX ? number : id;
}

/* 5_[2-9] means the tasks of an array that have not started. */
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

/* Most cells begin with a digit, and need no comparison. */
static bool is_any_of(const char *text, const char *const *words) {
    return !g_ascii_isdigit(*text) && word_is_among(text, words);
}

/* Both instants are 0 for a time that has not come. */
static bool read_time(RunBuilder *builder, const Row *row, SacctField field, Run *run, Instants *instants,
                      GError **error) {
    /* With epoch times, 22.05 prints a start of None as -2. */
    static const char *const never[] = {"Unknown", "None", "-2", "", NULL};
    const char *text = row->values[field];
    *instants = (Instants){0};
    if (is_any_of(text, never))
        return true;
    Stamp stamp;
    StampResult result = stamp_parse(text, builder->order, &stamp);
    if (result == STAMP_AMBIGUOUS)
        return fail(error, ERROR_INVALID, "ambiguous_dates",
                    "in line %" G_GINT64_FORMAT
                    ", %s \"%.40s\" may have the day or the month first. No other "
                    "date shows which: write dates as YYYY-MM-DD",
                    row->line, sacct_field_name(field), text);
    if (result == STAMP_BAD)
        return row_refuse(row, field, "a date and time with its year, such as 2027-03-01T14:30:00", error);
    if (!stamp.has_seconds)
        return row_refuse(row, field, "exact to the second. Export the times with their seconds", error);
    if (!wall_clock_read(&builder->clock, &stamp, instants))
        return row_refuse(row, field, "in the time zone that was given. Give the time zone of the file",
                          error);
    if (!stamp.is_exact)
        run->local_origin = builder->local_origin;
    /* Old versions print their value for "none" as a day in 2106. */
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
    SacctField field = row_has(row, FIELD_ELAPSED_RAW) ? FIELD_ELAPSED_RAW : FIELD_ELAPSED;
    const char *text = row->values[field];
    int64_t seconds;
    if (!row_has(row, field))
        return true;
    if ((field == FIELD_ELAPSED_RAW && count_parse(text, &seconds)) ||
        (*text != '-' && row_has(row, FIELD_ELAPSED) && length_parse(row->values[FIELD_ELAPSED], &seconds)))
        run->elapsed_s = seconds;
    else if (g_ascii_strcasecmp(text, "INVALID") == 0 || (*text == '-' && g_ascii_isdigit(text[1])))
        run->flags |= RUN_ELAPSED_INVALID;
    else
        return row_refuse(row, field, "a length of time", error);
    return true;
}

static bool read_times(RunBuilder *builder, const Row *row, bool has_run, Run *run, GError **error) {
    Instants submit, start, end;
    if (!read_time(builder, row, FIELD_SUBMIT, run, &submit, error) ||
        !read_time(builder, row, FIELD_START, run, &start, error) ||
        !read_time(builder, row, FIELD_END, run, &end, error) || !read_elapsed(row, run, error))
        return false;
    if (!submit.early && !builder->is_own_export)
        return row_refuse(row, FIELD_SUBMIT, "a time. A run is identified by its submit time", error);
    int64_t suspended_s = 0;
    if (row_has(row, FIELD_SUSPENDED) && !length_parse(row->values[FIELD_SUSPENDED], &suspended_s)) {
        if (run->elapsed_s == RUN_ABSENT)
            return row_refuse(row, FIELD_SUSPENDED, "a length of time", error);
        suspended_s = 0;
    }
    wall_clock_pick_times(submit, has_run ? start : (Instants){0}, end, suspended_s, run);
    if (run->elapsed_s == RUN_ABSENT && suspended_s > 0 && run->start && run->end)
        run->elapsed_s = MAX(run->end - run->start - suspended_s, 0);
    return true;
}

/* No charge depends on it, so a bad one is left out. */
static void read_eligible(RunBuilder *builder, const Row *row, Run *run) {
    Instants eligible;
    if (!row_has(row, FIELD_ELIGIBLE) ||
        g_str_equal(row->values[FIELD_ELIGIBLE], row->values[FIELD_SUBMIT]) ||
        !read_time(builder, row, FIELD_ELIGIBLE, &(Run){0}, &eligible, NULL))
        return;
    run_set_eligible(run, eligible.early >= run->submit ? eligible.early : eligible.late);
}

static int64_t limit_of(const Row *row) {
    static const char *const no_number[] = {"UNLIMITED", "Partition_Limit", "Partition+", NULL};
    SacctField field = row_has(row, FIELD_TIMELIMIT_RAW) ? FIELD_TIMELIMIT_RAW : FIELD_TIMELIMIT;
    const char *text = row->values[field];
    int64_t limit;
    if (!text)
        return RUN_ABSENT;
    if (is_any_of(text, no_number))
        return RUN_UNLIMITED;
    if (count_parse(text, &limit))
        return limit < SLURM_NO_VALUE ? limit * 60 : RUN_UNLIMITED;
    if (length_parse(text, &limit))
        return limit;
    /* A limit is whole minutes, so a spreadsheet's 1:30 has lost only its :00. */
    return duration_parse(text, &limit) ? limit * 60 : RUN_ABSENT;
}

/* NULL if sacct cut the name short. Padded text that went through a spreadsheet has no widths, so only the
 * closing + shows that. A partition's name may end in + by itself. */
static const char *whole_name(const RunBuilder *builder, const Row *row, SacctField field) {
    const char *name = row->values[field];
    size_t length = name ? strlen(name) : 0;
    bool is_owner = field == FIELD_ACCOUNT || field == FIELD_USER || field == FIELD_CLUSTER;
    bool looks_cut = is_owner && !builder->is_own_export && length > 1 && name[length - 1] == '+' &&
                     name[length - 2] != '+';
    return looks_cut || row_is_cut_short(row, field) ? NULL : name;
}

static void read_names(const RunBuilder *builder, const Row *row, Run *run) {
    run->cluster = whole_name(builder, row, FIELD_CLUSTER);
    run->account = whole_name(builder, row, FIELD_ACCOUNT);
    run->user = whole_name(builder, row, FIELD_USER);
    run->group = whole_name(builder, row, FIELD_GROUP);
    run->partition = whole_name(builder, row, FIELD_PARTITION);
    run->qos = whole_name(builder, row, FIELD_QOS);
    run->name = row->values[FIELD_JOB_NAME];
    const char *state = row->values[FIELD_STATE];
    run->state = state && *state != '?' ? slurm_state_word(state) : NULL;

    run->reservation = whole_name(builder, row, FIELD_RESERVATION);
    const char *id = row->values[FIELD_RESERVATION_ID];
    if (id && (!count_parse(id, &run->reservation_id) || run->reservation_id >= SLURM_NO_VALUE))
        run->reservation_id = 0;
    if (run->reservation_id && !row_has(row, FIELD_RESERVATION))
        run->reservation = NULL;
    else if (!run->reservation_id && !row->values[FIELD_RESERVATION] && id && *id != '?')
        run->reservation = "";
}

/* Fills a count that the TRES list lacks. */
static void read_count(const Row *row, SacctField field, int64_t *count) {
    if (*count == RUN_ABSENT && row_has(row, field) && !count_parse(row->values[field], count))
        *count = RUN_ABSENT;
}

/* Before 21.08 ReqMem was for each CPU (4Gc) or node (4Gn). 0 means all of a node, whatever that is. */
static void read_requested_memory(const char *text, Run *run) {
    Quantity quantity;
    int64_t kib;
    const char *per = quantity_take(text, &quantity);
    if (!per || !quantity_in(quantity, UNIT_MEGA, UNIT_KILO, &kib) || kib == 0)
        return;
    int64_t times = strcmp(per, "c") == 0 ? run->cpus : strcmp(per, "n") == 0 ? run->nodes : *per ? 0 : 1;
    if (*per && kib >= PER_CPU_FLAG_KIB) {
        kib -= PER_CPU_FLAG_KIB;
        times = run->cpus;
    }
    if (times <= 0 || kib > QUANTITY_MAX / times)
        return;
    run->mem_kib = kib * times;
    if (quantity_is_rounded(quantity, UNIT_MEGA))
        run->flags |= RUN_MEMORY_ROUNDED;
}

/* Turns "gpu:tesla:2(IDX:0-1)", "PER_JOB:gpu:2" or "gpu" into a TRES item. `times` is what an item with no
 * PER_ prefix is multiplied by. */
static char *gres_as_tres(char *item, int64_t times, int64_t nodes) {
    item[strcspn(item, "(")] = '\0';
    if (g_str_has_prefix(item, "PER_") && strchr(item, ':')) {
        times = g_str_has_prefix(item, "PER_JOB:") ? 1 : g_str_has_prefix(item, "PER_NODE:") ? nodes : 0;
        item = strchr(item, ':') + 1;
    }
    if (g_str_has_prefix(item, "gres:") || g_str_has_prefix(item, "gres/"))
        item += strlen("gres:");
    char *colon = strrchr(item, ':');
    int64_t count = 1;
    if (colon && count_parse(colon + 1, &count))
        *colon = '\0';
    else if (colon && !colon[1])
        times = 0;
    else
        count = 1;
    const char *name = g_str_equal(item, "7696487") ? "gpu" : item; /* Slurm's own number for that name */
    if (!*name || word_is_among(name, (const char *[]){"none", "n/a", NULL}))
        return NULL;
    return times < 1 || count > QUANTITY_MAX / times
               ? g_strdup_printf("gres/%s=?", name)
               : g_strdup_printf("gres/%s=%" PRId64, name, count * times);
}

static bool list_has(const char *list, const char *name, size_t length, char mark) {
    const char *end = strchr(list, '\0');
    for (const char *at = list; (at = memmem(at, (size_t)(end - at), name, length)); at++)
        if (at[length] == mark)
            return true;
    return false;
}

/* Up to Slurm 20.02 a GRES that was not a tracked TRES showed only in AllocGRES, which is for the whole job,
 * and in ReqGRES, which is for each node. Adds what `tracked` does not say. */
static void append_gres(GString *list, const char *tracked, const Row *row, int64_t nodes) {
    SacctField field = row_has(row, FIELD_ALLOC_GRES) ? FIELD_ALLOC_GRES : FIELD_REQ_GRES;
    if (row_is_cut_short(row, field) || g_str_has_suffix(row->values[field], "+")) {
        g_string_append(list, strstr(tracked, "gres/") ? "" : ",?");
        return;
    }
    g_auto(GStrv) items = g_strsplit(row->values[field], ",", TRES_ITEMS_MAX);
    bool is_in_brackets = false; /* as after the comma of (IDX:0,2) */
    for (char **item = items; *item; item++) {
        bool is_rest = is_in_brackets;
        is_in_brackets = (is_rest || strchr(*item, '(')) && !strchr(*item, ')');
        g_autofree char *tres =
            is_rest ? NULL : gres_as_tres(*item, field == FIELD_REQ_GRES ? nodes : 1, nodes);
        size_t family = tres ? strcspn(tres, ":=") : 0;
        bool adds_type = tres && tres[family] == ':' && field == FIELD_ALLOC_GRES;
        if (tres && !list_has(tracked, tres, family, ':') &&
            (adds_type || !list_has(tracked, tres, family, '=')))
            g_string_append(g_string_append_c(list, ','), tres);
    }
}

/* sacct prints energy in powers of 1000. 0 and Slurm's values for "none" mean that there is no reading. */
static void read_energy(const Row *row, Run *run) {
    static const char *const none[] = {"0", "4294967294", "18446744073709551614", "18446744073709551615",
                                       NULL};
    SacctField field = row_has(row, FIELD_ENERGY_RAW) ? FIELD_ENERGY_RAW : FIELD_ENERGY;
    if (!row_has(row, field) || g_strv_contains(none, row->values[field]))
        return;
    Quantity quantity;
    const char *end = quantity_take(row->values[field], &quantity);
    int64_t joules = quantity.digits;
    for (int unit = UNIT_ONE; unit < quantity.unit; unit++)
        joules = quantity_product(joules, 1000);
    if (!end || *end || joules >= QUANTITY_MAX)
        run->flags |= RUN_ENERGY_INVALID;
    else if (joules > 0)
        run->energy_j = joules / quantity.divisor;
}

/* A value that cannot be read is absent, or marked in the TRES list. Only a tariff that reads it holds the
 * run. */
static void read_resources(RunBuilder *builder, const Row *row, Run *run) {
    SacctField field = run->start || row_has(row, FIELD_ALLOC_TRES) ? FIELD_ALLOC_TRES : FIELD_REQ_TRES;
    const char *tracked = row_has(row, field) ? row->values[field] : "";
    tres_read(tracked, run, builder->tres, NULL);
    read_count(row, FIELD_CPUS, &run->cpus);
    read_count(row, FIELD_NODES, &run->nodes);
    bool has_gres = row_has(row, FIELD_ALLOC_GRES) || row_has(row, FIELD_REQ_GRES);
    if (has_gres || (!run->tres && row->values[FIELD_ALLOC_GRES])) {
        g_string_append_c(g_string_assign(builder->scratch, tracked), ',');
        if (has_gres)
            append_gres(builder->scratch, tracked, row, run->nodes);
        tres_read(builder->scratch->str, run, builder->tres, NULL);
    }
    /* It asked for GPUs, and the row does not say what it got. */
    if (!run->tres && run->start != run->end && row_has(row, FIELD_REQ_TRES) &&
        strstr(row->values[FIELD_REQ_TRES], "gres/gpu"))
        tres_read("?", run, builder->tres, NULL);
    if (run->mem_kib == RUN_ABSENT && row_has(row, FIELD_REQ_MEM))
        read_requested_memory(row->values[FIELD_REQ_MEM], run);
    if (run->energy_j == RUN_ABSENT)
        read_energy(row, run);
}

/* sacct prints milliseconds in a time of under an hour. */
static int64_t cpu_us_of(const Row *row) {
    const char *text = row->values[FIELD_TOTAL_CPU];
    int64_t seconds, microseconds = 0;
    if (!row_has(row, FIELD_TOTAL_CPU) || !duration_parse(text, &seconds))
        return RUN_ABSENT;
    const char *mark = strpbrk(text, ".,");
    for (int i = 1, worth = 100000; mark && g_ascii_isdigit(mark[i]) && worth > 0; i++, worth /= 10)
        microseconds += (int64_t)(mark[i] - '0') * worth;
    return step_cpu_us(seconds, microseconds);
}

static int64_t tasks_of(const Row *row) {
    int64_t tasks = RUN_ABSENT;
    read_count(row, FIELD_TASKS, &tasks);
    const char *id = row->values[row->values[FIELD_JOB_ID] ? FIELD_JOB_ID : FIELD_JOB_ID_RAW];
    bool is_one_process = g_str_has_suffix(id, ".batch") || g_str_has_suffix(id, ".extern");
    return tasks == RUN_ABSENT && is_one_process ? 1 : tasks;
}

Step sacct_step_read(const Row *row) {
    Step step = STEP_BLANK;
    step.cpu_us = cpu_us_of(row);
    if (row_has(row, FIELD_USAGE_TOTAL) && !row_is_cut_short(row, FIELD_USAGE_TOTAL))
        step_read_usage(&step, row->values[FIELD_USAGE_TOTAL]);
    if (step.mem_kib == RUN_ABSENT && row_has(row, FIELD_MAX_RSS))
        step_read_max_rss(&step, row->values[FIELD_MAX_RSS], tasks_of(row));
    if (step.gpu_percent == RUN_ABSENT)
        return step;
    Run times = run_blank();
    read_elapsed(row, &times, NULL);
    step.elapsed_s = times.elapsed_s;
    return step;
}

bool sacct_run_preview(RunBuilder *builder, const Row *row, Run *run) {
    *run = run_blank();
    read_names(builder, row, run);
    return read_times(builder, row, true, run, NULL);
}

bool sacct_run_read(RunBuilder *builder, const Row *row, Run *run, GError **error) {
    bool has_run = true;
    *run = run_blank();
    if (!read_ids(row, run, &has_run, error) || !read_times(builder, row, has_run, run, error))
        return false;
    read_names(builder, row, run);
    if (run->start && !run->account && row_has(row, FIELD_ACCOUNT))
        return refuse_cut(row, FIELD_ACCOUNT, error);
    if (run->start && !run->cluster && row_has(row, FIELD_CLUSTER))
        return refuse_cut(row, FIELD_CLUSTER, error);
    read_resources(builder, row, run);
    run->limit_s = limit_of(row);
    read_eligible(builder, row, run);
    /* Nobody can export a poller's row again, so a bad account holds its run. */
    return run_drop_bad_names(run, builder->is_own_export ? NULL : error) || builder->is_own_export;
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
    for (SacctField field = FIELD_SUBMIT; field <= FIELD_END; field++) {
        DateOrder order = date_order_of(row->values[field]);
        if (order != ORDER_UNKNOWN)
            return order;
    }
    bool day_first = agrees_with_elapsed(row, ORDER_DAY_FIRST);
    if (day_first == agrees_with_elapsed(row, ORDER_MONTH_FIRST))
        return ORDER_UNKNOWN;
    return day_first ? ORDER_DAY_FIRST : ORDER_MONTH_FIRST;
}
