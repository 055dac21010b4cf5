/* One job of sacct --json or slurmrestd's slurmdb/jobs, in the shapes of every version from Slurm 21.08. */
#pragma once

#include "lib/base/run.h"
#include "lib/records/json/scan.h"

typedef struct JsonJob JsonJob;

JsonJob *json_job_new(void);
void json_job_free(JsonJob *job);

/* Forgets the last job. */
void json_job_clear(JsonJob *job);

/* Takes the value of one member of a job's object. */
void json_job_take(JsonJob *job, JsonScanner *scan, const char *key);

bool json_job_has_id(const JsonJob *job);

/* The run borrows from the job. */
bool json_job_run(JsonJob *job, Run *run, GError **error);
