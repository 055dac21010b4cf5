/* Rejects the runs that sacct -T shortened to fit its window, since they would be charged too little. */
#pragma once

#include "lib/records/edges.h"
#include "lib/records/sacct/run.h"

/* Make one with its first three members. */
typedef struct {
    Rows *rows;
    RunMaker *maker;
    const Row *job; /* the row that was last read */

    /* The window of sacct -T, as the file spells it. A running job that has an end betrays it. */
    bool has_met_run;
    char *clipped_start, *clipped_end;

    EdgeJudge edges; /* which needs no running job */
} Clipping;

/* `run` is that of `job`. */
bool clipping_check(Clipping *clipping, const Run *run, GError **error);

/* For a `job` that was rejected because it is running and yet has an end. */
void clipping_note_proof(Clipping *clipping);

void clipping_clear(Clipping *clipping);
