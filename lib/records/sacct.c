/* sacct text: rows become runs, and the rows of a job's steps are folded into it. */
#include "lib/records/sacct_run.h"

#include "lib/records/sacct_edges.h"
#include "lib/records/slurm_state.h"
#include "lib/records/spelling.h"

#include <string.h>

typedef struct {
    Rows rows;
    RunMaker maker;
    Row job;

    /* A job is complete only when a row that is not its step has been read. */
    Row ahead;
    bool has_ahead;
    ReadResult ahead_result;
    GError *ahead_error;

    /* The window of sacct -T, as the file spells it. A running job that has an end betrays it. */
    bool has_met_run;
    char *clipped_start, *clipped_end;

    /* With no running job, only the times can. */
    Edges edges, edges_ahead;
    EdgeKind judging;
    struct {
        int64_t instant;
        bool is_clipped;
    } verdicts[EDGE_COUNT];
} Sacct;

static void close_sacct(void *state) {
    Sacct *sacct = state;
    GString *strings[] = {sacct->job.text, sacct->ahead.text, sacct->maker.tres, sacct->maker.scratch};
    for (size_t i = 0; i < G_N_ELEMENTS(strings); i++)
        g_string_free(strings[i], TRUE);
    g_clear_error(&sacct->ahead_error);
    g_free(sacct->clipped_start);
    g_free(sacct->clipped_end);
    g_free(sacct);
}

static void *open_sacct(const Source *source, GError **error) {
    g_autofree Sacct *sacct = g_new0(Sacct, 1);
    if (!rows_open(&sacct->rows, source, error))
        return NULL;
    sacct->job.text = g_string_new(NULL);
    sacct->ahead.text = g_string_new(NULL);
    sacct->maker.tres = g_string_new(NULL);
    sacct->maker.scratch = g_string_new(NULL);
    sacct->maker.clock.zone = source->options.zone;
    sacct->maker.local_origin = source->local_origin;
    sacct->maker.is_own_export = source->options.delimiter != NULL;
    return g_steal_pointer(&sacct);
}

static const char *id_of(const Row *row) {
    return row->values[FIELD_JOB_ID] ? row->values[FIELD_JOB_ID] : row->values[FIELD_JOB_ID_RAW];
}

static bool is_of_job(const Row *row, const Row *job) {
    const char *id = id_of(row), *job_id = id_of(job);
    size_t length = strlen(job_id);
    return strncmp(id, job_id, length) == 0 && (id[length] == '.' || id[length] == '\0');
}

static bool has_owner(const Row *row) {
    return row_has(row, FIELD_USER) || row_has(row, FIELD_PARTITION);
}

/* A spreadsheet writes the step 12.0 as 12, or the job 12 as 12.0, or the job 1234 as 1.234. Only a job has a
 * user and a partition. `job` is the row before, or NULL. */
static bool is_step(const Row *row, const Row *job) {
    const char *id = id_of(row), *dot = strchr(id, '.');
    if (!dot && row_is_cut_short(row, FIELD_JOB_ID) && row->values[FIELD_JOB_ID_RAW])
        dot = strchr(id = row->values[FIELD_JOB_ID_RAW], '.');
    if (!dot)
        return job && !has_owner(row) && has_owner(job) &&
               (is_of_job(row, job) || row_is_cut_short(row, FIELD_JOB_ID));
    int64_t number;
    if (has_owner(row) && count_parse(id, &number))
        return job && is_of_job(row, job) && !strchr(id_of(job), '.');
    return g_ascii_isdigit(*id);
}

static void fold_steps(Sacct *sacct, Run *run) {
    int64_t cpu_used_s = 0;
    while ((sacct->ahead_result = rows_next(&sacct->rows, &sacct->ahead, &sacct->ahead_error)) == READ_RUN &&
           is_step(&sacct->ahead, &sacct->job)) {
        if (!is_of_job(&sacct->ahead, &sacct->job))
            continue;
        int64_t step_cpu_s = sacct_cpu_used_s(&sacct->ahead),
                step_peak_kib = sacct_mem_peak_kib(&sacct->ahead);
        cpu_used_s = MIN(cpu_used_s + MAX(step_cpu_s, 0), QUANTITY_MAX);
        run->mem_peak_kib = MAX(run->mem_peak_kib, step_peak_kib);
    }
    sacct->has_ahead = true;
    if (run->cpu_used_s == RUN_ABSENT && cpu_used_s > 0)
        run->cpu_used_s = cpu_used_s;
}

static ReadResult next_job_row(Sacct *sacct, GError **error) {
    if (sacct->has_ahead) {
        Row spare = sacct->job;
        sacct->job = sacct->ahead;
        sacct->ahead = spare;
        sacct->has_ahead = false;
        *error = g_steal_pointer(&sacct->ahead_error);
        return sacct->ahead_result;
    }
    ReadResult result;
    while ((result = rows_next(&sacct->rows, &sacct->job, error)) == READ_RUN && is_step(&sacct->job, NULL))
        continue;
    return result;
}

/* Shows `learn` the job's row and those after it, until it returns true. They will all be read again. */
static void look_ahead(Sacct *sacct, bool (*learn)(Sacct *, const Row *)) {
    Rows *rows = &sacct->rows;
    Layout layout = rows->layout;
    bool has_learnt = learn(sacct, &sacct->job);
    input_mark(rows->input);
    for (ReadResult result = READ_RUN; !has_learnt && result != READ_END && result != READ_FAILED;) {
        g_autoptr(GError) unread = NULL;
        result = rows_next(rows, &sacct->ahead, &unread);
        has_learnt = result == READ_RUN && learn(sacct, &sacct->ahead);
    }
    input_rewind(rows->input);
    rows->layout = layout;
}

