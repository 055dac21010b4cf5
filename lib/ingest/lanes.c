#include "lib/ingest/lanes.h"

#include "lib/ingest/state.h"
#include "lib/pricing/identity.h"

#include <pthread.h>

typedef struct {
    Ingest *ingest;
    RunBatch next;
    pthread_t writer;
    bool is_writing;
    GError *failure;
} Lane;

struct Lanes {
    IngestOptions options;
    pthread_mutex_t observing;
    int count;
    Lane each[INGEST_LANES];
};

static void observe(IngestOutcome outcome, const StoredRun *run, const StoredRun *stored, void *context) {
    Lanes *lanes = context;
    pthread_mutex_lock(&lanes->observing);
    lanes->options.observer(outcome, run, stored, lanes->options.context);
    pthread_mutex_unlock(&lanes->observing);
}

Lanes *lanes_new(Db *const *dbs, int count, int32_t cluster, IngestOptions options, GError **error) {
    Lanes *lanes = g_memdup2(&(Lanes){options, PTHREAD_MUTEX_INITIALIZER}, sizeof *lanes);
    options.observer = options.observer ? observe : NULL;
    options.context = lanes;
    for (; lanes->count < count; lanes->count++) {
        Ingest *ingest = ingest_new(dbs[lanes->count], cluster, &options, error);
        if (!ingest) {
            lanes_free(lanes);
            return NULL;
        }
        ingest->lane = count > 1 ? lanes->count : LANE_ALL;
        lanes->each[lanes->count] = (Lane){ingest, run_batch_new()};
    }
    return lanes;
}

static void await(Lane *lane) {
    if (lane->is_writing)
        pthread_join(lane->writer, NULL);
    lane->is_writing = false;
}

void lanes_free(Lanes *lanes) {
    for (int i = 0; lanes && i < lanes->count; i++) {
        await(&lanes->each[i]);
        ingest_free(lanes->each[i].ingest);
        run_batch_clear(&lanes->each[i].next);
        g_clear_error(&lanes->each[i].failure);
    }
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

static bool start_writing(Lane *lane, GError **error) {
    if (!await_success(lane, error))
        return false;
    RunBatch emptied = lane->ingest->batch;
    lane->ingest->batch = lane->next;
    lane->next = emptied;
    lane->is_writing = pthread_create(&lane->writer, NULL, write_batch, lane) == 0;
    return lane->is_writing ||
           fail(error, ERROR_BUSY, "busy", "allotd cannot start a thread: try again shortly");
}

bool lanes_add(Lanes *lanes, const Run *run, GError **error) {
    Lane *lane = &lanes->each[(uint64_t)run_key_time(run) % (uint64_t)lanes->count];
    return !run_batch_add(&lane->next, run) || start_writing(lane, error);
}

bool lanes_flush(Lanes *lanes, GError **error) {
    for (int i = 0; i < lanes->count; i++)
        if (!start_writing(&lanes->each[i], error))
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
