/* Hands a request's reply to libmicrohttpd. The request must last until it has been sent. */
#pragma once

#include "api/frame/request.h"

#include <microhttpd.h>

bool response_queue(struct MHD_Connection *connection, Request *request);
