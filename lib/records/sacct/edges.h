/* Tells from the times alone that an export was made with sacct -T, which moves every start before its window
 * to -S and every end after it to -E. Runs then pile up on one round second, beyond which lies nothing. */
#pragma once

#include "lib/base/run.h"

typedef enum {
    EDGE_START,
    EDGE_END,
    EDGE_COUNT,
} EdgeKind;

typedef struct {
    int64_t instant;      /* the earliest start or the latest end; 0 before the first run */
    int64_t runs;         /* on it */
    int64_t submissions;  /* of those runs, counting only ones that tell: see is_telling */
    int64_t last_submit;  /* of them */
    int64_t near;         /* runs within about a minute of it */
    int64_t round, other; /* how many of all the runs have a round time of this kind, and how many not */
} Edge;

/* It begins as all zeros. */
typedef struct {
    Edge of[EDGE_COUNT];
    bool has_open_job; /* which -T would have given an end */
} Edges;

void edges_add(Edges *edges, const Run *run);

/* Whether the run, which has been added, lies on a round edge that may have cut it. */
bool edges_may_cut(const Edges *edges, EdgeKind kind, const Run *run);

bool edges_show_clipping(const Edges *edges);
