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

/* It has learnt enough once a run lies beyond the edge. */
static bool note_edges(const Row *row, void *data) {
    Clipping *clipping = data;
    Run run;
    if (!row_is_step(row, clipping->job) && sacct_row_times(clipping->maker, row, &run))
        edges_add(&clipping->edges_ahead, &run);
    return clipping->edges_ahead.has_open_job || clipping->edges_ahead.of[clipping->judging].instant !=
                                                     clipping->edges.of[clipping->judging].instant;
}

static bool is_clipped_at(Clipping *clipping, EdgeKind kind) {
    int64_t instant = clipping->edges.of[kind].instant;
    if (clipping->verdicts[kind].instant != instant) {
        clipping->edges_ahead = clipping->edges;
        clipping->judging = kind;
        rows_look_ahead(clipping->rows, note_edges, clipping);
        clipping->verdicts[kind].instant = instant;
        clipping->verdicts[kind].is_clipped =
            clipping->edges_ahead.of[kind].instant == instant && edges_show_clipping(&clipping->edges_ahead);
    }
    return clipping->verdicts[kind].is_clipped;
}

static bool check_edges(Clipping *clipping, const Run *run, GError **error) {
    edges_add(&clipping->edges, run);
    for (EdgeKind kind = 0; kind < EDGE_COUNT; kind++)
        if (edges_may_cut(&clipping->edges, kind, run) && is_clipped_at(clipping, kind))
            return fail(
                error, ERROR_INVALID, "clipped_times",
                "runs pile up on the file's edge at %.40s, as with sacct -T, which shortens them: export "
                "again without -T or, if there was none, over a wider window",
                clipping->job->values[kind == EDGE_START ? FIELD_START : FIELD_END]);
    return true;
}

bool clipping_check(Clipping *clipping, const Run *run, GError **error) {
    return check_window(clipping, run, error) && check_edges(clipping, run, error);
}

void clipping_note_proof(Clipping *clipping) {
    note_clipped_end(clipping->job, clipping);
}

void clipping_clear(Clipping *clipping) {
    g_free(clipping->clipped_start);
    g_free(clipping->clipped_end);
}
