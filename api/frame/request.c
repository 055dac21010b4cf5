#include "api/frame/request.h"

#include "lib/base/text.h"

#include <inttypes.h>

typedef struct {
    void *pointer;
    GDestroyNotify destroy;
} Kept;

const char *const role_names[] = {"admin", "reader", "portal", "ingest", "user", NULL};

static void release(void *pointer) {
    const Kept *kept = pointer;
    kept->destroy(kept->pointer);
}

Request *request_new(Service *service) {
    Request request = {.service = service,
                       .headers = json_object(),
                       .path = json_object(),
                       .query = json_object(),
                       .reply.headers = json_object(),
                       .content = g_string_new(NULL),
                       .kept = g_array_new(FALSE, FALSE, sizeof(Kept))};
    g_array_set_clear_func(request.kept, release);
    return g_memdup2(&request, sizeof request);
}

void request_free(Request *request) {
    db_loan_end(&request->loan);
    json_t *values[] = {request->headers, request->path, request->query, request->body,
                        request->reply.headers};
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
        json_decref(values[i]);
    if (request->upload)
        fclose(request->upload);
    cluster_statuses_unref(request->clusters);
    g_bytes_unref(request->reply.bytes);
    g_string_free(request->content, TRUE);
    g_array_unref(request->kept);
    g_free(request);
}

void *request_keep_any(Request *request, void *pointer, GDestroyNotify destroy) {
    Kept kept = {pointer, destroy};
    if (pointer)
        g_array_append_val(request->kept, kept);
    return pointer;
}

const char *request_header(const Request *request, const char *name) {
    return json_get_text(request->headers, name);
}

const char *request_path(const Request *request, const char *name) {
    return json_get_text(request->path, name);
}

int64_t request_id(const Request *request) {
    gint64 id;
    return g_ascii_string_to_signed(request_path(request, "id"), 10, 1, G_MAXINT64, &id, NULL) ? id : 0;
}

bool request_borrow(Request *request, DbPool *pool, GError **error) {
    if (request->loan.pool != pool) {
        db_loan_end(&request->loan);
        if (pool)
            request->loan = db_pool_borrow(pool, error);
    }
    request->db = request->loan.db;
    return request->db;
}

const char *request_folded(Request *request, const char *name) {
    return name ? request_keep(request, name_fold(name), g_free) : NULL;
}

json_t *request_only_row(DbRows *rows, const char *code, const char *what, GError **error) {
    g_autoptr(DbRows) owned = rows;
    if (owned && db_count(owned) == 0)
        return fail_null(error, ERROR_NOT_FOUND, code, "there is no such %s", what);
    return owned ? db_row_json(owned, 0) : NULL;
}

json_t *object_of(const JsonMember *members, size_t count) {
    json_t *object = json_object();
    for (size_t i = 0; i < count; i++)
        json_object_set_new_nocheck(object, members[i].key, members[i].value);
    return object;
}

void reply_set_header(Request *request, const char *name, const char *value) {
    json_object_set_new(request->reply.headers, name, json_text(value));
}

json_t *reply_bytes(Request *request, const char *media_type, GBytes *bytes) {
    g_bytes_unref(request->reply.bytes);
    request->reply.bytes = bytes;
    request->reply.media_type = media_type;
    return json_null();
}

void reply_json(Request *request, const char *media_type, const json_t *value) {
    GString *text = g_string_sized_new(1000);
    json_append_line(text, value);
    reply_bytes(request, media_type, g_string_free_to_bytes(text));
}

static char *entity_tag(int64_t revision) {
    return g_strdup_printf("\"%" PRId64 "\"", revision);
}

void reply_set_revision(Request *request, int64_t revision) {
    g_autofree char *tag = entity_tag(revision);
    reply_set_header(request, "ETag", tag);
}

bool request_check_revision(const Request *request, int64_t revision, GError **error) {
    const char *wanted = request_header(request, "if-match");
    g_autofree char *tag = entity_tag(revision);
    if (!wanted || g_str_equal(wanted, "*") || strstr(wanted, tag))
        return true;
    return fail(error, ERROR_STALE, "stale",
                "it has changed since you read it, and its ETag is now %s: read it again", tag);
}
