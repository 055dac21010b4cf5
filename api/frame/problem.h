/* The one place where an error becomes an answer: an RFC 9457 problem document. */
#pragma once

#include "api/frame/request.h"

/* Replaces whatever reply the request had. */
void problem_reply(Request *request, const GError *error);

/* The document alone. It also calls problem_log. */
json_t *problem_json(const Request *request, const GError *error);

/* Logs an error that is the daemon's and not the caller's. */
void problem_log(const Request *request, const GError *error);
