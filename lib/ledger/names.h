/* Text that the ledger stores once and refers to by id. A Names caches both directions, and asks the
 * database for all that it lacks in one go: want many, sync once, then read the records. */
#pragma once

#include "lib/db/db.h"

typedef enum {
    NAME_RESOURCE,
    NAME_ACCOUNT, /* any spelling or old name leads to the account */
    NAME_USER,
    NAME_PARTITION_QOS,
    NAME_SOURCE_ACCOUNT,
    NAME_JOB_RESOURCES,
    NAME_KINDS,
} NameKind;

/* One half is missing until names_sync. It lives until the cache is cleared. */
typedef struct {
    int32_t id;
    char *key;
    char **fields; /* see name_field */
} Name;

typedef struct Names Names;

Names *names_new(void);
void names_free(Names *names);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Names, names_free)

/* Call at the start of a transaction that stores ids. It keeps out merges and erasures until the transaction
 * ends, and clears a cache that is outdated or too large. */
bool names_lock(Names *names, Db *db, GError **error);

/* The same without the lock, for a reader: a long one would keep a merge waiting, and charging behind it. */
bool names_refresh(Names *names, Db *db, GError **error);

/* For a merge, a rename or an erasure: waits for those transactions, and invalidates every cache. */
void names_lock_for_change(Db *db);

/* Call after a rollback, which may have deleted cached ids. */
void names_clear_cache(Names *names);

const Name *names_want(Names *names, NameKind kind, const char *key);
const Name *names_want_id(Names *names, NameKind kind, int32_t id);

/* After names_lock: the person who had this name on a cluster at that instant, who may since have been
 * erased. NULL for a `name` that is NULL or empty. By id, a user's field 0 is the name without its realm. */
const Name *names_want_user(Names *names, const char *name, const char *realm, int64_t instant);
bool names_is_erased(const Names *names, int32_t user);

/* The same for a person on a list, such as Slurm's associations or a sheet. A list may be older than an
 * erasure, so `user` is NULL for an erased name until something else, such as a new job, has brought it back.
 */
bool names_want_listed_user(Names *names, Db *db, const char *name, const char *realm, const Name **user,
                            GError **error);

/* With `create`, keys that are new are created; without, their id stays 0. */
bool names_sync(Names *names, Db *db, bool create, GError **error);

/* One key's id, or 0, at once and without making it. */
bool names_find(Names *names, Db *db, NameKind kind, const char *key, int32_t *id, GError **error);

/* One key's id, with no cache. */
bool name_id(Db *db, NameKind kind, const char *key, bool create, int32_t *id, GError **error);

/* Keys of several fields, any of which may be NULL. A field past the key's end is NULL too. */
void name_key_add(GString *key, const char *field);
const char *name_field(const Name *name, int index);
