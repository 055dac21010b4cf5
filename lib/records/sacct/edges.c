#include "lib/records/sacct/edges.h"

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

void edges_add(Edges *edges, const Run *run) {
    edges->has_open_job |= !run->end;
    for (EdgeKind kind = 0; kind < EDGE_COUNT && run->start && run->end; kind++)
        edge_add(&edges->of[kind], kind, run);
}

bool edges_may_cut(const Edges *edges, EdgeKind kind, const Run *run) {
    int64_t instant = instant_of(run, kind);
    return !edges->has_open_job && instant == edges->of[kind].instant && is_round(instant) &&
           could_be_cut(run, kind);
}

static int64_t evidence_of(const Edge *edge) {
    bool stands_out = is_round(edge->instant) && edge->near <= edge->runs &&
                      edge->other > (edge->round - edge->runs) * OTHERS_PER_ROUND_MIN;
    return stands_out ? edge->submissions : 0;
}

bool edges_show_clipping(const Edges *edges) {
    return !edges->has_open_job &&
           evidence_of(&edges->of[EDGE_START]) + evidence_of(&edges->of[EDGE_END]) >= SUBMISSIONS_MIN;
}
