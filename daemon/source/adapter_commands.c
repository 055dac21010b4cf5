/* Accounts with source = sacct: through sacctmgr, scontrol and getent. */
#include "daemon/source/adapter.h"
#include "daemon/source/sacctmgr.h"
#include "lib/base/quantity.h"

#include <pthread.h>
#include <string.h>

enum {
    NAMED_ACCOUNTS_MAX = 200, /* more would make too long a command */
};

#define FAIRSHARE_PARENT "2147483647" /* how Slurm stores Fairshare=parent */

#define give(call, error, kind, ...)                                                                         \
    (call)->handler(&(HelperRow){kind, {__VA_ARGS__}}, (call)->context, error)

static SacctmgrTable *list(const SlurmCall *call, const char *const *words, const SacctmgrColumn *columns,
                           GError **error) {
    return sacctmgr_list(call->cluster, call->bounds, words, columns, error);
}

static char *cluster_word(const SlurmCall *call) {
    return g_strconcat("cluster=", call->cluster->slurm_name, NULL);
}

/* NULL where all accounts must be listed, since sacctmgr cannot take these names. */
static char *accounts_word(const char *const *accounts) {
    if (!accounts || g_strv_length((char **)accounts) > NAMED_ACCOUNTS_MAX)
        return NULL;
    for (const char *const *account = accounts; *account; account++)
        if (!slurm_name_check("account", *account, NULL))
            return NULL;
    g_autofree char *names = g_strjoinv(",", (char **)accounts);
    return g_strconcat("account=", names, NULL);
}

static bool check_access(const SlurmCall *call, GError **error) {
    return sacctmgr_check_access(call->cluster, call->bounds, error);
}

static const char *or_null(const char *text) {
    return *text ? text : NULL;
}

static const char *limit_of(const char *text) {
    return g_str_equal(text, "parent") ? FAIRSHARE_PARENT : *text ? text : "-1";
}

/* sacctmgr prints a size with a suffix, such as mem=1.50G, but only where that is exact. Slurm keeps MiB. */
static char *plain_tres(const char *text) {
    g_auto(GStrv) items = g_strsplit(text, ",", 0);
    for (char **item = items; *item; item++) {
        const char *equals = strchr(*item, '=');
        Quantity size;
        int64_t mib = 0;
        if (!equals || !quantity_take(equals + 1, &size) || size.unit == UNIT_UNSTATED ||
            !quantity_in(size, UNIT_MEGA, UNIT_MEGA, &mib))
            continue;
        g_autofree char *old = *item;
        *item = g_strdup_printf("%.*s=%" G_GINT64_FORMAT, (int)(equals - old), old, mib);
    }
    return g_strjoinv(",", items);
}

static SacctmgrTable *list_associations(const SlurmCall *call, const AccountsQuery *query, const char *option,
                                        const SacctmgrColumn *columns, GError **error) {
    g_autofree char *cluster = cluster_word(call), *accounts = accounts_word(query->accounts);
    const char *optional[] = {option, accounts, query->with_users ? NULL : "user="};
    const char *words[G_N_ELEMENTS(optional) + 3] = {"associations", cluster}, **next = words + 2;
    for (size_t i = 0; i < G_N_ELEMENTS(optional); i++)
        if (optional[i])
            *next++ = optional[i];
    return list(call, words, columns, error);
}

/* The ids of the associations that are their users' defaults. No column says so. */
static GHashTable *list_defaults(const SlurmCall *call, const AccountsQuery *query, GError **error) {
    static const SacctmgrColumn columns[] = {{"ID", 12}, {NULL}};
    g_autoptr(GHashTable) ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    if (!query->with_defaults)
        return g_steal_pointer(&ids);
    g_autoptr(SacctmgrTable) table = list_associations(call, query, "onlydefaults", columns, error);
    for (size_t i = 0; table && i < table->row_count; i++)
        g_hash_table_add(ids, g_strdup(sacctmgr_row(table, i)[0]));
    return table ? g_steal_pointer(&ids) : NULL;
}

