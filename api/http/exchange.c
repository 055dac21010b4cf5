#include "api/http/exchange.h"

#include "api/frame/problem.h"
#include "api/frame/request_metrics.h"
#include "api/frame/router.h"
#include "api/http/throttle.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <malloc.h>
#include <string.h>
#include <syslog.h>
#include <unistd.h>

/* A client that is still sending when its connection closes never reads the refusal. */
#define DROPPED_BYTES_MAX (INT64_C(64) << 20)

enum {
    LARGE_REPLY_BYTES = 4 << 20,
    BLOCK_BYTES = 1 << 15,
};

static bool add_header(Request *request, const char *name, const char *value, GError **error) {
    static const char *const singles[] = {"authorization", "allot-user", "content-length", "idempotency-key",
                                          NULL};
    g_autofree char *lower = g_ascii_strdown(name, -1);
    const char *earlier = request_header(request, lower);
    if (earlier && g_strv_contains(singles, lower))
        return fail(error, ERROR_INVALID, "bad_header", "the header %s is sent twice", name);
    g_autofree char *joined = earlier ? g_strconcat(earlier, ", ", value, NULL) : g_strdup(value);
    json_object_set_new(request->headers, lower, json_text(g_strchomp(joined)));
    return true;
}

static bool add_parameter(Request *request, const char *escaped_name, const char *escaped_value,
                          GError **error) {
    g_autofree char *name = g_uri_unescape_string(escaped_name, NULL);
    g_autofree char *value = g_uri_unescape_string(escaped_value, NULL);
    if (!name || !value || !g_utf8_validate(name, -1, NULL) || !g_utf8_validate(value, -1, NULL))
        return fail(error, ERROR_INVALID, "bad_field",
                    "the parameter %.100s must be %%-escaped UTF-8 with no NUL", escaped_name);
    json_t *earlier = json_object_get(request->query, name);
    if (json_is_array(earlier))
        json_array_append_new(earlier, json_string(value));
    else if (earlier)
        json_object_set_new(request->query, name, json_pack("[Os]", earlier, value));
    else if (*name || *value)
        json_object_set_new(request->query, name, json_string(value));
    return true;
}

static enum MHD_Result add_value(void *context, enum MHD_ValueKind kind, const char *name,
                                 const char *value) {
    Exchange *exchange = context;
    if (kind == MHD_HEADER_KIND)
        add_header(exchange->request, name, value ? value : "", &exchange->failure);
    else
        add_parameter(exchange->request, name, value ? value : "", &exchange->failure);
    return exchange->failure ? MHD_NO : MHD_YES;
}

/* A proxy and allotd must not disagree on where a request ends. */
static bool check_framing(const Exchange *exchange, GError **error) {
    const char *encoding = request_header(exchange->request, "transfer-encoding");
    if (encoding &&
        (request_header(exchange->request, "content-length") || g_ascii_strcasecmp(encoding, "chunked") != 0))
        return fail(error, ERROR_INVALID, "bad_header",
                    "send either Content-Length or \"Transfer-Encoding: chunked\"");
    return true;
}

static bool check_open(const Service *service, GError **error) {
    return !service->is_stopping ||
           fail(error, ERROR_UNAVAILABLE, "stopping", "allotd is stopping: try again shortly");
}

static bool check_size(const Request *request, int64_t bytes, GError **error) {
    int64_t most = router_body_bytes_max(request);
    return bytes <= most || fail(error, ERROR_TOO_LARGE, "body_too_large",
                                 "this route takes a body of at most %" PRId64 " bytes", most);
}

static bool fail_to_spool(const Request *request, GError **error) {
    const ApiOptions *options = &request->service->options;
    options->log(LOG_ERR, "cannot store an upload in %s: %s", options->spool_dir, g_strerror(errno));
    return fail(error, ERROR_UNAVAILABLE, "spool_unavailable",
                "allotd has no room for the upload: its log says why");
}

static bool open_spool(Request *request, GError **error) {
    g_autofree char *path = g_build_filename(request->service->options.spool_dir, "upload-XXXXXX", NULL);
    int file = mkostemp(path, O_CLOEXEC);
    if (file < 0)
        return fail_to_spool(request, error);
    unlink(path);
    request->upload = fdopen(file, "w+");
    return request->upload || fail_to_spool(request, error);
}

static bool prepare_for_body(Exchange *exchange, int64_t declared_bytes, GError **error) {
    Request *request = exchange->request;
    bool is_upload = request->route->flags & ROUTE_UPLOAD;
    if (!is_upload && declared_bytes <= BODY_BYTES_SMALL && !request_header(request, "transfer-encoding"))
        return true;
    if (!router_admit(request, error) || !check_size(request, declared_bytes, error))
        return false;
    exchange->is_admitted = request->caller.role != ROLE_NONE;
    return !is_upload || open_spool(request, error);
}

Exchange *exchange_begin(Service *service, struct MHD_Connection *connection, const char *method,
                         const char *path) {
    Exchange *exchange = g_new(Exchange, 1);
    *exchange = (Exchange){request_new(service), connection};
    Request *request = exchange->request;
    request->method = request_keep(request, g_strdup(method), g_free);
    MHD_get_connection_values(connection, MHD_HEADER_KIND, add_value, exchange);
    /* An answer before the body also closes the connection. */
    exchange->should_answer_now = exchange->failure || !check_framing(exchange, &exchange->failure) ||
                                  !check_open(service, &exchange->failure);
    if (exchange->should_answer_now)
        return exchange;
    const char *length = request_header(request, "content-length");
    int64_t declared_bytes = length ? g_ascii_strtoll(length, NULL, 10) : 0;
    MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, add_value, exchange);
    if (!exchange->failure && router_find(request, path, &exchange->failure))
        prepare_for_body(exchange, declared_bytes, &exchange->failure);
    exchange->should_answer_now =
        exchange->failure && (request_header(request, "expect") || declared_bytes > DROPPED_BYTES_MAX);
    return exchange;
}

