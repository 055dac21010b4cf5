/* Charges each day of a reservation as a run, once the day or the reservation has ended. lib/ingest/prepaid.h
 * makes the jobs inside free. */
#pragma once

#include "daemon/tasks/tasks.h"

/* Notes that charge_reservations is on or off from now on, and sets `reads_reservations`. */
bool reservations_declare(Db *db, ClusterSettings *cluster, GError **error);

bool reservations_are_read(const ClusterSettings *cluster);
bool reservations_charge(const TaskContext *context, GError **error);
