/* What the files that read a script share. */
#pragma once

#include "cli/script/script.h"
#include "lib/allocation/values.h"

#define refuse_script(error, ...) fail(error, ERROR_INVALID, "bad_script", __VA_ARGS__)

/* Adds a note, unless it is there already or there are many. */
void script_note(JobScript *script, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* sbatch.c: the words of one #SBATCH line. */
bool sbatch_take_words(JobScript *script, char **words, GError **error);

/* qsub.c: the words of one #PBS line. `resources` gathers the -l lists, by name, for qsub_finish. */
bool qsub_take_words(JobScript *script, GHashTable *resources, char **words, GError **error);
void qsub_finish(JobScript *script, GHashTable *resources);
