/* A scheduler's job id as one integer: a plain number, an array task or a heterogeneous component. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A plain id is itself, a task or component is negative, and 0 is no id. */
typedef int64_t JobId;

#define JOB_NUMBER_MAX INT64_C(999999999999) /* PBS's largest. The ids above it are allot's own */
#define JOB_INDEX_MAX ((INT64_C(1) << 22) - 1)
#define JOB_ZERO ((INT64_C(1) << 40) - 1) /* PBS's job 0 */

/* A reservation is charged like a job, under the id "R12". */
#define JOB_RESERVATIONS ((INT64_C(1) << 40) - (INT64_C(1) << 33))

/* These give 0 where a number is out of range. */
JobId job_id_task(int64_t array, int64_t index);
JobId job_id_component(int64_t job, int64_t offset);
JobId job_id_reservation(int64_t reservation);

/* The array or heterogeneous job that a part belongs to. A plain id is its own. */
JobId job_id_whole(JobId id);

/* Reads "12", "5_1", "13+1" or PBS's "301[2]", each with nothing after it. Gives 0 for anything else. */
JobId job_id_parse(const char *text);

/* For an id that a person types. It also reads PBS's name for a whole array, "301[]", as 301, and "R12". */
JobId job_id_parse_filter(const char *text);

typedef struct {
    char s[32];
} JobIdText;

JobIdText job_id_text(JobId id, bool is_pbs);
