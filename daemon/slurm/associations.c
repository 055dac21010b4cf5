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

static SlurmList *get_associations(const Session *session, bool inherits, GError **error) {
    slurmdb_assoc_cond_t condition = {.cluster_list = list_of(session->cluster),
                                      .acct_list = slurm_list_create(NULL),
                                      .user_list =
                                          json_get_flag(session->request, "with_users") ? NULL : list_of("")};
    size_t index = 0;
    const json_t *name = NULL;
    json_array_foreach (json_object_get(session->request, "accounts"), index, name)
        if (json_is_string(name))
            slurm_list_append(condition.acct_list, (char *)json_string_value(name));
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
    row_number(association->id);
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

static void write_config(void) {
    g_autofree char *text = g_strdup_printf(
        "AccountingStorageEnforce=%s,%s PriorityType=%s PriorityWeightFairShare=%u PriorityWeightAssoc=%u",
        slurm_conf.accounting_storage_enforce & ENFORCES_LIMITS ? "limits" : "",
        slurm_conf.accounting_storage_enforce & ENFORCES_QOS ? "qos" : "",
        slurm_conf.priority_type ? slurm_conf.priority_type : "", slurm_conf.priority_weight_fs,
        slurm_conf.priority_weight_assoc);
    write_name("config", text);
}

static bool write_tracked_tres(const Session *session, GError **error) {
    g_autoptr(GHashTable) tres = catalog_tres(session, false, error);
    g_autoptr(GList) names = tres ? g_hash_table_get_values(tres) : NULL;
    for (const GList *name = names; name; name = name->next)
        write_name("tres", name->data);
    return tres;
}

bool operation_associations(const Session *session, GError **error) {
    bool with_qos = json_get_flag(session->request, "with_qos");
    g_autoptr(GString) buffer = g_string_new(NULL);
    Lookups lookups = {.tres = catalog_tres(session, true, error), .buffer = buffer};
    if (!lookups.tres || (with_qos && !(lookups.qos = catalog_qos(session, error))))
        return false;
    SlurmList *all = get_associations(session, with_qos, error);
    if (!all)
        return false;
    for (const slurmdb_assoc_rec_t *association; (association = slurm_list_pop(all));)
        write_association(association, &lookups);
    if (json_get_flag(session->request, "with_config") && session_has_own_conf(session))
        write_config();
    if (json_get_flag(session->request, "with_tres") && !write_tracked_tres(session, error))
        return false;
    if (json_get_flag(session->request, "with_qos_limits") && !write_qos_limits(session, &lookups, error))
        return false;
    return !json_get_flag(session->request, "with_coordinators") || write_coordinators(session, error);
}
