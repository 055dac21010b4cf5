/* Runs a command to its end, or kills it and every process that it started. Thread-safe. */
#pragma once

#include "lib/base/error.h"

#include <stdatomic.h>
#include <stdint.h>

typedef struct {
    const atomic_bool *stop; /* may be NULL; once it is set the call fails as "stopped" */
    int memory_mib;          /* 0 for no limit; a command that grows past it fails as "too_large" */
} Bounds;

/* Reads a command's output from a blocking descriptor, which ends when the command is killed. */
typedef bool ProcessReader(int fd, void *context, GError **error);

typedef struct {
    char *const *words;
    const char *input; /* all of its standard input */
    int timeout_s;     /* after this it fails as "source_timeout" */
    Bounds bounds;

    ProcessReader *read; /* may be NULL */
    void *context;

    /* For a program that can fail with status 0: this text on standard error means a failure. */
    const char *failure_mark;

    const char *name; /* in messages; NULL for its first word */
} Process;

/* If the command fails, the message includes the end of its standard error. */
bool process_run(const Process *process, GError **error);
