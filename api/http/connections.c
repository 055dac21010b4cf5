#include "api/http/connections.h"

#include <glib.h>
#include <pthread.h>
#include <sys/socket.h>

enum {
    UNTRUSTED_BYTES_MAX = 128 << 20
};

struct Connection {
    GList link;
    GQueue *queue; /* NULL once it is closing */
    int socket;
    size_t untrusted_bytes;
};

struct Connections {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    GQueue by_state[CONNECTION_STATES];
    unsigned most;
    size_t untrusted_bytes;
};

Connections *connections_new(unsigned most) {
    Connections all = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, .most = most};
    return g_memdup2(&all, sizeof all);
}

void connections_free(Connections *all) {
    g_free(all);
}

static void move(Connections *all, Connection *connection, GQueue *queue) {
    if (connection->queue)
        g_queue_unlink(connection->queue, &connection->link);
    connection->queue = queue;
    all->untrusted_bytes -= connection->untrusted_bytes;
    connection->untrusted_bytes = 0;
    if (queue)
        g_queue_push_tail_link(queue, &connection->link);
    pthread_cond_signal(&all->changed);
}

static void cut_off(Connections *all, Connection *connection) {
    shutdown(connection->socket, SHUT_RDWR);
    move(all, connection, NULL);
}

static unsigned count_active(const Connections *all) {
    return all->by_state[CONNECTION_UNTRUSTED].length + all->by_state[CONNECTION_BUSY].length;
}

Connection *connections_add(Connections *all, int socket) {
    Connection *connection = g_new(Connection, 1);
    *connection = (Connection){.link.data = connection, .socket = socket};
    pthread_mutex_lock(&all->lock);
    GQueue *idle = &all->by_state[CONNECTION_IDLE], *untrusted = &all->by_state[CONNECTION_UNTRUSTED];
    Connection *oldest = g_queue_peek_head(untrusted->length > idle->length ? untrusted : idle);
    if (oldest && idle->length + count_active(all) >= all->most)
        cut_off(all, oldest);
    move(all, connection, idle);
    pthread_mutex_unlock(&all->lock);
    return connection;
}

void connections_remove(Connections *all, Connection *connection) {
    pthread_mutex_lock(&all->lock);
    move(all, connection, NULL);
    pthread_mutex_unlock(&all->lock);
    g_free(connection);
}

void connections_set_state(Connections *all, Connection *connection, ConnectionState state,
                           size_t unread_bytes) {
    pthread_mutex_lock(&all->lock);
    move(all, connection, &all->by_state[state]);
    if (state == CONNECTION_UNTRUSTED)
        all->untrusted_bytes += connection->untrusted_bytes = unread_bytes;
    while (all->untrusted_bytes > UNTRUSTED_BYTES_MAX)
        cut_off(all, g_queue_peek_head(&all->by_state[CONNECTION_UNTRUSTED]));
    pthread_mutex_unlock(&all->lock);
}

void connections_wait_until_idle(Connections *all) {
    pthread_mutex_lock(&all->lock);
    while (count_active(all) > 0)
        pthread_cond_wait(&all->changed, &all->lock);
    pthread_mutex_unlock(&all->lock);
}
