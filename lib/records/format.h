/* What a format implements. A new one is a file that defines a Format, and a row in reader.c. */
#pragma once

#include "lib/records/input.h"
#include "lib/records/reader.h"

typedef struct {
    Input *input;
    Substring head;        /* the first 64 KiB; good only while a format is being opened */
    ReaderOptions options; /* with a zone */
    uint32_t local_origin; /* for runs whose times were local */
} FormatSource;

typedef struct {
    /* Gives the format's state. NULL with no error means that the head is not in this format. */
    void *(*open)(const FormatSource *source, GError **error);

    /* With READ_REJECTED the error is the cause. A run has been through run_drop_bad_names. The reader
     * reports the input's own errors. */
    ReadResult (*next)(void *state, Record *record, GError **error);

    void (*close)(void *state);
} Format;

extern const Format sacct_format, slurm_json_format, pbs_format;
