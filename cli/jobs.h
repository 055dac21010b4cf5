/* What `allot jobs`, `allot runs` and `allot explain` all show. */
#pragma once

#include "cli/frame/table.h"

/* For the items of /v1/runs and of /v1/open-jobs. */
extern const Column run_columns[], open_job_columns[];

/* A job's name, cut to fit a table. */
char *job_short_name(const json_t *item);

/* Each prints a reply of /v1/runs/total or /v1/open-jobs/total, as sentences. */
void print_run_total(const json_t *total);
void print_open_total(const json_t *total);
