/* Taking back a journal entry by a new one. To make a kind undoable, add its row to the table in undo.c. */
#pragma once

#include "api/handler.h"

/* The entry to take back. Nobody else is undoing it. */
typedef struct {
    int64_t id;
    const char *kind;
    int32_t account, resource; /* 0 where it concerns no single one */
    const json_t *detail;
} UndoneEntry;

/* Touches the accounts, takes the act back, and journals that with the kind "undo" and with `undoes`. Gives
 * the new entry's id, or 0. */
typedef int64_t Undo(Request *request, const UndoneEntry *entry, GError **error);

Undo undo_grant_change, undo_grant_import, undo_transfer, undo_charge, undo_opening;
Undo undo_refund, undo_move, undo_repricing;
