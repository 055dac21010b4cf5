/* The states and times of Slurm's jobs, as both its text and its JSON give them. */
#pragma once

#include "lib/base/run.h"

/* Slurm's 32-bit marks for "none", NO_VAL, and for "unlimited", one more. */
#define SLURM_NO_VALUE INT64_C(4294967294)

/* The word that `text` gives, in any case, or that sacct cut short as OUT_OF_ME+. "CANCELLED by 5" is
 * CANCELLED. A state that is not known here is `text` itself. */
const char *slurm_state_word(const char *text);

/* False for a run that has an end although it is running: sacct -T made that end up. */
bool slurm_state_check_end(const Run *run, GError **error);

/* Or suspended. Takes NULL. */
bool slurm_state_is_running(const char *word);
