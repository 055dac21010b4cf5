/* Our values as JSON. Each function gives a new reference, and null for a value that is absent. */
#pragma once

#include "lib/base/amount.h"
#include "lib/base/day.h"

#include <jansson.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* Any bytes: what is not UTF-8 becomes U+FFFD. */
json_t *json_text(const char *text);
json_t *json_amount(Amount amount);
json_t *json_day(Day day);
json_t *json_instant(int64_t instant);

/* A decimal string, or null where `whole` is 0 or `part` is absent. */
json_t *json_ratio(Amount part, Amount whole);

/* A string member, or NULL. */
const char *json_get_text(const json_t *object, const char *key);

/* A member that is missing, or of another type, is 0 or false. */
json_int_t json_get_integer(const json_t *object, const char *key);
bool json_get_flag(const json_t *object, const char *key);

/* Compact; the second puts a line feed after it. */
void json_append(GString *text, const json_t *value);
void json_append_line(GString *text, const json_t *value);
