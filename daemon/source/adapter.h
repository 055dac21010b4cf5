/* The two ways to a cluster's accounts: libslurm in allot-slurm, and Slurm's commands. An adapter only reads
 * and writes. What must be checked before a change, and read back after it, is in slurm.c. Both answer with
 * the rows that daemon/slurm/operations.h lists. */
#pragma once

#include "daemon/source/helper.h"

typedef struct {
    const ClusterSettings *cluster;
    Bounds bounds;
    HelperRowHandler *handler;
    void *context;
} SlurmCall;

typedef struct {
    /* NULL for all. They only save work: an adapter may give other accounts too. */
    const char *const *accounts;
    bool with_users, with_defaults, with_coordinators, with_qos, with_qos_limits, with_tres, with_config;
} AccountsQuery;

typedef struct {
    const int64_t *ids; /* of associations: all of accounts, or all of users */
    size_t id_count;    /* never 0, which Slurm would take for all */
    bool is_of_users;
    const char *name; /* GrpJobs, Fairshare, Priority or a TRES */
    bool is_tres;
    int64_t value; /* -1 clears it */
} LimitChange;

typedef struct {
    bool (*check_access)(const SlurmCall *call, GError **error);
    bool (*list_accounts)(const SlurmCall *call, const AccountsQuery *query, GError **error);
    bool (*set_default)(const SlurmCall *call, const char *user, const char *account, GError **error);
    bool (*set_limit)(const SlurmCall *call, const LimitChange *change, GError **error);
    bool (*list_changes)(const SlurmCall *call, const char *account, GError **error);
    bool (*get_rights)(const SlurmCall *call, const char *user, GError **error);
    bool (*look_up_users)(const SlurmCall *call, json_t *uids, GError **error);
} SlurmAdapter;

extern const SlurmAdapter helper_adapter, commands_adapter;
