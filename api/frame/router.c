#include "api/frame/router.h"

#include "api/frame/list.h"
#include "api/frame/write.h"
#include "lib/base/text.h"

#include <string.h>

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

QueryFields router_query_fields(const Route *route) {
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
    static const char *const by_bit[] = {"anyone", "admin", "reader", "ingest", "member", "limited"};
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
                                                    "query", fields_describe(router_query_fields(route).all),
                                                    "body", fields_describe(route->body)));
    return routes;
}
