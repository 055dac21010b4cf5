/* Adds what runs used to the runs that are stored. It changes no price. */
#pragma once

#include "lib/ingest/ingest.h"

/* Takes processor time, memory, GPU use, energy and the eligible time from records that were read with their
 * steps. It is one transaction, and skips a record whose run is not stored. */
bool ingest_measure(Ingest *ingest, const OpenJob *records, size_t count, GError **error);
