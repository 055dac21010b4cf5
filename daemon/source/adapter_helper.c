/* Accounts with source = slurmdbd. Each function is one operation of allot-slurm. */
#include "daemon/source/adapter.h"

static bool ask(const SlurmCall *call, const char *operation, json_t *request, GError **error) {
    return helper_call(call->cluster, call->bounds, operation, request, call->handler, call->context, error);
}

static bool check_access(const SlurmCall *call, GError **error) {
    return ask(call, "access", json_object(), error);
}

static bool list_accounts(const SlurmCall *call, const AccountsQuery *query, GError **error) {
    json_t *accounts = json_array();
    for (const char *const *account = query->accounts; account && *account; account++)
        json_array_append_new(accounts, json_text(*account));
    return ask(call, "associations",
               json_pack("{so sb sb sb sb sb sb}", "accounts", accounts, "with_users", query->with_users,
                         "with_coordinators", query->with_coordinators, "with_qos", query->with_qos,
                         "with_qos_limits", query->with_qos_limits, "with_tres", query->with_tres,
                         "with_config", query->with_config),
               error);
}

static bool set_default(const SlurmCall *call, const char *user, const char *account, GError **error) {
    return ask(call, "set_default", json_pack("{ss ss}", "user", user, "account", account), error);
}

static bool set_limit(const SlurmCall *call, const LimitChange *change, GError **error) {
    json_t *ids = json_array();
    for (size_t i = 0; i < change->id_count; i++)
        json_array_append_new(ids, json_integer(change->ids[i]));
    return ask(call, "set_limits",
               json_pack("{so sb ss sI}", "ids", ids, "of_users", change->is_of_users, "name", change->name,
                         "value", (json_int_t)change->value),
               error);
}

static bool list_changes(const SlurmCall *call, const char *account, GError **error) {
    return ask(call, "changes", json_pack("{ss}", "account", account), error);
}

static bool get_rights(const SlurmCall *call, const char *user, GError **error) {
    return ask(call, "rights", json_pack("{ss}", "user", user), error);
}

static bool look_up_users(const SlurmCall *call, json_t *uids, GError **error) {
    return ask(call, "names", json_pack("{sO sb}", "uids", uids, "with_groups", true), error);
}

const SlurmAdapter helper_adapter = {check_access, list_accounts, set_default,  set_limit,
                                     list_changes, get_rights,    look_up_users};
