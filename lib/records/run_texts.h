/* The last step of every reader: no run leaves it with text that lib/base/run.h does not allow. */
#pragma once

#include "lib/base/run.h"

/* Checks every name that is not empty, and cuts the job's name to NAME_BYTES_MAX where it lies, which must be
 * in the reader's own buffer. */
bool run_texts_check(const Run *run, GError **error);

/* For a record that nobody can mend: a name that is none becomes absent, which holds the run where it
 * matters. */
void run_texts_drop_bad(Run *run);
