#include "lib/ledger/names.h"

#include "lib/base/text.h"
#include "lib/db/locks.h"
#include "sql/ledger/names.sql.h"

#include <string.h>

#define FIELD_END "\x1f"
#define FIELD_ABSENT "\x1e"

enum {
    CACHED_MAX = 150000
};

static const struct {
    const Sql *create, *find, *resolve;
} statements[NAME_KINDS] = {
    [NAME_RESOURCE] = {&sql_create_resources, &sql_find_resources, &sql_resolve_resources},
    [NAME_ACCOUNT] = {&sql_create_accounts, &sql_find_accounts, &sql_resolve_accounts},
    [NAME_USER] = {&sql_create_users, &sql_find_users, &sql_resolve_users},
    [NAME_PARTITION_QOS] = {&sql_create_partition_qos, &sql_find_partition_qos, &sql_resolve_partition_qos},
    [NAME_SOURCE_ACCOUNT] = {&sql_create_source_accounts, &sql_find_source_accounts,
                             &sql_resolve_source_accounts},
    [NAME_JOB_RESOURCES] = {&sql_create_job_resources, &sql_find_job_resources, &sql_resolve_job_resources},
};

typedef struct {
    GHashTable *by_key, *by_id;
    GPtrArray *lacking_id, *lacking_key;
} Dictionary;

typedef struct {
    int32_t id;
    int64_t at;
} Erasure;

struct Names {
    GPtrArray *all;
    Dictionary kinds[NAME_KINDS];
    int64_t version; /* -1 before the first lock */
    char *salt;
    GHashTable *erasures;   /* by digest */
    GHashTable *erased_ids; /* a set */
};

static void name_free(void *pointer) {
    Name *name = pointer;
    g_free(name->key);
    g_strfreev(name->fields);
    g_free(name);
}

static void names_init(Names *names) {
    *names = (Names){.all = g_ptr_array_new_with_free_func(name_free),
                     .version = -1,
                     .erasures = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                     .erased_ids = g_hash_table_new(NULL, NULL)};
    for (int kind = 0; kind < NAME_KINDS; kind++)
        names->kinds[kind] = (Dictionary){g_hash_table_new(g_str_hash, g_str_equal),
                                          g_hash_table_new(NULL, NULL), g_ptr_array_new(), g_ptr_array_new()};
}

static void names_clear(Names *names) {
    for (Dictionary *kind = names->kinds; kind < names->kinds + NAME_KINDS; kind++) {
        g_hash_table_unref(kind->by_key);
        g_hash_table_unref(kind->by_id);
        g_ptr_array_unref(kind->lacking_id);
        g_ptr_array_unref(kind->lacking_key);
    }
    g_ptr_array_unref(names->all);
    g_hash_table_unref(names->erasures);
    g_hash_table_unref(names->erased_ids);
    g_free(names->salt);
}

Names *names_new(void) {
    Names *names = g_new(Names, 1);
    names_init(names);
    return names;
}

void names_free(Names *names) {
    if (names)
        names_clear(names);
    g_free(names);
}

void names_clear_cache(Names *names) {
    names_clear(names);
    names_init(names);
}

static bool load_erasures(Names *names, Db *db, GError **error) {
    g_autoptr(DbRows) rows = db_query(db, error, sql_erasures);
    for (int row = 0; rows && row < db_count(rows); row++) {
        Erasure erasure = {db_id(rows, row, 1), db_int(rows, row, 2)};
        g_hash_table_insert(names->erasures, g_strdup(db_text(rows, row, 0)),
                            g_memdup2(&erasure, sizeof erasure));
        g_hash_table_add(names->erased_ids, GINT_TO_POINTER(erasure.id));
    }
    return rows;
}

bool names_lock(Names *names, Db *db, GError **error) {
    lock_shared(db, LOCK_NAMES, 0);
    return names_refresh(names, db, error);
}

bool names_refresh(Names *names, Db *db, GError **error) {
    g_autoptr(DbRows) rows = db_query(db, error, sql_names_version);
    if (!rows)
        return false;
    if (db_int(rows, 0, 0) == names->version && names->all->len < CACHED_MAX)
        return true;
    names_clear_cache(names);
    if (!load_erasures(names, db, error))
        return false;
    names->version = db_int(rows, 0, 0);
    names->salt = g_strdup(db_text(rows, 0, 1));
    return true;
}

void names_lock_for_change(Db *db) {
    lock_exclusive(db, LOCK_NAMES, 0);
    db_queue(db, sql_raise_names_version);
}

static Name *add_to_cache(Names *names, GPtrArray *lacking, Name made) {
    Name *name = g_memdup2(&made, sizeof made);
    g_ptr_array_add(names->all, name);
    if (lacking)
        g_ptr_array_add(lacking, name);
    return name;
}

const Name *names_want(Names *names, NameKind kind, const char *key) {
    Dictionary *dictionary = &names->kinds[kind];
    Name *name = g_hash_table_lookup(dictionary->by_key, key);
    if (!name) {
        name = add_to_cache(names, dictionary->lacking_id, (Name){.key = g_strdup(key)});
        g_hash_table_insert(dictionary->by_key, name->key, name);
    }
    return name;
}

const Name *names_want_id(Names *names, NameKind kind, int32_t id) {
    Dictionary *dictionary = &names->kinds[kind];
    Name *name = g_hash_table_lookup(dictionary->by_id, GINT_TO_POINTER(id));
    if (!name) {
        name = add_to_cache(names, dictionary->lacking_key, (Name){.id = id});
        g_hash_table_insert(dictionary->by_id, GINT_TO_POINTER(id), name);
    }
    return name;
}

