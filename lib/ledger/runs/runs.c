#include "lib/ledger/runs/runs.h"

#include "lib/db/copy.h"
#include "lib/ledger/erasure.h"
#include "sql/ledger/runs/runs.sql.h"

#include <inttypes.h>
#include <stddef.h>

/* A run, and the values that its row stores in another form. */
typedef struct {
    StoredRun stored;
    int64_t other_job, submit_at;
    int32_t user, partition_qos, source_account, job_resources;
    int64_t charges[2 * CHARGES_MAX + 1]; /* resource, amount, resource, amount... and then 0 */
} RunRow;

/* A number's type is its width in bytes. An array is the end of RunRow's `charges`. */
typedef enum {
    TYPE_SMALLINT = 2,
    TYPE_INTEGER = 4,
    TYPE_BIGINT = 8,
    TYPE_DATE,
    TYPE_TEXT,
    TYPE_BIGINT_ARRAY,
} RunColumnType;

typedef struct {
    const char *name;
    RunColumnType type;
    size_t offset, size;
    int64_t null_value;
} RunColumn;

#define NEVER_NULL INT64_MIN
#define COLUMN(name, type, field, null_value)                                                                \
    {#name, TYPE_##type, offsetof(RunRow, field), sizeof(((RunRow *)NULL)->field), null_value},

static const RunColumn columns[] = {
#include "lib/ledger/runs/columns.def"
};

/* Facts that many runs share are stored once, as a key of these fields of Run. The order is stored too: add a
 * field at the end, as optional, so that the runs which lack it keep their keys. */
typedef struct {
    enum {
        KEY_END,
        KEY_TEXT,
        KEY_OPTIONAL_TEXT,
        KEY_NUMBER
    } type;
    size_t offset;
} KeyField;

#define FIELD(type, field)                                                                                   \
    { KEY_##type, offsetof(Run, field) }

static const KeyField partition_qos_key[] = {FIELD(TEXT, partition), FIELD(TEXT, qos), {0}};
static const KeyField source_account_key[] = {
    FIELD(TEXT, cluster), FIELD(TEXT, account), FIELD(TEXT, group), {0}};
static const KeyField job_resources_key[] = {
    FIELD(TEXT, state),
    FIELD(TEXT, reservation),
    FIELD(TEXT, tres),
    FIELD(NUMBER, nodes),
    FIELD(NUMBER, cpus),
    FIELD(NUMBER, mem_kib),
    FIELD(NUMBER, gpus),
    FIELD(NUMBER, billing),
    FIELD(OPTIONAL_TEXT, pbs_resources),
    {0},
};

static void read_column(RunRow *into, const RunColumn *column, const DbRows *rows, int row, int place) {
    void *field = G_STRUCT_MEMBER_P(into, column->offset);
    const char *text = db_text(rows, row, place);
    if (column->type == TYPE_TEXT) {
        *(const char **)field = text;
    } else if (column->type == TYPE_DATE) {
        *(Day *)field = db_day(rows, row, place);
    } else if (column->type == TYPE_BIGINT_ARRAY) {
        const int64_t *end = &into->charges[G_N_ELEMENTS(into->charges) - 1];
        Amount number = 0;
        for (int64_t *item = field; item < end && db_list_next(&text, &number); item++)
            *item = (int64_t)number;
    } else if (column->size == sizeof(int32_t)) {
        *(int32_t *)field = (int32_t)(text ? db_int(rows, row, place) : column->null_value);
    } else {
        *(int64_t *)field = text ? db_int(rows, row, place) : column->null_value;
    }
}

/* Its names have only their ids until names_sync. */
static StoredRun run_of_row(const RunRow *row, Names *names) {
    StoredRun stored = row->stored;
    stored.run.job_id = MAX(stored.key.job, row->other_job);
    stored.run.task_id = MIN(stored.key.job, row->other_job);
    stored.run.submit = row->submit_at == RUN_ABSENT ? stored.key.time : row->submit_at;
    stored.user = row->user ? names_want_id(names, NAME_USER, row->user) : NULL;
    stored.partition_qos = names_want_id(names, NAME_PARTITION_QOS, row->partition_qos);
    stored.source_account = names_want_id(names, NAME_SOURCE_ACCOUNT, row->source_account);
    stored.job_resources = names_want_id(names, NAME_JOB_RESOURCES, row->job_resources);
    for (const int64_t *charge = row->charges; charge[0]; charge += 2) {
        stored.resources[stored.charge_count] = names_want_id(names, NAME_RESOURCE, (int32_t)charge[0]);
        stored.charges[stored.charge_count++].amount = charge[1];
    }
    return stored;
}

static void read_key(Run *run, const KeyField *fields, const Name *key) {
    for (int i = 0; fields[i].type != KEY_END; i++) {
        const char *text = name_field(key, i);
        if (fields[i].type == KEY_NUMBER)
            G_STRUCT_MEMBER(int64_t, run, fields[i].offset) =
                text ? (int64_t)amount_from_raw(text) : RUN_ABSENT;
        else
            G_STRUCT_MEMBER(const char *, run, fields[i].offset) = text;
    }
}

static void read_names(StoredRun *stored, const Cluster *cluster) {
    Run *run = &stored->run;
    read_key(run, partition_qos_key, stored->partition_qos);
    read_key(run, source_account_key, stored->source_account);
    read_key(run, job_resources_key, stored->job_resources);
    if (stored->user)
        run->user = cluster->realm ? name_field(stored->user, 0) : stored->user->key;
    for (int i = 0; i < stored->charge_count; i++)
        stored->charges[i].resource = stored->resources[i]->key;
}

GArray *runs_read(Db *db, Names *names, const Cluster *cluster, const DbRows *rows, GError **error) {
    int places[G_N_ELEMENTS(columns)];
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
        places[i] = db_column(rows, columns[i].name);
    int count = db_count(rows);
    g_autoptr(GArray) runs = g_array_sized_new(FALSE, FALSE, sizeof(StoredRun), (guint)count);
    for (int row = 0; row < count; row++) {
        RunRow values = {0};
        for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
            read_column(&values, &columns[i], rows, row, places[i]);
        StoredRun stored = run_of_row(&values, names);
        g_array_append_val(runs, stored);
    }
    if (!names_sync(names, db, false, error))
        return NULL;
    for (int row = 0; row < count; row++)
        read_names(&g_array_index(runs, StoredRun, row), cluster);
    return g_steal_pointer(&runs);
}

/* `key` is scratch space. */
static const Name *want_key(Names *names, NameKind kind, const KeyField *fields, const Run *run,
                            GString *key) {
    g_string_truncate(key, 0);
    size_t length = 0; /* without the absent optional fields at its end */
    for (const KeyField *field = fields; field->type != KEY_END; field++) {
        const void *value = G_STRUCT_MEMBER_P(run, field->offset);
        if (field->type == KEY_NUMBER) {
            int64_t number = *(const int64_t *)value;
            name_key_add(key, number == RUN_ABSENT ? NULL : amount_raw_text(number).s);
        } else {
            name_key_add(key, *(const char *const *)value);
        }
        if (field->type != KEY_OPTIONAL_TEXT || *(const char *const *)value)
            length = key->len;
    }
    return names_want(names, kind, g_string_truncate(key, length)->str);
}

/* A new record of an erased user still has the user's name. */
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
    const Run *run = &stored->run;
    if (!stored->user)
        stored->user = names_want_user(names, run->user, cluster->realm, run->submit);
    if (stored->user && names_is_erased(names, stored->user->id))
        drop_erased_name(stored);
    if (!stored->partition_qos)
        stored->partition_qos = want_key(names, NAME_PARTITION_QOS, partition_qos_key, run, key);
    if (!stored->source_account)
        stored->source_account = want_key(names, NAME_SOURCE_ACCOUNT, source_account_key, run, key);
    if (!stored->job_resources)
        stored->job_resources = want_key(names, NAME_JOB_RESOURCES, job_resources_key, run, key);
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

static RunRow row_of_run(const StoredRun *stored) {
    const Run *run = &stored->run;
    RunRow row = {.stored = *stored,
                  .other_job = stored->key.job < 0 ? run->job_id : run->task_id,
                  .submit_at = run->submit == stored->key.time ? RUN_ABSENT : run->submit,
                  .user = stored->user ? stored->user->id : 0,
                  .partition_qos = stored->partition_qos->id,
                  .source_account = stored->source_account->id,
                  .job_resources = stored->job_resources->id};
    int64_t *next = row.charges;
    for (int i = 0; i < stored->charge_count; i++) {
        *next++ = stored->resources[i]->id;
        *next++ = stored->charges[i].amount;
    }
    return row;
}

static void copy_column(GString *out, const RunRow *row, const RunColumn *column) {
    const void *field = G_STRUCT_MEMBER_P(row, column->offset);
    if (column->type == TYPE_TEXT) {
        const char *text = *(const char *const *)field;
        g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
        copy_text(out, valid);
    } else if (column->type == TYPE_DATE) {
        copy_day(out, *(const Day *)field);
    } else if (column->type == TYPE_BIGINT_ARRAY) {
        const int64_t *items = field;
        int count = 0;
        while (items[count])
            count += 2;
        copy_bigints(out, items, count);
    } else {
        int64_t value = column->size == sizeof(int32_t) ? *(const int32_t *)field : *(const int64_t *)field;
        if (value == column->null_value)
            copy_null(out);
        else
            copy_int(out, value, column->type);
    }
}

static void copy_run(GString *out, size_t index, void *runs) {
    RunRow row = row_of_run(((StoredRun **)runs)[index]);
    copy_row(out, G_N_ELEMENTS(columns));
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
        copy_column(out, &row, &columns[i]);
}

static bool runs_copy(Db *db, const Sql *sql, const GPtrArray *runs, GError **error) {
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
    return runs_copy(db, &sql_copy_runs, runs, error);
}

bool runs_list_as_changed(Db *db, const GPtrArray *runs, GError **error) {
    return runs_copy(db, &sql_copy_changed_runs, runs, error);
}

void runs_delete(Db *db, int32_t cluster, DbTable *keys) {
    db_queue(db, sql_delete_runs, DB_INT(cluster), DB_TABLE(keys));
}

void changes_dismiss(Db *db, int32_t cluster, DbTable *keys) {
    db_queue(db, sql_dismiss_changes, DB_INT(cluster), DB_TABLE(keys));
}

void changes_unlist(Db *db, int32_t cluster, DbTable *keys) {
    db_queue(db, sql_unlist_changed_runs, DB_INT(cluster), DB_TABLE(keys));
}

DbRows *changed_runs_by_key(Db *db, int32_t cluster, DbTable *keys, GError **error) {
    return db_query(db, error, sql_changed_runs_by_key, DB_INT(cluster), DB_TABLE(keys));
}

DbRows *runs_held_after(Db *db, RunKey after, int limit, const char *hold, GError **error) {
    return db_query(db, error, sql_held_runs_after, DB_INT(after.cluster), DB_INT(after.job),
                    DB_INT(after.time), DB_INT(limit), DB_TEXT(hold));
}

void runs_prefer_indexes(Db *db) {
    db_queue(db, sql_prefer_indexes);
}

json_t *run_id_json(RunKey key) {
    return json_sprintf("%d.%" PRId64 ".%" PRId64, key.cluster, key.job, key.time);
}

bool run_id_parse(const char *text, RunKey *key, GError **error) {
    g_auto(GStrv) parts = g_strsplit(text, ".", 4);
    gint64 numbers[3];
    bool is_id = g_strv_length(parts) == 3;
    for (int i = 0; is_id && i < 3; i++)
        is_id = g_ascii_string_to_signed(parts[i], 10, i ? G_MININT64 : 1, i ? G_MAXINT64 : G_MAXINT16,
                                         &numbers[i], NULL);
    if (!is_id)
        return fail(error, ERROR_NOT_FOUND, "unknown_run",
                    "that is not a run's id: find a job's runs at /v1/runs?job=JOB");
    *key = (RunKey){(int32_t)numbers[0], numbers[1], numbers[2]};
    return true;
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