static bool give_associations(const SlurmCall *call, const AccountsQuery *query, GError **error) {
    enum {
        ID,
        ACCOUNT,
        USER,
        PARTITION,
        PARENT,
        QOS,
        DEFAULT_QOS,
        GRP_JOBS,
        PRIORITY,
        FAIRSHARE,
        GRP_TRES,
        GRP_TRES_MINS
    };
    static const SacctmgrColumn columns[] = {
        {"ID", 12},      {"Account", 40},     {"User", 32},    {"Partition", 24}, {"ParentName", 40},
        {"QOS", 64},     {"DefaultQOS", 24},  {"GrpJobs", 12}, {"Priority", 12},  {"Fairshare", 12},
        {"GrpTRES", 48}, {"GrpTRESMins", 48}, {NULL}};
    g_autoptr(SacctmgrTable) table =
        list_associations(call, query, query->with_qos ? NULL : "woplimits", columns, error);
    g_autoptr(GHashTable) defaults = table ? list_defaults(call, query, error) : NULL;
    for (size_t i = 0; defaults && i < table->row_count; i++) {
        const char *const *row = sacctmgr_row(table, i);
        g_autofree char *tres = plain_tres(row[GRP_TRES]), *minutes = plain_tres(row[GRP_TRES_MINS]);
        if (!give(call, error, "association", row[ACCOUNT], or_null(row[USER]), or_null(row[PARTITION]),
                  or_null(row[PARENT]), g_hash_table_contains(defaults, row[ID]) ? "1" : "0",
                  query->with_qos ? row[QOS] : NULL, query->with_qos ? or_null(row[DEFAULT_QOS]) : NULL,
                  limit_of(row[GRP_JOBS]), limit_of(row[PRIORITY]), tres, limit_of(row[FAIRSHARE]), minutes,
                  row[ID]))
            return false;
    }
    return defaults;
}

static bool give_coordinators(const SlurmCall *call, GError **error) {
    static const SacctmgrColumn columns[] = {{"Account", 40}, {"Coordinators", 128}, {NULL}};
    g_autoptr(SacctmgrTable) table =
        list(call, (const char *[]){"account", "withcoord", NULL}, columns, error);
    for (size_t i = 0; table && i < table->row_count; i++) {
        const char *const *row = sacctmgr_row(table, i);
        g_auto(GStrv) users = g_strsplit(row[1], ",", 0);
        for (char **user = users; *user; user++)
            if (!give(call, error, "coordinator", row[0], *user))
                return false;
    }
    return table;
}

static bool give_qos_limits(const SlurmCall *call, GError **error) {
    static const SacctmgrColumn columns[] = {{"Name", 64}, {"GrpJobs", 12}, {"GrpTRES", 128}, {NULL}};
    g_autoptr(SacctmgrTable) table = list(call, (const char *[]){"qos", NULL}, columns, error);
    for (size_t i = 0; table && i < table->row_count; i++) {
        const char *const *row = sacctmgr_row(table, i);
        g_autofree char *tres = plain_tres(row[2]);
        if (!give(call, error, "qos", row[0], limit_of(row[1]), tres))
            return false;
    }
    return table;
}

static bool give_tres(const SlurmCall *call, GError **error) {
    g_auto(GStrv) names = sacctmgr_list_tres(call->cluster, call->bounds, error);
    for (char **name = names; name && *name; name++)
        if (!give(call, error, "tres", *name))
            return false;
    return names;
}

/* Only slurmctld tells its settings, and limits must not wait for it. While it is down, the last ones hold.
 */
static bool give_config(const SlurmCall *call, GError **error) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static GHashTable *last_by_cluster;
    ClusterSettings quick = cluster_with_short_timeout(call->cluster);
    const char *words[] = {"scontrol", "-M", quick.slurm_name, "show", "config", NULL};
    char *fresh = slurm_command(&quick, call->bounds, words, NULL);
    pthread_mutex_lock(&lock);
    if (!last_by_cluster)
        last_by_cluster = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    if (fresh)
        g_hash_table_insert(last_by_cluster, g_strdup(quick.section.name), fresh);
    g_autofree char *config = g_strdup(g_hash_table_lookup(last_by_cluster, quick.section.name));
    pthread_mutex_unlock(&lock);
    return !config || give(call, error, "config", config);
}

static bool list_accounts(const SlurmCall *call, const AccountsQuery *query, GError **error) {
    if (!give_associations(call, query, error))
        return false;
    if (query->with_coordinators && !give_coordinators(call, error))
        return false;
    if (query->with_qos_limits && !give_qos_limits(call, error))
        return false;
    if (query->with_tres && !give_tres(call, error))
        return false;
    return !query->with_config || give_config(call, error);
}

/* Someone else may just have made the same change, which sacctmgr reports as a failure. */
static bool modify(const SlurmCall *call, const char *entity, const char *which, const char *change,
                   GError **error) {
    g_autofree char *cluster = cluster_word(call);
    const char *words[] = {"sacctmgr", "-i", "modify", entity, "where", which, cluster, "set", change, NULL};
    g_autoptr(GError) cause = NULL;
    g_autofree char *output = slurm_command(call->cluster, call->bounds, words, &cause);
    if (output || strstr(cause->message, "Nothing modified"))
        return true;
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}

