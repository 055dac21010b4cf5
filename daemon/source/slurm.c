#include "daemon/source/slurm.h"

void slurm_accounts_free(SlurmAccounts *accounts) {
    if (!accounts)
        return;
    g_array_unref(accounts->associations);
    g_array_unref(accounts->coordinators);
    g_array_unref(accounts->qos);
    g_string_chunk_free(accounts->strings);
    g_free(accounts);
}

static json_t *names_json(const char *const *names) {
    json_t *array = json_array();
    for (; *names; names++)
        json_array_append_new(array, json_text(*names));
    return array;
}

static const char *keep(SlurmAccounts *accounts, const HelperRow *row, int field) {
    return row->fields[field] ? g_string_chunk_insert_const(accounts->strings, row->fields[field]) : NULL;
}

static bool take_association(SlurmAccounts *all, const HelperRow *row, GError **error) {
    SlurmAssociation association = {.account = keep(all, row, 0),
                                    .user = keep(all, row, 1),
                                    .partition = keep(all, row, 2),
                                    .parent = keep(all, row, 3),
                                    .is_default = g_strcmp0(row->fields[4], "1") == 0,
                                    .qos = keep(all, row, 5),
                                    .default_qos = keep(all, row, 6),
                                    .grp_tres = keep(all, row, 9)};
    if (!association.account || !association.grp_tres)
        return fail(error, ERROR_UNAVAILABLE, "bad_answer", "the helper printed half an association");
    if (!helper_row_number(row, 7, &association.grp_jobs, error) ||
        !helper_row_number(row, 8, &association.priority, error) ||
        !helper_row_number(row, 10, &association.fairshare, error))
        return false;
    g_array_append_val(all->associations, association);
    return true;
}

static bool take_qos(SlurmAccounts *all, const HelperRow *row, GError **error) {
    SlurmQos qos = {keep(all, row, 0), .grp_tres = keep(all, row, 2),
                    .is_of_partition = g_strcmp0(row->fields[3], "1") == 0};
    if (!qos.name || !qos.grp_tres)
        return fail(error, ERROR_UNAVAILABLE, "bad_answer", "the helper printed half a QOS");
    if (!helper_row_number(row, 1, &qos.grp_jobs, error))
        return false;
    g_array_append_val(all->qos, qos);
    return true;
}

static bool take_accounts_row(const HelperRow *row, void *context, GError **error) {
    SlurmAccounts *all = context;
    all->ignores_limits |= g_str_equal(row->kind, "ignores_limits");
    if (g_str_equal(row->kind, "coordinator") && row->fields[0] && row->fields[1]) {
        SlurmCoordinator coordinator = {keep(all, row, 0), keep(all, row, 1)};
        g_array_append_val(all->coordinators, coordinator);
    }
    if (g_str_equal(row->kind, "qos"))
        return take_qos(all, row, error);
    return !g_str_equal(row->kind, "association") || take_association(all, row, error);
}

SlurmAccounts *slurm_get_accounts(const ClusterSettings *cluster, Bounds bounds, SlurmAccountsWanted wanted,
                                  GError **error) {
    g_autoptr(SlurmAccounts) all = g_new(SlurmAccounts, 1);
    *all = (SlurmAccounts){g_array_new(FALSE, FALSE, sizeof(SlurmAssociation)),
                           g_array_new(FALSE, FALSE, sizeof(SlurmCoordinator)), g_string_chunk_new(1 << 14),
                           g_array_new(FALSE, FALSE, sizeof(SlurmQos))};
    json_t *request =
        json_pack("{s:b, s:b, s:b, s:b}", "with_users", wanted.with_users, "with_qos", wanted.with_qos,
                  "with_qos_limits", wanted.with_qos_limits, "with_partitions", wanted.with_partitions);
    return helper_call(cluster, bounds, "associations", request, take_accounts_row, all, error)
               ? g_steal_pointer(&all)
               : NULL;
}

bool slurm_set_default_account(const ClusterSettings *cluster, Bounds bounds, const char *user,
                               const char *account, GError **error) {
    return helper_call(cluster, bounds, "set_default",
                       json_pack("{s:s, s:s}", "user", user, "account", account), NULL, NULL, error);
}

static json_t *limit_json(int64_t limit) {
    return limit == SLURM_KEEP ? NULL : json_integer(limit);
}

bool slurm_set_limits(const ClusterSettings *cluster, Bounds bounds, const char *const *accounts,
                      const char *user, SlurmLimits limits, GError **error) {
    json_t *request =
        json_pack("{s:o, s:o*, s:o*, s:o*, s:O*, s:o*, s:s*}", "accounts", names_json(accounts), "user",
                  user ? json_text(user) : NULL, "grp_jobs", limit_json(limits.grp_jobs), "priority",
                  limit_json(limits.priority), "grp_tres", limits.grp_tres, "fairshare",
                  limit_json(limits.fairshare), "partition", limits.partition);
    return helper_call(cluster, bounds, "set_limits", request, NULL, NULL, error);
}
