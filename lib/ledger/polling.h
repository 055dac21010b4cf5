/* What a cluster's poller keeps in the cluster's row. */
#pragma once

#include "lib/db/db.h"

/* Both are new references to objects. */
bool polling_load(Db *db, int32_t cluster, json_t **cursor, json_t **status, GError **error);

typedef struct {
    const json_t *cursor, *status;
    int64_t complete_from, complete_through; /* 0 until known */
    const char *last_error;
} Polling;

/* Writes nothing where nothing differs. Fails after a restore, whose older cursor must stand. */
bool polling_save(Db *db, int32_t cluster, const Polling *polling, GError **error);
