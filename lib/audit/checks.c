#include "lib/audit/checks.h"

#include "lib/ledger/runs/totals.h"
#include "sql/audit/checks.sql.h"

typedef struct {
    const char *kind;
    const Sql *sql;
    bool names_runs;
} Check;

static const Check checks[] = {
    {"refund", &sql_audit_refunds, true},
    {"move", &sql_audit_moves, true},
    {"held", &sql_audit_held_runs, true},
    {"run_count", &sql_audit_run_counts},
    {"grant", &sql_audit_grants},
    {"manual_charge", &sql_audit_manual_charges},
    {"opening", &sql_audit_openings},
    {"pool", &sql_audit_pools},
    {"pool_day", &sql_audit_pool_totals},
    {"usage_day", &sql_audit_usage_days},
    {"cluster_day", &sql_audit_cluster_days},
};

void differences_add(Differences *differences, const char *kind, const char *subject, const char *stored,
                     const char *expected) {
    if (differences->count++ < DIFFERENCES_LISTED_MAX)
        json_array_append_new(differences->listed,
                              json_pack("{ss so so so}", "kind", kind, "subject", json_text(subject),
                                        "stored", json_text(stored), "expected", json_text(expected)));
}

char *audit_run_subject(const char *cluster, RunKey key) {
    return g_strdup_printf("job %s of %s on %s", job_id_text(key.job, false).s, instant_text(key.time).s,
                           cluster);
}

bool audit_begin(Db *db, GError **error) {
    return db_script(db, sql_start_audit.text, error);
}

bool audit_end(Db *db, GError **error) {
    return db_script(db, sql_end_audit.text, error);
}

void audit_recount(Db *db, GArray *totals) {
    g_autoptr(DbTable) rows = totals_table(totals);
    db_queue(db, sql_recount, DB_TABLE(rows));
}

static char *subject_of(Db *db, const Check *check, const DbRows *rows, int row, GError **error) {
    if (!check->names_runs)
        return g_strdup(db_text(rows, row, 0));
    RunKey key = {db_id(rows, row, 0), db_int(rows, row, 1), db_int(rows, row, 2)};
    g_autoptr(Cluster) cluster = cluster_get(db, key.cluster, error);
    return cluster ? audit_run_subject(cluster->name, key) : NULL;
}

static bool make_check(Db *db, const Check *check, Differences *differences, GError **error) {
    g_autoptr(DbRows) rows = db_query(db, error, *check->sql, DB_INT(DIFFERENCES_LISTED_MAX));
    if (!rows)
        return false;
    int last = db_column_count(rows) - 1;
    for (int row = 0; row < db_count(rows); row++) {
        g_autofree char *subject = subject_of(db, check, rows, row, error);
        if (!subject)
            return false;
        differences_add(differences, check->kind, subject, db_text(rows, row, last - 2),
                        db_text(rows, row, last - 1));
    }
    if (db_count(rows) > 0)
        differences->count += db_int(rows, 0, last) - db_count(rows);
    return true;
}

bool audit_compare(Db *db, Differences *differences, const atomic_bool *stop, GError **error) {
    db_queue(db, sql_recount_manual_charges);
    for (size_t i = 0; i < G_N_ELEMENTS(checks); i++) {
        if (*stop)
            return fail(error, ERROR_UNAVAILABLE, "stopped", "allotd is stopping");
        if (!make_check(db, &checks[i], differences, error))
            return false;
    }
    return true;
}
