#include "api/frame/dispatch.h"

#include "api/auth/access.h"
#include "api/auth/munge.h"
#include "api/frame/list.h"
#include "api/frame/router.h"
#include "api/frame/write.h"

enum {
    BODY_DEPTH_MAX = 16,
    BODY_VALUES_MAX = 3 * FIELD_ITEMS_MAX,
};

int64_t dispatch_body_bytes_max(const Request *request) {
    const Route *route = request->route;
    if (route->body_bytes_max)
        return route->body_bytes_max;
    if (route->flags & ROUTE_UPLOAD)
        return request->service->options.upload_bytes_max;
    return route->body && !(route->audience & FOR_ANYONE) ? INT64_C(1) << 20 : BODY_BYTES_SMALL;
}

static bool check_query(Request *request, GError **error) {
    if (request->route->flags & ROUTE_IGNORES_QUERY)
        return true;
    if (!request->is_query_checked &&
        !fields_check_query(request->query, router_query_fields(request->route).all, error))
        return false;
    request->is_query_checked = true;
    request->is_dry_run = field_bool(request->query, "dry_run");
    return true;
}

static bool check_caller_and_query(Request *request, GError **error) {
    request->now = instant_now();
    request->today = zone_day(request->service->zone, request->now);
    return access_check(request, error) && check_query(request, error);
}

bool dispatch_admit(Request *request, GError **error) {
    bool is_admitted = check_caller_and_query(request, error);
    request_borrow(request, NULL, NULL);
    return is_admitted;
}

/* Check before parsing: jansson's tree for "[{},{},..." is eighty times the text's size. */
static bool check_shape(const char *text, GError **error) {
    int depth = 0, values = 0;
    bool is_quoted = false;
    for (const char *at = text; *at && depth <= BODY_DEPTH_MAX && values <= BODY_VALUES_MAX; at++) {
        if (*at == '\\' && at[1])
            at++;
        else if (*at == '"')
            is_quoted = !is_quoted;
        else if (!is_quoted) {
            depth += (*at == '[' || *at == '{') - (*at == ']' || *at == '}');
            values += *at == ',' || *at == '[' || *at == '{';
        }
    }
    if (depth > BODY_DEPTH_MAX)
        return fail(error, ERROR_INVALID, "bad_json", "the body is nested more than %d deep", BODY_DEPTH_MAX);
    return values <= BODY_VALUES_MAX || fail(error, ERROR_TOO_LARGE, "body_too_large",
                                             "the body holds more than %d values", BODY_VALUES_MAX);
}

static bool read_body(Request *request, GError **error) {
    if (!munge_check_body(request, error) || !check_shape(request->content->str, error))
        return false;
    const GString *text = request->content;
    size_t mark = g_str_has_prefix(text->str, "\uFEFF") ? 3 : 0;
    json_error_t why;
    request->body = text->len ? json_loadb(text->str + mark, text->len - mark, JSON_REJECT_DUPLICATES, &why)
                              : json_object();
    if (!request->body)
        return fail(error, ERROR_INVALID, "bad_json", "the body is not a JSON object: line %d, column %d: %s",
                    why.line, why.column, why.text);
    return fields_check_body(request->body, request->route->body, error);
}

static json_t *call_handler(Request *request, GError **error) {
    const Route *route = request->route;
    Service *service = request->service;
    if (!(route->flags & ROUTE_NO_DATABASE) &&
        !request_borrow(request, route->flags & ROUTE_BULK ? service->bulk_pool : service->pool, error))
        return NULL;
    request->reply.status = route->status ? route->status : 200;
    if (route->list)
        return list_run(request, error);
    if (route_changes_things(route) && !(route->flags & ROUTE_OWN_TRANSACTIONS))
        return write_run(request, error);
    return route->handle(request, error);
}

bool dispatch_run(Request *request, GError **error) {
    g_autoptr(json_t) reply = check_caller_and_query(request, error) && read_body(request, error)
                                  ? call_handler(request, error)
                                  : NULL;
    bool is_done = reply && (!request->db || db_flush(request->db, error));
    request_borrow(request, NULL, NULL);
    if (is_done && !request->reply.bytes)
        reply_json(request, "application/json", reply);
    if (!is_done && !*error)
        return fail(error, ERROR_INTERNAL, "internal", "the handler gave neither a reply nor an error");
    return is_done;
}
