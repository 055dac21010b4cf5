/* One request on its way in from libmicrohttpd, and its reply on the way out. */
#pragma once

#include "api/frame/request.h"

#include <microhttpd.h>

typedef struct {
    Request *request;
    struct MHD_Connection *connection;
    GError *failure; /* the answer, once there is one; what more of the body comes is dropped */
    int64_t received_bytes, dropped_bytes;
    bool is_admitted; /* a known caller is sending a large body */
    bool should_answer_now;
} Exchange;

/* When the headers have come. */
Exchange *exchange_begin(Service *service, struct MHD_Connection *connection, const char *method,
                         const char *path);

/* False where the connection must be closed. */
bool exchange_receive(Exchange *exchange, const char *data, size_t length);
bool exchange_answer(Exchange *exchange);

/* The size of the answer, or of the first part of one that streams. */
size_t exchange_reply_bytes(const Exchange *exchange);

void exchange_free(Exchange *exchange);
