/* allotd's HTTP API. A problem document comes back as a GError with the problem's code and message. */
#pragma once

#include "lib/base/json.h"

#include <stdio.h>

/* A target is a request's path and query, with every value escaped. Each "%s" in `path` takes one argument.
 */
GString *target_new(const char *path, ...) G_GNUC_PRINTF(1, 2);

/* Adds a parameter to the query, unless `value` is NULL. */
void target_add(GString *target, const char *name, const char *value);

typedef struct Client Client;

Client *client_new(void);
void client_free(Client *client);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Client, client_free)

typedef struct {
    const char *method;
    const GString *target;
    const json_t *body;       /* or NULL */
    FILE *upload;             /* streamed as the body, in place of `body` */
    const char *content_type; /* of `upload`; NULL for application/octet-stream */
    FILE *download;           /* takes a good reply as it arrives, in place of the JSON result */
    const char *header;       /* one more, such as "If-Match: 3" */
    char **preview;           /* receives a dry run's Allot-Preview header, as a whole line */
    /* For a target with progress=true: takes each line of the reply before the last. */
    void (*on_progress)(const json_t *progress);
} HttpRequest;

/* Gives the reply's JSON, or JSON's null where there is none. A POST of JSON carries an Idempotency-Key.
 * It, a GET and a PUT are sent again when the answer is lost or says to retry. */
json_t *client_request(Client *client, const HttpRequest *request, GError **error);

json_t *client_get(Client *client, const GString *target, GError **error);
bool client_download(Client *client, const GString *target, FILE *stream, GError **error);

/* Visits a list's items, a page at a time, until there are no more or `most` (0 for all) were seen.
 * `more`, unless NULL, is set if some were left. */
typedef void (*ItemVisitor)(json_t *item, void *data);
bool client_each(Client *client, const GString *target, int most, ItemVisitor visit, void *data, bool *more,
                 GError **error);

/* All of a short list's items, as an array. */
json_t *client_get_all(Client *client, const GString *target, GError **error);

/* The daemon's address, once a request has been made. */
const char *client_url(const Client *client);
