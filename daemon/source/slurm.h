/* A cluster's accounts and users in Slurm. Each call runs allot-slurm once and blocks, from any thread. Names
 * are the cluster's own, with no realm. With a source other than slurmdbd they fail as "needs_slurmdbd". */
#pragma once

#include "daemon/source/helper.h"

enum {
    SLURM_NO_LIMIT = -1, /* as read: none is set. As written: clear it */
    SLURM_KEEP = -2,
};

typedef struct {
    const char *account;
    const char *user;      /* NULL for the account's own */
    const char *partition; /* NULL unless it is for one partition alone */
    const char *parent;    /* of an account; NULL for a user and for root */
    bool is_default;       /* this is the user's default account */

    /* NULL unless asked for. Those that apply, inherited ones too: "long,normal". */
    const char *qos, *default_qos;

    /* Only what is set here, and nothing that is inherited. */
    int64_t grp_jobs, priority, fairshare;
    const char *grp_tres; /* "cpu=100,gres/gpu=0", or "" */
} SlurmAssociation;

/* Of the account itself, or of one above it. */
typedef struct {
    const char *account, *user;
} SlurmCoordinator;

/* One that sets GrpJobs or GrpTRES. */
typedef struct {
    const char *name;
    int64_t grp_jobs;
    const char *grp_tres;
    bool is_of_partition;
} SlurmQos;

typedef struct {
    GArray *associations, *coordinators;
    GStringChunk *strings;
    GArray *qos;
    bool ignores_limits; /* slurmctld would apply none of them, by its slurm.conf */
} SlurmAccounts;

void slurm_accounts_free(SlurmAccounts *accounts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SlurmAccounts, slurm_accounts_free)

typedef struct {
    bool with_users; /* and coordinators */
    bool with_qos;   /* with what is inherited, which goes for the priority too */
    bool with_qos_limits;
    bool with_partitions; /* asks slurmctld for `is_of_partition`, which is false where it gives no answer */
} SlurmAccountsWanted;

SlurmAccounts *slurm_get_accounts(const ClusterSettings *cluster, Bounds bounds, SlurmAccountsWanted wanted,
                                  GError **error);

/* Both changes are read back, and fail as "not_applied" where Slurm did not take them. Where an account does
 * not exist or lacks the user, they fail as "no_association" and change nothing. */
bool slurm_set_default_account(const ClusterSettings *cluster, Bounds bounds, const char *user,
                               const char *account, GError **error);

/* Start from SLURM_LIMITS_KEPT. */
typedef struct {
    int64_t grp_jobs, priority, fairshare;
    json_t *grp_tres;      /* such as {"gres/gpu": 0}, or NULL; a TRES that it does not name is kept */
    const char *partition; /* only the association for this one, or with "" for none; NULL for all */
} SlurmLimits;

#define SLURM_LIMITS_KEPT ((SlurmLimits){SLURM_KEEP, SLURM_KEEP, SLURM_KEEP})

/* On the accounts' own associations or, with a `user`, on that member's. `accounts` ends with NULL; an empty
 * list is refused. */
bool slurm_set_limits(const ClusterSettings *cluster, Bounds bounds, const char *const *accounts,
                      const char *user, SlurmLimits limits, GError **error);
