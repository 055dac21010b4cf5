#include "daemon/source/slurm.h"

#include "daemon/source/adapter.h"
#include "daemon/source/sacctmgr.h"
#include "lib/allocation/scontrol.h"
#include "lib/base/text.h"

#include <string.h>

enum {
    IDS_PER_CHANGE = 1000, /* slurmdbd logs them all in one column of 64 KiB */
};

#define fail_not_applied(error, ...) fail(error, ERROR_CONFLICT, "not_applied", __VA_ARGS__)

static const SlurmAdapter *adapter_of(const ClusterSettings *cluster) {
    return cluster->source == SOURCE_SACCT ? &commands_adapter : &helper_adapter;
}

const char *slurm_list_value(const char *list, const char *name) {
    size_t length = strlen(name);
    for (const char *item = list; item; item = strchr(item, ',') ? strchr(item, ',') + 1 : NULL)
        if (g_ascii_strncasecmp(item, name, length) == 0 && item[length] == '=')
            return item + length + 1;
    return NULL;
}

/* A limit that is not a TRES. `column` is how the SQL that slurmdbd logs for a change sets it. */
typedef struct {
    const char *name, *column;
    glong offset;
} PlainLimit;

static const PlainLimit *plain_limit(const char *name) {
    static const PlainLimit all[] = {
        {"GrpJobs", "grp_jobs=", G_STRUCT_OFFSET(SlurmLimits, grp_jobs)},
        {"Priority", "priority=", G_STRUCT_OFFSET(SlurmLimits, priority)},
        {"Fairshare", "shares=", G_STRUCT_OFFSET(SlurmLimits, fairshare)},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
        if (g_str_equal(name, all[i].name))
            return &all[i];
    return NULL;
}

int64_t slurm_limit(const SlurmLimits *limits, const char *name) {
    const PlainLimit *plain = plain_limit(name);
    if (plain)
        return G_STRUCT_MEMBER(int64_t, limits, plain->offset);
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
        return fail(error, ERROR_UNAVAILABLE, "bad_answer", "Slurm listed an incomplete association");
    if (!helper_row_number(row, 7, &association.limits.grp_jobs, error) ||
        !helper_row_number(row, 8, &association.limits.priority, error) ||
        !helper_row_number(row, 10, &association.limits.fairshare, error) ||
        !helper_row_number(row, 12, &association.id, error))
        return false;
    g_array_append_val(all->associations, association);
    return true;
}

static bool has_word(const char *list, const char *word) {
    g_auto(GStrv) words = g_strsplit(list ? list : "", ",", 0);
    return g_strv_contains((const char *const *)words, word);
}

static bool has_weight(const char *config, const char *key) {
    const char *weight = scontrol_value(config, key);
    return weight && !g_str_equal(weight, "0") &&
           g_strcmp0(scontrol_value(config, "PriorityType"), "priority/basic") != 0;
}

static void take_config(SlurmAccounts *all, const char *config) {
    const char *enforced = scontrol_value(config, "AccountingStorageEnforce");
    all->ignores_limits = !has_word(enforced, "limits");
    all->ignores_qos_lists = !has_word(enforced, "qos");
    all->ignores_fairshare = !has_weight(config, "PriorityWeightFairShare");
    all->ignores_priority = !has_weight(config, "PriorityWeightAssoc");
}

static bool take_accounts_row(const HelperRow *row, void *context, GError **error) {
    SlurmAccounts *all = context;
    const char *name = keep(all, row, 0);
    if (!name)
        return fail(error, ERROR_UNAVAILABLE, "bad_answer", "Slurm listed something with no name");
    if (g_str_equal(row->kind, "association"))
        return take_association(all, row, error);
    if (g_str_equal(row->kind, "coordinator") && row->fields[1]) {
        SlurmCoordinator coordinator = {name, keep(all, row, 1)};
        g_array_append_val(all->coordinators, coordinator);
    } else if (g_str_equal(row->kind, "qos")) {
        SlurmQos qos = {name, {SLURM_NO_LIMIT, SLURM_NO_LIMIT, SLURM_NO_LIMIT, keep(all, row, 2)}};
        if (!helper_row_number(row, 1, &qos.limits.grp_jobs, error))
            return false;
        if (qos.limits.grp_jobs != SLURM_NO_LIMIT || (qos.limits.grp_tres && *qos.limits.grp_tres))
            g_array_append_val(all->qos, qos);
    } else if (g_str_equal(row->kind, "tres")) {
        g_ptr_array_add(all->tres, g_ascii_strdown(name, -1));
    } else if (g_str_equal(row->kind, "config")) {
        take_config(all, name);
    }
    return true;
}

static int compare_names(const void *left, const void *right) {
    return strcmp(*(char *const *)left, *(char *const *)right);
}

static SlurmAccounts *list_accounts(const ClusterSettings *cluster, Bounds bounds, const AccountsQuery *query,
                                    GError **error) {
    g_autoptr(SlurmAccounts) all = g_rc_box_new(SlurmAccounts);
    *all = (SlurmAccounts){.associations = g_array_new(FALSE, FALSE, sizeof(SlurmAssociation)),
                           .coordinators = g_array_new(FALSE, FALSE, sizeof(SlurmCoordinator)),
                           .qos = g_array_new(FALSE, FALSE, sizeof(SlurmQos)),
                           .partitions = g_array_new(FALSE, FALSE, sizeof(SlurmPartition)),
                           .tres = g_ptr_array_new_with_free_func(g_free),
                           .strings = g_string_chunk_new(1 << 14)};
    if (!adapter_of(cluster)->list_accounts(&(SlurmCall){cluster, bounds, take_accounts_row, all}, query,
                                            error))
        return NULL;
    g_ptr_array_sort(all->tres, compare_names);
    return g_steal_pointer(&all);
}

/* slurmdbd shows too little, and no error, for a wrong cluster or to a user who is no operator. */
static bool check_access(const ClusterSettings *cluster, Bounds bounds, GError **error) {
    return adapter_of(cluster)->check_access(&(SlurmCall){cluster, bounds}, error);
}

SlurmAccounts *slurm_get_accounts(const ClusterSettings *cluster, Bounds bounds, SlurmAccountsWanted wanted,
                                  GError **error) {
    AccountsQuery query = {.with_users = wanted.with_users,
                           .with_defaults = wanted.with_users,
                           .with_coordinators = wanted.with_users,
                           .with_qos = wanted.with_qos,
                           .with_tres = wanted.with_qos,
                           .with_qos_limits = wanted.with_qos_limits,
                           .with_config = true};
    return check_access(cluster, bounds, error) ? list_accounts(cluster, bounds, &query, error) : NULL;
}

static const SlurmAssociation *association_at(const SlurmAccounts *all, guint index) {
    return &g_array_index(all->associations, SlurmAssociation, index);
}

static bool is_same_name(const char *wanted, const char *actual) {
    return g_ascii_strcasecmp(wanted, actual ? actual : "") == 0;
}

static bool fail_missing(const ClusterSettings *cluster, Bounds bounds, const char *account, const char *user,
                         GError **error) {
    if (!check_access(cluster, bounds, error))
        return false;
    return fail(error, ERROR_NOT_FOUND, "no_association", "cluster %s has no account %s%s%s",
                cluster->slurm_name, account, *user ? " with user " : "", user);
}

/* Lists the target's associations and no others, in any partition if it names none. Fails unless each of its
 * accounts has one. */
static SlurmAccounts *find(const ClusterSettings *cluster, Bounds bounds, const SlurmLimitTarget *target,
                           AccountsQuery query, GError **error) {
    if (!target->accounts[0])
        return fail_null(error, ERROR_INVALID, "bad_request", "a change of Slurm needs one account or more");
    query.accounts = target->accounts;
    query.with_users = *target->user;
    g_autoptr(SlurmAccounts) found = list_accounts(cluster, bounds, &query, error);
    if (!found)
        return NULL;
    g_autoptr(GHashTable) is_seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (const char *const *account = target->accounts; *account; account++)
        g_hash_table_insert(is_seen, g_ascii_strdown(*account, -1), NULL);
    for (guint i = found->associations->len; i-- > 0;) {
        const SlurmAssociation *each = association_at(found, i);
        g_autofree char *account = g_ascii_strdown(each->account, -1);
        if (g_hash_table_contains(is_seen, account) && is_same_name(target->user, each->user) &&
            (!target->partition || is_same_name(target->partition, each->partition)))
            g_hash_table_insert(is_seen, g_steal_pointer(&account), found);
        else
            g_array_remove_index_fast(found->associations, i);
    }
    for (const char *const *account = target->accounts; *account; account++) {
        g_autofree char *lower = g_ascii_strdown(*account, -1);
        if (!g_hash_table_lookup(is_seen, lower)) {
            fail_missing(cluster, bounds, *account, target->user, error);
            return NULL;
        }
    }
    return g_steal_pointer(&found);
}

static bool has_default(const SlurmAccounts *found) {
    for (guint i = 0; i < found->associations->len; i++)
        if (association_at(found, i)->is_default)
            return true;
    return false;
}

bool slurm_set_default_account(const ClusterSettings *cluster, Bounds bounds, const char *user,
                               const char *account, GError **error) {
    if (!name_check("user", user, error))
        return false;
    const SlurmLimitTarget target = {(const char *[]){account, NULL}, user};
    const AccountsQuery query = {.with_defaults = true};
    g_autoptr(SlurmAccounts) before = find(cluster, bounds, &target, query, error);
    if (!before || has_default(before))
        return before;
    const SlurmAssociation *own = association_at(before, 0);
    if (!adapter_of(cluster)->set_default(&(SlurmCall){cluster, bounds}, own->user, own->account, error))
        return false;
    g_autoptr(SlurmAccounts) after = find(cluster, bounds, &target, query, error);
    if (!after || has_default(after))
        return after;
    return fail_not_applied(error, "Slurm did not make %s the default account of %s: see slurmdbd's log",
                            account, user);
}

static bool check_limit(const SlurmAccounts *found, const char *name, int64_t value, GError **error) {
    if (value < SLURM_NO_LIMIT || (plain_limit(name) && value > INT32_MAX))
        return fail(error, ERROR_INVALID, "bad_request", "%s cannot be %" G_GINT64_FORMAT, name, value);
    g_autofree char *lower = g_ascii_strdown(name, -1);
    return plain_limit(name) || g_ptr_array_find_with_equal_func(found->tres, lower, g_str_equal, NULL) ||
           fail(error, ERROR_INVALID, "bad_request", "cannot limit %s: it must be in AccountingStorageTRES",
                name);
}

bool slurm_set_limit(const ClusterSettings *cluster, Bounds bounds, const SlurmLimitTarget *target,
                     int64_t value, GError **error) {
    LimitChange change = {.is_of_users = *target->user,
                          .name = target->name,
                          .is_tres = !plain_limit(target->name),
                          .value = value};
    g_autoptr(SlurmAccounts) before =
        find(cluster, bounds, target, (AccountsQuery){.with_tres = change.is_tres}, error);
    if (!before || !check_limit(before, target->name, value, error))
        return false;
    g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(int64_t));
    for (guint i = 0; i < before->associations->len; i++)
        if (slurm_limit(&association_at(before, i)->limits, target->name) != value)
            g_array_append_vals(ids, &association_at(before, i)->id, 1);
    for (guint first = 0; first < ids->len; first += IDS_PER_CHANGE) {
        change.ids = &g_array_index(ids, int64_t, first);
        change.id_count = MIN(ids->len - first, IDS_PER_CHANGE);
        if (!adapter_of(cluster)->set_limit(&(SlurmCall){cluster, bounds}, &change, error))
            return false;
    }
    g_autoptr(SlurmAccounts) after = find(cluster, bounds, target, (AccountsQuery){0}, error);
    for (guint i = 0; after && i < after->associations->len; i++)
        if (slurm_limit(&association_at(after, i)->limits, target->name) != value)
            return fail_not_applied(error,
                                    "Slurm did not accept the limits of account %s: see slurmdbd's log",
                                    association_at(after, i)->account);
    return after;
}

