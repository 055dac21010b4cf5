#include "api/http/response.h"

#include "api/frame/problem.h"

#include <string.h>

enum {
    BLOCK_BYTES = 1 << 15
};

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

/* A failure cuts the connection before the last chunk, so that no client takes a part for the whole. */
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

bool response_queue(struct MHD_Connection *connection, Request *request) {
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
