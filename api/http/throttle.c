#include "api/http/throttle.h"

#include <netinet/in.h>
#include <pthread.h>
#include <syslog.h>

enum {
    FAILURES_PER_MINUTE = 100,
    PAUSE_S = 1,
    PAUSING_MAX = 100, /* each holds a connection */
    BUCKETS = 1024,    /* addresses that share one share its count, which harms no good credential */
};

typedef struct {
    int64_t since_s;
    int failures;
} Bucket;

static Bucket buckets[BUCKETS];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_int pausing;

static int count_failure(const char *address) {
    int64_t now_s = g_get_monotonic_time() / G_USEC_PER_SEC;
    Bucket *bucket = &buckets[g_str_hash(address) % BUCKETS];
    pthread_mutex_lock(&lock);
    if (bucket->failures == 0 || now_s - bucket->since_s >= 60)
        *bucket = (Bucket){now_s};
    int failures = ++bucket->failures;
    pthread_mutex_unlock(&lock);
    return failures;
}

static char *address_text(const struct sockaddr *client) {
    size_t size = client->sa_family == AF_INET ? sizeof(struct sockaddr_in) : sizeof(struct sockaddr_in6);
    g_autoptr(GSocketAddress) address = g_socket_address_new_from_native((void *)client, size);
    return g_inet_address_to_string(g_inet_socket_address_get_address(G_INET_SOCKET_ADDRESS(address)));
}

void throttle_refusal(Request *request, const struct sockaddr *client, GError **failure) {
    if (error_kind(*failure) != ERROR_UNAUTHENTICATED || error_is(*failure, "unauthenticated"))
        return;
    g_autofree char *address = address_text(client);
    int failures = count_failure(address);
    if (failures <= FAILURES_PER_MINUTE)
        return;
    if (failures == FAILURES_PER_MINUTE + 1)
        request->service->options.log(LOG_WARNING, "over %d failed sign-ins in a minute from %s",
                                      FAILURES_PER_MINUTE, address);
    if (++pausing <= PAUSING_MAX)
        g_usleep((gulong)PAUSE_S * G_USEC_PER_SEC);
    pausing--;
    g_autoptr(GError) cause = g_steal_pointer(failure);
    error_set(failure, ERROR_BUSY, "too_many_failures",
              "%s, and too many sign-ins from your address have failed", cause->message);
}
