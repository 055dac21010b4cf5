#include "daemon/source/slurm.h"

#include <string.h>

const char *slurm_list_value(const char *list, const char *name) {
    size_t length = strlen(name);
    for (const char *item = list; item; item = strchr(item, ',') ? strchr(item, ',') + 1 : NULL)
        if (g_ascii_strncasecmp(item, name, length) == 0 && item[length] == '=')
            return item + length + 1;
    return NULL;
}

/* The limits that are not TRES, with the helper's word for each. */
static const struct {
    const char *name, *key;
    glong offset;
} plain_limits[] = {
    {"GrpJobs", "grp_jobs", G_STRUCT_OFFSET(SlurmLimits, grp_jobs)},
    {"Priority", "priority", G_STRUCT_OFFSET(SlurmLimits, priority)},
    {"Fairshare", "fairshare", G_STRUCT_OFFSET(SlurmLimits, fairshare)},
};

int64_t slurm_limit(const SlurmLimits *limits, const char *name) {
    for (size_t i = 0; i < G_N_ELEMENTS(plain_limits); i++)
        if (g_str_equal(name, plain_limits[i].name))
            return G_STRUCT_MEMBER(int64_t, limits, plain_limits[i].offset);
    const char *value = slurm_list_value(limits->grp_tres, name);
    return value ? g_ascii_strtoll(value, NULL, 10) : SLURM_NO_LIMIT;
}

static void clear_accounts(void *pointer) {
    SlurmAccounts *accounts = pointer;
    g_array_unref(accounts->associations);
    g_array_unref(accounts->coordinators);
    g_array_unref(accounts->qos);
    g_array_unref(accounts->partitions);
    g_ptr_array_unref(accounts->tres);
    g_string_chunk_free(accounts->strings);
}

void slurm_accounts_free(SlurmAccounts *accounts) {
    if (accounts)
        g_rc_box_release_full(accounts, clear_accounts);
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
                                    .limits.grp_tres = keep(all, row, 9),
                                    .grp_tres_mins = row->fields[11] ? keep(all, row, 11) : ""};
    if (!association.limits.grp_tres)
        return fail(error, ERROR_UNAVAILABLE, "bad_answer", "the helper printed an incomplete association");
    if (!helper_row_number(row, 7, &association.limits.grp_jobs, error) ||
        !helper_row_number(row, 8, &association.limits.priority, error) ||
        !helper_row_number(row, 10, &association.limits.fairshare, error))
        return false;
    g_array_append_val(all->associations, association);
    return true;
}

static bool take_accounts_row(const HelperRow *row, void *context, GError **error) {
    SlurmAccounts *all = context;
    const char *name = keep(all, row, 0);
    if (!name)
        return fail(error, ERROR_UNAVAILABLE, "bad_answer", "the helper printed a row with no name");
    if (g_str_equal(row->kind, "association"))
        return take_association(all, row, error);
    if (g_str_equal(row->kind, "coordinator") && row->fields[1]) {
        SlurmCoordinator coordinator = {name, keep(all, row, 1)};
        g_array_append_val(all->coordinators, coordinator);
    } else if (g_str_equal(row->kind, "qos")) {
        SlurmQos qos = {name, {SLURM_NO_LIMIT, SLURM_NO_LIMIT, SLURM_NO_LIMIT, keep(all, row, 2)}};
        if (!helper_row_number(row, 1, &qos.limits.grp_jobs, error))
            return false;
        g_array_append_val(all->qos, qos);
    } else if (g_str_equal(row->kind, "tres")) {
        g_ptr_array_add(all->tres, g_ascii_strdown(name, -1));
    } else if (g_str_equal(row->kind, "ignores")) {
        all->ignores_limits |= g_str_equal(name, "limits");
        all->ignores_qos_lists |= g_str_equal(name, "qos");
        all->ignores_fairshare |= g_str_equal(name, "fairshare");
        all->ignores_priority |= g_str_equal(name, "priority");
    }
    return true;
}

static int compare_names(const void *left, const void *right) {
    return strcmp(*(char *const *)left, *(char *const *)right);
}

SlurmAccounts *slurm_get_accounts(const ClusterSettings *cluster, Bounds bounds, SlurmAccountsWanted wanted,
                                  GError **error) {
    g_autoptr(SlurmAccounts) all = g_rc_box_new(SlurmAccounts);
    *all = (SlurmAccounts){.associations = g_array_new(FALSE, FALSE, sizeof(SlurmAssociation)),
                           .coordinators = g_array_new(FALSE, FALSE, sizeof(SlurmCoordinator)),
                           .qos = g_array_new(FALSE, FALSE, sizeof(SlurmQos)),
                           .partitions = g_array_new(FALSE, FALSE, sizeof(SlurmPartition)),
                           .tres = g_ptr_array_new_with_free_func(g_free),
                           .strings = g_string_chunk_new(1 << 14)};
    json_t *request = json_pack("{s:b, s:b, s:b}", "with_users", wanted.with_users, "with_qos",
                                wanted.with_qos, "with_qos_limits", wanted.with_qos_limits);
    if (!helper_call(cluster, bounds, "associations", request, take_accounts_row, all, error))
        return NULL;
    g_ptr_array_sort(all->tres, compare_names);
    return g_steal_pointer(&all);
}

bool slurm_set_default_account(const ClusterSettings *cluster, Bounds bounds, const char *user,
                               const char *account, GError **error) {
    return helper_call(cluster, bounds, "set_default",
                       json_pack("{s:s, s:s}", "user", user, "account", account), NULL, NULL, error);
}

static json_t *limit_request(const SlurmLimitTarget *target, int64_t value) {
    json_t *accounts = json_array(), *request = json_pack("{so}", "accounts", accounts);
    for (const char *const *account = target->accounts; *account; account++)
        json_array_append_new(accounts, json_text(*account));
    if (*target->user)
        json_object_update_new(request, json_pack("{so so}", "user", json_text(target->user), "partition",
                                                  json_text(target->partition)));
    for (size_t i = 0; i < G_N_ELEMENTS(plain_limits); i++)
        if (g_str_equal(target->name, plain_limits[i].name)) {
            json_object_set_new(request, plain_limits[i].key, json_integer(value));
            return request;
        }
    json_object_set_new(request, "grp_tres", json_pack("{sI}", target->name, (json_int_t)value));
    return request;
}

bool slurm_set_limit(const ClusterSettings *cluster, Bounds bounds, const SlurmLimitTarget *target,
                     int64_t value, GError **error) {
    return helper_call(cluster, bounds, "set_limits", limit_request(target, value), NULL, NULL, error);
}

static bool take_admin_row(const HelperRow *row, void *is_admins, G_GNUC_UNUSED GError **error) {
    *(bool *)is_admins |= g_str_equal(row->kind, "admin");
    return true;
}

bool slurm_limit_is_admins(const ClusterSettings *cluster, Bounds bounds, const SlurmLimitTarget *target,
                           bool *is_admins, GError **error) {
    *is_admins = false;
    return helper_call(cluster, bounds, "limit_author", limit_request(target, 0), take_admin_row, is_admins,
                       error);
}
