#include "daemon/enforce/minute_limits.h"

#include "sql/daemon/enforcer.sql.h"

bool minute_limits_store(Db *db, int32_t cluster, const SlurmAccounts *slurm, GError **error) {
    g_autoptr(DbTable) accounts = db_table_new(3);
    for (guint i = 0; i < slurm->associations->len; i++) {
        const SlurmAssociation *each = &g_array_index(slurm->associations, SlurmAssociation, i);
        if (each->parent && !each->user)
            db_table_add(accounts, DB_TEXT(each->account), DB_TEXT(each->parent),
                         DB_TEXT(each->grp_tres_mins));
    }
    db_queue(db, sql_lock_enforcement, DB_INT(cluster));
    return db_exec(db, error, sql_store_minute_limits, DB_INT(cluster), DB_TABLE(accounts));
}

char *minute_limits_describe(const SlurmAccounts *slurm) {
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0; i < slurm->associations->len; i++) {
        const SlurmAssociation *each = &g_array_index(slurm->associations, SlurmAssociation, i);
        if (each->parent && !each->user && *each->grp_tres_mins)
            g_string_append_printf(list, "%s%s (%s)", list->len ? ", " : "", each->account,
                                   each->grp_tres_mins);
    }
    if (list->len == 0)
        return NULL;
    return g_strdup_printf(
        "Slurm still has GrpTRESMins on %s. A grant does not raise them. Once allot has the "
        "grants, remove them with sacctmgr",
        list->str);
}
