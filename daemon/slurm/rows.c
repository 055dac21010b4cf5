#include "daemon/slurm/rows.h"

#include <stdio.h>

static int64_t rows_written;

void row_begin(const char *kind) {
    fputs_unlocked(kind, stdout);
}

void row_text(const char *text) {
    putchar_unlocked('\t');
    if (!text)
        fputs_unlocked("\\N", stdout);
    for (; text && *text; text++) {
        int escape = *text == '\t'   ? 't'
                     : *text == '\n' ? 'n'
                     : *text == '\r' ? 'r'
                     : *text == '\\' ? '\\'
                                     : 0;
        if (escape)
            putchar_unlocked('\\');
        putchar_unlocked(escape ? escape : *text);
    }
}

/* printf would take a third of the time that a job costs here. */
static void put_digits(uint64_t number) {
    if (number >= 10)
        put_digits(number / 10);
    putchar_unlocked('0' + (int)(number % 10));
}

void row_number(int64_t number) {
    putchar_unlocked('\t');
    if (number < 0)
        putchar_unlocked('-');
    put_digits(number < 0 ? -(uint64_t)number : (uint64_t)number);
}

void row_end(void) {
    putchar_unlocked('\n');
    rows_written++;
}

bool rows_close(const GError *failure) {
    row_begin(failure ? "error" : "end");
    if (failure) {
        row_text(error_code(failure));
        row_text(failure->message);
    } else {
        row_number(rows_written);
    }
    row_end();
    return fflush(stdout) == 0 && !ferror(stdout);
}
