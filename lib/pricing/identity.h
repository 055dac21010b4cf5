/* When two records are the same run. */
#pragma once

#include "lib/base/run.h"

/* With the cluster and either id, this identifies a run: Slurm's submit time, PBS's start. */
int64_t run_key_time(const Run *run);

/* The id under which a new run is stored: the raw one, where the record has it. */
JobId run_key_job(const Run *run);

typedef enum {
    MATCH_NONE,
    MATCH_SAME,
    /* Likely the same, but not certainly: a time-zone offset apart, or alike in all but their ids, where
     * one has only a raw id (RUN_RAW_ID_ONLY) and the other only a task id. */
    MATCH_TWIN,
} RunMatch;

/* Both are finished runs of one cluster. */
RunMatch run_match(const Run *a, const Run *b);

/* Whether the record gives only one id of what may be two. */
bool run_has_half_id(const Run *run);

/* What is known of a run once `incoming` has been seen after `stored`: the new record's facts, with the old
 * ones where it lacks them or only rounds them. `merged` borrows from both. Returns whether any fact differs
 * from `stored`; the job's name, flags and local_origin alone are no difference. */
bool run_merge(const Run *stored, const Run *incoming, Run *merged);
