/* A cluster's accounts and users in Slurm, with source = slurmdbd or sacct. Each call blocks, from any
 * thread. Names are the cluster's own, with no realm.
 *
 * A limit is named GrpJobs, Fairshare or Priority, or by a TRES of GrpTRES such as gres/gpu. */
#pragma once

#include "daemon/source/command.h"
#include "lib/base/json.h"

enum {
    SLURM_NO_LIMIT = -1 /* as read: none is set. As written: clear it */
};

typedef struct {
    int64_t grp_jobs, priority, fairshare;
    const char *grp_tres; /* "cpu=100,gres/gpu=0", or "" */
} SlurmLimits;

int64_t slurm_limit(const SlurmLimits *limits, const char *name);

/* The text after "NAME=" in a list such as "cpu=100,gres/gpu=0", or NULL. */
const char *slurm_list_value(const char *list, const char *name);

typedef struct {
    const char *account;
    const char *user;      /* NULL for the account's own */
    const char *partition; /* NULL unless it is for one partition alone */
    const char *parent;    /* of an account; NULL for a user and for root */
    bool is_default;       /* this is the user's default account */

    /* NULL unless asked for. Those that apply, inherited ones too: "long,normal". */
    const char *qos, *default_qos;

    /* Only what is set here, and nothing that is inherited. */
    SlurmLimits limits;
    const char *grp_tres_mins; /* "cpu=6000", or "" */

    int64_t id;
} SlurmAssociation;

/* Of the account itself, or of one above it. */
typedef struct {
    const char *account, *user;
} SlurmCoordinator;

/* A QOS that sets GrpJobs or GrpTRES. */
typedef struct {
    const char *name;
    SlurmLimits limits;
} SlurmQos;

/* As in slurm.conf. What is not set is NULL. */
typedef struct {
    const char *name, *qos;
    const char *allow_accounts, *deny_accounts, *allow_qos, *deny_qos;
    const char *tres; /* what its nodes have */
    const char *billing_weights;
} SlurmPartition;

/* Reference-counted. */
typedef struct {
    GArray *associations, *coordinators, *qos;
    GArray *partitions; /* empty until kinds_use_slurm adds the stored ones */
    GPtrArray *tres;    /* the names that Slurm tracks, in lower case and sorted */
    GStringChunk *strings;

    /* By slurm.conf. All are false where allot cannot see it. */
    bool ignores_limits, ignores_qos_lists, ignores_fairshare, ignores_priority;
} SlurmAccounts;

void slurm_accounts_free(SlurmAccounts *accounts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SlurmAccounts, slurm_accounts_free)

typedef struct {
    bool with_users; /* and coordinators */
    bool with_qos;   /* with what is inherited, which goes for the priority too */
    bool with_qos_limits;
} SlurmAccountsWanted;

SlurmAccounts *slurm_get_accounts(const ClusterSettings *cluster, Bounds bounds, SlurmAccountsWanted wanted,
                                  GError **error);

/* Both changes are read back, and fail as "not_applied" where Slurm did not take them. Where an account does
 * not exist or lacks the user, they fail as "no_association" and change nothing. */
bool slurm_set_default_account(const ClusterSettings *cluster, Bounds bounds, const char *user,
                               const char *account, GError **error);

/* One limit of some accounts' own associations or, with a `user`, of that member's. */
typedef struct {
    const char *const *accounts;  /* ends with NULL; an empty list is refused */
    const char *user, *partition; /* "" for none */
    const char *name;
} SlurmLimitTarget;

bool slurm_set_limit(const ClusterSettings *cluster, Bounds bounds, const SlurmLimitTarget *target,
                     int64_t value, GError **error);

/* For one account: whether Slurm's log of transactions shows that an operator or an admin changed the limit
 * last. False if a coordinator did, or if the association has been added again since. */
bool slurm_limit_is_admins(const ClusterSettings *cluster, Bounds bounds, const SlurmLimitTarget *target,
                           bool *is_admins, GError **error);

/* The text that scontrol_read_facts takes. */
char *slurm_get_partitions(const ClusterSettings *cluster, Bounds bounds, GError **error);

typedef struct {
    int64_t uid;
    char *name;   /* NULL where the uid has none */
    GStrv groups; /* never NULL */
} SlurmUser;

/* Of SlurmUser, for a list of uids. It works for any source. The names are those of the host of the cluster's
 * `helper` or else of its `sacct`. */
GArray *slurm_get_users(const ClusterSettings *cluster, Bounds bounds, json_t *uids, GError **error);
