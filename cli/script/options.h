/* What the files that read a script share. */
#pragma once

#include "cli/script/script.h"
#include "lib/allocation/values.h"

#define refuse_script(error, ...) fail(error, ERROR_INVALID, "bad_script", __VA_ARGS__)

/* sbatch.c: the words of one #SBATCH line. */
bool sbatch_take_words(JobScript *script, char **words, GError **error);

/* qsub.c: the words of one #PBS line. `resources` gathers the -l lists, by name, for qsub_finish. */
bool qsub_take_words(JobScript *script, GHashTable *resources, char **words, GError **error);
void qsub_finish(JobScript *script, GHashTable *resources);

/* values.c, from here on. */

/* Adds a note, unless it is there already or there are many. */
void script_note(JobScript *script, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* "2", "2-4", "2-8:2" or "2,4,8". */
bool script_nodes_parse(const char *text, int64_t *least, int64_t *most);

/* "0,6,16-32:4%2". With no `count` it is only checked, which is quick. */
bool script_array_parse(const char *text, int64_t *count);

/* Turns "gpu:h100:2,ve:8" into "gres/gpu:h100=2,gres/ve=8", where `prefix` is "gres/". NULL if it is not well
 * formed. */
char *script_tres_parse(const char *text, const char *prefix);
