/* Which QOS and partitions each Slurm account may use. */
#pragma once

#include "daemon/source/slurm.h"

typedef struct SlurmAccess SlurmAccess;

/* Keeps a reference to `slurm`, which must have been read with users and QOS. */
SlurmAccess *access_new(SlurmAccounts *slurm);
void access_free(SlurmAccess *access);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SlurmAccess, access_free)

/* Changes when any answer below, a partition or a TRES may have changed. */
const char *access_digest(const SlurmAccess *access);

/* The names of the QOS that the account or any of its own users has, or NULL. */
const GPtrArray *access_qos_of(const SlurmAccess *access, const char *account);

/* Limits by Unix group are unknown here, and count as open. */
bool access_allows(const SlurmAccess *access, const SlurmPartition *partition, const char *account,
                   const char *qos);

/* Whether a job of this member could come under the QOS, by choice or through its partition. With a `user`
 * of "", a job of anyone in or below the account. */
bool access_reaches_qos(const SlurmAccess *access, const char *account, const char *user, const char *qos);
