#include "lib/ledger/runs/runs.h"

#include "lib/base/text.h"
#include "lib/db/copy.h"
#include "lib/ledger/erasure.h"
#include "sql/ledger/runs/runs.sql.h"

enum {
    JOB,
    OTHER_JOB,
    KEY_TIME,
    SUBMIT_AT,
    START_AT,
    END_AT,
    ENERGY_J,
    CPU_USED_S,
    MEM_PEAK_KIB,
    AMOUNT_1,
    AMOUNT_2,
    ELAPSED_S,
    LIMIT_S,
    LAST_DAY,
    ACCOUNT,
    USER_ID,
    CLASS,
    OWNER,
    SHAPE,
    TARIFF,
    REFUND_SHARE,
    LOCAL_ORIGIN,
    CLUSTER,
    FLAGS,
    MARKS,
    RESOURCE_1,
    RESOURCE_2,
    NAME,
    MORE_CHARGES,
    COLUMN_COUNT,
};

/* The fields of each shared key, in their stored order. */
#define CLASS_TEXTS(run)                                                                                     \
    { &(run)->partition, &(run)->qos, NULL }
#define OWNER_TEXTS(run)                                                                                     \
    { &(run)->cluster, &(run)->account, &(run)->group, NULL }
#define SHAPE_TEXTS(run)                                                                                     \
    { &(run)->state, &(run)->reservation, &(run)->tres, NULL }
#define SHAPE_NUMBERS(run)                                                                                   \
    { &(run)->nodes, &(run)->cpus, &(run)->mem_kib, &(run)->gpus, &(run)->billing, NULL }

static int64_t int_or(const DbRows *rows, int row, int column, int64_t absent) {
    return db_is_null(rows, row, column) ? absent : db_int(rows, row, column);
}

static void add_charge(StoredRun *stored, Names *names, Amount resource, Amount amount) {
    if (!resource || stored->charge_count == CHARGES_MAX)
        return;
    stored->resources[stored->charge_count] = names_want_id(names, NAME_RESOURCE, (int32_t)resource);
    stored->charges[stored->charge_count++].amount = (int64_t)amount;
}

static void read_row(StoredRun *stored, Names *names, const DbRows *rows, int row) {
    JobId job = db_int(rows, row, JOB);
    JobId other = db_int(rows, row, OTHER_JOB);
    int32_t user = db_id(rows, row, USER_ID);
    *stored = (StoredRun){
        .key = {db_id(rows, row, CLUSTER), job, db_int(rows, row, KEY_TIME)},
        .run = {.job_id = MAX(job, other),
                .task_id = MIN(job, other),
                .submit = int_or(rows, row, SUBMIT_AT, db_int(rows, row, KEY_TIME)),
                .start = db_int(rows, row, START_AT),
                .end = db_int(rows, row, END_AT),
                .elapsed_s = int_or(rows, row, ELAPSED_S, RUN_ABSENT),
                .limit_s = int_or(rows, row, LIMIT_S, RUN_ABSENT),
                .energy_j = int_or(rows, row, ENERGY_J, RUN_ABSENT),
                .cpu_used_s = int_or(rows, row, CPU_USED_S, RUN_ABSENT),
                .mem_peak_kib = int_or(rows, row, MEM_PEAK_KIB, RUN_ABSENT),
                .name = db_text(rows, row, NAME),
                .local_origin = (uint32_t)db_id(rows, row, LOCAL_ORIGIN),
                .flags = (unsigned)db_id(rows, row, FLAGS)},
        .marks = (unsigned)db_id(rows, row, MARKS),
        .last_day = db_day(rows, row, LAST_DAY),
        .tariff = db_id(rows, row, TARIFF),
        .refund_share = db_int(rows, row, REFUND_SHARE),
        .account = db_id(rows, row, ACCOUNT),
        .user = user ? names_want_id(names, NAME_USER, user) : NULL,
        .partition_qos = names_want_id(names, NAME_PARTITION_QOS, db_id(rows, row, CLASS)),
        .source_account = names_want_id(names, NAME_SOURCE_ACCOUNT, db_id(rows, row, OWNER)),
        .job_resources = names_want_id(names, NAME_JOB_RESOURCES, db_id(rows, row, SHAPE)),
    };
    add_charge(stored, names, db_int(rows, row, RESOURCE_1), db_int(rows, row, AMOUNT_1));
    add_charge(stored, names, db_int(rows, row, RESOURCE_2), db_int(rows, row, AMOUNT_2));
    Amount resource = 0;
    Amount amount = 0;
    for (const char *more = db_text(rows, row, MORE_CHARGES);
         db_list_next(&more, &resource) && db_list_next(&more, &amount);)
        add_charge(stored, names, resource, amount);
}

