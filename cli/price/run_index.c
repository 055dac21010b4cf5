#include "cli/price/run_index.h"

#include <string.h>

/* Twins are a whole number of ZONE_STEP_S apart, and at most ZONES_APART_MAX_S. So their times leave the same
 * remainder, and lie in one window or the next: chain_key files a run by those two. */
enum {
    WINDOW_S = 8 * SECONDS_PER_DAY,
    KEYS_MAX = 3
};

/* What many runs have in common. Its strings are interned, so it is compared as bytes. */
typedef struct {
    const char *cluster, *account, *user, *partition, *state;
    int64_t cpus, nodes;
} Kind;

typedef struct {
    JobId job_id, task_id;
    int64_t submit, start, end, elapsed_s;
    const Kind *kind;
    uint32_t local_origin, flags;
} Seen;

typedef struct {
    guint number, next; /* `next` counts from 1, and 0 ends the chain */
} Link;

struct RunIndex {
    GArray *seen, *links;
    GHashTable *chains; /* from a key to its first link */
    GHashTable *kinds;
    GStringChunk *strings;
};

static guint64 mix(guint64 hash, int64_t value) {
    hash = (hash ^ (guint64)value) * G_GUINT64_CONSTANT(0x9e3779b97f4a7c15);
    return hash ^ hash >> 32;
}

static guint hash_kind(const void *key) {
    const Kind *kind = key;
    guint64 hash = mix(mix(mix(0, (intptr_t)kind->account), (intptr_t)kind->user), (intptr_t)kind->partition);
    return (guint)mix(mix(mix(hash, (intptr_t)kind->cluster), kind->cpus), kind->nodes);
}

static gboolean are_same_kind(const void *a, const void *b) {
    return memcmp(a, b, sizeof(Kind)) == 0;
}

RunIndex *run_index_new(void) {
    RunIndex *index = g_new(RunIndex, 1);
    *index = (RunIndex){
        .seen = g_array_new(FALSE, FALSE, sizeof(Seen)),
        .links = g_array_new(FALSE, FALSE, sizeof(Link)),
        .chains = g_hash_table_new(NULL, NULL),
        .kinds = g_hash_table_new_full(hash_kind, are_same_kind, g_free, NULL),
        .strings = g_string_chunk_new(4096),
    };
    return index;
}

void run_index_free(RunIndex *index) {
    g_array_unref(index->seen);
    g_array_unref(index->links);
    g_hash_table_unref(index->chains);
    g_hash_table_unref(index->kinds);
    g_string_chunk_free(index->strings);
    g_free(index);
}

static const char *intern(RunIndex *index, const char *text) {
    return text ? g_string_chunk_insert_const(index->strings, text) : NULL;
}

static const Kind *kind_of(RunIndex *index, const Run *run) {
    Kind kind = {intern(index, run->cluster),
                 intern(index, run->account),
                 intern(index, run->user),
                 intern(index, run->partition),
                 intern(index, run->state),
                 run->cpus,
                 run->nodes};
    Kind *known = g_hash_table_lookup(index->kinds, &kind);
    if (!known)
        g_hash_table_add(index->kinds, known = g_memdup2(&kind, sizeof kind));
    return known;
}

static RunMatch match_seen(const Seen *seen, const Run *run) {
    const Kind *kind = seen->kind;
    if (kind->cluster && run->cluster && g_ascii_strcasecmp(kind->cluster, run->cluster) != 0)
        return MATCH_NONE;
    Run earlier = {.job_id = seen->job_id,
                   .task_id = seen->task_id,
                   .submit = seen->submit,
                   .start = seen->start,
                   .end = seen->end,
                   .elapsed_s = seen->elapsed_s,
                   .cpus = kind->cpus,
                   .nodes = kind->nodes,
                   .account = kind->account,
                   .user = kind->user,
                   .partition = kind->partition,
                   .state = kind->state,
                   .local_origin = seen->local_origin,
                   .flags = seen->flags};
    return run_match(&earlier, run);
}

/* A run is filed under each id. One with half an id is filed under its times too, and looks among the other
 * half. */
static int keys_of(const Run *run, bool is_looking, guint64 *keys) {
    int count = 0;
    if (run->job_id)
        keys[count++] = (guint64)run->job_id;
    if (run->task_id)
        keys[count++] = (guint64)run->task_id;
    if (run_has_half_id(run))
        keys[count++] =
            mix(mix((run->task_id != 0) != is_looking, run->start - run->submit), run->end - run->start);
    return count;
}

static void *chain_key(guint64 key, int64_t time) {
    return GSIZE_TO_POINTER(mix(mix(mix(0, (int64_t)key), time % ZONE_STEP_S), time / WINDOW_S));
}

/* Raises `match` to the best that the chain has. */
static void search_chain(const RunIndex *index, const void *key, const Run *run, RunMatch *match,
                         guint *number) {
    guint at = GPOINTER_TO_UINT(g_hash_table_lookup(index->chains, key));
    for (const Link *link; at && *match != MATCH_SAME; at = link->next) {
        link = &g_array_index(index->links, Link, at - 1);
        RunMatch found = match_seen(&g_array_index(index->seen, Seen, link->number), run);
        if (found != MATCH_NONE) {
            *match = found;
            *number = link->number;
        }
    }
}

static RunMatch search(const RunIndex *index, const Run *run, guint *number) {
    guint64 keys[KEYS_MAX];
    /* Both keep the run's remainder, also in 1970. */
    int64_t before = MAX(run_key_time(run) - ZONES_APART_MAX_S, run_key_time(run) % ZONE_STEP_S),
            after = run_key_time(run) + ZONES_APART_MAX_S;
    RunMatch match = MATCH_NONE;
    for (int i = 0, count = keys_of(run, true, keys); i < count; i++) {
        search_chain(index, chain_key(keys[i], before), run, &match, number);
        if (before / WINDOW_S != after / WINDOW_S)
            search_chain(index, chain_key(keys[i], after), run, &match, number);
    }
    return match;
}

static void file_under(RunIndex *index, guint64 key, const Run *run, guint number) {
    void *chain = chain_key(key, run_key_time(run));
    Link link = {number, GPOINTER_TO_UINT(g_hash_table_lookup(index->chains, chain))};
    g_array_append_val(index->links, link);
    g_hash_table_insert(index->chains, chain, GUINT_TO_POINTER(index->links->len));
}

/* A second record may give the id that the first lacked. */
static void learn_ids(RunIndex *index, const Run *run, guint number) {
    Seen *seen = &g_array_index(index->seen, Seen, number);
    if (run->job_id && !seen->job_id)
        file_under(index, (guint64)(seen->job_id = run->job_id), run, number);
    if (run->task_id && !seen->task_id)
        file_under(index, (guint64)(seen->task_id = run->task_id), run, number);
    seen->flags &= run->flags | ~(unsigned)RUN_RAW_ID_ONLY;
}

RunMatch run_index_add(RunIndex *index, const Run *run, guint *number) {
    RunMatch match = search(index, run, number);
    if (match == MATCH_SAME) {
        learn_ids(index, run, *number);
        return match;
    }
    *number = index->seen->len;
    Seen seen = {run->job_id,    run->task_id,        run->submit,       run->start, run->end,
                 run->elapsed_s, kind_of(index, run), run->local_origin, run->flags};
    g_array_append_val(index->seen, seen);
    guint64 keys[KEYS_MAX];
    for (int i = 0, count = keys_of(run, false, keys); i < count; i++)
        file_under(index, keys[i], run, *number);
    return match;
}
