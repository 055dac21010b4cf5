/* The only operations that change anything in Slurm, and the one that asks who made a change. */
#include "daemon/slurm/catalog.h"
#include "daemon/slurm/operations.h"
#include "daemon/slurm/rows.h"

#include <errno.h>
#include <slurm/slurm_errno.h>
#include <stdlib.h>
#include <string.h>

#define fail_not_applied(error, ...) fail(error, ERROR_CONFLICT, "not_applied", __VA_ARGS__)

/* At once, because slurmdbd exits when another writer waits too long for the lock. With nothing to change,
 * `changed` is NULL and errno may be either of these. */
static bool commit(const Session *session, const SlurmList *changed, const char *doing, GError **error) {
    if (!changed && errno != SLURM_SUCCESS && errno != SLURM_NO_CHANGE_IN_DATA)
        return session_fail(doing, error);
    return slurmdb_connection_commit(session->connection, true) == SLURM_SUCCESS ||
           session_fail(doing, error);
}

/* Gives one of the associations, which differ only by partition. */
static const slurmdb_assoc_rec_t *find(const Session *session, const char *account, const char *user,
                                       GError **error) {
    SlurmList *found = associations_get(session, list_of(account), user, error);
    if (found && slurm_list_is_empty(found))
        return fail_null(error, ERROR_NOT_FOUND, "no_association",
                         "user %s is not in account %s on cluster %s", user, account, session->cluster);
    return found ? slurm_list_pop(found) : NULL;
}

bool operation_set_default(const Session *session, GError **error) {
    const char *user = session_text(session, "user", error);
    const char *account = user ? session_text(session, "account", error) : NULL;
    if (!account || !check_operator(session, error))
        return false;
    const slurmdb_assoc_rec_t *association = find(session, account, user, error);
    if (!association || association->is_def == 1)
        return association;
    slurmdb_assoc_cond_t whose = {.cluster_list = list_of(session->cluster), .user_list = list_of(user)};
    errno = 0;
    const SlurmList *changed =
        slurmdb_users_modify(session->connection, &(slurmdb_user_cond_t){.assoc_cond = &whose},
                             &(slurmdb_user_rec_t){.default_acct = association->acct});
    if (!commit(session, changed, "change a default account", error))
        return false;
    association = find(session, account, user, error);
    if (!association || association->is_def == 1)
        return association;
    return fail_not_applied(error, "Slurm did not make %s the default account of %s: see slurmdbd's log",
                            account, user);
}

static bool is_limit(const json_t *value, json_int_t most) {
    return json_is_integer(value) && json_integer_value(value) >= -1 && json_integer_value(value) <= most;
}

/* -1 becomes INFINITE, which clears. */
static bool read_limit(const Session *session, const char *key, uint32_t *limit, GError **error) {
    const json_t *value = json_object_get(session->request, key);
    if (value)
        *limit = (uint32_t)json_integer_value(value);
    return !value || is_limit(value, INT32_MAX) || fail_request(error, "\"%s\" must be a count, or -1", key);
}

/* 0 where the cluster does not track it. */
static unsigned tres_id(GHashTable *tres, const char *name) {
    GHashTableIter each;
    void *id = NULL, *known = NULL;
    for (g_hash_table_iter_init(&each, tres); g_hash_table_iter_next(&each, &id, &known);)
        if (g_ascii_strcasecmp(known, name) == 0)
            return GPOINTER_TO_UINT(id);
    return 0;
}

/* As "1001=0,1=50". A limit is cleared with INFINITE64: from Slurm 25.11 on, "-1" means "subtract 1". */
static bool read_tres_limits(const Session *session, char **list, GError **error) {
    json_t *limits = json_object_get(session->request, "grp_tres");
    if (json_object_size(limits) == 0)
        return true;
    g_autoptr(GHashTable) tres = catalog_tres(session, false, error);
    g_autoptr(GString) text = g_string_new(NULL);
    const char *name = NULL;
    const json_t *value = NULL;
    if (!tres)
        return false;
    json_object_foreach (limits, name, value) {
        unsigned id = tres_id(tres, name);
        if (!id || !is_limit(value, INT64_MAX))
            return fail_request(
                error, "cannot limit %s: it takes a count or -1, and must be in AccountingStorageTRES", name);
        g_string_append_printf(text, "%s%u=%" G_GUINT64_FORMAT, text->len ? "," : "", id,
                               (uint64_t)json_integer_value(value));
    }
    *list = g_strdup(text->str);
    return true;
}

