/* Whether a reservation has paid for a job. daemon/tasks/reservations.c reads and charges the reservations.
 */
#pragma once

#include "lib/ingest/revise.h"

#define HOLD_RESERVATION_UNREAD "reservation_unread"

/* Sets RUN_PREPAID on a job that ran, runs or waits in a reservation while that is paid for. `*is_unread`
 * says that its reservation is not known yet, and so may turn out to be such a one. It may be NULL. */
bool ingest_mark_prepaid(Ingest *ingest, Run *run, bool is_new, bool *is_unread, GError **error);
