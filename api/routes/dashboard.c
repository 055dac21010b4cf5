/* The dashboard's files, which are built into allotd. They hold no data, so anyone may have them. */
#include "api/routes/dashboard.h"

#include "api/routes/handler.h"

#include <string.h>

typedef struct {
    const char *name, *media_type, *etag;
    size_t size;
    const char *content;
} WebFile;

#include "api/web_files.h"

static const char *const headers[][2] = {
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
     "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"Referrer-Policy", "no-referrer"},
    {"X-Frame-Options", "DENY"},
    /* Kept, but checked on each use, so that an upgrade never mixes old modules with new. */
    {"Cache-Control", "no-cache"},
};

static const WebFile *find_file(const char *name) {
    for (size_t i = 0; i < G_N_ELEMENTS(web_files); i++)
        if (g_str_equal(web_files[i].name, name))
            return &web_files[i];
    return NULL;
}

bool dashboard_has_language(const char *code) {
    g_autofree char *name = g_strconcat("languages/", code, ".json", NULL);
    return find_file(name);
}

static json_t *send_file(Request *request, const char *name, GError **error) {
    const WebFile *file = find_file(name);
    if (!file)
        return not_found(error, "file");
    for (size_t i = 0; i < G_N_ELEMENTS(headers); i++)
        reply_set_header(request, headers[i][0], headers[i][1]);
    reply_set_header(request, "ETag", file->etag);
    const char *known = request_header(request, "if-none-match");
    if (known && strstr(known, file->etag))
        request->reply.status = 304;
    return reply_bytes(request, file->media_type, g_bytes_new_static(file->content, file->size));
}

static json_t *get_page(Request *request, GError **error) {
    return send_file(request, "index.html", error);
}

static json_t *get_file(Request *request, GError **error) {
    return send_file(request, request_path(request, "file"), error);
}

/* The page's addresses are relative, so its own must end in a slash. The router leads a bare prefix here. */
static json_t *redirect(Request *request, G_GNUC_UNUSED GError **error) {
    const char *prefix = request->service->options.path_prefix;
    g_autofree char *location = g_strconcat(prefix ? prefix : "", "/", NULL);
    reply_set_header(request, "Location", location);
    request->reply.status = 302;
    return reply_bytes(request, "text/plain", g_bytes_new_static("", 0));
}

const Route dashboard_routes[] = {
    {"GET", "/", FOR_ANYONE, get_page, ROUTE_NO_DATABASE | ROUTE_IGNORES_QUERY},
    {"GET", "/dashboard", FOR_ANYONE, redirect, ROUTE_NO_DATABASE | ROUTE_IGNORES_QUERY},
    {"GET", "/web/{file...}", FOR_ANYONE, get_file, ROUTE_NO_DATABASE},
    {0},
};
