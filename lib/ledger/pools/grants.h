/* Stored grants, and every change to them. The caller has locked the accounts concerned. */
#pragma once

#include "lib/balance/balance.h"
#include "lib/ledger/journal.h"

/* A grant with all that the ledger keeps of it. It borrows its strings. */
typedef struct {
    Grant terms; /* its id is 0 until it is written, and its amount is net of `transferred` */
    int32_t account, resource;
    const char *account_name, *resource_name, *reference;
    Amount rate; /* where terms.is_rate */
    Amount transferred;
    int64_t source; /* the grant that it was transferred from, or 0 */
    int revision;
    bool is_revoked;
} Award;

/* From the columns of the table `grants`, and of the view `awards`. */
Grant grant_from_row(const DbRows *rows, int row);
Award award_from_row(const DbRows *rows, int row);
json_t *award_json(const Award *award);

/* The result holds the award's strings. Fails as "unknown_grant". */
DbRows *award_load(Db *db, int64_t id, Award *award, GError **error);

/* Computes the amount of a rate, then checks the terms. */
bool award_validate(Award *award, GError **error);

/* Whether both give the same pool the same thing. */
bool award_is_same(const Award *a, const Award *b);

typedef struct {
    const char *kind; /* of its entry */
    Award before;     /* all 0 for a new grant */
    Award after;      /* takes its id and revision when it is written */
    int64_t undoes;
    int64_t entry; /* filled in */
} GrantChange;

/* Writes any number of changes in one statement, each with its entry and its revision, and makes the pools
 * that are new. Fails as "stale" where a grant is no longer at the revision of `before`, and as
 * "already_transferred" where it would revoke one end of a transfer. */
bool grants_write(Db *db, GrantChange *changes, size_t count, const Act *act, GError **error);

/* A grant's revisions, oldest first, each with who, when and why. */
json_t *grant_history(Db *db, int64_t id, GError **error);

/* The changes that undo an entry, or those of its parts that are not undone yet. */
typedef struct {
    GArray *changes; /* of GrantChange */
    DbRows *rows;
} GrantPlan;

void grant_plan_clear(GrantPlan *plan);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GrantPlan, grant_plan_clear)

/* Fails as "changed_since" where a later change prevents it. */
bool grants_plan_undo(Db *db, int64_t entry, GrantPlan *plan, GError **error);

/* Writes the plan, and drops the pools that only these grants had made. */
bool grants_undo(Db *db, const GrantPlan *plan, const Act *act, GError **error);
