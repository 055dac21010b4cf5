/* The tree of accounts: see docs/tree.md. Parents and `includes_children` are the facts. The tables
 * branch_links and branch_days follow from them, so that a pool reads one row a day for all below it. */
#pragma once

#include "lib/db/db.h"

enum {
    TREE_LEVELS_MAX = 20
};

/* To change the tree, hold LOCK_TREE, make the changes, and then call tree_relink with their accounts. */

typedef struct {
    int32_t account;
    int32_t parent; /* 0 for none */
    Day from;       /* never after today. DAY_NONE: the beginning for a first parent, or else today */
    Day today;
    int32_t cluster; /* whose associations say so, or 0 for a person */
    bool is_default; /* any cluster's associations may change it */
    json_t *detail;  /* of the journal entry, or NULL. It gets `earlier_parents`, for tree_restore_parents */
} TreeMove;

/* Fails as "parent_cycle", "tree_too_deep" or "budget_leaves_branch", and then has changed nothing. */
bool tree_move(Db *db, TreeMove move, GError **error);

/* Whether it is one of those three. */
bool tree_is_refusal(const GError *error);

/* Undoes a move. Grants that it made budgets are real hours again, so the caller must check that no grant at
 * or below the account has changed since. Roll back after a failure. */
bool tree_restore_parents(Db *db, int32_t account, const json_t *earlier_parents, Day today, GError **error);

/* Fails as "budget_leaves_branch" where ending a branch would free a budget that is live on `live_from` or
 * later. DAY_NONE skips that check. */
bool tree_set_includes_children(Db *db, int32_t account, bool is_on, Day live_from, GError **error);

/* Fails in the same way if the account, or one below it, has such a grant. */
bool tree_check_no_budgets(Db *db, int32_t account, Day live_from, GError **error);

/* Locks these accounts, all below them and all above, and brings the derived tables up to date. */
bool tree_relink(Db *db, DbTable *accounts, GError **error);
bool tree_relink_one(Db *db, int32_t account, GError **error);

/* Queued. Takes the locked accounts out of the derived tables, until tree_relink. Those below them must be
 * among them. */
void tree_unlink(Db *db, DbTable *accounts);

/* The accounts that tree_relink would handle. */
DbTable *tree_accounts_to_relink(Db *db, DbTable *accounts, GError **error);

/* Queued. Call with -1 before, and with 1 after, changing an opening balance of the locked account. */
void tree_count_usage(Db *db, int32_t account, int sign);

/* Call after writing grants. `pools` has the account and the resource of each, before and after, and
 * `standing` the ids of those that are not revoked. Fails as "budget_leaves_branch" for a budget of a former
 * branch. */
bool tree_follow_grants(Db *db, DbTable *standing, DbTable *pools, GError **error);

/* Fails in the same way if hours that pass between these accounts would stop being a budget of their branch.
 */
bool tree_check_passing(Db *db, int32_t giver, int32_t receiver, GError **error);

/* Queued. Notes that the account's budgets have lost their branch, and with them those below it. */
void tree_note_former_budgets(Db *db, int32_t account);

/* Before a change: the live grants at or below two accounts that are no budgets. `other` may be 0. */
DbTable *tree_real_grants(Db *db, int32_t account, int32_t other, Day today, GError **error);

/* After it: if some of them have become budgets, one row with the branch's `top` and their `accounts`. */
DbRows *tree_new_budgets(Db *db, DbTable *real_grants, GError **error);
