/* The first key of each advisory lock. The second is a cluster's id, or 0. */
#pragma once

#include "lib/ledger/db.h"

typedef enum {
    LOCK_START = 862001, /* migrating, and registering clusters */
    LOCK_NAMES,          /* shared by all that turn names into ids; see names_lock */
    LOCK_POLLER,         /* held for as long as a daemon polls the cluster */
    LOCK_INGEST,         /* held by each transaction that writes the cluster's runs */
    LOCK_ENFORCER,       /* held for as long as a daemon enforces the cluster's policy */
} LockKind;

/* Until the transaction ends. Queued: the next statement runs once the lock is held. */
void lock_exclusive(Db *db, LockKind kind, int32_t cluster);
void lock_shared(Db *db, LockKind kind, int32_t cluster);

/* Until the connection ends. */
bool lock_try_for_session(Db *db, LockKind kind, int32_t cluster, bool *is_held, GError **error);