static bool has_tres_limits(const char *actual, const char *wanted) {
    g_auto(GStrv) items = g_strsplit(wanted ? wanted : "", ",", -1);
    g_autofree char *fenced = g_strdup_printf(",%s,", actual ? actual : "");
    for (char **item = items; *item; item++) {
        bool is_cleared = g_ascii_strtoull(strchr(*item, '=') + 1, NULL, 10) == INFINITE64;
        g_autofree char *sought =
            is_cleared ? g_strdup_printf(",%lu=", strtoul(*item, NULL, 10)) : g_strdup_printf(",%s,", *item);
        if ((strstr(fenced, sought) != NULL) == is_cleared)
            return false;
    }
    return true;
}

static bool has_limit(uint32_t actual, uint32_t wanted) {
    return wanted == NO_VAL || MIN(actual, NO_VAL) == MIN(wanted, NO_VAL);
}

static bool is_in_requested_partition(const Session *session, const slurmdb_assoc_rec_t *association) {
    const char *partition = json_get_text(session->request, "partition");
    return !partition || g_str_equal(partition, association->partition ? association->partition : "");
}

/* Fails unless each account has an association and, where `wanted` is given, has those limits. */
static bool check_limits(const Session *session, SlurmList *accounts, const char *user,
                         const slurmdb_assoc_rec_t *wanted, GError **error) {
    SlurmList *found = associations_get(session, accounts, user, error);
    if (!found)
        return false;
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (const slurmdb_assoc_rec_t *actual; (actual = slurm_list_pop(found));) {
        if (!is_in_requested_partition(session, actual))
            continue;
        g_hash_table_add(seen, g_ascii_strdown(actual->acct, -1));
        if (wanted && !(has_limit(actual->grp_jobs, wanted->grp_jobs) &&
                        has_limit(actual->priority, wanted->priority) &&
                        has_limit(actual->shares_raw, wanted->shares_raw) &&
                        has_tres_limits(actual->grp_tres, wanted->grp_tres)))
            return fail_not_applied(
                error, "Slurm did not accept the limits of account %s: see slurmdbd's log", actual->acct);
    }
    size_t index = 0;
    const json_t *name = NULL;
    json_array_foreach (json_object_get(session->request, "accounts"), index, name)
        if (!g_hash_table_contains(seen, g_ascii_strdown(json_string_value(name), -1)))
            return fail(error, ERROR_NOT_FOUND, "no_association", "cluster %s has no account %s%s%s",
                        session->cluster, json_string_value(name), *user ? " with user " : "", user);
    return true;
}

/* Never empty, which slurmdbd would take for all. */
static SlurmList *requested_accounts(const Session *session, GError **error) {
    SlurmList *accounts = slurm_list_create(NULL);
    const json_t *names = json_object_get(session->request, "accounts"), *name = NULL;
    size_t index = 0;
    json_array_foreach (names, index, name)
        if (json_string_length(name) > 0)
            slurm_list_append(accounts, (char *)json_string_value(name));
    if (slurm_list_is_empty(accounts) || (size_t)slurm_list_count(accounts) != json_array_size(names))
        return fail_null(error, ERROR_INVALID, "bad_request", "\"accounts\" must be one name or more");
    return accounts;
}

