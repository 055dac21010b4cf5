/* Streams runs out of a job file: sacct text, Slurm JSON or a PBS accounting log, plain or gzipped. The
 * format is recognised from the content, and memory does not grow with the file. */
#pragma once

#include "lib/base/run.h"

/* Past one of the first two a record is rejected, and the rest are read. Past another the file is refused. */
enum {
    READER_LINE_BYTES_MAX = 4 << 20, /* a line of text, or the lines of one sacct row */
    READER_CELLS_MAX = 4096,         /* in a sacct row, where each delimiter in free text makes one more */
    READER_COLUMNS_MAX = 256,
    READER_JSON_DEPTH_MAX = 64,
    READER_LOOK_AHEAD_BYTES_MAX = 32 << 20, /* for a date that shows whether the day or the month is first */
};

/* All may be left out. The reader copies what it needs. */
typedef struct {
    const char *name;      /* of the file, for messages */
    const char *fields;    /* the columns of sacct text that has no header: "jobid,account,..." */
    GTimeZone *zone;       /* of times that have no offset; NULL for UTC */
    const char *delimiter; /* of sacct text, of any length. With it, neither it nor the format is guessed, */
                           /* and an empty input is no error */
    int64_t bytes_max;     /* after decompression; 0 for no limit */
} ReaderOptions;

typedef enum {
    READ_END,
    READ_RUN,      /* finished or not: see run_is_finished. Its steps are folded into it */
    READ_REJECTED, /* a record that cannot be read; the next call goes on after it */
    READ_FAILED,   /* the error is set, and nothing more can be read */
} ReadResult;

/* The strings last until the reader's next call. */
typedef struct {
    int64_t line;      /* where the record begins, from 1 */
    Run run;           /* with READ_RUN */
    const char *cause; /* with READ_REJECTED: one printable line, without the file and line */
} Record;

typedef struct Reader Reader;

/* `fd` is a file or a blocking pipe, and stays the caller's. Nothing is read before reader_next. */
Reader *reader_new(int fd, const ReaderOptions *options);
void reader_free(Reader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reader, reader_free)

/* An error's message begins with the file's name. Its code is one of unknown_format, missing_column,
 * bad_fields, ambiguous_dates, bad_json, source_error, unreadable_file and file_too_large. */
ReadResult reader_next(Reader *reader, Record *record, GError **error);

/* Bytes taken from `fd` so far, before decompression. */
int64_t reader_bytes_read(const Reader *reader);