/* slurmdbd logs an addition as "id_assoc=7", and a change as "(id_assoc=7 || id_assoc=8)". */
typedef struct {
    const char *addition, *change_pattern, *column;
    int64_t added_id, changed_id; /* of the last such transactions */
    char *author;                 /* of the last change */
} LimitHistory;

static bool take_change(const HelperRow *row, void *context, GError **error) {
    LimitHistory *history = context;
    const char *actor = row->fields[1], *where = row->fields[2], *info = row->fields[3];
    int64_t id = 0;
    if (!helper_row_number(row, 0, &id, error))
        return false;
    if (g_strcmp0(where, history->addition) == 0) {
        history->added_id = MAX(history->added_id, id);
    } else if (id > history->changed_id && actor && where && info && strstr(info, history->column) &&
               g_regex_match_simple(history->change_pattern, where, G_REGEX_RAW, 0)) {
        history->changed_id = id;
        g_free(history->author);
        history->author = g_strdup(actor);
    }
    return true;
}

static bool take_rights(const HelperRow *row, void *is_admin, GError **error G_GNUC_UNUSED) {
    *(bool *)is_admin = g_strcmp0(row->fields[0], "1") == 0;
    return true;
}

bool slurm_limit_is_admins(const ClusterSettings *cluster, Bounds bounds, const SlurmLimitTarget *target,
                           bool *is_admins, GError **error) {
    *is_admins = false;
    g_autoptr(GError) cause = NULL;
    g_autoptr(SlurmAccounts) found = find(cluster, bounds, target, (AccountsQuery){0}, &cause);
    if (error_is(cause, "no_association"))
        return true;
    if (!found) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }
    const SlurmAssociation *association = association_at(found, 0);
    const PlainLimit *plain = plain_limit(target->name);
    g_autofree char *addition = g_strdup_printf("id_assoc=%" G_GINT64_FORMAT, association->id);
    g_autofree char *pattern = g_strdup_printf("^\\(.*\\b%s\\b", addition);
    LimitHistory history = {addition, pattern, plain ? plain->column : "grp_tres ="};
    const SlurmAdapter *adapter = adapter_of(cluster);
    bool is_read = adapter->list_changes(&(SlurmCall){cluster, bounds, take_change, &history},
                                         association->account, error);
    g_autofree char *author = history.author;
    if (!is_read || history.changed_id <= history.added_id)
        return is_read;
    /* A coordinator is always one of slurmdbd's users. SlurmUser need not be. */
    bool is_admin = true;
    is_read = adapter->get_rights(&(SlurmCall){cluster, bounds, take_rights, &is_admin}, author, error);
    *is_admins = is_read && is_admin;
    return is_read;
}

