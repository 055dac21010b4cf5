/* Reads and changes a cluster's associations with sacctmgr. Every name must have passed
 * slurm_name_problem, because sacctmgr takes an empty name for all. */
#pragma once

#include "daemon/source/sacctmgr.h"

typedef struct {
    int64_t id;
    const char *account, *user, *partition, *parent; /* "" where it does not apply */
    int64_t max_submit;                              /* MaxSubmitJobs, or -1 */
    bool is_default;
    bool is_deleted; /* since it was read */
} Association;

typedef struct {
    GPtrArray *all;
    GHashTable *by_key;  /* by association_key. One for all partitions hides those for a single one */
    GHashTable *below;   /* a GPtrArray of its users and sub-accounts, by an account's name */
    GHashTable *by_user; /* a GPtrArray */
    bool keeps_capitals; /* some user's name has one, so slurmdbd.conf has PreserveCaseUser */
    SacctmgrTable *table;
} SlurmTree;

char *association_key(const char *account, const char *user);

SlurmTree *slurm_tree_read(const ClusterSettings *cluster, Bounds bounds, GError **error);
void slurm_tree_free(SlurmTree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SlurmTree, slurm_tree_free)

/* NULL if there is none. */
Association *slurm_tree_find(const SlurmTree *tree, const char *account, const char *user);

/* A line of Slurm's log of transactions that added an association. */
typedef struct {
    int64_t association, transaction, at;
} Addition;

/* The last Addition of each association from about `since` on, by a pointer to its id. */
GHashTable *sacctmgr_additions(const ClusterSettings *cluster, Bounds bounds, int64_t since, GError **error);

/* `names` are separated by commas. */
bool sacctmgr_add_accounts(const ClusterSettings *cluster, Bounds bounds, const char *names,
                           const char *parent, GError **error);
bool sacctmgr_add_users(const ClusterSettings *cluster, Bounds bounds, const char *names, const char *account,
                        GError **error);

/* `setting` is such as "parent=physics". */
bool sacctmgr_modify(const ClusterSettings *cluster, Bounds bounds, const Association *association,
                     const char *setting, GError **error);

bool sacctmgr_set_default(const ClusterSettings *cluster, Bounds bounds, const Association *association,
                          GError **error);

/* An account takes all that is below it along. Fails as "in_use" while jobs or its user need it. */
bool sacctmgr_delete(const ClusterSettings *cluster, Bounds bounds, const Association *association,
                     GError **error);

/* Slurm keeps a record of an account apart from its associations. This deletes the record, if
 * sacctmgr_add_accounts made it and no cluster has the account. */
bool sacctmgr_delete_unused_account(const ClusterSettings *cluster, Bounds bounds, const char *account,
                                    GError **error);