static bool note_date_order(Sacct *sacct, const Row *row) {
    sacct->maker.order = sacct_row_date_order(row);
    return sacct->maker.order != ORDER_UNKNOWN;
}

static bool note_clipped_end(Sacct *sacct, const Row *row) {
    if (!row_has(row, FIELD_STATE) || !slurm_state_is_running(slurm_state_word(row->values[FIELD_STATE])) ||
        !strpbrk(row->values[FIELD_END], "123456789") || is_step(row, NULL))
        return false;
    g_free(sacct->clipped_end);
    sacct->clipped_end = g_strdup(row->values[FIELD_END]);
    return true;
}

/* The oldest job comes first, so under -T the first run is one that was clipped to -S, which is a round time.
 */
static bool check_not_clipped(Sacct *sacct, const Run *run, GError **error) {
    const Row *row = &sacct->job;
    if (!run->start || run->start == run->end)
        return true;
    if (!sacct->has_met_run && run->submit < run->start && run->start % ZONE_STEP_S == 0) {
        if (!sacct->clipped_end && row->values[FIELD_STATE])
            look_ahead(sacct, note_clipped_end);
        sacct->clipped_start = sacct->clipped_end ? g_strdup(row->values[FIELD_START]) : NULL;
    }
    sacct->has_met_run = true;
    if (!sacct->clipped_end)
        return true;
    const char *start = row->values[FIELD_START];
    /* Of joined exports, the next begins where this one ends. */
    bool began_earlier = run->submit < run->start && (g_strcmp0(start, sacct->clipped_start) == 0 ||
                                                      g_str_equal(start, sacct->clipped_end));
    return (!began_earlier && !g_str_equal(row->values[FIELD_END], sacct->clipped_end)) ||
           fail(error, ERROR_INVALID, "clipped_times",
                "the run touches the edge of an export made with sacct -T, which shortens such runs: export "
                "again without -T");
}

/* It has learnt enough once a run lies beyond the edge. */
static bool note_edges(Sacct *sacct, const Row *row) {
    Run run;
    if (row != &sacct->job && !is_step(row, &sacct->job) && sacct_row_times(&sacct->maker, row, &run))
        edges_add(&sacct->edges_ahead, &run);
    return sacct->edges_ahead.has_open_job ||
           sacct->edges_ahead.of[sacct->judging].instant != sacct->edges.of[sacct->judging].instant;
}

static bool is_clipped_at(Sacct *sacct, EdgeKind kind) {
    int64_t instant = sacct->edges.of[kind].instant;
    if (sacct->verdicts[kind].instant != instant) {
        sacct->edges_ahead = sacct->edges;
        sacct->judging = kind;
        look_ahead(sacct, note_edges);
        sacct->verdicts[kind].instant = instant;
        sacct->verdicts[kind].is_clipped =
            sacct->edges_ahead.of[kind].instant == instant && edges_show_clipping(&sacct->edges_ahead);
    }
    return sacct->verdicts[kind].is_clipped;
}

static bool check_edges(Sacct *sacct, const Run *run, GError **error) {
    edges_add(&sacct->edges, run);
    for (EdgeKind kind = 0; kind < EDGE_COUNT; kind++)
        if (edges_may_cut(&sacct->edges, kind, run) && is_clipped_at(sacct, kind))
            return fail(
                error, ERROR_INVALID, "clipped_times",
                "runs pile up on the file's edge at %.40s, as with sacct -T, which shortens them: export "
                "again without -T or, if there was none, over a wider window",
                sacct->job.values[kind == EDGE_START ? FIELD_START : FIELD_END]);
    return true;
}

static ReadResult read_job(Sacct *sacct, Run *run, GError **error) {
    const Row *row = &sacct->job;
    RunMaker *maker = &sacct->maker;
    if (row->values[FIELD_USER] && row->values[FIELD_PARTITION] && !has_owner(row) &&
        g_ascii_isdigit(*id_of(row))) {
        error_set(
            error, ERROR_INVALID, "bad_row",
            "the row has no user and no partition, like a step whose id lost its ending: export with -X");
        return READ_REJECTED;
    }
    if (maker->order == ORDER_UNKNOWN && strchr(row->values[FIELD_SUBMIT], '/'))
        maker->order = sacct_row_date_order(row);
    if (sacct_run_read(maker, row, run, error))
        return READ_RUN;
    if (!error_is(*error, "ambiguous_dates"))
        return READ_REJECTED;
    look_ahead(sacct, note_date_order);
    if (maker->order == ORDER_UNKNOWN)
        return READ_FAILED;
    g_clear_error(error);
    return sacct_run_read(maker, row, run, error) ? READ_RUN : READ_REJECTED;
}

static ReadResult next_sacct(void *state, Record *record, GError **error) {
    Sacct *sacct = state;
    ReadResult result = next_job_row(sacct, error);
    record->line = sacct->job.line;
    if (result != READ_RUN)
        return result;
    result = read_job(sacct, &record->run, error);
    if (result == READ_REJECTED && error_is(*error, "clipped_times"))
        note_clipped_end(sacct, &sacct->job);
    if (result == READ_RUN && !sacct->maker.is_own_export &&
        !(check_not_clipped(sacct, &record->run, error) && check_edges(sacct, &record->run, error)))
        result = READ_REJECTED;
    if (result == READ_RUN)
        fold_steps(sacct, &record->run);
    else if (result == READ_REJECTED)
        fold_steps(sacct, &(Run){0});
    return result;
}

const Format sacct_format = {open_sacct, next_sacct, close_sacct};