char *slurm_get_partitions(const ClusterSettings *cluster, Bounds bounds, GError **error) {
    static const SacctmgrColumn columns[] = {{"Name", 64}, {NULL}};
    g_autoptr(GString) text = g_string_new(NULL);
    for (const char *const *subject = scontrol_subjects; *subject; subject++) {
        const char *words[] = {"scontrol", "-M", cluster->slurm_name, "--all", "--oneliner", "show",
                               *subject,   NULL};
        g_autofree char *output = slurm_command(cluster, bounds, words, error);
        if (!output)
            return NULL;
        g_string_append_printf(text, "%s\n", output);
    }
    g_autoptr(SacctmgrTable) qos =
        sacctmgr_list(cluster, bounds, (const char *[]){"qos", NULL}, columns, error);
    for (size_t i = 0; qos && i < qos->row_count; i++)
        g_string_append_printf(text, "QosName=%s\n", sacctmgr_row(qos, i)[0]);
    return qos ? g_string_free(g_steal_pointer(&text), FALSE) : NULL;
}

static void clear_user(void *pointer) {
    SlurmUser *user = pointer;
    g_free(user->name);
    g_strfreev(user->groups);
}

static char *valid_name(const char *name) {
    return name && name_check("name", name, NULL) ? g_strdup(name) : NULL;
}

