/* What every command that `writes` shares: sending the change, asking first, and printing its effect. */
#pragma once

#include "cli/frame/command.h"

/* Sends `body` (or NULL) with --reason put into it, as a dry run where that was asked for. */
json_t *write_send(Call *call, const char *method, const GString *target, json_t *body, GError **error);

/* The same, refused if what it changes is no longer at `revision`. 0 means any. */
json_t *write_send_at(Call *call, const char *method, const GString *target, json_t *body,
                      json_int_t revision, GError **error);

/* Sends the request with a file as its body, or standard input for "-", in constant memory. */
json_t *write_send_file(Call *call, HttpRequest request, const char *path, GError **error);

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

/* A command asks first only at a terminal, so that a script never waits. Add this row to its options. */
extern gboolean confirm_is_skipped;
#define CONFIRM_OPTION FLAG_OPTION("yes", 'y', confirm_is_skipped, "Do not ask first")

bool confirm_is_due(const Call *call);

/* Fails as "declined" unless the answer is yes. */
bool confirm_ask(GError **error);

/* If a question is due, warns that an action such as "Erasing ada" cannot be undone, and asks. */
bool confirm_final(const Call *call, const char *action, GError **error);

/* Prints a reply's `notices` on standard error, and gives how many. */
size_t notices_print(const json_t *reply);

/* write_send, after a dry run and a question where that has notices. It prints the notices either way. */
json_t *write_send_confirmed(Call *call, const char *method, const GString *target, json_t *body,
                             GError **error);
