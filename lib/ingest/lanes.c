#include "lib/ingest/lanes.h"

#include "lib/db/locks.h"
#include "lib/ingest/known.h"
#include "lib/ingest/state.h"

#include <pthread.h>

typedef struct {
    Ingest *ingest;
    GHashTable *trace; /* of its last batch */
    pthread_t writer;
    bool is_writing;
    GError *failure;
} Lane;

struct Lanes {
    IngestOptions options;
    pthread_mutex_t observing;
    int count, turn;
    RunBatch next;
    Lane each[INGEST_LANES];
};

static void observe(IngestOutcome outcome, const StoredRun *run, const StoredRun *stored, void *context) {
    Lanes *lanes = context;
    pthread_mutex_lock(&lanes->observing);
    lanes->options.observer(outcome, run, stored, lanes->options.context);
    pthread_mutex_unlock(&lanes->observing);
}

static void release(Db *const *dbs, int count) {
    for (int i = 0; i < count; i++)
        lock_release_all(dbs[i]);
}

/* Each connection holds its own lock, so a lane stays guarded even if the other's connection is lost. */
static bool claim(Db *const *dbs, int32_t cluster) {
    bool is_held = true;
    for (int i = 0; is_held && i < INGEST_LANES; i++)
        lock_try(dbs[i], LOCK_LANE, cluster * INGEST_LANES + i, &is_held, NULL);
    if (!is_held)
        release(dbs, INGEST_LANES);
    return is_held;
}

Lanes *lanes_new(Db *const *dbs, int count, int32_t cluster, IngestOptions options, GError **error) {
    Lanes *lanes =
        g_memdup2(&(Lanes){options, PTHREAD_MUTEX_INITIALIZER, .next = run_batch_new()}, sizeof *lanes);
    options.observer = options.observer ? observe : NULL;
    options.context = lanes;
    bool are_two = count == INGEST_LANES && !options.is_dry_run && claim(dbs, cluster);
    for (; lanes->count < (are_two ? INGEST_LANES : 1); lanes->count++) {
        Ingest *ingest = ingest_new(dbs[lanes->count], cluster, &options, error);
        if (!ingest) {
            release(dbs, count);
            lanes_free(lanes);
            return NULL;
        }
        ingest->is_lane = are_two;
        lanes->each[lanes->count] = (Lane){ingest, g_hash_table_new(NULL, NULL)};
    }
    return lanes;
}

static void await(Lane *lane) {
    if (lane->is_writing)
        pthread_join(lane->writer, NULL);
    lane->is_writing = false;
}

void lanes_free(Lanes *lanes) {
    if (!lanes)
        return;
    for (Lane *lane = lanes->each; lane < lanes->each + lanes->count; lane++) {
        await(lane);
        if (lane->ingest->is_lane)
            lock_release_all(lane->ingest->db);
        ingest_free(lane->ingest);
        g_hash_table_unref(lane->trace);
        g_clear_error(&lane->failure);
    }
    run_batch_clear(&lanes->next);
    g_free(lanes);
}

static bool await_success(Lane *lane, GError **error) {
    await(lane);
    if (lane->failure)
        g_propagate_error(error, g_error_copy(lane->failure));
    return !lane->failure;
}

static void *write_batch(void *context) {
    Lane *lane = context;
    ingest_flush(lane->ingest, &lane->failure);
    return NULL;
}

static bool start_writing(Lanes *lanes, GError **error) {
    Lane *other = &lanes->each[lanes->turn];
    lanes->turn = (lanes->turn + 1) % lanes->count;
    Lane *lane = &lanes->each[lanes->turn];
    bool may_match = lane != other && runs_trace(lanes->next.runs, lane->trace, other->trace);
    if (!await_success(lane, error) || (may_match && !await_success(other, error)))
        return false;
    RunBatch emptied = lane->ingest->batch;
    lane->ingest->batch = lanes->next;
    lanes->next = emptied;
    lane->is_writing = pthread_create(&lane->writer, NULL, write_batch, lane) == 0;
    return lane->is_writing ||
           fail(error, ERROR_BUSY, "busy", "allotd cannot start a thread: try again shortly");
}

bool lanes_add(Lanes *lanes, const Run *run, GError **error) {
    return !run_batch_add(&lanes->next, run) || start_writing(lanes, error);
}

bool lanes_flush(Lanes *lanes, GError **error) {
    if (!start_writing(lanes, error))
        return false;
    for (int i = 0; i < lanes->count; i++)
        if (!await_success(&lanes->each[i], error))
            return false;
    return true;
}

IngestCounts lanes_counts(Lanes *lanes) {
    IngestCounts counts = {0};
    for (int i = 0; i < lanes->count; i++) {
        await(&lanes->each[i]);
        for (int outcome = 0; outcome < INGEST_OUTCOMES; outcome++)
            counts.of[outcome] += lanes->each[i].ingest->counts.of[outcome];
    }
    return counts;
}
