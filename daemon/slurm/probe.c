/* The operations that read Slurm's configuration. */
#include "daemon/slurm/catalog.h"
#include "daemon/slurm/operations.h"
#include "daemon/slurm/rows.h"

/* An item of slurmdbd's settings. No public header has this type. */
typedef struct {
    char *name, *value;
} ConfigPair;

#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(26, 5, 0)
/* Slurm's plugin calls this during slurmdb_config_get, but libslurm does not export it. meson.build exports
 * this one instead. The process is about to end, so nothing need be freed. */
__attribute__((visibility("default"))) void slurmdbd_free_conf(slurmdbd_conf_t *config G_GNUC_UNUSED) {
}

static SlurmList *get_config(const Session *session) {
    slurmdbd_conf_t *config = NULL;
    if (slurmdb_config_get(session->connection, &config) != SLURM_SUCCESS)
        return NULL;
    return slurmdb_config_get_keypairs(config);
}
#else
static SlurmList *get_config(const Session *session) {
    return slurmdb_config_get(session->connection);
}
#endif

static void write_config(const Session *session) {
    static const char *const wanted[] = {"SLURMDBD_VERSION", "DbdHost", "DbdPort", NULL};
    SlurmList *config = get_config(session);
    for (const ConfigPair *pair; config && (pair = slurm_list_pop(config));)
        if (g_strv_contains(wanted, pair->name)) {
            row_begin("config");
            row_text(pair->name);
            row_text(pair->value);
            row_end();
        }
}

static void write_tres(void *id G_GNUC_UNUSED, void *name, void *context G_GNUC_UNUSED) {
    row_begin("tres");
    row_text(name);
    row_end();
}

bool operation_access(const Session *session, GError **error) {
    return session_check_cluster(session, error) && check_operator(session, error);
}

bool operation_probe(const Session *session, GError **error) {
    if (!operation_access(session, error))
        return false;
    g_autoptr(GHashTable) tres = catalog_tres(session, false, error);
    if (!tres)
        return false;
    g_hash_table_foreach(tres, write_tres, NULL);
    write_config(session);
    return true;
}
