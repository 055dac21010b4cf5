/* The open connections. When there are too many, the one that has waited longest for a request is closed, so
 * that idle and slow clients cannot keep others out. */
#pragma once

#include <stdbool.h>

typedef struct Connections Connections;
typedef struct Connection Connection;

Connections *connections_new(unsigned most);
void connections_free(Connections *all);

/* Remove a connection before its socket is closed. */
Connection *connections_add(Connections *all, int socket);
void connections_remove(Connections *all, Connection *connection);

/* A busy connection has a request in hand. */
void connections_set_busy(Connections *all, Connection *connection, bool is_busy);
void connections_wait_until_idle(Connections *all);