static bool take_user(const HelperRow *row, void *context, GError **error) {
    GArray *users = context;
    if (g_str_equal(row->kind, "user")) {
        SlurmUser user = {.name = valid_name(row->fields[1]), .groups = g_new0(char *, 1)};
        bool has_uid = helper_row_number(row, 0, &user.uid, error);
        g_array_append_val(users, user);
        return has_uid;
    }
    char *group = g_str_equal(row->kind, "member") && users->len > 0 ? valid_name(row->fields[0]) : NULL;
    if (group) {
        SlurmUser *user = &g_array_index(users, SlurmUser, users->len - 1);
        guint count = g_strv_length(user->groups);
        user->groups = g_renew(char *, user->groups, count + 2);
        user->groups[count] = group;
        user->groups[count + 1] = NULL;
    }
    return true;
}

GArray *slurm_get_users(const ClusterSettings *cluster, Bounds bounds, json_t *uids, GError **error) {
    g_autoptr(GArray) users = g_array_new(FALSE, FALSE, sizeof(SlurmUser));
    g_array_set_clear_func(users, clear_user);
    const SlurmAdapter *adapter = cluster->helper ? &helper_adapter : adapter_of(cluster);
    if (!adapter->look_up_users(&(SlurmCall){cluster, bounds, take_user, users}, uids, error))
        return NULL;
    return g_steal_pointer(&users);
}
