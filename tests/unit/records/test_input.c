#include "tests/unit/records/reading.h"

#include <zlib.h>

#define HEADER "JobID|Account|Submit|Start|End|NCPUS|JobName\n"
#define ROW "7|physics|1740990000|1740996000|1740999600|4|"

static void append_gzipped(GString *file, const char *text) {
    z_stream zlib = {.next_in = (Bytef *)text, .avail_in = strlen(text)};
    cr_assert_eq(deflateInit2(&zlib, 1, Z_DEFLATED, 16 + MAX_WBITS, 8, Z_DEFAULT_STRATEGY), Z_OK);
    size_t before = file->len;
    zlib.avail_out = deflateBound(&zlib, zlib.avail_in);
    zlib.next_out = (Bytef *)g_string_set_size(file, before + zlib.avail_out)->str + before;
    cr_assert_eq(deflate(&zlib, Z_FINISH), Z_STREAM_END);
    g_string_truncate(file, before + zlib.total_out);
    deflateEnd(&zlib);
}

static GString *two_gzipped_exports(void) {
    g_autoptr(GString) text = g_string_new(HEADER);
    for (int i = 0; i < 5000; i++)
        g_string_append(text, ROW "run\n");
    GString *file = g_string_new(NULL);
    append_gzipped(file, text->str);
    append_gzipped(file, text->str);
    return file;
}

Test(input, gzip_members_follow_one_another) {
    g_autoptr(GString) file = two_gzipped_exports();
    const Reading *reading = read_bytes(file->str, file->len, (ReaderOptions){0});
    all_runs(reading, 10000);
    cr_expect_eq(reading->bytes_read, (int64_t)file->len);
}

Test(input, a_file_that_breaks_off_or_is_too_large_gives_no_part_of_a_row) {
    g_autoptr(GString) file = two_gzipped_exports();
    const Reading *reading = read_bytes(file->str, file->len - 100, (ReaderOptions){0});
    expect_failure(reading, "unreadable_file", "cut short");
    cr_expect(reading->run_count > 5000 && reading->rejected_count == 0);
    reading = read_bytes(file->str, file->len, (ReaderOptions){.bytes_max = 100000});
    expect_failure(reading, "file_too_large", "100000 bytes");
    cr_expect(reading->run_count > 0 && reading->run_count < 2100 && reading->rejected_count == 0);
}

Test(input, a_damaged_gzip_member_is_not_the_end_of_the_file) {
    g_autoptr(GString) file = two_gzipped_exports();
    file->str[file->len / 2] = 'x';
    expect_failure(read_bytes(file->str, file->len, (ReaderOptions){0}), "unreadable_file", "damaged");
}

Test(input, a_row_past_a_limit_is_rejected_and_the_rest_are_read) {
    const struct {
        char filler;
        size_t length;
        const char *cause;
    } cases[] = {{'x', READER_LINE_BYTES_MAX, "3: the line has more than"},
                 {'|', READER_CELLS_MAX, "3: the row has more than"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *name = g_strnfill(cases[i].length, cases[i].filler);
        g_autofree char *text = g_strconcat(HEADER ROW "a\n" ROW, name, "\n" ROW "b\n", NULL);
        const Reading *reading = read_text(text);
        expect_rejection(reading, cases[i].cause);
        cr_expect_eq(reading->run_count, 2);
    }
}

Test(input, a_nul_does_not_shorten_an_account) {
    const char text[] = HEADER "7|physics\0x|1740990000|1740996000|1740999600|4|a\n";
    expect_rejection(read_bytes(text, sizeof text - 1, (ReaderOptions){0}), "control character");
}

Test(input, other_files_are_refused_with_their_cause) {
    expect_failure(read_text(""), "unknown_format", "jobs: it is empty");
    expect_failure(read_text("\xff\xfeJ"), "unknown_format", "UTF-16");
    expect_failure(read_text("PK\3\4"), "unknown_format", "Save a workbook as CSV");
}
