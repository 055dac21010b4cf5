/* Walks JSON of any size in constant memory. jansson would build each job's whole tree, steps and all, and
 * refuses the job names that are not UTF-8 which Slurm writes. After a fault every call does nothing. */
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
} Scan;

/* The first byte of what comes next, or 0 at the end or after a fault. */
char scan_peek(Scan *scan);

/* Enters the next value if it begins with `bracket`, and else passes over it. */
bool scan_enter(Scan *scan, char bracket);

/* Go to the next value of the object or array that was entered, which the caller must then take or pass over.
 * False, having left it, at its end. */
bool scan_member(Scan *scan, ScanText *key);
bool scan_item(Scan *scan);

/* Takes a string, or else the spelling of a number, true, false or null. An object or array gives "". Returns
 * whether it was a string. */
bool scan_text(Scan *scan, ScanText *text);

void scan_skip(Scan *scan);

/* Takes the rest of the line, whatever it holds. */
void scan_line(Scan *scan, ScanText *text);