static void read_fields(const Name *name, const char **const *texts, int64_t *const *numbers) {
    int index = 0;
    for (; *texts; texts++)
        **texts = name_field(name, index++);
    for (; numbers && *numbers; numbers++) {
        const char *field = name_field(name, index++);
        **numbers = field ? (int64_t)amount_from_raw(field) : RUN_ABSENT;
    }
}

static void read_names(StoredRun *stored, const Cluster *cluster) {
    Run *run = &stored->run;
    read_fields(stored->partition_qos, (const char **const[])CLASS_TEXTS(run), NULL);
    read_fields(stored->source_account, (const char **const[])OWNER_TEXTS(run), NULL);
    read_fields(stored->job_resources, (const char **const[])SHAPE_TEXTS(run),
                (int64_t *const[])SHAPE_NUMBERS(run));
    if (stored->user)
        run->user = cluster->realm ? name_field(stored->user, 0) : stored->user->key;
    for (int i = 0; i < stored->charge_count; i++)
        stored->charges[i].resource = stored->resources[i]->key;
}

GArray *runs_read(Db *db, Names *names, const Cluster *cluster, const DbRows *rows, GError **error) {
    int count = db_count(rows);
    g_autoptr(GArray) runs = g_array_sized_new(FALSE, FALSE, sizeof(StoredRun), (guint)count);
    g_array_set_size(runs, (guint)count);
    for (int row = 0; row < count; row++)
        read_row(&g_array_index(runs, StoredRun, row), names, rows, row);
    if (!names_sync(names, db, false, error))
        return NULL;
    for (int row = 0; row < count; row++)
        read_names(&g_array_index(runs, StoredRun, row), cluster);
    return g_steal_pointer(&runs);
}

static const Name *want_fields(Names *names, NameKind kind, GString *key, const char **const *texts,
                               int64_t *const *numbers) {
    g_string_truncate(key, 0);
    for (; *texts; texts++)
        name_key_add(key, **texts);
    for (; numbers && *numbers; numbers++)
        name_key_add(key, **numbers == RUN_ABSENT ? NULL : amount_raw_text(**numbers).s);
    return names_want(names, kind, key->str);
}

/* A record that comes from outside still has the name. */
static void drop_erased_name(StoredRun *stored) {
    Run *run = &stored->run;
    run->name = NULL;
    if (!run->user || g_strcmp0(run->user, stored->user->key) == 0)
        return;
    if (g_strcmp0(run->group, run->user) == 0)
        run->group = ERASED_GROUP;
    if (stored->hold_reason && strstr(stored->hold_reason, run->user))
        stored->hold_reason = "the tariff cannot price the job of a user who has been erased";
}

static void want_names(StoredRun *stored, Names *names, const Cluster *cluster, GString *key) {
    Run *run = &stored->run;
    if (!stored->user)
        stored->user = names_want_user(names, run->user, cluster->realm, run->submit);
    if (stored->user && names_is_erased(names, stored->user->id))
        drop_erased_name(stored);
    if (!stored->partition_qos)
        stored->partition_qos =
            want_fields(names, NAME_PARTITION_QOS, key, (const char **const[])CLASS_TEXTS(run), NULL);
    if (!stored->source_account)
        stored->source_account =
            want_fields(names, NAME_SOURCE_ACCOUNT, key, (const char **const[])OWNER_TEXTS(run), NULL);
    if (!stored->job_resources)
        stored->job_resources =
            want_fields(names, NAME_JOB_RESOURCES, key, (const char **const[])SHAPE_TEXTS(run),
                        (int64_t *const[])SHAPE_NUMBERS(run));
    for (int i = 0; i < stored->charge_count; i++)
        stored->resources[i] = names_want(names, NAME_RESOURCE, stored->charges[i].resource);
}

