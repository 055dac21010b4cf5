/* Walks JSON of any size in constant memory. jansson would build each job's whole tree, steps and all, and
 * refuses the job names that are not UTF-8 which Slurm writes. After an error every call does nothing. */
#pragma once

#include "lib/records/input.h"

/* Longer strings are cut to this, which is more than any name may have. */
enum {
    SCAN_TEXT_BYTES_MAX = 511
};

typedef struct {
    char s[SCAN_TEXT_BYTES_MAX + 1];
} ScanText;

/* Make one with {.input = input, .line = 1}, and free its error. */
typedef struct {
    Input *input;
    const char *at, *end;
    int64_t line;
    int depth;
    bool wants_comma;
    GError *error;
} JsonScanner;

/* The first byte of what comes next, or 0 at the end or after an error. */
char scan_peek(JsonScanner *scan);

/* Enters the next value if it begins with `bracket`, and else skips it. */
bool scan_enter(JsonScanner *scan, char bracket);

/* Go to the next value of the object or array that was entered, which the caller must then take or skip.
 * False, having left it, at its end. */
bool scan_member(JsonScanner *scan, ScanText *key);
bool scan_item(JsonScanner *scan);

/* Takes a string, or else the spelling of a number, true, false or null. An object or array gives "". Returns
 * whether it was a string. */
bool scan_text(JsonScanner *scan, ScanText *text);

void scan_skip(JsonScanner *scan);

/* Takes the rest of the line, whatever it holds. */
void scan_line(JsonScanner *scan, ScanText *text);
