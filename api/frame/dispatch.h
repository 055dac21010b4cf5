/* Answering a request whose route is known. */
#pragma once

#include "api/frame/request.h"

/* What anyone may send before showing who they are. */
#define BODY_BYTES_SMALL (INT64_C(16) << 10)

int64_t dispatch_body_bytes_max(const Request *request);

/* Before a body that may be large: whether this caller may send it. */
bool dispatch_admit(Request *request, GError **error);

/* Once the body has come: fills in the reply. */
bool dispatch_run(Request *request, GError **error);
