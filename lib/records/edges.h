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

typedef struct {
    Edge of[EDGE_COUNT];
    bool has_open_job; /* which -T would have given an end */
    bool has_proof;    /* a job that is running, and yet has an end */
} Edges;

/* It begins as all zeros. */
typedef struct {
    Edges seen, ahead;
    EdgeKind judging;
    struct {
        int64_t instant;
        bool is_clipped;
    } verdicts[EDGE_COUNT];
} EdgeJudge;

/* Gives edges_look the runs that follow, until it returns true, and leaves them to be read again. */
typedef void EdgeLookAhead(void *context);

/* Takes each run in turn. Fails as "clipped_times" for one that was cut. */
bool edges_check(EdgeJudge *judge, const Run *run, EdgeLookAhead *look_ahead, void *context, GError **error);

/* It needs only the run's times and state. */
bool edges_look(EdgeJudge *judge, const Run *run);
