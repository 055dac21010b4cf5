/* sacct text: rows become runs, and the rows of a job's steps are folded into it. */
#include "lib/base/quantity.h"
#include "lib/records/sacct/run.h"
#include "lib/records/slurm.h"

#include <string.h>

typedef struct {
    Rows rows;
    RunBuilder builder;
    Row job;

    /* A job is complete only when a row that is not its step has been read. */
    Row ahead;
    bool has_ahead;
    ReadResult ahead_result;
    GError *ahead_error;

    SlurmExport *export;
} Sacct;

static const char *id_of(const Row *row) {
    return row->values[FIELD_JOB_ID] ? row->values[FIELD_JOB_ID] : row->values[FIELD_JOB_ID_RAW];
}

static bool row_is_of_job(const Row *row, const Row *job) {
    const char *id = id_of(row), *job_id = id_of(job);
    size_t length = strlen(job_id);
    return strncmp(id, job_id, length) == 0 && (id[length] == '.' || id[length] == '\0');
}

static bool has_owner(const Row *row) {
    bool has_user = row_has(row, FIELD_USER) && *row->values[FIELD_USER] != '?';
    return has_user || row_has(row, FIELD_PARTITION);
}

/* A spreadsheet writes the step 12.0 as 12, or the job 12 as 12.0, or the job 1234 as 1.234. Only a job has a
 * user and a partition. `job` is the last row that was not a step, or NULL. */
static bool row_is_step(const Row *row, const Row *job) {
    const char *id = id_of(row), *dot = strchr(id, '.');
    if (!dot && row_is_cut_short(row, FIELD_JOB_ID) && row->values[FIELD_JOB_ID_RAW])
        dot = strchr(id = row->values[FIELD_JOB_ID_RAW], '.');
    if (!dot)
        return job && !has_owner(row) && has_owner(job) &&
               (row_is_of_job(row, job) || row_is_cut_short(row, FIELD_JOB_ID));
    int64_t number;
    if (has_owner(row) && count_parse(id, &number))
        return job && row_is_of_job(row, job) && !strchr(id_of(job), '.');
    return g_ascii_isdigit(*id);
}

static bool row_may_be_nameless_step(const Row *row) {
    return row->values[FIELD_USER] && row->values[FIELD_PARTITION] && !has_owner(row) &&
           g_ascii_isdigit(*id_of(row));
}

typedef struct {
    Sacct *sacct;
    RunPreview *preview;
    void *context;
} Previewer;

static bool preview_row(const Row *row, void *context) {
    const Previewer *previewer = context;
    Sacct *sacct = previewer->sacct;
    if (row->export != sacct->job.export)
        return true;
    Run run;
    if (row_is_step(row, &sacct->job) || !sacct_run_preview(&sacct->builder, row, &run))
        return false;
    return previewer->preview(&run, previewer->context);
}

/* The job's steps are not read yet, so the next row is still in the input. */
static bool look_ahead(void *sacct, RunPreview *preview, void *context) {
    return rows_look_ahead(&((Sacct *)sacct)->rows, preview_row, &(Previewer){sacct, preview, context});
}

static void close_sacct(void *state) {
    Sacct *sacct = state;
    GString *strings[] = {sacct->job.text, sacct->ahead.text, sacct->builder.tres, sacct->builder.scratch};
    for (size_t i = 0; i < G_N_ELEMENTS(strings); i++)
        g_string_free(strings[i], TRUE);
    g_clear_error(&sacct->ahead_error);
    slurm_export_free(sacct->export);
    g_free(sacct);
}

static void *open_sacct(const FormatSource *source, GError **error) {
    g_autofree Sacct *sacct = g_new0(Sacct, 1);
    if (!rows_open(&sacct->rows, source, error))
        return NULL;
    sacct->job.text = g_string_new(NULL);
    sacct->ahead.text = g_string_new(NULL);
    sacct->builder.tres = g_string_new(NULL);
    sacct->builder.scratch = g_string_new(NULL);
    sacct->builder.clock.zone = source->options.zone;
    sacct->builder.local_origin = source->local_origin;
    sacct->builder.is_own_export = source->options.delimiter != NULL;
    sacct->export = slurm_export_new(look_ahead, sacct);
    return g_steal_pointer(&sacct);
}

static void fold_steps(Sacct *sacct, Run *run) {
    StepTotals totals = {0};
    while ((sacct->ahead_result = rows_next(&sacct->rows, &sacct->ahead, &sacct->ahead_error)) == READ_RUN &&
           row_is_step(&sacct->ahead, &sacct->job)) {
        if (!row_is_of_job(&sacct->ahead, &sacct->job))
            continue;
        Step step = sacct_step_read(&sacct->ahead);
        step_totals_add(&totals, &step);
    }
    sacct->has_ahead = true;
    Step job = sacct_step_read(&sacct->job);
    step_totals_apply(&totals, &job, run);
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
    while ((result = rows_next(&sacct->rows, &sacct->job, error)) == READ_RUN &&
           row_is_step(&sacct->job, NULL))
        continue;
    return result;
}

static bool note_date_order(const Row *row, void *data) {
    RunBuilder *builder = data;
    builder->order = sacct_row_date_order(row);
    return builder->order != ORDER_UNKNOWN;
}

static ReadResult read_job(Sacct *sacct, Run *run, GError **error) {
    const Row *row = &sacct->job;
    RunBuilder *builder = &sacct->builder;
    if (row_may_be_nameless_step(row)) {
        error_set(
            error, ERROR_INVALID, "bad_row",
            "the row has no user and no partition. It may be a step whose id was changed: export with -X");
        return READ_REJECTED;
    }
    if (builder->order == ORDER_UNKNOWN && strchr(row->values[FIELD_SUBMIT], '/'))
        builder->order = sacct_row_date_order(row);
    if (sacct_run_read(builder, row, run, error))
        return READ_RUN;
    if (!error_is(*error, "ambiguous_dates"))
        return READ_REJECTED;
    if (!note_date_order(row, builder))
        rows_look_ahead(&sacct->rows, note_date_order, builder);
    if (builder->order == ORDER_UNKNOWN)
        return READ_FAILED;
    g_clear_error(error);
    return sacct_run_read(builder, row, run, error) ? READ_RUN : READ_REJECTED;
}

static ReadResult next_sacct(void *state, Record *record, GError **error) {
    Sacct *sacct = state;
    ReadResult result = next_job_row(sacct, error);
    record->line = sacct->job.line;
    if (result != READ_RUN)
        return result;
    result = read_job(sacct, &record->run, error);
    if (result == READ_REJECTED)
        fold_steps(sacct, &(Run){0});
    if (result != READ_RUN)
        return result;
    slurm_export_take(sacct->export, sacct->job.export, !sacct->builder.is_own_export, &record->run);
    fold_steps(sacct, &record->run);
    return result;
}

const Format sacct_format = {open_sacct, next_sacct, close_sacct};
