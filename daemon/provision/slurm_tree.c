#include "daemon/provision/slurm_tree.h"

#include "lib/base/quantity.h"

#include <string.h>

#define DESCRIPTION "description=made by allot"

/* Names no partition. Without it, a change would reach the user's associations for single partitions too. */
#define NO_PARTITION "partition=\"\""

static char *sacctmgr(const ClusterSettings *cluster, Bounds bounds, GError **error,
                      const char *const *words) {
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, "sacctmgr");
    g_strv_builder_add(builder, "-inP");
    for (; *words; words++)
        g_strv_builder_add(builder, *words);
    g_auto(GStrv) command = g_strv_builder_end(builder);
    return slurm_command(cluster, bounds, (const char *const *)command, error);
}

#define SACCTMGR(cluster, bounds, error, ...)                                                                \
    sacctmgr(cluster, bounds, error, (const char *[]){__VA_ARGS__, NULL})

static char *option(const char *name, const char *value) {
    return g_strconcat(name, "=", value, NULL);
}

char *association_key(const char *account, const char *user) {
    return g_strconcat(account, "|", user, NULL);
}

static void add_to_list(GHashTable *lists, const char *key, Association *association) {
    if (!g_hash_table_contains(lists, key))
        g_hash_table_insert(lists, (char *)key, g_ptr_array_new());
    g_ptr_array_add(g_hash_table_lookup(lists, key), association);
}

static void add_association(SlurmTree *tree, const char *const *row, GHashTable *defaults) {
    Association own = {.account = row[1], .user = row[2], .partition = row[3], .parent = row[4]};
    count_parse(row[0], &own.id);
    if (!count_parse(row[5], &own.max_submit))
        own.max_submit = -1;
    g_autofree char *key = association_key(own.account, own.user);
    own.is_default = g_hash_table_contains(defaults, key);
    Association *association = g_memdup2(&own, sizeof own);
    g_ptr_array_add(tree->all, association);
    if (!*own.partition || !g_hash_table_contains(tree->by_key, key))
        g_hash_table_insert(tree->by_key, g_steal_pointer(&key), association);
    add_to_list(tree->below, *own.user ? own.account : own.parent, association);
    add_to_list(tree->by_user, own.user, association);
    for (const char *at = own.user; *at; at++)
        tree->keeps_capitals |= g_ascii_isupper(*at);
}

static SlurmTree *slurm_tree_new(void) {
    GDestroyNotify free_list = (GDestroyNotify)g_ptr_array_unref;
    SlurmTree tree = {.all = g_ptr_array_new_with_free_func(g_free),
                      .by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                      .below = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_list),
                      .by_user = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_list)};
    return g_memdup2(&tree, sizeof tree);
}

SlurmTree *slurm_tree_read(const ClusterSettings *cluster, Bounds bounds, GError **error) {
    g_autofree char *here = option("cluster", cluster->slurm_name);
    g_autoptr(SlurmTree) tree = slurm_tree_new();
    static const SacctmgrColumn columns[] = {
        {"id", 10},         {"account", 32},       {"user", 32}, {"partition", 16},
        {"parentname", 32}, {"maxsubmitjobs", 11}, {0}};
    static const SacctmgrColumn key_columns[] = {{"account", 32}, {"user", 32}, {0}};
    tree->table = sacctmgr_list(cluster, bounds, (const char *[]){"associations", here, "woplimits", NULL},
                                columns, error);
    const char *only_defaults[] = {"associations", here, "woplimits", "onlydefaults", NULL};
    g_autoptr(SacctmgrTable) chosen =
        tree->table ? sacctmgr_list(cluster, bounds, only_defaults, key_columns, error) : NULL;
    if (!chosen)
        return NULL;
    g_autoptr(GHashTable) defaults = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < chosen->row_count; i++)
        g_hash_table_add(defaults, association_key(sacctmgr_row(chosen, i)[0], sacctmgr_row(chosen, i)[1]));
    for (size_t i = 0; i < tree->table->row_count; i++)
        add_association(tree, sacctmgr_row(tree->table, i), defaults);
    /* Else everything that allot made would seem to have been removed by hand. */
    if (!slurm_tree_find(tree, "root", ""))
        return fail_null(
            error, ERROR_UNAVAILABLE, "slurm_unavailable",
            "sacctmgr lists no root account on %s. Check slurm_name, and that allotd's user is an "
            "operator in Slurm",
            cluster->slurm_name);
    return g_steal_pointer(&tree);
}

void slurm_tree_free(SlurmTree *tree) {
    if (!tree)
        return;
    g_ptr_array_unref(tree->all);
    g_hash_table_unref(tree->by_key);
    g_hash_table_unref(tree->below);
    g_hash_table_unref(tree->by_user);
    sacctmgr_table_free(tree->table);
    g_free(tree);
}

Association *slurm_tree_find(const SlurmTree *tree, const char *account, const char *user) {
    g_autofree char *key = association_key(account, user);
    return g_hash_table_lookup(tree->by_key, key);
}

