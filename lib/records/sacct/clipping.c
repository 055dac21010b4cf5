#include "lib/records/sacct/clipping.h"

#include "lib/records/sacct/steps.h"
#include "lib/records/slurm_state.h"

#include <string.h>

static bool note_clipped_end(const Row *row, void *data) {
    Clipping *clipping = data;
    if (!row_has(row, FIELD_STATE) || !slurm_state_is_running(slurm_state_word(row->values[FIELD_STATE])) ||
        !strpbrk(row->values[FIELD_END], "123456789") || row_is_step(row, NULL))
        return false;
    g_free(clipping->clipped_end);
    clipping->clipped_end = g_strdup(row->values[FIELD_END]);
    return true;
}

/* The oldest job comes first, so under -T the first run is one that was clipped to -S, which is a round time.
 */
static bool check_window(Clipping *clipping, const Run *run, GError **error) {
    const Row *row = clipping->job;
    if (!run->start || run->start == run->end)
        return true;
    if (!clipping->has_met_run && run->submit < run->start && run->start % ZONE_STEP_S == 0) {
        if (!clipping->clipped_end && row->values[FIELD_STATE] && !note_clipped_end(row, clipping))
            rows_look_ahead(clipping->rows, note_clipped_end, clipping);
        clipping->clipped_start = clipping->clipped_end ? g_strdup(row->values[FIELD_START]) : NULL;
    }
    clipping->has_met_run = true;
    if (!clipping->clipped_end)
        return true;
    const char *start = row->values[FIELD_START];
    /* Of joined exports, the next begins where this one ends. */
    bool began_earlier = run->submit < run->start && (g_strcmp0(start, clipping->clipped_start) == 0 ||
                                                      g_str_equal(start, clipping->clipped_end));
    return (!began_earlier && !g_str_equal(row->values[FIELD_END], clipping->clipped_end)) ||
           fail(error, ERROR_INVALID, "clipped_times",
                "the run touches the edge of an export made with sacct -T, which shortens such runs: export "
                "again without -T");
}

static bool show_row(const Row *row, void *data) {
    Clipping *clipping = data;
    Run run;
    if (row_is_step(row, clipping->job) || !sacct_row_times(clipping->maker, row, &run))
        return false;
    run.state = row->values[FIELD_STATE] ? slurm_state_word(row->values[FIELD_STATE]) : NULL;
    return edges_look(&clipping->edges, &run);
}

static void show_rows_ahead(void *clipping) {
    rows_look_ahead(((Clipping *)clipping)->rows, show_row, clipping);
}

bool clipping_check(Clipping *clipping, const Run *run, GError **error) {
    bool is_inside = check_window(clipping, run, error);
    return edges_check(&clipping->edges, run, show_rows_ahead, clipping, is_inside ? error : NULL) &&
           is_inside;
}

void clipping_note_proof(Clipping *clipping) {
    note_clipped_end(clipping->job, clipping);
}

void clipping_clear(Clipping *clipping) {
    g_free(clipping->clipped_start);
    g_free(clipping->clipped_end);
}
