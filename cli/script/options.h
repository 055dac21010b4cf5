/* The inside of a JobScript, for the files that fill and read it. */
#pragma once

#include "cli/script/script.h"

typedef enum {
    OPTION_ACCOUNT,
    OPTION_CLUSTER,
    OPTION_GROUP,
    OPTION_PARTITION,
    OPTION_QOS,
    OPTION_RESERVATION,
    OPTION_TIME, /* seconds; 0 for no limit */
    OPTION_ARRAY,
    OPTION_NODES,
    OPTION_TASKS,
    OPTION_TASKS_PER_NODE,
    OPTION_TASKS_PER_GPU,
    OPTION_CPUS_PER_TASK,
    OPTION_CPUS_PER_GPU,
    OPTION_CPUS_PER_NODE,
    OPTION_GRES, /* the number of these four is that of their GPUs */
    OPTION_GPUS,
    OPTION_GPUS_PER_NODE,
    OPTION_GPUS_PER_TASK,
    OPTION_MEM_PER_NODE, /* KiB; only one of these four is set */
    OPTION_MEM_PER_CPU,
    OPTION_MEM_PER_GPU,
    OPTION_MEM_PER_JOB,
    OPTION_EXCLUSIVE,
    OPTION_OVERCOMMIT,
    OPTION_COUNT
} Option;

typedef struct {
    const char *text; /* NULL where it is not set */
    int64_t number;
    bool is_override;
} OptionValue;

struct JobScript {
    OptionValue of[OPTION_COUNT];
    bool is_reading; /* else what is set comes from the command line, and wins */
    GStringChunk *strings;
    GPtrArray *assumed;
};

#define refuse_script(error, ...) fail(error, ERROR_INVALID, "bad_script", __VA_ARGS__)

/* Adds a sentence to `assumed`, unless it is there or there are many. */
void script_assume(JobScript *script, const char *format, ...) G_GNUC_PRINTF(2, 3);
void script_set(JobScript *script, Option option, const char *text, int64_t number);

/* The words of one #SBATCH line. */
bool sbatch_take_words(JobScript *script, char **words, GError **error);

/* The words of one #PBS line. `resources` gathers the -l lists, by name, for qsub_finish. */
bool qsub_take_words(JobScript *script, GHashTable *resources, char **words, GError **error);
bool qsub_finish(JobScript *script, GHashTable *resources, GError **error);

/* In values.c. Each says whether the text is well formed. */

/* Up to three numbers joined by colons, the last being seconds. */
bool script_clock_parse(const char *text, int64_t *seconds);
bool script_time_parse(const char *text, int64_t *seconds);
bool script_count_parse(const char *text, int64_t *count);
bool script_memory_parse(const char *text, int64_t *kib);

/* "0,6,16-32:4%2". With no `count` it is only checked, which is quick. */
bool script_array_parse(const char *text, int64_t *count);

/* "gpu:h100:2,ve:8", or with `name` "h100:2". Appends each as ",gres/NAME=COUNT*times" unless `list` is NULL.
 */
bool script_gres_parse(const char *text, const char *name, int64_t times, GString *list, int64_t *gpus);
