/* The part of a write that changes the tree of accounts. Hold LOCK_TREE. */
#pragma once

#include "api/routes/notices.h"

bool changes_tree(const json_t *changes);

/* Applies the body's parent and includes_children to the locked request->account. `detail` is of the journal
 * entry: see TreeMove. */
bool change_tree(Request *request, json_t *detail, json_t *notices, GError **error);

/* Reverses what an entry with this detail did to the tree, if anything. */
bool undo_tree_change(Request *request, int32_t account, const json_t *detail, GError **error);

/* Turns includes_children on, with a journal entry. Call tree_relink afterwards. */
bool begin_branch(Request *request, int32_t top, GError **error);

/* Locks both accounts and those above them, so that the reply's effects show the pools that gain or lose
 * usage. */
bool lock_paths(Request *request, int32_t account, int32_t other, GError **error);

/* `real_grants` is from tree_real_grants. */
bool notice_new_budgets(json_t *notices, Request *request, DbTable *real_grants, GError **error);
