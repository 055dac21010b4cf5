/* The first key of each advisory lock. The second is a cluster's id, or 0. */
#pragma once

#include "lib/db/db.h"

typedef enum {
    LOCK_START = 862001, /* migrating, and registering clusters */
    LOCK_NAMES,          /* shared by all that turn names into ids; see names_lock */
    LOCK_POLLER,         /* held for as long as a daemon polls the cluster */
    LOCK_INGEST,         /* held by each transaction that writes the cluster's runs, but for a correction */
    LOCK_ENFORCER,       /* held for as long as a daemon enforces the cluster's policy */
    LOCK_TREE,           /* held by whoever changes an account's parent, so that no cycle can form */
    LOCK_LANE,           /* one for each lane: held by the one import whose batches may share LOCK_INGEST */
    LOCK_WATCHER,        /* held for as long as a daemon looks for what to alert of */
    LOCK_EVENTS,         /* held by each transaction that adds events */
    LOCK_CORRECTION,     /* held by a refund, a move or an undo; shared by all else that alters stored runs */
} LockKind;

enum {
    LOCK_SILENCE_MAX_S = 20 /* after which an allotd counts as frozen, and loses the locks that others want */
};

/* Until the transaction ends. Queued: the next statement runs once the lock is held. */
void lock_exclusive(Db *db, LockKind kind, int32_t cluster);
void lock_shared(Db *db, LockKind kind, int32_t cluster);

/* Commits what the transaction has done, and begins another that has its locks, with no gap. The first is
 * durable once the second is. A failure also releases the session's locks. */
bool lock_commit_and_keep(Db *db, GError **error);

/* Until lock_release_all. */
bool lock_try(Db *db, LockKind kind, int32_t cluster, bool *is_held, GError **error);
void lock_release_all(Db *db);

/* Until the connection ends, which it does once it has been silent for LOCK_SILENCE_MAX_S. */
bool lock_try_for_session(Db *db, LockKind kind, int32_t cluster, bool *is_held, GError **error);

/* Queued. From now on the connection may be silent for this much longer. */
void lock_excuse_silence(Db *db, int64_t seconds);
