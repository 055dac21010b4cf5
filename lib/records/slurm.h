/* Rules that Slurm's text and JSON exports share. */
#pragma once

#include "lib/base/run.h"

/* Slurm's 32-bit value for "none" (NO_VAL). Its value for "unlimited" is one more. */
#define SLURM_NO_VALUE INT64_C(4294967294)

/* The state that `text` names, in any letter case: "CANCELLED by 5" is CANCELLED, and OUT_OF_ME+ is
 * OUT_OF_MEMORY. An unknown state is `text` itself. */
const char *slurm_state_word(const char *text);

/* Takes a run of which only the times, state, cluster and reservation are set. Returns true to stop. */
typedef bool RunPreview(const Run *run, void *context);

/* Shows `preview` the next runs of the export, which are then read again. Returns false if it stopped at the
 * look-ahead limit. */
typedef bool LookAhead(void *source, RunPreview *preview, void *context);

/* What only the other runs of an export can tell about a run. An export is the output of one sacct command,
 * so files that were joined hold several. */
typedef struct SlurmExport SlurmExport;

SlurmExport *slurm_export_new(LookAhead *look_ahead, void *source);
void slurm_export_free(SlurmExport *export);

/* Call it where the next export begins. */
void slurm_export_restart(SlurmExport *export);

/* Takes each run in order. Sets RUN_CLIPPED if sacct -T may have shortened the run. */
void slurm_export_check_clipping(SlurmExport *export, Run *run);

/* Takes each run in order. A job that starts in the first second of a reservation has the reservation's id
 * and no name. This takes the name from another job with that id, or else sets RUN_RESERVATION_UNNAMED. */
void slurm_export_name_reservation(SlurmExport *export, Run *run);
