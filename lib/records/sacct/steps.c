#include "lib/records/sacct/steps.h"

#include "lib/records/spelling.h"

#include <string.h>

static const char *id_of(const Row *row) {
    return row->values[FIELD_JOB_ID] ? row->values[FIELD_JOB_ID] : row->values[FIELD_JOB_ID_RAW];
}

bool row_is_of_job(const Row *row, const Row *job) {
    const char *id = id_of(row), *job_id = id_of(job);
    size_t length = strlen(job_id);
    return strncmp(id, job_id, length) == 0 && (id[length] == '.' || id[length] == '\0');
}

static bool has_owner(const Row *row) {
    return row_has(row, FIELD_USER) || row_has(row, FIELD_PARTITION);
}

/* A spreadsheet writes the step 12.0 as 12, or the job 12 as 12.0, or the job 1234 as 1.234. Only a job has a
 * user and a partition. */
bool row_is_step(const Row *row, const Row *job) {
    const char *id = id_of(row), *dot = strchr(id, '.');
    if (!dot && row_is_cut_short(row, FIELD_JOB_ID) && row->values[FIELD_JOB_ID_RAW])
        dot = strchr(id = row->values[FIELD_JOB_ID_RAW], '.');
    if (!dot)
        return job && !has_owner(row) && has_owner(job) &&
               (row_is_of_job(row, job) || row_is_cut_short(row, FIELD_JOB_ID));
    int64_t number;
    if (has_owner(row) && count_parse(id, &number))
        return job && row_is_of_job(row, job) && !strchr(id_of(job), '.');
    return g_ascii_isdigit(*id);
}

bool row_may_be_nameless_step(const Row *row) {
    return row->values[FIELD_USER] && row->values[FIELD_PARTITION] && !has_owner(row) &&
           g_ascii_isdigit(*id_of(row));
}