static int32_t erased_user(const Names *names, const char *name, int64_t instant) {
    if (g_hash_table_size(names->erasures) == 0)
        return 0;
    g_autofree char *salted = g_strconcat(names->salt, name, NULL);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, salted, -1);
    const Erasure *erasure = g_hash_table_lookup(names->erasures, digest);
    return erasure && instant <= erasure->at ? erasure->id : 0;
}

const Name *names_want_user(Names *names, const char *name, const char *realm, int64_t instant) {
    if (!name || !*name)
        return NULL;
    g_autofree char *in_realm = realm ? name_in_realm(name, realm) : NULL; /* no copy for most runs */
    const char *key = realm ? in_realm : name;
    int32_t erased = erased_user(names, key, instant);
    return erased ? names_want_id(names, NAME_USER, erased) : names_want(names, NAME_USER, key);
}

bool names_is_erased(const Names *names, int32_t user) {
    return g_hash_table_contains(names->erased_ids, GINT_TO_POINTER(user));
}

/* Both queries give each row's place in the list, counted from 1, and then the missing half. */
static bool find_ids(GPtrArray *lacking, NameKind kind, Db *db, bool create, GError **error) {
    g_autoptr(DbTable) keys = db_table_new(kind == NAME_ACCOUNT ? 2 : 1);
    for (guint i = 0; i < lacking->len; i++) {
        const Name *name = lacking->pdata[i];
        g_autofree char *folded = kind == NAME_ACCOUNT ? name_fold(name->key) : NULL;
        db_table_add(keys, DB_TEXT(name->key), DB_TEXT(folded));
    }
    if (create)
        db_queue(db, *statements[kind].create, DB_TABLE(keys));
    g_autoptr(DbRows) rows = db_query(db, error, *statements[kind].find, DB_TABLE(keys));
    for (int row = 0; rows && row < db_count(rows); row++)
        ((Name *)lacking->pdata[db_int(rows, row, 0) - 1])->id = db_id(rows, row, 1);
    for (guint i = lacking->len; i-- > 0;)
        if (((Name *)lacking->pdata[i])->id)
            g_ptr_array_remove_index_fast(lacking, i);
    return rows;
}

static bool find_keys(GPtrArray *lacking, NameKind kind, Db *db, GError **error) {
    g_autoptr(DbTable) ids = db_table_new(1);
    for (guint i = 0; i < lacking->len; i++)
        db_table_add(ids, DB_INT(((Name *)lacking->pdata[i])->id));
    g_autoptr(DbRows) rows = db_query(db, error, *statements[kind].resolve, DB_TABLE(ids));
    if (!rows)
        return false;
    if (db_count(rows) != (int)lacking->len)
        return fail(error, ERROR_INTERNAL, "damaged_ledger",
                    "a stored run refers to a row that %s does not find", statements[kind].resolve->name);
    for (int row = 0; row < db_count(rows); row++) {
        Name *name = lacking->pdata[db_int(rows, row, 0) - 1];
        name->key = g_strdup(db_text(rows, row, 1));
        name->fields = g_strsplit(name->key, FIELD_END, -1);
        char *realm = kind == NAME_USER ? strrchr(name->fields[0], '@') : NULL;
        if (realm)
            *realm = '\0';
    }
    g_ptr_array_set_size(lacking, 0);
    return true;
}

bool names_sync(Names *names, Db *db, bool create, GError **error) {
    for (NameKind kind = 0; kind < NAME_KINDS; kind++) {
        Dictionary *dictionary = &names->kinds[kind];
        if (dictionary->lacking_id->len > 0 && !find_ids(dictionary->lacking_id, kind, db, create, error))
            return false;
        if (dictionary->lacking_key->len > 0 && !find_keys(dictionary->lacking_key, kind, db, error))
            return false;
    }
    return true;
}

bool name_id(Db *db, NameKind kind, const char *key, bool create, int32_t *id, GError **error) {
    Name name = {.key = (char *)key};
    g_autoptr(GPtrArray) lacking = g_ptr_array_new();
    g_ptr_array_add(lacking, &name);
    bool is_done = find_ids(lacking, kind, db, create, error);
    *id = name.id;
    return is_done;
}

bool names_find(Names *names, Db *db, NameKind kind, const char *key, int32_t *id, GError **error) {
    const Name *known = g_hash_table_lookup(names->kinds[kind].by_key, key);
    *id = known ? known->id : 0;
    if (*id)
        return true;
    if (!name_id(db, kind, key, false, id, error))
        return false;
    if (*id && !known) {
        Name *name = add_to_cache(names, NULL, (Name){.id = *id, .key = g_strdup(key)});
        g_hash_table_insert(names->kinds[kind].by_key, name->key, name);
    }
    return true;
}

bool names_want_listed_user(Names *names, Db *db, const char *name, const char *realm, const Name **user,
                            GError **error) {
    *user = names_want_user(names, name, realm, 0);
    if (!*user || !names_is_erased(names, (*user)->id))
        return true;
    g_autofree char *in_realm = name_in_realm(name, realm);
    int32_t namesake;
    if (!names_find(names, db, NAME_USER, in_realm, &namesake, error))
        return false;
    *user = namesake ? names_want(names, NAME_USER, in_realm) : NULL;
    return true;
}

void name_key_add(GString *key, const char *field) {
    g_string_append(key, field ? field : FIELD_ABSENT);
    g_string_append_c(key, FIELD_END[0]);
}

const char *name_field(const Name *name, int index) {
    for (int i = 0; i <= index; i++)
        if (!name->fields[i])
            return NULL;
    const char *field = name->fields[index];
    bool is_past_end = !*field && !name->fields[index + 1];
    return is_past_end || *field == FIELD_ABSENT[0] ? NULL : field;
}
