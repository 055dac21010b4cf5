/* Erasing a person. Their id stays, and with it every total. names_want_user knows their old jobs again. */
#pragma once

#include "lib/db/db.h"

/* In an erased person's runs, this replaces a group that had their name. */
#define ERASED_GROUP "(erased)"

typedef struct {
    char stand_in[32]; /* their name from now on */
    int64_t runs;
    char remains[256]; /* in words, the things that have the name and are not theirs alone; or empty */
} Erased;

/* The caller holds names_lock_for_change. Free text that this transaction has written is covered too. */
bool person_erase(Db *db, int32_t user, Erased *erasure, GError **error);
