#include "lib/records/edges.h"

#include "lib/records/slurm_state.h"

enum {
    NEAR_S = 60,
    SUBMISSIONS_MIN = 2, /* one could be a job that was told to begin then */
    OTHERS_PER_ROUND_MIN = 4,
};

static int64_t instant_of(const Run *run, EdgeKind kind) {
    return kind == EDGE_START ? run->start : run->end;
}

/* As midnight is in every time zone. */
static bool is_round(int64_t instant) {
    return instant % ZONE_STEP_S == 0;
}

static bool could_be_cut(const Run *run, EdgeKind kind) {
    return run->start && run->start < run->end && (kind == EDGE_END || run->submit < run->start);
}

/* In a file whose times are made up or rounded, a round one means nothing. */
static bool is_telling(const Run *run, EdgeKind kind) {
    return could_be_cut(run, kind) && run->submit % 60 != 0;
}

static void edge_add(Edge *edge, EdgeKind kind, const Run *run) {
    int64_t instant = instant_of(run, kind);
    int64_t beyond_s = kind == EDGE_START ? edge->instant - instant : instant - edge->instant;
    if (!edge->instant || beyond_s > 0)
        *edge = (Edge){instant, .near = edge->instant && beyond_s <= NEAR_S ? edge->near + edge->runs : 0,
                       .round = edge->round, .other = edge->other};
    edge->round += is_round(instant);
    edge->other += !is_round(instant);
    if (instant != edge->instant) {
        edge->near += -beyond_s <= NEAR_S;
        return;
    }
    edge->runs++;
    if (is_telling(run, kind) && run->submit != edge->last_submit) {
        edge->submissions++;
        edge->last_submit = run->submit;
    }
}

static void edges_add(Edges *edges, const Run *run) {
    edges->has_open_job |= !run->end;
    edges->has_proof |= run->end && slurm_state_is_running(run->state);
    for (EdgeKind kind = 0; kind < EDGE_COUNT && run->start && run->end; kind++)
        edge_add(&edges->of[kind], kind, run);
}

static bool may_cut(const Edges *edges, EdgeKind kind, const Run *run) {
    int64_t instant = instant_of(run, kind);
    return !edges->has_open_job && instant == edges->of[kind].instant && is_round(instant) &&
           could_be_cut(run, kind);
}

static int64_t evidence_of(const Edge *edge) {
    bool stands_out = is_round(edge->instant) && edge->near <= edge->runs &&
                      edge->other > (edge->round - edge->runs) * OTHERS_PER_ROUND_MIN;
    return stands_out ? edge->submissions : 0;
}

static bool shows_clipping(const Edges *edges) {
    return !edges->has_open_job &&
           (edges->has_proof ||
            evidence_of(&edges->of[EDGE_START]) + evidence_of(&edges->of[EDGE_END]) >= SUBMISSIONS_MIN);
}

/* It has seen enough once a run lies beyond the edge. */
bool edges_look(EdgeJudge *judge, const Run *run) {
    edges_add(&judge->ahead, run);
    return judge->ahead.has_open_job ||
           judge->ahead.of[judge->judging].instant != judge->seen.of[judge->judging].instant;
}

static bool is_clipped_at(EdgeJudge *judge, EdgeKind kind, EdgeLookAhead *look_ahead, void *context) {
    int64_t instant = judge->seen.of[kind].instant;
    if (judge->verdicts[kind].instant != instant) {
        judge->ahead = judge->seen;
        judge->judging = kind;
        look_ahead(context);
        judge->verdicts[kind].instant = instant;
        judge->verdicts[kind].is_clipped =
            judge->ahead.of[kind].instant == instant && shows_clipping(&judge->ahead);
    }
    return judge->verdicts[kind].is_clipped;
}

bool edges_check(EdgeJudge *judge, const Run *run, EdgeLookAhead *look_ahead, void *context, GError **error) {
    edges_add(&judge->seen, run);
    for (EdgeKind kind = 0; kind < EDGE_COUNT; kind++)
        if (may_cut(&judge->seen, kind, run) && is_clipped_at(judge, kind, look_ahead, context))
            return fail(
                error, ERROR_INVALID, "clipped_times",
                "runs pile up on the file's edge at %s, as with sacct -T, which shortens them: export "
                "again without -T or, if there was none, over a wider window",
                instant_text(instant_of(run, kind)).s);
    return true;
}