bool runs_resolve(Db *db, Names *names, const Cluster *cluster, GPtrArray *runs, GError **error) {
    g_autoptr(GString) key = g_string_new(NULL);
    g_autofree const Name **accounts = g_new0(const Name *, runs->len);
    for (guint i = 0; i < runs->len; i++) {
        StoredRun *stored = runs->pdata[i];
        want_names(stored, names, cluster, key);
        if (!stored->account && stored->bill_to)
            accounts[i] = names_want(names, NAME_ACCOUNT, stored->bill_to);
    }
    if (!names_sync(names, db, true, error))
        return false;
    for (guint i = 0; i < runs->len; i++)
        if (accounts[i])
            ((StoredRun *)runs->pdata[i])->account = accounts[i]->id;
    return true;
}

static void encode_charge(GString *rows, const StoredRun *stored, int index, bool is_amount) {
    if (index >= stored->charge_count)
        copy_null(rows);
    else if (is_amount)
        copy_int(rows, stored->charges[index].amount, 8);
    else
        copy_int(rows, stored->resources[index]->id, 2);
}

static void encode_tail(GString *rows, const StoredRun *stored) {
    const char *name = stored->run.name;
    g_autofree char *mended = name && !g_utf8_validate(name, -1, NULL) ? g_utf8_make_valid(name, -1) : NULL;
    copy_text(rows, mended ? mended : name);
    int64_t more[2 * CHARGES_MAX];
    int count = 0;
    for (int i = 2; i < stored->charge_count; i++) {
        more[count++] = stored->resources[i]->id;
        more[count++] = stored->charges[i].amount;
    }
    copy_bigints(rows, more, count);
}

static void encode(GString *rows, const StoredRun *stored) {
    const Run *run = &stored->run;
    copy_row(rows, COLUMN_COUNT);
    copy_int(rows, stored->key.job, 8);
    copy_int_unless(rows, stored->key.job < 0 ? run->job_id : run->task_id, 8, 0);
    copy_int(rows, stored->key.time, 8);
    copy_int_unless(rows, run->submit, 8, stored->key.time);
    copy_int(rows, run->start, 8);
    copy_int(rows, run->end, 8);
    copy_int_unless(rows, run->energy_j, 8, RUN_ABSENT);
    copy_int_unless(rows, run->cpu_used_s, 8, RUN_ABSENT);
    copy_int_unless(rows, run->mem_peak_kib, 8, RUN_ABSENT);
    encode_charge(rows, stored, 0, true);
    encode_charge(rows, stored, 1, true);
    copy_int_unless(rows, run->elapsed_s, 4, RUN_ABSENT);
    copy_int_unless(rows, run->limit_s, 4, RUN_ABSENT);
    copy_day(rows, stored->last_day);
    copy_int_unless(rows, stored->account, 4, 0);
    copy_int(rows, stored->user ? stored->user->id : 0, 4);
    copy_int(rows, stored->partition_qos->id, 4);
    copy_int(rows, stored->source_account->id, 4);
    copy_int(rows, stored->job_resources->id, 4);
    copy_int(rows, stored->tariff, 4);
    copy_int_unless(rows, stored->refund_share, 4, 0);
    copy_int_unless(rows, run->local_origin, 4, 0);
    copy_int(rows, stored->key.cluster, 2);
    copy_int(rows, run->flags, 2);
    copy_int(rows, stored->marks, 2);
    encode_charge(rows, stored, 0, false);
    encode_charge(rows, stored, 1, false);
    encode_tail(rows, stored);
}

