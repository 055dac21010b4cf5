#include "api/frame/request_metrics.h"

#include <inttypes.h>
#include <pthread.h>

static const int bounds_ms[] = {1, 5, 25, 100, 250, 1000, 5000, 30000};

enum {
    STATUS_END = 600
};

/* Labels come from the route table and never from a request, so they are few and name nobody. */
typedef struct {
    char *labels;
    int64_t by_status[STATUS_END];
    int64_t within[G_N_ELEMENTS(bounds_ms)], count, total_us;
} RouteMetrics;

static GHashTable *by_route;
static GList *all_metrics;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static RouteMetrics *metrics_of(const Route *route) {
    if (!by_route)
        by_route = g_hash_table_new(NULL, NULL);
    RouteMetrics *metrics = g_hash_table_lookup(by_route, route);
    if (metrics)
        return metrics;
    metrics = g_new0(RouteMetrics, 1);
    metrics->labels = g_strdup_printf("method=\"%s\",route=\"%s\"", route ? route->method : "other",
                                      route ? route->path : "other");
    g_hash_table_insert(by_route, (void *)route, metrics);
    all_metrics = g_list_append(all_metrics, metrics);
    return metrics;
}

void request_metrics_add(const Route *route, int status, int64_t elapsed_us) {
    pthread_mutex_lock(&lock);
    RouteMetrics *metrics = metrics_of(route);
    metrics->by_status[status]++;
    metrics->count++;
    metrics->total_us += elapsed_us;
    for (size_t i = 0; i < G_N_ELEMENTS(bounds_ms); i++)
        metrics->within[i] += elapsed_us <= bounds_ms[i] * INT64_C(1000);
    pthread_mutex_unlock(&lock);
}

static void write_counts(void *pointer, void *text) {
    const RouteMetrics *metrics = pointer;
    for (int status = 0; status < STATUS_END; status++)
        if (metrics->by_status[status])
            g_string_append_printf(text, "allot_http_requests_total{%s,code=\"%d\"} %" PRId64 "\n",
                                   metrics->labels, status, metrics->by_status[status]);
}

#define DURATION "allot_http_request_duration_seconds"

static void write_durations(void *pointer, void *text) {
    const RouteMetrics *metrics = pointer;
    for (size_t i = 0; i < G_N_ELEMENTS(bounds_ms); i++)
        g_string_append_printf(text, DURATION "_bucket{%s,le=\"%g\"} %" PRId64 "\n", metrics->labels,
                               bounds_ms[i] / 1e3, metrics->within[i]);
    g_string_append_printf(text, DURATION "_bucket{%s,le=\"+Inf\"} %" PRId64 "\n", metrics->labels,
                           metrics->count);
    g_string_append_printf(text, DURATION "_sum{%s} %.6f\n", metrics->labels,
                           (double)metrics->total_us / 1e6);
    g_string_append_printf(text, DURATION "_count{%s} %" PRId64 "\n", metrics->labels, metrics->count);
}

void request_metrics_write(GString *text) {
    pthread_mutex_lock(&lock);
    g_string_append(text, "# HELP allot_http_requests_total Requests that this daemon has answered.\n"
                          "# TYPE allot_http_requests_total counter\n");
    g_list_foreach(all_metrics, write_counts, text);
    g_string_append(text, "# HELP " DURATION " From a request's last byte to its reply's first.\n"
                          "# TYPE " DURATION " histogram\n");
    g_list_foreach(all_metrics, write_durations, text);
    pthread_mutex_unlock(&lock);
}
