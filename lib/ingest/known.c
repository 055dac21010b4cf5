#include "lib/ingest/known.h"

#include "lib/pricing/identity.h"

enum {
    LINKS_PER_RUN = 3
};

typedef struct Link {
    Known *known;
    struct Link *next;
} Link;

struct KnownRuns {
    GHashTable *buckets; /* of Link, by a hash */
    Known *items;
    Link *links;
    size_t count, link_count;
};

KnownRuns *known_runs_new(size_t capacity) {
    KnownRuns runs = {g_hash_table_new(NULL, NULL), g_new(Known, capacity),
                      g_new(Link, LINKS_PER_RUN * capacity)};
    return g_memdup2(&runs, sizeof runs);
}

void known_runs_free(KnownRuns *runs) {
    if (!runs)
        return;
    g_hash_table_unref(runs->buckets);
    g_free(runs->items);
    g_free(runs->links);
    g_free(runs);
}

static void *bucket_of(int64_t a, int64_t b) {
    uint64_t hash = ((uint64_t)a * 0x9e3779b97f4a7c15U + (uint64_t)b) * 0xbf58476d1ce4e5b9U;
    return GSIZE_TO_POINTER((hash ^ hash >> 32) | 1);
}

/* Twins share a bucket, and a recurring job's runs seldom do. */
static void *id_bucket(const Run *run, JobId id) {
    return bucket_of(id, run_key_time(run) % ZONE_STEP_S);
}

/* Runs that have half an id can only be matched by their times, and only with the other half. */
static void *half_bucket(const Run *run, bool has_raw_id) {
    return bucket_of(run->end - run->submit, run->submit % ZONE_STEP_S * 2 + has_raw_id);
}

/* NULL where the run has none of that kind. It is filed under its own half, and seeks the other. */
typedef struct {
    void *of[LINKS_PER_RUN];
} Buckets;

static Buckets buckets_of(const Run *run, bool is_seeking) {
    return (Buckets){{run->job_id ? id_bucket(run, run->job_id) : NULL,
                      run->task_id ? id_bucket(run, run->task_id) : NULL,
                      run_has_half_id(run) ? half_bucket(run, (run->job_id != 0) != is_seeking) : NULL}};
}

static void link_into(KnownRuns *runs, void *bucket, Known *known) {
    Link *link = &runs->links[runs->link_count++];
    *link = (Link){known, g_hash_table_lookup(runs->buckets, bucket)};
    g_hash_table_insert(runs->buckets, bucket, link);
}

void known_runs_index(KnownRuns *runs, Known *known, JobId id) {
    if (id)
        link_into(runs, id_bucket(&known->current->run, id), known);
}

Known *known_runs_add(KnownRuns *runs, const StoredRun *stored, StoredRun *current) {
    const Run *run = &current->run;
    const Link *link = stored ? g_hash_table_lookup(runs->buckets, id_bucket(run, current->key.job)) : NULL;
    for (; link; link = link->next)
        if (link->known->current->key.job == current->key.job &&
            link->known->current->key.time == current->key.time)
            return NULL;
    Known *known = &runs->items[runs->count++];
    *known = (Known){stored, current};
    Buckets own = buckets_of(run, false);
    for (int i = 0; i < LINKS_PER_RUN; i++)
        if (own.of[i])
            link_into(runs, own.of[i], known);
    return known;
}

Known *known_runs_find(const KnownRuns *runs, const Run *run, const Known **twin) {
    Buckets sought = buckets_of(run, true);
    Known *same = NULL;
    *twin = NULL;
    for (int i = 0; i < LINKS_PER_RUN; i++)
        for (const Link *link = sought.of[i] ? g_hash_table_lookup(runs->buckets, sought.of[i]) : NULL; link;
             link = link->next) {
            const StoredRun *other = link->known->current;
            /* A row's key must stay its own, even where the scheduler or the other id disagrees. */
            bool has_key = other->key.time == run_key_time(run) && other->key.job == run_key_job(run);
            RunMatch match = has_key ? MATCH_SAME : run_match(&other->run, run);
            if (match == MATCH_SAME && (!same || (same->current->marks & MARK_TWIN)))
                same = link->known;
            if (match == MATCH_TWIN)
                *twin = link->known;
            if (*twin && i == 2)
                break;
        }
    return same;
}

size_t known_runs_count(const KnownRuns *runs) {
    return runs->count;
}

Known *known_runs_at(const KnownRuns *runs, size_t index) {
    return &runs->items[index];
}
