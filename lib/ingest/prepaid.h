/* Whether a reservation has paid for a job. daemon/tasks/reservations.c reads and charges the reservations.
 */
#pragma once

#include "lib/ingest/revise.h"

#define HOLD_RESERVATION_UNREAD "reservation_unread"

/* Sets RUN_PREPAID on a job that ran, runs or waits in a reservation while that is paid for. `hold` gets a
 * code and a reason if that cannot be known yet. It may be NULL. */
bool ingest_mark_prepaid(Ingest *ingest, Run *run, bool is_new, Price *hold, GError **error);