static bool store(Request *request, const char *data, size_t length, GError **error) {
    if (request->upload)
        return fwrite(data, 1, length, request->upload) == length || fail_to_spool(request, error);
    g_string_append_len(request->content, data, (gssize)length);
    return true;
}

bool exchange_receive(Exchange *exchange, const char *data, size_t length) {
    exchange->received_bytes += (int64_t)length;
    if (!exchange->failure && check_size(exchange->request, exchange->received_bytes, &exchange->failure))
        store(exchange->request, data, length, &exchange->failure);
    exchange->dropped_bytes += exchange->failure ? (int64_t)length : 0;
    return exchange->dropped_bytes <= DROPPED_BYTES_MAX;
}

typedef struct {
    Request *request;
    struct MHD_Connection *connection;
    size_t sent_bytes; /* of request->reply.bytes */
} Stream;

/* libmicrohttpd counts the time that allotd takes as the client's silence. This starts the count again. */
static void restart_timeout(struct MHD_Connection *connection) {
    unsigned timeout_s =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_TIMEOUT)->connection_timeout;
    MHD_set_connection_option(connection, MHD_CONNECTION_OPTION_TIMEOUT, 0U);
    MHD_set_connection_option(connection, MHD_CONNECTION_OPTION_TIMEOUT, timeout_s);
}

static bool refill(Stream *stream) {
    Request *request = stream->request;
    g_autoptr(GError) error = NULL;
    GString *chunk = g_string_new(NULL);
    bool is_produced = request->reply.produce(request, chunk, &error);
    reply_bytes(request, request->reply.media_type, g_string_free_to_bytes(chunk));
    stream->sent_bytes = 0;
    restart_timeout(stream->connection);
    if (error)
        problem_log(request, error);
    return is_produced;
}

/* A failure cuts the connection before the last chunk, so that no client mistakes a partial reply for a
 * complete one. */
static ssize_t read_stream(void *context, G_GNUC_UNUSED uint64_t position, char *block, size_t room) {
    Stream *stream = context;
    if (stream->sent_bytes == g_bytes_get_size(stream->request->reply.bytes) && !refill(stream))
        return MHD_CONTENT_READER_END_WITH_ERROR;
    size_t size;
    const char *data = g_bytes_get_data(stream->request->reply.bytes, &size);
    if (size == 0)
        return MHD_CONTENT_READER_END_OF_STREAM;
    size_t length = MIN(room, size - stream->sent_bytes);
    memcpy(block, data + stream->sent_bytes, length);
    stream->sent_bytes += length;
    return (ssize_t)length;
}

static struct MHD_Response *create(struct MHD_Connection *connection, Request *request) {
    if (request->reply.produce)
        return MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, BLOCK_BYTES, read_stream,
                                                 g_memdup2(&(Stream){request, connection}, sizeof(Stream)),
                                                 g_free);
    size_t size;
    const void *data = g_bytes_get_data(request->reply.bytes, &size);
    return MHD_create_response_from_buffer(size, (void *)data, MHD_RESPMEM_PERSISTENT);
}

static bool queue_response(struct MHD_Connection *connection, Request *request) {
    struct MHD_Response *response = create(connection, request);
    if (!response)
        return false;
    MHD_add_response_header(response, "Content-Type", request->reply.media_type);
    MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
    if (!json_object_get(request->reply.headers, "Cache-Control"))
        MHD_add_response_header(response, "Cache-Control", "no-store");
    const char *name;
    json_t *value;
    json_object_foreach (request->reply.headers, name, value)
        MHD_add_response_header(response, name, json_string_value(value));
    bool is_queued = MHD_queue_response(connection, (unsigned)request->reply.status, response) == MHD_YES;
    MHD_destroy_response(response);
    return is_queued;
}

static bool run(Request *request, GError **error) {
    if (request->upload && fseek(request->upload, 0, SEEK_SET) != 0)
        return fail_to_spool(request, error);
    return router_run(request, error);
}

bool exchange_answer(Exchange *exchange) {
    Request *request = exchange->request;
    int64_t began_us = g_get_monotonic_time();
    if (exchange->failure || !run(request, &exchange->failure)) {
        throttle_refusal(
            request,
            MHD_get_connection_info(exchange->connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr,
            &exchange->failure);
        problem_reply(request, exchange->failure);
    }
    request_metrics_add(request->route, request->reply.status, g_get_monotonic_time() - began_us);
    return queue_response(exchange->connection, request);
}

size_t exchange_reply_bytes(const Exchange *exchange) {
    GBytes *bytes = exchange->request->reply.bytes;
    return bytes ? g_bytes_get_size(bytes) : 0;
}

void exchange_free(Exchange *exchange) {
    if (!exchange)
        return;
    bool was_large = exchange_reply_bytes(exchange) > LARGE_REPLY_BYTES;
    request_free(exchange->request);
    /* Its JSON was ten times as large, in pieces that malloc would keep, once for each thread's arena. */
    if (was_large)
        malloc_trim(0);
    g_clear_error(&exchange->failure);
    g_free(exchange);
}