GHashTable *sacctmgr_additions(const ClusterSettings *cluster, Bounds bounds, int64_t since, GError **error) {
    g_autofree char *here = option("cluster", cluster->slurm_name);
    g_autofree char *start = g_strdup_printf("start=uts%" G_GINT64_FORMAT, since);
    static const SacctmgrColumn columns[] = {{"id", 11}, {"time", 20}, {"where", 24}, {0}};
    g_autoptr(SacctmgrTable) listed = sacctmgr_list(
        cluster, bounds, (const char *[]){"transactions", "action=Add Associations", here, start, NULL},
        columns, error);
    if (!listed)
        return NULL;
    GHashTable *additions = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
    for (size_t i = 0; i < listed->row_count; i++) {
        const char *const *row = sacctmgr_row(listed, i), *equals = strchr(row[2], '=');
        Addition read;
        if (!equals || !count_parse(row[0], &read.transaction) || !count_parse(row[1], &read.at) ||
            !count_parse(equals + 1, &read.association))
            continue;
        const Addition *other = g_hash_table_lookup(additions, &read.association);
        if (other && other->transaction > read.transaction)
            continue;
        Addition *addition = g_memdup2(&read, sizeof read);
        g_hash_table_replace(additions, &addition->association, addition);
    }
    return additions;
}

bool sacctmgr_add_accounts(const ClusterSettings *cluster, Bounds bounds, const char *names,
                           const char *parent, GError **error) {
    g_autofree char *here = option("cluster", cluster->slurm_name), *accounts = option("name", names),
                    *under = option("parent", parent);
    g_autofree char *printed =
        SACCTMGR(cluster, bounds, error, "add", "account", accounts, here, under, DESCRIPTION);
    return printed;
}

bool sacctmgr_add_users(const ClusterSettings *cluster, Bounds bounds, const char *names, const char *account,
                        GError **error) {
    g_autofree char *here = option("cluster", cluster->slurm_name), *users = option("name", names),
                    *under = option("account", account);
    g_autofree char *printed = SACCTMGR(cluster, bounds, error, "add", "user", users, here, under);
    return printed;
}

/* `verb` is modify, with a `setting`, or delete. */
static bool change(const ClusterSettings *cluster, Bounds bounds, const char *verb,
                   const Association *association, const char *setting, GError **error) {
    bool is_user = *association->user;
    g_autofree char *here = option("cluster", cluster->slurm_name),
                    *name = option("name", is_user ? association->user : association->account),
                    *account = option("account", association->account);
    const char *set = setting ? "set" : NULL;
    g_autofree char *printed =
        is_user ? SACCTMGR(cluster, bounds, error, verb, "user", "where", name, here, account, NO_PARTITION,
                           set, setting)
                : SACCTMGR(cluster, bounds, error, verb, "account", "where", name, here, set, setting);
    return printed;
}

bool sacctmgr_modify(const ClusterSettings *cluster, Bounds bounds, const Association *association,
                     const char *setting, GError **error) {
    return change(cluster, bounds, "modify", association, setting, error);
}

bool sacctmgr_set_default(const ClusterSettings *cluster, Bounds bounds, const Association *association,
                          GError **error) {
    g_autofree char *here = option("cluster", cluster->slurm_name), *name = option("name", association->user),
                    *account = option("defaultaccount", association->account);
    g_autofree char *printed =
        SACCTMGR(cluster, bounds, error, "modify", "user", "where", name, here, "set", account);
    return printed;
}

bool sacctmgr_delete(const ClusterSettings *cluster, Bounds bounds, const Association *association,
                     GError **error) {
    g_autoptr(GError) failure = NULL;
    if (change(cluster, bounds, "delete", association, NULL, &failure))
        return true;
    if (strstr(failure->message, "Job(s) active") || strstr(failure->message, "JobID = "))
        return fail(error, ERROR_CONFLICT, "in_use",
                    "it still has jobs, and takes no new ones. Wait until they end, or cancel them");
    /* Slurm 24.11 refuses if the user has no other account, and has this one for a single partition too. */
    if (strstr(failure->message, "can not remove the default account"))
        return fail(error, ERROR_CONFLICT, "in_use",
                    "it takes no new jobs, but Slurm keeps it as the user's default account. Add the user to "
                    "another account, or delete the user's associations for partitions of this account");
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}

bool sacctmgr_delete_unused_account(const ClusterSettings *cluster, Bounds bounds, const char *account,
                                    GError **error) {
    g_autofree char *name = option("name", account), *anywhere = option("account", account);
    g_autofree char *users =
        SACCTMGR(cluster, bounds, error, "list", "associations", anywhere, "format=cluster");
    if (!users || *users)
        return users;
    g_autofree char *record = SACCTMGR(cluster, bounds, error, "list", "account", "where", name, DESCRIPTION);
    if (!record || !*record)
        return record;
    g_autofree char *printed =
        SACCTMGR(cluster, bounds, error, "delete", "account", "where", name, DESCRIPTION);
    return printed;
}
