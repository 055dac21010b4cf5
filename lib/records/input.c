#include "lib/records/input.h"

#include "lib/records/reader.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

enum {
    BLOCK_BYTES = 64 << 10,
    GZIP_WINDOW_BITS = 16 + MAX_WBITS
};

/* Where reading goes on. */
typedef struct {
    size_t at; /* in the buffer */
    int64_t line_number;
    bool is_in_long_line; /* whose start has been dropped */
} InputPosition;

struct Input {
    int fd;
    int64_t bytes_read, bytes_given, bytes_max;
    GError *error;
    bool has_ended;

    bool is_gzip, is_inside_member;
    z_stream zlib; /* its next_in and avail_in hold the unused part of `raw`, gzip or not */
    unsigned char raw[BLOCK_BYTES];

    GString *buffer;
    char line_break;
    InputPosition next, last_line, mark;

    /* While there is a mark the buffer only grows, so positions in it stay valid. */
    bool is_marked, is_at_limit;
};

Input *input_new(int fd, int64_t bytes_max) {
    Input *input = g_new0(Input, 1);
    input->fd = fd;
    input->bytes_max = bytes_max;
    input->buffer = g_string_new(NULL);
    input->line_break = '\n';
    return input;
}

void input_free(Input *input) {
    if (input->is_gzip)
        inflateEnd(&input->zlib);
    g_clear_error(&input->error);
    g_string_free(input->buffer, TRUE);
    g_free(input);
}

const GError *input_error(const Input *input) {
    return input->error;
}

int64_t input_bytes_read(const Input *input) {
    return input->bytes_read;
}

/* Reads until `raw` is full or the file ends. False where nothing came. */
static bool read_raw(Input *input) {
    size_t length = 0;
    for (ssize_t got = 1; got != 0 && length < BLOCK_BYTES; length += (size_t)got) {
        got = TEMP_FAILURE_RETRY(read(input->fd, input->raw + length, BLOCK_BYTES - length));
        if (got < 0)
            return fail(&input->error, ERROR_INVALID, "unreadable_file", "%s", g_strerror(errno));
    }
    input->bytes_read += (int64_t)length;
    input->zlib.next_in = input->raw;
    input->zlib.avail_in = (uInt)length;
    return length > 0;
}

/* Files joined with cat are one gzip member after another. Not gzread, which takes a damaged member for the
 * end of the file, and would silently lose its jobs. */
static size_t inflate_block(Input *input, char *block) {
    z_stream *zlib = &input->zlib;
    zlib->next_out = (Bytef *)block;
    zlib->avail_out = BLOCK_BYTES;
    int status = Z_OK;
    while (status == Z_OK && zlib->avail_out == BLOCK_BYTES) {
        if (zlib->avail_in == 0 && !read_raw(input) && !input->is_inside_member)
            return 0;
        status = inflate(zlib, Z_NO_FLUSH);
        input->is_inside_member = status != Z_STREAM_END;
        if (status == Z_STREAM_END)
            status = inflateReset(zlib);
    }
    if (status != Z_OK && !input->error)
        error_set(&input->error, ERROR_INVALID, "unreadable_file",
                  "its gzip data is damaged or cut short: copy the file again");
    return BLOCK_BYTES - zlib->avail_out;
}

static size_t copy_block(Input *input, char *block) {
    if (input->zlib.avail_in == 0 && !read_raw(input))
        return 0;
    size_t length = input->zlib.avail_in;
    memcpy(block, input->raw, length);
    input->zlib.avail_in = 0;
    return length;
}

/* Adds a block to the buffer, after dropping what was used. False where nothing came. */
static bool fill(Input *input) {
    GString *buffer = input->buffer;
    input->is_at_limit = input->is_marked && buffer->len - input->mark.at > READER_LOOK_AHEAD_BYTES_MAX;
    if (input->has_ended || input->error || input->is_at_limit)
        return false;
    if (!input->is_marked) {
        g_string_erase(buffer, 0, (gssize)input->next.at);
        input->next.at = 0;
    }
    size_t before = buffer->len;
    char *block = g_string_set_size(buffer, before + BLOCK_BYTES)->str + before;
    size_t length = input->is_gzip ? inflate_block(input, block) : copy_block(input, block);
    input->bytes_given += (int64_t)length;
    if (input->bytes_max && input->bytes_given > input->bytes_max && !input->error)
        error_set(&input->error, ERROR_TOO_LARGE, "file_too_large",
                  "it holds more than %" PRId64 " bytes: send it in parts", input->bytes_max);
    if (input->error)
        length = 0;
    for (char *nul = block; (nul = memchr(nul, '\0', length - (size_t)(nul - block)));)
        *nul = INPUT_NUL;
    g_string_truncate(buffer, before + length);
    input->has_ended = length == 0;
    return length > 0;
}

