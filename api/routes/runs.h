/* Stored runs, as the API shows them. */
#pragma once

#include "api/routes/handler.h"
#include "lib/ledger/runs/runs.h"

/* A run's `id` in the API: its key, as text. */
json_t *run_id_json(RunKey key);

/* Fails as "unknown_run" for text that is no such id. It does not look for the run. */
bool run_id_parse(const char *text, RunKey *key, GError **error);
