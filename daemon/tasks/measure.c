#include "daemon/tasks/measure.h"

#include "daemon/log.h"
#include "daemon/source/command.h"
#include "daemon/source/steps.h"
#include "daemon/thread.h"
#include "lib/ingest/measure.h"
#include "lib/ledger/runs/step_queue.h"

enum {
    QUERY_RUNS = 4000,
    QUERY_MIB = 256,
    STORE_RUNS = 2000, /* in one transaction, which a batch of charges may wait for */
    NAP_MS = 50,
    STEP_WAIT_S = 60, /* for a step's report, after its job has ended */
};

typedef struct {
    const TaskContext *context;
    Ingest *ingest;
    int64_t runs, query_ms;
    int64_t next_query_ms;
    bool awaits_step; /* in the window that is being read */
} StepPass;

bool steps_are_read(const ClusterSettings *cluster) {
    return cluster_is_slurm(cluster) && !source_is_retired(cluster);
}

static void wait_for_turn(const StepPass *pass) {
    for (int64_t left_ms; (left_ms = pass->next_query_ms - steady_ms()) > 0 && !*pass->context->stop;)
        g_usleep((gulong)MIN(left_ms, NAP_MS) * 1000);
}

/* After each query slurmdbd is left alone for as long again, so it works for us half of the time at most. */
static Answer *query_in_turn(StepPass *pass, TimeRange range, GError **error) {
    const TaskContext *context = pass->context;
    wait_for_turn(pass);
    int64_t began_ms = steady_ms();
    Answer *answer = steps_query(context->cluster, range, (Bounds){context->stop, QUERY_MIB}, error);
    int64_t took_ms = steady_ms() - began_ms;
    pass->query_ms += took_ms;
    pass->next_query_ms = steady_ms() + took_ms;
    return answer;
}

/* A step can report after its job has ended. Until then slurmdbd shows it as ended, with nothing used. */
static void drop_incomplete_runs(StepPass *pass, Answer *answer) {
    int64_t recent = instant_now() - STEP_WAIT_S;
    for (guint i = answer->jobs->len; i-- > 0;) {
        const Run *run = &answer_job(answer, i)->run;
        if ((run->flags & RUN_STEP_UNREPORTED) && run->end > recent) {
            pass->awaits_step = true;
            g_array_remove_index_fast(answer->jobs, i);
        }
    }
}

static bool store(StepPass *pass, Answer *answer, GError **error) {
    pass->runs += answer->jobs->len;
    drop_incomplete_runs(pass, answer);
    for (guint first = 0; first < answer->jobs->len; first += STORE_RUNS)
        if (!ingest_measure(pass->ingest, answer_job(answer, first),
                            MIN(answer->jobs->len - first, STORE_RUNS), error))
            return false;
    return true;
}

/* A job can have any number of steps, so a range may prove too large. Its newer half is then read first. */
static bool measure_range(StepPass *pass, TimeRange range, GError **error) {
    TimeRange part = range;
    while (part.to >= range.from) {
        g_autoptr(GError) failure = NULL;
        g_autoptr(Answer) answer = query_in_turn(pass, part, &failure);
        bool is_too_large = error_is(failure, "too_large");
        if ((is_too_large || error_is(failure, "source_timeout")) && part.from < part.to) {
            part.from += (part.to - part.from + 1) / 2;
            continue;
        }
        if (is_too_large) {
            log_warning("%s: the runs that ended at %s stay unmeasured: their steps need over %d MiB",
                        pass->context->cluster->section.name, instant_text(part.to).s, QUERY_MIB);
        } else if (failure) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return false;
        } else if (!store(pass, answer, error)) {
            return false;
        }
        part = (TimeRange){range.from, part.from - 1};
    }
    return true;
}

static bool measure_queue(StepPass *pass, int64_t since, GError **error) {
    const TaskContext *context = pass->context;
    while (!*context->stop) {
        g_auto(StepWindow) window = {0};
        if (!step_queue_next(context->db, context->cluster->id, QUERY_RUNS, &window, error))
            return false;
        if (window.runs == 0)
            break;
        if (!pass->ingest)
            pass->ingest = ingest_new(context->db, context->cluster->id, NULL, error);
        int64_t runs_before = pass->runs;
        pass->awaits_step = false;
        TimeRange range = {MAX(window.first_end, since), window.last_end};
        if (!pass->ingest || !measure_range(pass, range, error))
            return false;
        bool is_noted = pass->awaits_step
                            ? step_queue_postpone(context->db, &window, error)
                            : step_queue_finish(context->db, &window, pass->runs == runs_before, error);
        if (!is_noted)
            return false;
    }
    return true;
}

bool steps_read(const TaskContext *context, GError **error) {
    const ClusterSettings *cluster = context->cluster;
    /* With measure_days = 0 the queue begins tomorrow, which empties it. */
    int64_t since = instant_now() - (cluster->measure_days ? cluster->measure_days : -1) * SECONDS_PER_DAY;
    if (!step_queue_fit(context->db, cluster->id, since, error))
        return false;
    StepPass pass = {context};
    bool is_done = measure_queue(&pass, since, error);
    ingest_free(pass.ingest);
    if (pass.runs >= QUERY_RUNS)
        log_info("%s: read the steps of %" G_GINT64_FORMAT " runs, in %" G_GINT64_FORMAT " ms of queries",
                 cluster->section.name, pass.runs, pass.query_ms);
    /* The next pass can begin at once, also after a query that timed out. */
    wait_for_turn(&pass);
    return is_done;
}
