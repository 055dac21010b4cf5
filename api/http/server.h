/* The HTTP server: one thread for each connection, so that a slow request stalls only its own client. */
#pragma once

#include "api/frame/service.h"

#include <stdbool.h>

typedef struct Server Server;

/* The database has been migrated. Serves from here on. */
Server *server_start(const ApiOptions *options, GError **error);

/* With the port that it got, and the path prefix. */
const char *server_url(const Server *server);

Service *server_service(const Server *server);

bool server_reload_certificate(Server *server, GError **error);

/* Deletes the expired Idempotency-Keys. */
bool server_tidy(Server *server, GError **error);

/* Takes no more requests, and returns at once. */
void server_close(Server *server);

/* After that: waits for the requests in progress, and frees. */
void server_free(Server *server);