static void copy_run(GString *rows, size_t index, void *runs) {
    encode(rows, ((StoredRun **)runs)[index]);
}

static bool copy_runs(Db *db, const Sql *sql, const GPtrArray *runs, GError **error) {
    return runs->len == 0 || db_copy(db, sql, runs->len, copy_run, runs->pdata, error);
}

bool runs_insert(Db *db, const GPtrArray *runs, GError **error) {
    g_autoptr(DbTable) held = db_table_new(6);
    for (guint i = 0; i < runs->len; i++) {
        const StoredRun *stored = runs->pdata[i];
        if (stored->marks & MARK_HELD)
            db_table_add(held, DB_INT(stored->key.cluster), DB_INT(stored->key.job), DB_INT(stored->key.time),
                         DB_ID(stored->account), DB_TEXT(stored->hold), DB_TEXT(stored->hold_reason));
    }
    if (db_table_rows(held) > 0)
        db_queue(db, sql_hold_runs, DB_TABLE(held));
    return copy_runs(db, &sql_copy_runs, runs, error);
}

bool runs_list_as_changed(Db *db, int32_t cluster, const GPtrArray *runs, GError **error) {
    g_autoptr(DbTable) keys = db_table_new(2);
    for (guint i = 0; i < runs->len; i++) {
        const StoredRun *stored = runs->pdata[i];
        db_table_add(keys, DB_INT(stored->key.job), DB_INT(stored->key.time));
    }
    if (runs->len > 0)
        db_queue(db, sql_unlist_changed_runs, DB_INT(cluster), DB_TABLE(keys));
    return copy_runs(db, &sql_copy_changed_runs, runs, error);
}

void runs_delete(Db *db, int32_t cluster, DbTable *keys) {
    db_queue(db, sql_delete_runs, DB_INT(cluster), DB_TABLE(keys));
}

DbRows *runs_by_key(Db *db, int32_t cluster, DbTable *keys, GError **error) {
    return db_query(db, error, sql_runs_by_key, DB_INT(cluster), DB_TABLE(keys));
}

DbRows *changed_runs_by_key(Db *db, int32_t cluster, DbTable *keys, GError **error) {
    return db_query(db, error, sql_changed_runs_by_key, DB_INT(cluster), DB_TABLE(keys));
}

DbRows *runs_held_after(Db *db, RunKey after, int limit, const char *hold, GError **error) {
    return db_query(db, error, sql_held_runs_after, DB_INT(after.cluster), DB_INT(after.job),
                    DB_INT(after.time), DB_INT(limit), DB_TEXT(hold));
}

DbRows *runs_at_default_price_after(Db *db, RunKey after, int limit, GError **error) {
    return db_query(db, error, sql_runs_at_default_price_after, DB_INT(after.cluster), DB_INT(after.job),
                    DB_INT(after.time), DB_INT(limit));
}

bool runs_start_preview(Db *db, GError **error) {
    return db_script(db, sql_start_preview.text, error);
}

DbRows *runs_note_previewed(Db *db, DbTable *keys, GError **error) {
    return db_query(db, error, sql_note_previewed, DB_TABLE(keys));
}

void runs_prefer_indexes(Db *db) {
    db_queue(db, sql_prefer_indexes);
}

guint run_key_hash(const void *pointer) {
    const RunKey *key = pointer;
    return g_int64_hash(&key->job) * 31 + g_int64_hash(&key->time);
}

gboolean run_key_equal(const void *left, const void *right) {
    const RunKey *a = left;
    const RunKey *b = right;
    return a->job == b->job && a->time == b->time;
}

json_t *stored_run_charges_json(const StoredRun *stored) {
    json_t *charges = json_array();
    for (const Charge *charge = stored->charges; charge < stored->charges + stored->charge_count; charge++)
        json_array_append_new(charges, json_pack("{ss so}", "resource", charge->resource, "amount",
                                                 json_amount(charge->amount)));
    return charges;
}
