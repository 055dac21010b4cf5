/* The journal of admins' acts. */
#pragma once

#include "lib/db/db.h"

/* Ids, each 0 for none. With neither, allotd itself acted. */
typedef struct {
    int32_t token, user;
} Actor;

/* Who does something, and why. */
typedef struct {
    Actor actor;
    const char *reason;
    int64_t part_of; /* the parent entry, if this is one of its parts */
} Act;

typedef struct {
    const char *kind; /* "grant", "transfer", "refund", ... */
    Actor actor;
    int32_t account, resource; /* 0 where it concerns no single one */
    const char *reason;
    const json_t *detail; /* amounts and dates as the API writes them, people by id; may be NULL */
    int64_t undoes;       /* an entry can be undone once: a second try fails as "duplicate" */
    int64_t id;           /* from journal_reserve, or 0 */
} Entry;

/* Gives the new entry's id, or 0. */
int64_t journal_add(Db *db, const Entry *entry, GError **error);

/* An id for an entry that can be written only after the work that it describes. Gives 0 on failure. */
int64_t journal_reserve(Db *db, GError **error);

/* With no round trip. Later statements find its id as currval('entries_id_seq'). */
void journal_queue(Db *db, const Entry *entry);
