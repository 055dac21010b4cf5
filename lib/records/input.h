/* The bytes and lines of a file or pipe, gunzipped if needed, with no byte order mark. A NUL byte comes
 * out as INPUT_NUL, so that it can end no string early and no name can hold it. */
#pragma once

#include "lib/base/error.h"

#include <stdint.h>

#define INPUT_NUL '\x7f'

/* Not terminated. What an Input gives lasts until its next call. */
typedef struct {
    const char *at;
    size_t length;
} Substring;

typedef struct Input Input;

/* `bytes_max` counts after decompression; 0 is no limit. */
Input *input_new(int fd, int64_t bytes_max);
void input_free(Input *input);

/* Once set, the input ends early, and never with part of a line. */
const GError *input_error(const Input *input);
int64_t input_bytes_read(const Input *input);

/* The first 64 KiB. Called once, before the rest. */
Substring input_head(Input *input);

/* Takes the first line off `text`, which is a part of the head. False where nothing is left. */
bool input_head_line(const Input *input, Substring *text, Substring *line);

typedef struct {
    Substring text; /* without its line break; empty where it is too long */
    int64_t number;
    bool is_too_long;
} InputLine;

/* False at the end. */
bool input_line(Input *input, InputLine *line);

/* False for a line that is too long. */
bool line_check_length(InputLine line, GError **error);

/* Makes input_line give its last line again. */
void input_unread(Input *input);

/* For looking ahead. The input seems to end READER_LOOK_AHEAD_BYTES_MAX after the mark. input_rewind goes
 * back to the mark and drops it, and returns false if that limit was reached. */
void input_mark(Input *input);
bool input_rewind(Input *input);

/* Takes all the buffered bytes, for a format that has no lines. Empty at the end. */
Substring input_block(Input *input);

/* Makes it give the last `length` bytes of that block again. */
void input_unread_bytes(Input *input, size_t length);
