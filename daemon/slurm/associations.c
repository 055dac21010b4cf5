#include "daemon/slurm/catalog.h"
#include "daemon/slurm/operations.h"
#include "daemon/slurm/rows.h"

#include <stdlib.h>

/* "limits" in AccountingStorageEnforce. No public header has it. */
enum {
    ENFORCES_LIMITS = 1 << 1,
    ENFORCES_QOS = 1 << 3,
};

typedef struct {
    GHashTable *tres;
    GHashTable *qos; /* NULL where none is asked for */
    GString *buffer;
} Lookups;

static SlurmList *get(const Session *session, SlurmList *accounts, const char *user, bool inherits,
                      GError **error) {
    slurmdb_assoc_cond_t condition = {.cluster_list = list_of(session->cluster),
                                      .acct_list = accounts,
                                      .user_list = user ? list_of(user) : NULL};
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(24, 11, 0)
    condition.flags = inherits ? 0 : ASSOC_COND_FLAG_WOPL;
#else
    condition.without_parent_limits = !inherits;
#endif
    SlurmList *associations = slurmdb_associations_get(session->connection, &condition);
    if (!associations)
        session_fail("list associations", error);
    return associations;
}

SlurmList *associations_get(const Session *session, SlurmList *accounts, const char *user, GError **error) {
    return get(session, accounts, user, false, error);
}

static void write_qos(const slurmdb_assoc_rec_t *association, const Lookups *lookups) {
    GString *names = g_string_truncate(lookups->buffer, 0);
    for (const char *id;
         lookups->qos && association->qos_list && (id = slurm_list_pop(association->qos_list));) {
        const char *name = catalog_name(lookups->qos, strtoul(id, NULL, 10));
        if (name)
            g_string_append_printf(names, "%s%s", names->len ? "," : "", name);
    }
    row_text(lookups->qos ? names->str : NULL);
    row_text(lookups->qos ? catalog_name(lookups->qos, association->def_qos_id) : NULL);
}

static void write_limit(uint32_t limit) {
    row_number(limit >= NO_VAL ? -1 : (int64_t)limit);
}

static const char *or_null(const char *text) {
    return text && *text ? text : NULL;
}

static void write_association(const slurmdb_assoc_rec_t *association, const Lookups *lookups) {
    row_begin("association");
    row_text(association->acct);
    row_text(or_null(association->user));
    row_text(or_null(association->partition));
    row_text(or_null(association->parent_acct));
    row_number(association->is_def == 1);
    write_qos(association, lookups);
    write_limit(association->grp_jobs);
    write_limit(association->priority);
    row_text(catalog_spell_tres(lookups->tres, association->grp_tres, lookups->buffer));
    write_limit(association->shares_raw);
    row_text(catalog_spell_tres(lookups->tres, association->grp_tres_mins, lookups->buffer));
    row_end();
}

static bool write_coordinators(const Session *session, GError **error) {
    slurmdb_account_cond_t condition = {.assoc_cond = &(slurmdb_assoc_cond_t){0}};
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(24, 5, 0)
    condition.flags = SLURMDB_ACCT_FLAG_WCOORD;
#else
    condition.with_coords = 1;
#endif
    SlurmList *all = slurmdb_accounts_get(session->connection, &condition);
    if (!all)
        return session_fail("list coordinators", error);
    for (const slurmdb_account_rec_t *account; (account = slurm_list_pop(all));)
        for (const slurmdb_coord_rec_t *user;
             account->coordinators && (user = slurm_list_pop(account->coordinators));) {
            row_begin("coordinator");
            row_text(account->name);
            row_text(user->name);
            row_end();
        }
    return true;
}

static bool write_qos_limits(const Session *session, const Lookups *lookups, GError **error) {
    SlurmList *all = slurmdb_qos_get(session->connection, &(slurmdb_qos_cond_t){0});
    if (!all)
        return session_fail("list QoS", error);
    for (const slurmdb_qos_rec_t *qos; (qos = slurm_list_pop(all));) {
        if (qos->grp_jobs >= NO_VAL && !or_null(qos->grp_tres))
            continue;
        row_begin("qos");
        row_text(qos->name);
        write_limit(qos->grp_jobs);
        row_text(catalog_spell_tres(lookups->tres, qos->grp_tres, lookups->buffer));
        row_end();
    }
    return true;
}

static void write_name(const char *kind, const char *name) {
    row_begin(kind);
    row_text(name);
    row_end();
}

static void write_what_is_ignored(void) {
    bool is_basic = g_strcmp0(slurm_conf.priority_type, "priority/basic") == 0;
    if (!(slurm_conf.accounting_storage_enforce & ENFORCES_LIMITS))
        write_name("ignores", "limits");
    if (!(slurm_conf.accounting_storage_enforce & ENFORCES_QOS))
        write_name("ignores", "qos");
    if (is_basic || slurm_conf.priority_weight_fs == 0)
        write_name("ignores", "fairshare");
    if (is_basic || slurm_conf.priority_weight_assoc == 0)
        write_name("ignores", "priority");
}

static bool write_tracked_tres(const Session *session, GError **error) {
    g_autoptr(GHashTable) tres = catalog_tres(session, false, error);
    g_autoptr(GList) names = tres ? g_hash_table_get_values(tres) : NULL;
    for (const GList *name = names; name; name = name->next)
        write_name("tres", name->data);
    return tres;
}

bool operation_associations(const Session *session, GError **error) {
    /* A partial or empty list would read as members removed. */
    if (!session_check_cluster(session, error) || !check_operator(session, error))
        return false;
    const char *user = json_get_flag(session->request, "with_users") ? NULL : "";
    bool with_qos = json_get_flag(session->request, "with_qos");
    g_autoptr(GString) buffer = g_string_new(NULL);
    Lookups lookups = {.tres = catalog_tres(session, true, error), .buffer = buffer};
    if (!lookups.tres || (with_qos && !(lookups.qos = catalog_qos(session, error))))
        return false;
    SlurmList *all = get(session, NULL, user, with_qos, error);
    if (!all)
        return false;
    for (const slurmdb_assoc_rec_t *association; (association = slurm_list_pop(all));)
        write_association(association, &lookups);
    if (session_has_own_conf(session))
        write_what_is_ignored();
    if (with_qos && !write_tracked_tres(session, error))
        return false;
    if (json_get_flag(session->request, "with_qos_limits") && !write_qos_limits(session, &lookups, error))
        return false;
    return user || write_coordinators(session, error);
}