static bool set_default(const SlurmCall *call, const char *user, const char *account, GError **error) {
    if (!slurm_name_check("user", user, error) || !slurm_name_check("account", account, error))
        return false;
    g_autofree char *which = g_strconcat("name=", user, NULL);
    g_autofree char *change = g_strconcat("DefaultAccount=", account, NULL);
    return modify(call, "user", which, change, error);
}

static bool set_limit(const SlurmCall *call, const LimitChange *limit, GError **error) {
    g_autoptr(GString) ids = g_string_new("ids=");
    for (size_t i = 0; i < limit->id_count; i++)
        g_string_append_printf(ids, "%s%" G_GINT64_FORMAT, i ? "," : "", limit->ids[i]);
    g_autofree char *number = g_strdup_printf("%" G_GINT64_FORMAT, limit->value);
    bool is_parent = g_str_equal(limit->name, "Fairshare") && g_str_equal(number, FAIRSHARE_PARENT);
    g_autofree char *change =
        g_strconcat(limit->is_tres ? "GrpTRES=" : "", limit->name, "=", is_parent ? "parent" : number, NULL);
    return modify(call, limit->is_of_users ? "user" : "account", ids->str, change, error);
}

static bool list_changes(const SlurmCall *call, const char *account, GError **error) {
    static const SacctmgrColumn columns[] = {
        {"ID", 12}, {"Actor", 64}, {"Where", 1024}, {"Info", 1024}, {NULL}};
    g_autofree char *cluster = cluster_word(call), *accounts = accounts_word((const char *[]){account, NULL});
    g_autoptr(SacctmgrTable) table =
        list(call, (const char *[]){"transactions", cluster, accounts, NULL}, columns, error);
    for (size_t i = 0; table && i < table->row_count; i++) {
        const char *const *row = sacctmgr_row(table, i);
        if (!give(call, error, "change", row[0], row[1], row[2], row[3]))
            return false;
    }
    return table;
}

static bool get_rights(const SlurmCall *call, const char *user, GError **error) {
    static const SacctmgrColumn columns[] = {{"AdminLevel", 16}, {NULL}};
    if (!slurm_name_check("user", user, error))
        return false;
    g_autofree char *name = g_strconcat("name=", user, NULL);
    g_autoptr(SacctmgrTable) table = list(call, (const char *[]){"user", name, NULL}, columns, error);
    if (!table || table->row_count == 0)
        return table;
    const char *level = sacctmgr_row(table, 0)[0];
    return give(call, error, "rights",
                g_str_equal(level, "Operator") || g_str_equal(level, "Administrator") ? "1" : "0");
}

/* Prints "UID:NAME:GROUP:GROUP:" for each uid in $uids. getent has status 2 for a uid with no name. */
static const char users_script[] = "for uid in $uids; do\n"
                                   "  entry=$(getent passwd $uid) || [ $? = 2 ] || exit\n"
                                   "  printf %s:%s: $uid \"${entry%%:*}\"\n"
                                   "  [ -z \"$entry\" ] || id -Gnz -- \"${entry%%:*}\" | tr '\\0' :\n"
                                   "  echo\n"
                                   "done </dev/null\n";

static bool give_user(const SlurmCall *call, const char *line, GError **error) {
    g_auto(GStrv) fields = g_strsplit(line, ":", 0);
    if (g_strv_length(fields) < 3)
        return fail(error, ERROR_UNAVAILABLE, "bad_answer",
                    "getent printed something that is not a user. Check that no login script or other "
                    "program prints to its output");
    if (!give(call, error, "user", fields[0], or_null(fields[1])))
        return false;
    for (char **group = fields + 2; *group; group++)
        if (**group && !give(call, error, "member", *group))
            return false;
    return true;
}

static bool look_up_users(const SlurmCall *call, json_t *uids, GError **error) {
    g_autoptr(GString) script = g_string_new("uids='");
    for (size_t i = 0; i < json_array_size(uids); i++)
        g_string_append_printf(script, " %" JSON_INTEGER_FORMAT, json_integer_value(json_array_get(uids, i)));
    g_string_append_printf(script, "'\n%s", users_script);
    g_autofree char *output = sacct_host_script(call->cluster, call->bounds, "getent", script->str, error);
    g_auto(GStrv) lines = output ? g_strsplit(g_strchomp(output), "\n", 0) : NULL;
    for (char **line = lines; line && *line; line++)
        if (!give_user(call, *line, error))
            return false;
    return lines;
}

const SlurmAdapter commands_adapter = {check_access, list_accounts, set_default,  set_limit,
                                       list_changes, get_rights,    look_up_users};
