#include "api/frame/router.h"

#include "api/auth/access.h"
#include "api/auth/munge.h"
#include "api/frame/list.h"
#include "api/frame/write.h"
#include "lib/base/text.h"

#include <string.h>

enum {
    BODY_DEPTH_MAX = 16,
    BODY_VALUES_MAX = 3 * FIELD_ITEMS_MAX,
    QUERY_FIELDS_MAX = 40,
};

static bool takes_the_rest(const char *placeholder) {
    return g_str_has_prefix(placeholder + strcspn(placeholder, ".}"), "...}");
}

static size_t value_length(const char *placeholder, const char *path) {
    return takes_the_rest(placeholder) ? strlen(path) : strcspn(path, "/");
}

/* How many of the pattern's characters are literal, or 0 where it does not match. */
static int match(const char *pattern, const char *path) {
    int literals = 0;
    while (*pattern) {
        if (*pattern == '{') {
            size_t length = value_length(pattern, path);
            if (length == 0)
                return 0;
            path += length;
            pattern = strchr(pattern, '}') + 1;
        } else if (*pattern++ == *path++) {
            literals++;
        } else {
            return 0;
        }
    }
    return *path ? 0 : literals;
}

static bool read_values(Request *request, GError **error) {
    const char *path = request->target;
    for (const char *pattern = request->route->path, *open; (open = strchr(pattern, '{'));) {
        path += open - pattern;
        size_t length = value_length(open, path);
        g_autofree char *name = g_strndup(open + 1, strcspn(open + 1, ".}"));
        g_autofree char *value = g_uri_unescape_segment(path, path + length, NULL);
        if (!value)
            return fail(error, ERROR_INVALID, "bad_name", "%s has a bad %%-escape", name);
        if (!name_check(name, value, error))
            return false;
        json_object_set_new(request->path, name, json_string(value));
        path += length;
        pattern = strchr(open, '}') + 1;
    }
    return fields_fold_resource(request->path, error);
}

static bool refuse(Request *request, int best, GError **error) {
    if (best == 0)
        return fail(error, ERROR_NOT_FOUND, "unknown_route",
                    "there is no such route: see /v1/openapi.json, or /#/api in a browser");
    g_autoptr(GString) allowed = g_string_new(NULL);
    for (const Route *const *table = route_tables; *table; table++)
        for (const Route *route = *table; route->method; route++)
            if (match(route->path, request->target) == best)
                g_string_append_printf(allowed, "%s%s", allowed->len ? ", " : "", route->method);
    reply_set_header(request, "Allow", allowed->str);
    return fail(error, ERROR_INVALID, "method_not_allowed", "this route takes only %s", allowed->str);
}

static const char *without_prefix(const char *path, const char *prefix) {
    if (!prefix)
        return path;
    if (g_str_equal(path, prefix))
        return "/dashboard";
    return g_str_has_prefix(path, prefix) ? path + strlen(prefix) : "";
}

bool router_find(Request *request, const char *path, GError **error) {
    request->target =
        request_keep(request, g_strdup(without_prefix(path, request->service->options.path_prefix)), g_free);
    const char *method = g_str_equal(request->method, "HEAD") ? "GET" : request->method;
    int best = 0;
    for (const Route *const *table = route_tables; *table; table++) {
        for (const Route *route = *table; route->method; route++) {
            int literals = match(route->path, request->target);
            if (literals > best)
                request->route = NULL;
            best = MAX(best, literals);
            if (literals > 0 && literals == best && g_str_equal(route->method, method))
                request->route = route;
        }
    }
    return request->route ? read_values(request, error) : refuse(request, best, error);
}

typedef struct {
    Field all[QUERY_FIELDS_MAX];
} QueryFields;

/* The route's own parameters, and those that every list or every write takes. */
static QueryFields query_fields(const Route *route) {
    const Field *parts[] = {route->query, route->list ? list_fields : NULL,
                            route_changes_things(route) ? write_fields : NULL};
    QueryFields fields = {0};
    size_t count = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        for (const Field *field = parts[i]; field && field->name; field++) {
            g_assert(count + 1 < QUERY_FIELDS_MAX);
            fields.all[count++] = *field;
        }
    return fields;
}

static json_t *audience_names(Audience audience) {
    static const char *const by_bit[] = {"anyone", "admin",   "reader", "ingest",
                                         "member", "limited", "manager"};
    json_t *names = json_array();
    for (size_t bit = 0; bit < G_N_ELEMENTS(by_bit); bit++)
        if (audience & 1U << bit)
            json_array_append_new(names, json_string(by_bit[bit]));
    return names;
}

json_t *router_describe(void) {
    json_t *routes = json_array();
    for (const Route *const *table = route_tables; *table; table++)
        for (const Route *route = *table; route->method; route++)
            json_array_append_new(routes, json_pack("{ssss so soso}", "method", route->method, "path",
                                                    route->path, "for", audience_names(route->audience),
                                                    "query", fields_describe(query_fields(route).all), "body",
                                                    fields_describe(route->body)));
    return routes;
}

int64_t router_body_bytes_max(const Request *request) {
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
        !fields_check_query(request->query, query_fields(request->route).all, error))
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

bool router_admit(Request *request, GError **error) {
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
    if (!check_caller_and_query(request, error) || !read_body(request, error))
        return NULL;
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

bool router_run(Request *request, GError **error) {
    g_autoptr(json_t) reply = call_handler(request, error);
    bool is_done = reply && (!request->db || db_flush(request->db, error));
    request_borrow(request, NULL, NULL);
    if (is_done && !request->reply.bytes)
        reply_json(request, "application/json", reply);
    if (!is_done && !*error)
        return fail(error, ERROR_INTERNAL, "internal", "the handler gave neither a reply nor an error");
    return is_done;
}
