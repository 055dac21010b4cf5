/* Names, and users' text that is shown to people. */
#pragma once

#include "lib/base/error.h"

enum {
    NAME_BYTES_MAX = 255
};

/* Whether it has only spaces and invisible characters, including those outside ASCII. */
bool text_is_blank(const char *text);

/* A name of an account, user or the like: UTF-8 of 1 to NAME_BYTES_MAX bytes, not blank, with no control
 * character and no space at either end. `what` names it in the error. */
bool name_check(const char *what, const char *name, GError **error);

/* The spelling under which an account or a resource is looked up, whatever its letter case. */
char *name_fold(const char *name);

/* Against a shell pattern, with *, ? and [a-z], whatever the letter case and the process's locale. */
bool name_matches(const char *name, const char *pattern);

/* "name@realm", or the name itself where `realm` is NULL. */
char *name_in_realm(const char *name, const char *realm);

/* The reverse. A name of another realm, or of none, stays as it is. */
char *name_out_of_realm(const char *name, const char *realm);

/* One bare address, with nothing that a mail header would read as more. */
bool email_is_plain(const char *text);

/* How many letters must be added, removed or replaced, whatever their case. */
size_t edit_distance(const char *from, const char *to);

/* The candidate that `name` is most likely a typo of, or NULL. `candidates` ends with NULL. */
const char *name_nearest(const char *name, const char *const *candidates);

/* Whether it is one of `words`, which ends with NULL, whatever the case of its ASCII letters. */
bool word_is_among(const char *word, const char *const *words);

/* The text past the byte order mark that Windows puts at the start of a file, if it has one. */
const char *text_after_bom(const char *text);

/* One line of valid UTF-8 that can neither drive a terminal nor forge a line of a log. */
char *text_printable(const char *text);
