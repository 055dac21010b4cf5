/* A cache of user names by uid. Only a cluster knows its uids, so the cluster's poller fills the cache. */
#pragma once

#include "lib/db/db.h"

#define UID_TASK "look_up_uids"

typedef struct {
    char *name;       /* with no realm, or NULL; free it */
    bool is_disputed; /* the clusters give different names */
    bool is_complete; /* every one of them has answered */
} UidAnswer;

/* `clusters` is one column of ids. An answer that is too old to trust counts as none. */
bool uid_find(Db *db, DbTable *clusters, uint32_t uid, UidAnswer *answer, GError **error);

/* Starts a UID_TASK for each cluster, unless that has just been done. */
bool uid_ask(Db *db, DbTable *clusters, uint32_t uid, GError **error);

/* An array of the uids that have been asked for or, with `all`, that are in use. */
json_t *uids_to_look_up(Db *db, int32_t cluster, bool all, GError **error);

/* `names` has two columns: the uid, and its name or null. */
bool uids_store(Db *db, int32_t cluster, DbTable *names, GError **error);
