/* The first key of each advisory lock. The second is a cluster's id, or 0. */
#pragma once

#include "lib/db/db.h"

typedef enum {
    LOCK_START = 862001, /* migrating, and registering clusters */
    LOCK_NAMES,          /* shared by all that turn names into ids; see names_lock */
    LOCK_POLLER,         /* held for as long as a daemon polls the cluster */
    LOCK_INGEST,         /* held by each transaction that writes new or open runs */
    LOCK_ENFORCER,       /* held for as long as a daemon enforces the cluster's policy */
    LOCK_TREE,           /* held by whoever changes an account's parent, so that no cycle can form */
    LOCK_WATCHER,        /* held for as long as a daemon looks for what to alert of */
    LOCK_EVENTS,         /* held by each transaction that adds events */
    LOCK_CORRECTION,     /* held by each transaction that alters stored runs */
    LOCK_BILLING,        /* held by each transaction that changes prices or terms, or closes a month */
} LockKind;

enum {
    LOCK_SILENCE_MAX_S = 20 /* after which an allotd counts as frozen, and loses the locks that others want */
};

/* Until the transaction ends. Queued: the next statement runs once the lock is held. */
void lock_exclusive(Db *db, LockKind kind, int32_t cluster);
void lock_shared(Db *db, LockKind kind, int32_t cluster);

/* Until the connection ends, which it does once it has been silent for LOCK_SILENCE_MAX_S. */
bool lock_try_for_session(Db *db, LockKind kind, int32_t cluster, bool *is_held, GError **error);

/* Queued. From now on the connection may be silent for this much longer. */
void lock_excuse_silence(Db *db, int64_t seconds);
