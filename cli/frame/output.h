/* Output for people and programs. Control characters are replaced, so text cannot drive the terminal. */
#pragma once

#include "lib/base/json.h"

#include <stdio.h>

/* Adds the last newline. With an `indent`, the text's own line breaks are kept, and the indent follows each.
 */
void print_lines(FILE *stream, const char *indent, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* One line on standard output, and one on standard error. */
#define print_line(...) print_lines(stdout, NULL, __VA_ARGS__)
#define print_note(...) print_lines(stderr, NULL, __VA_ARGS__)

/* A line on standard error that the next one overwrites, and that only a terminal gets. */
void print_progress(const char *format, ...) G_GNUC_PRINTF(1, 2);
#define clear_progress() print_progress("%s", "")

/* The columns that valid UTF-8 takes on a terminal. NULL takes none. */
int text_width(const char *text);

enum {
    JSON_OUTPUT_FLAGS = JSON_ENSURE_ASCII | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15)
};

void print_json(const json_t *value);

/* An array, as {"items": [...]}. */
void print_json_items(json_t *items);
