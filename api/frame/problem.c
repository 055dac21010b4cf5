#include "api/frame/problem.h"

#include "api/auth/munge.h"

#include <string.h>
#include <syslog.h>

enum {
    OUTAGE_LOG_PAUSE_S = 10
};

typedef struct {
    int status;
    const char *title;
} Status;

static Status status_of(const GError *error) {
    static const Status of_kind[] = {
        [ERROR_INVALID] = {400, "Bad Request"},
        [ERROR_UNAUTHENTICATED] = {401, "Unauthorized"},
        [ERROR_FORBIDDEN] = {403, "Forbidden"},
        [ERROR_NOT_FOUND] = {404, "Not Found"},
        [ERROR_CONFLICT] = {409, "Conflict"},
        [ERROR_STALE] = {412, "Precondition Failed"},
        [ERROR_TOO_LARGE] = {413, "Content Too Large"},
        [ERROR_BUSY] = {503, "Service Unavailable"},
        [ERROR_UNAVAILABLE] = {503, "Service Unavailable"},
        [ERROR_INTERNAL] = {500, "Internal Server Error"},
    };
    if (error_is(error, "too_many_failures"))
        return (Status){429, "Too Many Requests"};
    if (error_is(error, "missing_if_match"))
        return (Status){428, "Precondition Required"};
    return error_is(error, "method_not_allowed") ? (Status){405, "Method Not Allowed"}
                                                 : of_kind[error_kind(error)];
}

/* libpq's and the system's messages name hosts, roles and paths, so they go only to the log. */
static bool is_private(const GError *error) {
    return error_kind(error) == ERROR_INTERNAL || error_is(error, "database_unavailable");
}

/* The part of the error that the caller may see. */
static json_t *detail_of(const GError *error) {
    if (!is_private(error))
        return json_text(error->message);
    if (error_kind(error) == ERROR_INTERNAL)
        return json_string("internal error: see allotd's log");
    g_autofree char *cause = g_strdup_printf("%.*s: try again shortly. allotd's log says more",
                                             (int)strcspn(error->message, ":"), error->message);
    return json_text(cause);
}

void problem_log(const Request *request, const GError *error) {
    Service *service = request->service;
    if (!is_private(error))
        return;
    int64_t period = g_get_monotonic_time() / G_USEC_PER_SEC / OUTAGE_LOG_PAUSE_S;
    if (error_kind(error) == ERROR_INTERNAL || atomic_exchange(&service->outage_logged_at, period) != period)
        service->options.log(LOG_ERR, "%s %s: %s", request->method,
                             request->route ? request->route->path : "", error->message);
}

json_t *problem_json(const Request *request, const GError *error) {
    problem_log(request, error);
    Status status = status_of(error);
    return json_pack("{ss ss si ss so}", "type", "about:blank", "title", status.title, "status",
                     status.status, "code", error_code(error), "detail", detail_of(error));
}

void problem_reply(Request *request, const GError *error) {
    Status status = status_of(error);
    if (status.status != 405)
        json_object_clear(request->reply.headers);
    if (status.status == 401)
        reply_set_header(request, "WWW-Authenticate",
                         request_keep(request, munge_challenge(request->service), g_free));
    if (status.status == 503 || status.status == 429)
        reply_set_header(request, "Retry-After", "2");
    g_autoptr(json_t) problem = problem_json(request, error);
    request->reply.status = status.status;
    request->reply.produce = NULL;
    reply_json(request, "application/problem+json", problem);
}
