/* Rules that Slurm's text and JSON exports share. */
#pragma once

#include "lib/base/run.h"

/* Slurm's 32-bit value for "none" (NO_VAL). Its value for "unlimited" is one more. */
#define SLURM_NO_VALUE INT64_C(4294967294)

/* The state that `text` names, in any letter case: "CANCELLED by 5" is CANCELLED, and OUT_OF_ME+ is
 * OUT_OF_MEMORY. An unknown state is `text` itself. */
const char *slurm_state_word(const char *text);

/* Whether a line is from sacct's log, as `2>&1` puts it into a file, and whether it reports an error. */
bool sacct_is_log_line(const char *line, size_t length);
bool sacct_is_error_line(const char *line, size_t length);

/* Takes a run of which only the times, state, cluster and reservation are set. Returns true to stop. */
typedef bool RunPreview(const Run *run, void *context);

/* Shows `preview` the next runs of the export, which are then read again. Returns false if it stopped at the
 * look-ahead limit. */
typedef bool LookAhead(void *source, RunPreview *preview, void *context);

/* What only the other runs of an export can show about a run. An export is the output of one sacct command,
 * so files that were joined hold several. */
typedef struct SlurmExport SlurmExport;

SlurmExport *slurm_export_new(LookAhead *look_ahead, void *source);
void slurm_export_free(SlurmExport *export);

/* Takes each run in order, with a `number` that changes where the next export begins.
 *
 * With `may_be_clipped`, it sets RUN_CLIPPED if sacct -T may have shortened the run.
 *
 * A job that starts in the first second of a reservation has the reservation's id and no name. It takes the
 * name from another job with that id, or else gets RUN_RESERVATION_UNNAMED. */
void slurm_export_take(SlurmExport *export, int64_t number, bool may_be_clipped, Run *run);
