#include "tests/unit/records/reading.h"

#include <sys/mman.h>
#include <unistd.h>

static Reading last;
static GArray *runs;
static GStringChunk *strings;
static GString *rejections;

static void reset(void) {
    if (!runs) {
        runs = g_array_new(FALSE, FALSE, sizeof(Run));
        strings = g_string_chunk_new(4096);
        rejections = g_string_new(NULL);
    }
    g_array_set_size(runs, 0);
    g_string_truncate(rejections, 0);
    g_clear_error(&last.error);
    last.rejected_count = 0;
}

const Reading *read_bytes(const void *bytes, size_t length, ReaderOptions options) {
    reset();
    int fd = memfd_create("jobs", 0);
    cr_assert_eq(pwrite(fd, bytes, length, 0), (ssize_t)length);
    g_autoptr(Reader) reader = reader_new(fd, &options);
    Record record;
    for (ReadResult result; (result = reader_next(reader, &record, &last.error)) != READ_END;) {
        if (result == READ_RUN) {
            Run copy = run_copy(&record.run, strings);
            g_array_append_val(runs, copy);
        } else if (result == READ_REJECTED) {
            g_string_append_printf(rejections, "%d: %s\n", (int)record.line, record.cause);
            last.rejected_count++;
        }
    }
    last = (Reading){(Run *)runs->data, runs->len,  last.rejected_count,
                     rejections->str,   last.error, reader_bytes_read(reader)};
    close(fd);
    return &last;
}

const Reading *read_with(const char *text, ReaderOptions options) {
    return read_bytes(text, strlen(text), options);
}

const Reading *read_text(const char *text) {
    return read_with(text, (ReaderOptions){.name = "jobs"});
}

const Run *all_runs(const Reading *reading, int count) {
    cr_assert_null(reading->error, "%s", reading->error ? reading->error->message : "");
    cr_assert_eq(reading->rejected_count, 0, "%s", reading->rejections);
    cr_assert_eq(reading->run_count, count, "%d runs, not %d", reading->run_count, count);
    return reading->runs;
}

void expect_rejection(const Reading *reading, const char *words) {
    cr_assert_null(reading->error, "%s", reading->error ? reading->error->message : "");
    cr_assert(reading->rejected_count == 1 && strstr(reading->rejections, words), "wanted %s, got: %s", words,
              reading->rejections);
}

void expect_failure(const Reading *reading, const char *code, const char *words) {
    cr_assert_not_null(reading->error, "wanted %s", words);
    cr_assert(error_is(reading->error, code) && strstr(reading->error->message, words), "%s",
              reading->error->message);
}

const char *clipped_jobs(const Reading *reading) {
    const Run *all = all_runs(reading, reading->run_count);
    g_autoptr(GString) ids = g_string_new(NULL);
    for (int i = 0; i < reading->run_count; i++)
        if (all[i].flags & RUN_CLIPPED)
            g_string_append(ids, run_label(&all[i]).s);
    return g_string_chunk_insert(strings, ids->str);
}
