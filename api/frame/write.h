/* Writes. The frame runs the handler in a transaction, rolls back a dry run, honours Idempotency-Key, and
 * adds `dry_run` and any missing `effects` to the object that the handler gives. The handler may be run
 * again, after a deadlock or for a repeated key, and then be rolled back: it must change nothing but the
 * database. A statement whose rows it does not need should go through db_queue, which costs no round trip. */
#pragma once

#include "api/frame/request.h"

typedef struct {
    int32_t account;
    const char *resource; /* or NULL for whichever of its pools turn out to change */
} PoolToLock;

/* Call before changing anything that the balances depend on. It locks the accounts, gives them new versions
 * and notes today's balances, for the reply's `effects`. Name all accounts in one call where you can. */
bool write_lock_pools(Request *request, const PoolToLock *pools, size_t count, GError **error);
bool write_lock(Request *request, int32_t account, const char *resource, GError **error);

/* The same for a GArray of ids, in the shape of an AccountWatch whose context is the request. */
bool write_lock_accounts(const GArray *accounts, void *request, GError **error);

#define REASON_FIELD                                                                                         \
    { "reason", FIELD_TEXT, FIELD_REQUIRED }
#define OPTIONAL_REASON                                                                                      \
    { "reason", FIELD_TEXT }

/* The caller, with the body's `reason` or, where the body is a file, the query's. */
Act request_act(const Request *request);

/* An entry of that act, for the path's {account}. */
Entry act_entry(const Request *request, const char *kind, const json_t *detail);

/* Queues such an entry, for a reply that does not name it. Takes `detail`. */
void act_journal(Request *request, const char *kind, json_t *detail);

/* Journals the act, and gives `reply` with the entry's id added. Takes `detail` and `reply`, which is NULL
 * after a failure. */
json_t *reply_with_entry(Request *request, const char *kind, json_t *detail, json_t *reply, GError **error);

/* A member of the reply that may be long. Each item is taken and kept as text, at a tenth of its tree's size.
 */
void write_list_begin(Request *request, const char *name);
void write_list_add(Request *request, json_t *item);

/* For the frame. */
extern const Field write_fields[];
json_t *write_run(Request *request, GError **error);
