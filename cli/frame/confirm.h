/* Asking before a write that may not be what was meant. Only at a terminal: a script is never held up. */
#pragma once

#include "cli/frame/command.h"

/* Add this row to a command's options. */
extern gboolean confirm_is_waived;
#define CONFIRM_OPTION FLAG_OPTION("yes", 'y', confirm_is_waived, "Do not ask first")

bool confirm_is_due(const Call *call);

/* Fails as "declined" unless the answer is yes. */
bool confirm_ask(GError **error);

/* Where it is due, warns that a deed such as "Erasing ada" cannot be undone, and asks. */
bool confirm_final(const Call *call, const char *deed, GError **error);

/* Prints a reply's `notices` on standard error, and gives how many. */
size_t notices_print(const json_t *reply);

/* write_send, after a dry run and a question where that has notices. It prints the notices either way. */
json_t *write_send_confirmed(Call *call, const char *method, const GString *target, json_t *body,
                             GError **error);
