#include "daemon/slurm/catalog.h"

#include <stdlib.h>
#include <string.h>

GHashTable *catalog_tres(const Session *session, bool with_deleted, GError **error) {
    slurmdb_tres_cond_t condition;
    slurmdb_init_tres_cond(&condition, false);
    condition.with_deleted = with_deleted;
    SlurmList *all = slurmdb_tres_get(session->connection, &condition);
    if (!all) {
        session_fail("list TRES", error);
        return NULL;
    }
    GHashTable *names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (const slurmdb_tres_rec_t *tres; (tres = slurm_list_pop(all));)
        g_hash_table_insert(names, GUINT_TO_POINTER(tres->id),
                            g_strjoin("/", tres->type, tres->name && *tres->name ? tres->name : NULL, NULL));
    return names;
}

GHashTable *catalog_qos(const Session *session, GError **error) {
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(24, 11, 0)
    slurmdb_qos_cond_t condition = {.flags = QOS_COND_FLAG_WITH_DELETED};
#else
    slurmdb_qos_cond_t condition = {.with_deleted = 1};
#endif
    SlurmList *all = slurmdb_qos_get(session->connection, &condition);
    if (!all) {
        session_fail("list QoS", error);
        return NULL;
    }
    GHashTable *names = g_hash_table_new(NULL, NULL);
    for (const slurmdb_qos_rec_t *qos; (qos = slurm_list_pop(all));)
        g_hash_table_insert(names, GUINT_TO_POINTER(qos->id), qos->name);
    return names;
}

const char *catalog_name(GHashTable *catalog, unsigned long id) {
    return g_hash_table_lookup(catalog, GSIZE_TO_POINTER(id));
}

const char *catalog_spell_tres(GHashTable *tres, const char *list, GString *buffer) {
    g_string_truncate(buffer, 0);
    for (const char *at = list; at && *at;) {
        char *count = NULL;
        const char *name = catalog_name(tres, strtoul(at, &count, 10));
        const char *end = strchrnul(count, ',');
        /* An id that has no name is printed as it is. */
        const char *kept = name ? count : at;
        g_string_append(buffer, name ? name : "");
        at = *end ? end + 1 : end;
        g_string_append_len(buffer, kept, at - kept);
    }
    return buffer->str;
}
