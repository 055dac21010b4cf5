/* What a batch script asks for, from its #SBATCH or #PBS lines: see docs/researchers.md. */
#pragma once

#include "lib/allocation/allocation.h"
#include "lib/base/error.h"

enum {
    JOB_SCRIPT_BYTES_MAX = 4 * 1024 * 1024, /* Slurm's own default */
    JOB_COMPONENTS_MAX = 128,               /* Slurm's */
};

typedef enum {
    FROM_SCRIPT = 1,
    FROM_ENVIRONMENT, /* applies to every component */
    FROM_COMMAND_LINE /* applies to the first component */
} OptionSource;

/* A job, or one component of a heterogeneous job. */
typedef struct {
    JobRequest request;
    OptionSource memory_source;
} JobComponent;

typedef struct {
    JobComponent components[JOB_COMPONENTS_MAX];
    int component_count;
    const char *cluster, *array; /* or NULL */
    bool is_pbs;
    GPtrArray *notes; /* sentences: what in the script has no effect */
    GStringChunk *strings;
} JobScript;

/* A script that asks for nothing. */
JobScript *job_script_new(void);
void job_script_free(JobScript *script);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JobScript, job_script_free)

/* Errors begin "NAME:LINE: ". */
bool job_script_read(JobScript *script, int fd, const char *name, GError **error);

/* Sets an option of sbatch by its long name, and checks the value as sbatch does. The last one set wins. */
bool job_script_set_option(JobScript *script, OptionSource source, const char *name, const char *value,
                           GError **error);

/* A component's request, with what it inherits from the components before it. */
JobRequest job_script_request(const JobScript *script, int index);

/* An array's tasks, or 1. */
int64_t job_script_count(const JobScript *script);
