/* source = slurmdbd: through allot-slurm. */
#include "daemon/source/helper.h"
#include "daemon/source/source.h"
#include "daemon/thread.h"
#include "lib/base/text.h"

enum {
    NAME_CACHE_MS = 3600 * 1000
};

/* The names of groups, and of users that slurmdbd knows only by uid. The cache is here because a helper lives
 * for only one query, and each helper would look up the same thousands of names. */
typedef struct {
    pthread_mutex_t lock;
    GHashTable *users, *groups; /* from an id to its name, or to NULL if it has none */
    int64_t expires_ms;
    int readers; /* answers whose names are being looked up */
} NameCache;

typedef struct {
    void *uid, *gid;
} JobOwner;

typedef struct {
    Answer *answer;
    GArray *owners; /* one for each job */
    GString *buffer;
} JobRows;

static void *name_cache_new(const ClusterSettings *cluster G_GNUC_UNUSED) {
    NameCache *cache = g_new(NameCache, 1);
    *cache = (NameCache){PTHREAD_MUTEX_INITIALIZER, g_hash_table_new_full(NULL, NULL, NULL, g_free),
                         g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    return cache;
}

static void name_cache_free(void *state) {
    NameCache *cache = state;
    g_hash_table_unref(cache->users);
    g_hash_table_unref(cache->groups);
    g_free(cache);
}

static bool take_name(const HelperRow *row, void *context, GError **error) {
    NameCache *cache = context;
    int64_t id = 0;
    if (!helper_row_number(row, 0, &id, error))
        return false;
    const char *name = row->fields[1] && name_check("name", row->fields[1], NULL) ? row->fields[1] : NULL;
    bool is_user = g_str_equal(row->kind, "user");
    pthread_mutex_lock(&cache->lock);
    g_hash_table_insert(is_user ? cache->users : cache->groups, GUINT_TO_POINTER((uint32_t)id),
                        is_user && !name ? g_strdup(row->fields[0]) : g_strdup(name));
    pthread_mutex_unlock(&cache->lock);
    return true;
}

static json_t *unknown_ids(GHashTable *names, const JobRows *rows, bool of_users) {
    json_t *ids = json_array();
    g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < rows->owners->len; i++) {
        const JobOwner *owner = &g_array_index(rows->owners, JobOwner, i);
        void *id = of_users ? owner->uid : owner->gid;
        if (!(of_users && answer_job(rows->answer, i)->run.user) && !g_hash_table_contains(names, id) &&
            g_hash_table_add(listed, id))
            json_array_append_new(ids, json_integer(GPOINTER_TO_UINT(id)));
    }
    return ids;
}

/* Returns the request for the missing names, or NULL. No name expires before finish_naming. */
static json_t *start_naming(NameCache *cache, const JobRows *rows) {
    pthread_mutex_lock(&cache->lock);
    if (cache->readers++ == 0 && steady_ms() > cache->expires_ms) {
        g_hash_table_remove_all(cache->users);
        g_hash_table_remove_all(cache->groups);
        cache->expires_ms = steady_ms() + NAME_CACHE_MS;
    }
    g_autoptr(json_t) uids = unknown_ids(cache->users, rows, true);
    g_autoptr(json_t) gids = unknown_ids(cache->groups, rows, false);
    pthread_mutex_unlock(&cache->lock);
    return json_array_size(uids) + json_array_size(gids) ? json_pack("{s:O, s:O}", "uids", uids, "gids", gids)
                                                         : NULL;
}

static void finish_naming(NameCache *cache, const JobRows *rows) {
    pthread_mutex_lock(&cache->lock);
    for (guint i = 0; i < rows->owners->len; i++) {
        const JobOwner *owner = &g_array_index(rows->owners, JobOwner, i);
        Run *run = &answer_job(rows->answer, i)->run;
        run->group = answer_keep(rows->answer, g_hash_table_lookup(cache->groups, owner->gid));
        if (!run->user)
            run->user = answer_keep(rows->answer, g_hash_table_lookup(cache->users, owner->uid));
    }
    cache->readers--;
    pthread_mutex_unlock(&cache->lock);
}

static bool take_job(JobRows *rows, const HelperRow *row, GError **error) {
    HelperJob job;
    if (!helper_row_job(row, &job, rows->buffer, error))
        return false;
    JobOwner owner = {GUINT_TO_POINTER((uint32_t)job.uid), GUINT_TO_POINTER((uint32_t)job.gid)};
    if (answer_add(rows->answer, &job.run, job.count))
        g_array_append_val(rows->owners, owner);
    return true;
}

static bool take_row(const HelperRow *row, void *context, GError **error) {
    JobRows *rows = context;
    Answer *answer = rows->answer;
    if (g_str_equal(row->kind, "job"))
        return take_job(rows, row, error);
    if (g_str_equal(row->kind, "tres") && row->fields[0])
        g_ptr_array_add(answer->tracked, (char *)answer_keep(answer, row->fields[0]));
    if (g_str_equal(row->kind, "config"))
        answer_set_config(answer, row->fields[0], row->fields[1]);
    if (g_str_equal(row->kind, "reservation")) {
        Reservation reservation = {.name = answer_keep(answer, row->fields[2])};
        if (!helper_row_number(row, 0, &reservation.id, error) ||
            !helper_row_number(row, 1, &reservation.start, error))
            return false;
        g_array_append_val(answer->reservations, reservation);
    }
    return true;
}

static json_t *request_for(const SourceQuery *query) {
    json_t *ids = json_array();
    for (size_t i = 0; i < query->id_count; i++)
        json_array_append_new(ids, json_integer(query->ids[i]));
    return json_pack("{s:I, s:I, s:o}", "from", (json_int_t)query->range.from, "to",
                     (json_int_t)query->range.to, "ids", ids);
}

static bool ask(void *cache, const ClusterSettings *cluster, const SourceQuery *query, Bounds bounds,
                Answer *answer, GError **error) {
    static const char *const operations[] = {[QUERY_PROBE] = "probe",
                                             [QUERY_ENDED] = "ended",
                                             [QUERY_OPEN] = "open",
                                             [QUERY_IDS] = "jobs",
                                             [QUERY_RESERVATIONS] = "reservations"};
    g_autoptr(GArray) owners = g_array_new(FALSE, FALSE, sizeof(JobOwner));
    g_autoptr(GString) buffer = g_string_new(NULL);
    JobRows rows = {answer, owners, buffer};
    if (!helper_call(cluster, bounds, operations[query->kind], request_for(query), take_row, &rows, error))
        return false;
    json_t *missing = start_naming(cache, &rows);
    bool is_named = !missing || helper_call(cluster, bounds, "names", missing, take_name, cache, error);
    finish_naming(cache, &rows);
    return is_named;
}

const SourceKind slurmdbd_source = {name_cache_new, name_cache_free, ask, .can_fail_silently = true};
