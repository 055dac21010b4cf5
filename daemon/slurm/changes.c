/* The only operations that change anything in Slurm, and those that ask who made a change. */
#include "daemon/slurm/catalog.h"
#include "daemon/slurm/operations.h"
#include "daemon/slurm/rows.h"

#include <errno.h>
#include <slurm/slurm_errno.h>

/* At once, because slurmdbd exits when another writer waits too long for the lock. With nothing to change,
 * `changed` is NULL and errno may be either of these. */
static bool commit(const Session *session, const SlurmList *changed, const char *doing, GError **error) {
    if (!changed && errno != SLURM_SUCCESS && errno != SLURM_NO_CHANGE_IN_DATA)
        return session_fail(doing, error);
    return slurmdb_connection_commit(session->connection, true) == SLURM_SUCCESS ||
           session_fail(doing, error);
}

bool operation_set_default(const Session *session, GError **error) {
    const char *user = session_text(session, "user", error);
    const char *account = user ? session_text(session, "account", error) : NULL;
    if (!account)
        return false;
    slurmdb_assoc_cond_t whose = {.cluster_list = list_of(session->cluster), .user_list = list_of(user)};
    errno = 0;
    const SlurmList *changed =
        slurmdb_users_modify(session->connection, &(slurmdb_user_cond_t){.assoc_cond = &whose},
                             &(slurmdb_user_rec_t){.default_acct = (char *)account});
    return commit(session, changed, "change a default account", error);
}

/* As "1001=0". A limit is cleared with INFINITE64: from Slurm 25.11 on, "-1" means "subtract 1". */
static char *tres_limit(const Session *session, const char *name, int64_t value, GError **error) {
    g_autoptr(GHashTable) tres = catalog_tres(session, false, error);
    if (!tres)
        return NULL;
    GHashTableIter each;
    void *id = NULL, *known = NULL;
    for (g_hash_table_iter_init(&each, tres); g_hash_table_iter_next(&each, &id, &known);)
        if (g_ascii_strcasecmp(known, name) == 0)
            return g_strdup_printf("%u=%" G_GUINT64_FORMAT, GPOINTER_TO_UINT(id), (uint64_t)value);
    return fail_null(error, ERROR_INVALID, "bad_request", "Slurm has no limit named %s", name);
}

/* -1 becomes INFINITE, which clears. */
static bool read_limit(const Session *session, slurmdb_assoc_rec_t *wanted, GError **error) {
    const char *name = session_text(session, "name", error);
    const json_t *value = json_object_get(session->request, "value");
    if (!name)
        return false;
    if (!json_is_integer(value))
        return fail_request(error, "the request needs a number in \"value\"");
    uint32_t *limit = g_str_equal(name, "GrpJobs")     ? &wanted->grp_jobs
                      : g_str_equal(name, "Priority")  ? &wanted->priority
                      : g_str_equal(name, "Fairshare") ? &wanted->shares_raw
                                                       : NULL;
    if (limit)
        *limit = (uint32_t)json_integer_value(value);
    else
        wanted->grp_tres = tres_limit(session, name, json_integer_value(value), error);
    return limit || wanted->grp_tres;
}

bool operation_set_limits(const Session *session, GError **error) {
    /* A zeroed record would set every other limit to 0. */
    slurmdb_assoc_rec_t wanted;
    slurmdb_init_assoc_rec(&wanted, false);
    /* With no list of users slurmdbd changes only accounts, and with an empty one only users. */
    slurmdb_assoc_cond_t condition = {
        .cluster_list = list_of(session->cluster),
        .id_list = slurm_list_create(NULL),
        .user_list = json_get_flag(session->request, "of_users") ? slurm_list_create(NULL) : NULL};
    size_t index = 0;
    const json_t *id = NULL;
    json_array_foreach (json_object_get(session->request, "ids"), index, id)
        slurm_list_append(condition.id_list,
                          g_strdup_printf("%" JSON_INTEGER_FORMAT, json_integer_value(id)));
    if (slurm_list_is_empty(condition.id_list))
        return fail_request(error, "\"ids\" must not be empty, which slurmdbd would take for all");
    if (!read_limit(session, &wanted, error))
        return false;
    errno = 0;
    const SlurmList *changed = slurmdb_associations_modify(session->connection, &condition, &wanted);
    return commit(session, changed, "change limits", error);
}

bool operation_changes(const Session *session, GError **error) {
    const char *account = session_text(session, "account", error);
    if (!account)
        return false;
    SlurmList *all = slurmdb_txn_get(
        session->connection,
        &(slurmdb_txn_cond_t){.acct_list = list_of(account), .cluster_list = list_of(session->cluster)});
    if (!all)
        return session_fail("list transactions", error);
    for (const slurmdb_txn_rec_t *change; (change = slurm_list_pop(all));) {
        row_begin("change");
        row_number(change->id);
        row_text(change->actor_name);
        row_text(change->where_query);
        row_text(change->set_info);
        row_end();
    }
    return true;
}

bool operation_rights(const Session *session, GError **error) {
    const char *name = session_text(session, "user", error);
    if (!name)
        return false;
    slurmdb_assoc_cond_t whose = {.user_list = list_of(name)};
    SlurmList *users = slurmdb_users_get(session->connection, &(slurmdb_user_cond_t){.assoc_cond = &whose});
    if (!users)
        return session_fail("list users", error);
    const slurmdb_user_rec_t *user = slurm_list_pop(users);
    if (user) {
        row_begin("rights");
        row_number(user->admin_level >= SLURMDB_ADMIN_OPERATOR);
        row_end();
    }
    return true;
}
