/* Who is at the other end of a TCP connection. Any user of a login node can listen on allotd's port, while it
 * is down or on another loopback address. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* For a connection that has been answered on: a uid, or -1 unless its other end is on this host. */
int64_t peer_owner(int connection);

/* For a new one to loopback: whether the kernel names someone but the caller, a system account or the user
 * allot. */
bool peer_is_stranger(int connection);