static size_t byte_order_mark(const char *text, size_t length) {
    return length >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
}

Substring input_head(Input *input) {
    input->has_ended = !read_raw(input);
    input->is_gzip = input->zlib.avail_in >= 2 && input->raw[0] == 0x1f && input->raw[1] == 0x8b;
    if (input->is_gzip && inflateInit2(&input->zlib, GZIP_WINDOW_BITS) != Z_OK)
        error_set(&input->error, ERROR_INTERNAL, "unreadable_file", "zlib could not start");
    while (input->buffer->len < BLOCK_BYTES && fill(input))
        continue;
    input->next.at = byte_order_mark(input->buffer->str, input->buffer->len);
    Substring head = {input->buffer->str + input->next.at,
                      MIN(input->buffer->len, BLOCK_BYTES) - input->next.at};
    if (!memchr(head.at, '\n', head.length) && memchr(head.at, '\r', head.length))
        input->line_break = '\r';
    return head;
}

/* Each of several files that were joined may have brought its own byte order mark. */
static Substring line_between(const char *from, const char *to) {
    from += byte_order_mark(from, (size_t)(to - from));
    while (to > from && to[-1] == '\r')
        to--;
    return (Substring){from, (size_t)(to - from)};
}

bool input_head_line(const Input *input, Substring *text, Substring *line) {
    if (text->length == 0)
        return false;
    const char *end = memchr(text->at, input->line_break, text->length);
    size_t taken = end ? (size_t)(end - text->at) + 1 : text->length;
    *line = line_between(text->at, end ? end : text->at + taken);
    *text = (Substring){text->at + taken, text->length - taken};
    return true;
}

/* Sets how far from `at` the line ends. A line that is too long is dropped as it is read. */
static bool find_line_end(Input *input, size_t *length) {
    InputPosition *next = &input->next;
    for (size_t searched = 0;;) {
        const char *from = input->buffer->str + next->at;
        size_t at_hand = input->buffer->len - next->at;
        const char *end = memchr(from + searched, input->line_break, at_hand - searched);
        searched = *length = end ? (size_t)(end - from) : at_hand;
        next->is_in_long_line |= *length > READER_LINE_BYTES_MAX;
        if (end)
            return true;
        if (next->is_in_long_line) {
            next->at += at_hand;
            searched = *length = 0;
        }
        if (!fill(input))
            return !input->error && !input->is_at_limit && (*length > 0 || next->is_in_long_line);
    }
}

bool input_line(Input *input, InputLine *line) {
    size_t length;
    if (!find_line_end(input, &length))
        return false;
    InputPosition start = input->last_line = input->next;
    const char *from = input->buffer->str + start.at;
    input->next = (InputPosition){MIN(start.at + length + 1, input->buffer->len), start.line_number + 1};
    *line = (InputLine){line_between(from, start.is_in_long_line ? from : from + length),
                        start.line_number + 1, start.is_in_long_line};
    return true;
}

bool line_check_length(InputLine line, GError **error) {
    return !line.is_too_long || fail(error, ERROR_TOO_LARGE, "line_too_long",
                                     "the line has more than %d bytes", READER_LINE_BYTES_MAX);
}

void input_unread(Input *input) {
    input->next = input->last_line;
}

void input_mark(Input *input) {
    input->is_marked = true;
    input->mark = input->next;
}

bool input_rewind(Input *input) {
    bool was_at_limit = input->is_at_limit;
    input->is_marked = input->is_at_limit = false;
    input->next = input->mark;
    return !was_at_limit;
}

Substring input_block(Input *input) {
    if (input->next.at == input->buffer->len)
        fill(input);
    Substring block = {input->buffer->str + input->next.at, input->buffer->len - input->next.at};
    input->next.at = input->buffer->len;
    return block;
}

void input_unread_bytes(Input *input, size_t length) {
    input->next.at -= length;
}
