/* A cache of users by uid. Only a cluster knows its uids, so the cluster's poller fills the cache. */
#pragma once

#include "lib/db/db.h"

#define UID_TASK "look_up_uids"

typedef struct {
    char *name;       /* with its realm, or NULL */
    char *groups;     /* those that make staff, with their realm and with commas between; or NULL */
    bool is_disputed; /* the clusters give different names */
    bool is_complete; /* every one of them has answered */
} UidAnswer;

void uid_answer_clear(UidAnswer *answer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(UidAnswer, uid_answer_clear)

/* `clusters` is a SQL array of ids. An answer that is too old to trust counts as none. */
bool uid_find(Db *db, const char *clusters, uint32_t uid, UidAnswer *answer, GError **error);

/* Starts a UID_TASK for each cluster, unless that has just been done. */
bool uid_ask(Db *db, const char *clusters, uint32_t uid, GError **error);

typedef enum {
    UIDS_ASKED_FOR,
    UIDS_OF_STAFF, /* by a group */
    UIDS_IN_USE,
} UidChoice;

json_t *uids_to_look_up(Db *db, int32_t cluster, UidChoice choice, GError **error);

/* `names` has three columns: the uid, its name with no realm, and its groups as UidAnswer has them. */
bool uids_store(Db *db, int32_t cluster, DbTable *names, GError **error);
