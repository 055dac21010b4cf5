/* What allot-slurm answers: lines of tab-separated fields, the first of which is the row's kind. In a field,
 * \t, \n, \r and \\ mean those bytes, and \N alone for a value that is absent. The last row is "end"
 * with the number of rows before it, or "error" with a code and a message. */
#pragma once

#include "lib/base/run.h"

enum {
    HELPER_PROTOCOL = 2, /* a request states it, and a helper that speaks another refuses */
    HELPER_FIELDS_MAX = 32,
    HELPER_LINE_BYTES_MAX = 1 << 20,
};

/* Every way to Slurm gives this message with the code "not_operator". It takes the user's name twice. */
#define NOT_OPERATOR_MESSAGE                                                                                 \
    "slurmdbd denies user %s operator rights, which allot needs. Run \"sacctmgr add user %s account=root "   \
    "adminlevel=operator\", and check that the user has the same uid on slurmdbd's host"

/* The same for "unknown_cluster". It takes the cluster's name, and those that slurmdbd has. */
#define UNKNOWN_CLUSTER_MESSAGE "slurmdbd has no cluster named %s. Set slurm_name to one of its clusters: %s"

/* For each command of Slurm that allotd runs, by any way. */
static const char *const slurm_command_environment[] = {"TZ=UTC", "LC_ALL=C", "SLURM_TIME_FORMAT=%s",
                                                        "SLURM_BITSTR_LEN=0", NULL};

/* Fields count from the one after the kind. Those that are absent, or past the row's end, are NULL. */
typedef struct {
    const char *kind;
    const char *fields[HELPER_FIELDS_MAX];
} HelperRow;

/* The row lasts only for the call. */
typedef bool HelperRowHandler(const HelperRow *row, void *context, GError **error);

/* Passes each row to the handler. True only after a closing count that agrees. Fails with an error row's own
 * code, or as "bad_answer". */
bool helper_rows_read(int fd, HelperRowHandler *handler, void *context, GError **error);

/* An absent field gives RUN_ABSENT. */
bool helper_row_number(const HelperRow *row, int field, int64_t *number, GError **error);

/* The fields of a "job" row. */
typedef enum {
    JOB_FIELD_ID,
    JOB_FIELD_TASK_ID,
    JOB_FIELD_SUBMIT,
    JOB_FIELD_START,
    JOB_FIELD_END,
    JOB_FIELD_ELAPSED_S,
    JOB_FIELD_LIMIT_S,
    JOB_FIELD_COUNT,
    JOB_FIELD_UID,
    JOB_FIELD_GID,
    JOB_FIELD_ACCOUNT,
    JOB_FIELD_USER,
    JOB_FIELD_PARTITION,
    JOB_FIELD_QOS,
    JOB_FIELD_RESERVATION,
    JOB_FIELD_STATE,
    JOB_FIELD_TRES,
    JOB_FIELD_NAME,
    JOB_FIELD_RESERVATION_ID,
    JOB_FIELD_ELIGIBLE,
} JobField;

typedef struct {
    Run run;       /* with no group, and with no user where slurmdbd knows only the uid */
    int64_t count; /* the tasks of a waiting array, else 1 */
    int64_t uid, gid;
} HelperJob;

/* The run borrows from the row and from `buffer`. An invalid name or TRES list is left out, so
 * that this run is held and the others go on. */
bool helper_row_job(const HelperRow *row, HelperJob *job, GString *buffer, GError **error);
