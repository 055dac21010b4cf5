/* Tells the rows of a job's steps from the job's own. */
#pragma once

#include "lib/records/sacct/rows.h"

/* `job` is the last row that was no step, or NULL. */
bool row_is_step(const Row *row, const Row *job);
bool row_is_of_job(const Row *row, const Row *job);

/* Whether a row that has a job's id lacks what only a job has. */
bool row_may_be_nameless_step(const Row *row);
