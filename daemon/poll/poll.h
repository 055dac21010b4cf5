/* The poll loop of one cluster. */
#pragma once

#include "daemon/poll/session.h"

/* Polls until the session's `stop` is set. Setting `poll_now` makes it probe the source and poll at once.
 * Returns whether it completed a poll. */
bool poll_run(PollSession *session, atomic_bool *poll_now);
