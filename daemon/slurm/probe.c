#include "daemon/slurm/catalog.h"
#include "daemon/slurm/operations.h"
#include "daemon/slurm/rows.h"

#if SLURM_VERSION_NUMBER < SLURM_VERSION_NUM(26, 5, 0)
/* What slurmdb_config_get lists until then. No public header has it. */
typedef struct {
    char *name, *value;
} ConfigPair;

static void write_version(const Session *session) {
    SlurmList *config = slurmdb_config_get(session->connection);
    for (const ConfigPair *pair; config && (pair = slurm_list_pop(config));)
        if (g_str_equal(pair->name, "SLURMDBD_VERSION")) {
            row_begin("version");
            row_text(pair->value);
            row_end();
        }
}
#else
static void write_version(const Session *session G_GNUC_UNUSED) {
}
#endif

static void write_tres(void *id G_GNUC_UNUSED, void *name, void *context G_GNUC_UNUSED) {
    row_begin("tres");
    row_text(name);
    row_end();
}

bool operation_probe(const Session *session, GError **error) {
    if (!session_check_cluster(session, error) || !check_operator(session, error))
        return false;
    g_autoptr(GHashTable) tres = catalog_tres(session, false, error);
    if (!tres)
        return false;
    g_hash_table_foreach(tres, write_tres, NULL);
    write_version(session);
    return true;
}
