#include "lib/ledger/runs/open.h"

#include "sql/ledger/runs/open.sql.h"

DbRows *open_runs_list(Db *db, int32_t cluster, GError **error) {
    return db_query(db, error, sql_list_open_runs, DB_INT(cluster));
}

DbRows *open_runs_delete(Db *db, int32_t cluster, DbTable *keys, GError **error) {
    return db_query(db, error, sql_delete_open_runs, DB_INT(cluster), DB_TABLE(keys));
}

static void add_row(DbTable *rows, const OpenRun *open) {
    const StoredRun *priced = &open->priced;
    const Run *run = &priced->run;
    g_autoptr(GString) resources = g_string_new(NULL);
    g_autoptr(GString) amounts = g_string_new(NULL);
    for (int i = 0; i < priced->charge_count; i++) {
        g_string_append_printf(resources, "%s%d", i ? "," : "", priced->resources[i]->id);
        g_string_append_printf(amounts, "%s%s", i ? "," : "", amount_raw_text(priced->charges[i].amount).s);
    }
    g_autofree char *name = run->name ? g_utf8_make_valid(run->name, -1) : NULL;
    db_table_add(rows, DB_INT(priced->key.job), DB_INT(priced->key.time), DB_INT(open->digest),
                 DB_ID(priced->account), DB_INT(priced->user ? priced->user->id : 0), DB_TEXT(run->partition),
                 DB_INT(open->from), DB_INT(open->seconds), DB_INT(open->count),
                 db_param_unless(run->cpus, RUN_ABSENT), db_param_unless(run->mem_kib, RUN_ABSENT),
                 db_param_unless(run->gpus, RUN_ABSENT), DB_TEXT(resources->str), DB_TEXT(amounts->str),
                 DB_ID(run->job_id ? run->task_id : 0), DB_TEXT(name), DB_BOOL(run->flags & RUN_PBS),
                 run->limit_s >= 0 ? DB_INT(run->limit_s) : DB_NULL, DB_TEXT(priced->hold_reason));
}

void open_runs_insert(Db *db, int32_t cluster, const OpenRun *runs, size_t count) {
    g_autoptr(DbTable) rows = db_table_new(19);
    for (size_t i = 0; i < count; i++)
        add_row(rows, &runs[i]);
    db_queue(db, sql_insert_open_runs, DB_INT(cluster), DB_TABLE(rows));
}
