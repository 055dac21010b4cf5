/* Tokens: random secrets, of which the ledger keeps only digests. */
#pragma once

#include "lib/ledger/journal.h"

typedef struct {
    const char *name, *role;
    const char *reason;     /* for the journal, or NULL */
    int32_t user, cluster;  /* for the roles user and ingest; else 0 */
    const json_t *accounts; /* an array of globs, or NULL for all */
    int64_t expires_at;     /* or 0 */
} TokenRequest;

/* Stores a new token, journals that, and gives its secret. Call it in a transaction. */
char *token_create(Db *db, const TokenRequest *token, Actor actor, int32_t *id, GError **error);

/* Journals that too, unless there is no such token or it is revoked already. */
bool token_revoke(Db *db, int64_t id, const Act *act, GError **error);

/* 256 random bits, as text. */
char *token_new_secret(GError **error);
char *token_digest(const char *secret);

/* Whether one has ever been made. */
bool tokens_exist(Db *db, bool *exist, GError **error);
