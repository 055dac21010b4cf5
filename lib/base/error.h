/* Errors travel as GError: the domain is a stable code such as "bad_amount", the number is its kind. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum {
    ERROR_INVALID = 1, /* the input is wrong */
    ERROR_UNAUTHENTICATED,
    ERROR_FORBIDDEN,
    ERROR_NOT_FOUND,
    ERROR_CONFLICT,    /* the input is fine, but the ledger's state forbids it */
    ERROR_STALE,       /* someone else changed it first */
    ERROR_TOO_LARGE,   /* past a stated limit */
    ERROR_BUSY,        /* too many at once; worth trying again */
    ERROR_UNAVAILABLE, /* the database or a source is down; worth trying again */
    ERROR_INTERNAL,
} ErrorKind;

/* `code` is a string literal. The message says what happened and what to do next. */
void error_set(GError **error, ErrorKind kind, const char *code, const char *format, ...) G_GNUC_PRINTF(4, 5);

/* For `return fail(error, ...)` in a function that returns bool, and `fail_null` for a pointer. */
#define fail(...) (error_set(__VA_ARGS__), false)
#define fail_null(...) (error_set(__VA_ARGS__), NULL)

/* Errors from GLib itself count as ERROR_INTERNAL, with the code "internal". */
ErrorKind error_kind(const GError *error);
const char *error_code(const GError *error);
bool error_is(const GError *error, const char *code);
