/* What a write tells the journal. */
#pragma once

#include "api/frame/request.h"

#define REASON_FIELD                                                                                         \
    { "reason", FIELD_TEXT, FIELD_REQUIRED }
#define OPTIONAL_REASON                                                                                      \
    { "reason", FIELD_TEXT }

/* The caller, with the body's `reason` or, where the body is a file, the query's. */
Act request_act(const Request *request);

/* An entry of that act, for the path's {account}. */
Entry act_entry(const Request *request, const char *kind, const json_t *detail);

/* Queues such an entry, for a reply that does not name it. Takes `detail`. */
void act_journal(Request *request, const char *kind, json_t *detail);

/* Journals the act, and gives `reply` with the entry's id added. Takes `detail` and `reply`, which is NULL
 * after a failure. */
json_t *reply_with_entry(Request *request, const char *kind, json_t *detail, json_t *reply, GError **error);
