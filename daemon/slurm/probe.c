/* The operations that read Slurm's configuration. */
#include "daemon/slurm/catalog.h"
#include "daemon/slurm/operations.h"
#include "daemon/slurm/rows.h"

enum {
    CONTROLLER_TIMEOUT_S = 2
};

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

bool operation_probe(const Session *session, GError **error) {
    if (!session_check_cluster(session, error) || !check_operator(session, error))
        return false;
    g_autoptr(GHashTable) tres = catalog_tres(session, false, error);
    if (!tres)
        return false;
    g_hash_table_foreach(tres, write_tres, NULL);
    write_config(session);
    return true;
}

static void write_overtime(const char *partition, uint16_t minutes) {
    if (minutes == NO_VAL16)
        return;
    row_begin("overtime");
    row_text(partition);
    row_number(minutes == INFINITE16 ? -1 : minutes);
    row_end();
}

bool operation_overtime(const Session *session, GError **error G_GNUC_UNUSED) {
    if (!session_has_own_conf(session))
        return true;
    write_overtime(NULL, slurm_conf.over_time_limit);
    slurm_conf.msg_timeout = CONTROLLER_TIMEOUT_S;
    partition_info_msg_t *partitions = NULL;
    if (slurm_load_partitions(0, &partitions, SHOW_ALL) != SLURM_SUCCESS)
        return true;
    for (uint32_t i = 0; i < partitions->record_count; i++)
        write_overtime(partitions->partition_array[i].name, partitions->partition_array[i].over_time_limit);
    return true;
}
