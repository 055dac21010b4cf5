/* The open connections. When there are too many, one that is idle or a user's is closed, the longest waiting
 * first, so that slow clients cannot keep others out. */
#pragma once

#include <stddef.h>

typedef struct Connections Connections;
typedef struct Connection Connection;

Connections *connections_new(unsigned most);
void connections_free(Connections *all);

/* Remove a connection before its socket is closed. */
Connection *connections_add(Connections *all, int socket);
void connections_remove(Connections *all, Connection *connection);

typedef enum {
    CONNECTION_IDLE,
    CONNECTION_UNTRUSTED, /* with a request in progress from someone who is not trusted to send or read in
                             time */
    CONNECTION_BUSY,      /* with any other request in progress */
    CONNECTION_STATES,
} ConnectionState;

/* `unread_bytes` is the size of the answer that waits for it. Those of untrusted connections are bounded too.
 */
void connections_set_state(Connections *all, Connection *connection, ConnectionState state,
                           size_t unread_bytes);
void connections_wait_until_idle(Connections *all);
