/* Output for people and programs. Control characters are replaced, so text cannot drive the terminal. */
#pragma once

#include "lib/base/json.h"

#include <stdio.h>

/* One line on standard output, and one on standard error. Both add the newline. */
void print_line(const char *format, ...) G_GNUC_PRINTF(1, 2);
void print_note(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* For text whose line breaks are meant, as in a tariff's rule. Each line after the first gets `indent`. */
void print_lines(FILE *stream, const char *indent, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* A line on standard error that the next one overwrites, and that only a terminal gets. */
void print_progress(const char *format, ...) G_GNUC_PRINTF(1, 2);
void clear_progress(void);

/* The columns that valid UTF-8 takes on a terminal. NULL takes none. */
int text_width(const char *text);

enum {
    JSON_OUTPUT_FLAGS = JSON_ENSURE_ASCII | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15)
};

void print_json(const json_t *value);

/* An array, as {"items": [...]}. */
void print_json_items(json_t *items);
