/* Reads a text with the real reader, through a file descriptor. */
#pragma once

#include "lib/records/reader.h"

#include <criterion/criterion.h>
#include <string.h>

/* 2025-03-03T10:00:00Z */
#define TEN INT64_C(1740996000)

/* It lasts until the next reading. */
typedef struct {
    Run *runs;
    int run_count, rejected_count;
    const char *rejections; /* "LINE: cause", a line each */
    GError *error;
    int64_t bytes_read;
} Reading;

const Reading *read_bytes(const void *bytes, size_t length, ReaderOptions options);
const Reading *read_with(const char *text, ReaderOptions options);
const Reading *read_text(const char *text);

/* Asserts that there were `count` runs and no fault, and gives them. */
const Run *all_runs(const Reading *reading, int count);

/* Assert that the one rejection, or the fatal error, holds `words`. */
void expect_rejection(const Reading *reading, const char *words);
void expect_failure(const Reading *reading, const char *code, const char *words);

/* Asserts that nothing was rejected, and gives the ids of the clipped runs, with nothing between them. */
const char *clipped_jobs(const Reading *reading);
