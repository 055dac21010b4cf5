/* What every command that `writes` shares. */
#pragma once

#include "cli/frame/command.h"

/* Sends `body` (or NULL) with --reason put into it, as a dry run where that was asked for. */
json_t *write_send(Call *call, const char *method, const GString *target, json_t *body, GError **error);

/* The same, refused if what it changes is no longer at `revision`. 0 stands for any. */
json_t *write_send_at(Call *call, const char *method, const GString *target, json_t *body,
                      json_int_t revision, GError **error);

/* Prints a write's reply: as it is with --json; else the headline, such as "Granted 100 cpu to physics.",
 * the effect on the balances, and whether it was only a dry run. */
void write_report(const Call *call, const json_t *reply, const char *headline, ...) G_GNUC_PRINTF(3, 4);

/* Sets a member to an option's text, unless the option was not given. */
void body_set_text(json_t *body, const char *key, const char *text);

/* The same, but an empty text clears it. */
void body_set_or_clear(json_t *body, const char *key, const char *text);

/* The same for a time, such as "2026-03-03 08:00", or the start of a day. With no offset it is in the
 * caller's time zone. */
bool body_set_instant(json_t *body, const char *key, const char *text, GError **error);

/* " (grant 3, entry 12)", by which a write can be undone; nothing for a dry run, whose entry was not kept. */
typedef struct {
    char s[64];
} EntryWords;

EntryWords entry_words(const Call *call, const json_t *reply);
