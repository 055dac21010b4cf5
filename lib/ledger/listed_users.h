/* The people whom a list names, such as Slurm's associations or a sheet. A list may be older than an erasure,
 * so an erased person's name counts only once something else, such as a new job, has brought it back. */
#pragma once

#include "lib/ledger/names.h"

/* After names_lock: names_want_user, or NULL in `user` for a person who stays erased. */
bool names_want_listed_user(Names *names, Db *db, const char *name, const char *realm, const Name **user,
                            GError **error);
