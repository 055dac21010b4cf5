/* Reads what the regular polls do not cover, in this order of urgency:
 *
 * - gaps, newest first: the backfill, and the time of an outage;
 * - sweeps of the last day or week, for records that arrived late;
 * - bad ranges, to see whether their records have been fixed;
 * - the slow sweep, for records that arrived up to 90 days late. */
#pragma once

#include "daemon/poll/session.h"

typedef struct History History;

/* Also makes the session's progress follow the cluster's since and until. */
History *history_new(PollSession *session);
void history_free(History *history);

/* Charges a window that has arrived, or starts the next read. It never waits for the source. */
void history_tick(History *history);

/* Records may have arrived late: sweeps at once, and then less and less often. */
void history_sweep_soon(History *history);

/* Stops the current read. If its answers may have been partial, it will start again from its beginning. */
void history_cancel(History *history, bool may_be_partial);
