/* The limit on failed sign-ins. It slows only answers that are refusals already: many people share a login
 * node's or a proxy's address, and none of them can lock the others out. */
#pragma once

#include "api/frame/request.h"

#include <sys/socket.h>

/* Counts a refused credential. Past the limit it waits, and turns `failure` into "too_many_failures". */
void throttle_refusal(Request *request, const struct sockaddr *client, GError **failure);