bool operation_set_limits(const Session *session, GError **error) {
    /* A zeroed record would set every other limit to 0. */
    slurmdb_assoc_rec_t wanted;
    slurmdb_init_assoc_rec(&wanted, false);
    SlurmList *accounts = requested_accounts(session, error);
    if (!accounts)
        return false;
    const char *user = json_object_get(session->request, "user") ? session_text(session, "user", error) : "";
    if (!user || !read_limit(session, "grp_jobs", &wanted.grp_jobs, error) ||
        !read_limit(session, "priority", &wanted.priority, error) ||
        !read_limit(session, "fairshare", &wanted.shares_raw, error) ||
        !read_tres_limits(session, &wanted.grp_tres, error) ||
        !check_limits(session, accounts, user, NULL, error))
        return false;
    const char *partition = json_get_text(session->request, "partition");
    slurmdb_assoc_cond_t condition = {.cluster_list = list_of(session->cluster),
                                      .acct_list = accounts,
                                      .partition_list = partition ? list_of(partition) : NULL,
                                      .user_list = *user ? list_of(user) : NULL};
    errno = 0;
    const SlurmList *changed = slurmdb_associations_modify(session->connection, &condition, &wanted);
    return commit(session, changed, "change limits", error) &&
           check_limits(session, accounts, user, &wanted, error);
}

/* In the association's row, and so in the SQL that slurmdbd logs for a change. */
static const char *requested_column(const Session *session) {
    static const char *const columns[][2] = {
        {"grp_jobs", "grp_jobs="}, {"priority", "priority="}, {"fairshare", "shares="}};
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
        if (json_object_get(session->request, columns[i][0]))
            return columns[i][1];
    return "grp_tres =";
}

/* The last transaction that set the column, or NULL if the association was added after it. slurmdbd logs an
 * addition as "id_assoc=7", and a change as "(id_assoc=7 || id_assoc=8)". */
static const slurmdb_txn_rec_t *last_change(SlurmList *transactions, uint32_t id, const char *column) {
    g_autofree char *added = g_strdup_printf("id_assoc=%u", id);
    g_autofree char *changed = g_strdup_printf("^\\(.*\\b%s\\b", added);
    const slurmdb_txn_rec_t *last = NULL;
    uint32_t added_at = 0;
    for (const slurmdb_txn_rec_t *each; (each = slurm_list_pop(transactions));) {
        if (g_strcmp0(each->where_query, added) == 0)
            added_at = MAX(added_at, each->id);
        else if (each->where_query && each->set_info && strstr(each->set_info, column) &&
                 g_regex_match_simple(changed, each->where_query, G_REGEX_RAW, 0) &&
                 (!last || each->id > last->id))
            last = each;
    }
    return last && last->id > added_at ? last : NULL;
}

bool operation_limit_author(const Session *session, GError **error) {
    SlurmList *accounts = requested_accounts(session, error);
    const char *user = json_get_text(session->request, "user");
    SlurmList *found = accounts ? associations_get(session, accounts, user ? user : "", error) : NULL;
    if (!found)
        return false;
    const slurmdb_assoc_rec_t *association = slurm_list_pop(found);
    while (association && !is_in_requested_partition(session, association))
        association = slurm_list_pop(found);
    if (!association)
        return true;
    SlurmList *transactions = slurmdb_txn_get(
        session->connection,
        &(slurmdb_txn_cond_t){.acct_list = accounts, .cluster_list = list_of(session->cluster)});
    if (!transactions)
        return session_fail("list transactions", error);
    const slurmdb_txn_rec_t *change = last_change(transactions, association->id, requested_column(session));
    if (!change)
        return true;
    slurmdb_assoc_cond_t whose = {.user_list = list_of(change->actor_name)};
    SlurmList *users = slurmdb_users_get(session->connection, &(slurmdb_user_cond_t){.assoc_cond = &whose});
    if (!users)
        return session_fail("list users", error);
    /* A coordinator is always one of slurmdbd's users. SlurmUser need not be. */
    const slurmdb_user_rec_t *author = slurm_list_pop(users);
    if (!author || author->admin_level >= SLURMDB_ADMIN_OPERATOR) {
        row_begin("admin");
        row_text(change->actor_name);
        row_end();
    }
    return true;
}
