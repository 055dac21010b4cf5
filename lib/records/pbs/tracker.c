#include "lib/records/pbs/tracker.h"

enum {
    JOBS_MAX = 100000, /* past this all are dropped, and a line that needs one is rejected */
    ENDED_SLOTS = 16384,
    CPU_SLACK_S = 60,
    TIMED_PHASES = 2, /* the server takes too much off the walltime of later ones */
};

/* One that has started, and has no E yet. */
typedef struct {
    JobId id;
    Run run; /* of its last S, s, c or e */
    GStringChunk *strings;
    int64_t start;                                 /* of its present run, as the log's records give it */
    int64_t phase_start;                           /* of what is not charged yet */
    int64_t checkpoint;                            /* the last since `start`, or 0 */
    int64_t phases, phase_stamp, phase_walltime_s; /* how many u it has had, and the last one's marks */
    bool is_running, has_last_phase;
    bool has_own_size; /* `run` has other resources than the job requested, which its E will repeat */
} Job;

struct PbsTracker {
    GHashTable *jobs;
    Job *spent;         /* which the last run borrows from */
    int64_t offset_s;   /* of the log's clock from UTC, by the latest S */
    bool has_seen_more; /* some job was assigned more than it requested */
    bool wants_start;
    JobId orphan;             /* whose e has come with no S */
    JobId ended[ENDED_SLOTS]; /* some of the latest, whose lines may come again */
};

static void job_free(void *job) {
    if (job)
        g_string_chunk_free(((Job *)job)->strings);
    g_free(job);
}

PbsTracker *pbs_tracker_new(void) {
    PbsTracker *tracker = g_new0(PbsTracker, 1);
    tracker->jobs = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, job_free);
    return tracker;
}

void pbs_tracker_free(PbsTracker *tracker) {
    if (!tracker)
        return;
    g_hash_table_unref(tracker->jobs);
    job_free(tracker->spent);
    g_free(tracker);
}

static JobId *ended_slot(PbsTracker *tracker, JobId id) {
    return &tracker->ended[((uint64_t)id * 0x9e3779b97f4a7c15U >> 32) % ENDED_SLOTS];
}

static void retire(PbsTracker *tracker, Job *job) {
    if (job)
        g_hash_table_steal(tracker->jobs, &job->id);
    tracker->spent = job;
}

static void copy_size(Run *run, const Run *from) {
    run->nodes = from->nodes;
    run->cpus = from->cpus;
    run->mem_kib = from->mem_kib;
    run->gpus = from->gpus;
    run->tres = from->tres;
}

/* The run of the record `facts`, from the start of the job's present phase to `end`. */
static PbsOutcome join(const Job *job, const Run *facts, int64_t end, Run *run) {
    *run = *facts;
    if (job->has_own_size)
        copy_size(run, &job->run);
    run->start = job->phase_start;
    run->end = MAX(end, run->start);
    if (job->phases >= TIMED_PHASES)
        run->elapsed_s = RUN_ABSENT;
    return PBS_JOINED_RUN;
}

/* The job starts again at `next`, and no record has ended its run. Without a checkpoint, its length is
 * unknown, so it is held. */
static PbsOutcome join_unended(const Job *job, int64_t next, Run *run) {
    if (!job || !job->is_running || next <= job->phase_start)
        return PBS_NO_RUN;
    join(job, &job->run, job->checkpoint ? job->checkpoint : next, run);
    run->state = "REQUEUED";
    run->flags |= job->checkpoint ? 0 : RUN_END_UNRECORDED;
    return PBS_JOINED_RUN;
}

static PbsOutcome start(PbsTracker *tracker, Job *earlier, JobId id, const PbsEvent *event, Run *run) {
    int64_t began = event->run.start, ahead_s = event->stamp - began;
    if (!began)
        return PBS_NO_RUN;
    tracker->offset_s =
        (ahead_s + (ahead_s < 0 ? -ZONE_STEP_S : ZONE_STEP_S) / 2) / ZONE_STEP_S * ZONE_STEP_S;
    retire(tracker, earlier);
    if (g_hash_table_size(tracker->jobs) >= JOBS_MAX)
        g_hash_table_remove_all(tracker->jobs);
    Job *job = g_new(Job, 1);
    *job = (Job){id,
                 .strings = g_string_chunk_new(128),
                 .start = began,
                 .phase_start = began,
                 .is_running = true,
                 .has_own_size = event->has_more};
    tracker->has_seen_more |= event->has_more;
    job->run = run_copy(&event->run, job->strings);
    g_hash_table_insert(tracker->jobs, &job->id, job);
    return earlier && earlier->run.submit == job->run.submit ? join_unended(earlier, began, run) : PBS_NO_RUN;
}

static PbsOutcome restart(Job *job, int64_t now, Run *run) {
    if (now <= job->start)
        return PBS_NO_RUN;
    PbsOutcome outcome = join_unended(job, now, run);
    *job = (Job){
        job->id, job->run, job->strings, now, now, .is_running = true, .has_own_size = job->has_own_size};
    return outcome;
}

/* The next phase begins where this one's walltime ends, which lags the clock, so that the two add up. */
static PbsOutcome end_phase(Job *job, const PbsEvent *event, int64_t now, Run *run) {
    if (now < job->phase_stamp || (now == job->phase_stamp && event->run.elapsed_s == job->phase_walltime_s))
        return PBS_NO_RUN;
    join(job, &event->run, now, run);
    job->phases++;
    job->phase_stamp = now;
    job->phase_walltime_s = event->run.elapsed_s;
    job->phase_start = run->elapsed_s >= 0 ? MIN(run->start + run->elapsed_s, run->end) : run->end;
    return job->phase_start > run->start ? PBS_JOINED_RUN : PBS_NO_RUN;
}

/* An R or an E that has its own times. */
static PbsOutcome finish(const Job *job, const PbsEvent *event, Run *run) {
    bool is_same_run = job->start == event->run.start;
    if (is_same_run && job->phases)
        return join(job, &event->run, event->run.end, run);
    /* After a restart from a checkpoint, the two starts can be some seconds apart. */
    if (!job->has_own_size || job->run.submit != run->submit ||
        (!is_same_run && job->start == job->run.start))
        return PBS_OWN_RUN;
    copy_size(run, &job->run);
    return PBS_JOINED_RUN;
}

/* A line with no values ends the run at the line's own time. */
static PbsOutcome finish_by_clock(const Job *job, int64_t now, const char *state, Run *run) {
    if (!job->is_running || now < job->start)
        return PBS_NO_RUN;
    join(job, &job->run, now, run);
    run->state = state;
    return PBS_JOINED_RUN;
}

static PbsOutcome rerun(Job *job, const PbsEvent *event, int64_t now, Run *run) {
    PbsOutcome outcome =
        run_is_finished(&event->run) ? finish(job, event, run) : finish_by_clock(job, now, "REQUEUED", run);
    job->is_running = false;
    return outcome;
}

static PbsOutcome end(const Job *job, const PbsEvent *event, Run *run) {
    if (!job->has_last_phase)
        return finish(job, event, run);
    join(job, &job->run, event->run.end, run);
    run->state = event->run.state;
    return PBS_JOINED_RUN;
}

static void update(Job *job, const PbsEvent *event) {
    Run earlier = job->run;
    job->run = run_copy(&event->run, job->strings);
    if (event->kind != PBS_LAST_PHASE) {
        job->has_own_size = event->has_more || event->kind == PBS_PRUNED;
        return;
    }
    if (job->has_own_size)
        copy_size(&job->run, &earlier);
    job->has_last_phase = true;
}

static PbsOutcome take_known(PbsTracker *tracker, Job *job, const PbsEvent *event, Run *run) {
    int64_t now = event->stamp - tracker->offset_s;
    switch (event->kind) {
    case PBS_ENDED:
    case PBS_NODE_DOWN:
        *ended_slot(tracker, job->id) = job->id;
        retire(tracker, job);
        return event->kind == PBS_ENDED ? end(job, event, run) : finish_by_clock(job, now, "NODE_FAIL", run);
    case PBS_RERUN:
        return rerun(job, event, now, run);
    case PBS_RESTARTED:
        return restart(job, now, run);
    case PBS_PHASE:
        return end_phase(job, event, now, run);
    case PBS_PRUNED:
    case PBS_NEXT_PHASE:
    case PBS_LAST_PHASE:
        update(job, event);
        break;
    case PBS_CHECKPOINTED:
        job->checkpoint = now > job->start ? now : job->checkpoint;
        break;
    case PBS_DELETED:
        retire(tracker, job->is_running ? NULL : job);
        break;
    default:
        break;
    }
    return PBS_NO_RUN;
}

/* Only the S record says how large the nodes of an exclusive job were. Without it the request counts, unless
 * that is clearly less than the nodes. */
static bool is_less_than_its_nodes(const Run *run) {
    int64_t elapsed_s = run->elapsed_s >= 0 ? run->elapsed_s : run->end - run->start;
    bool used_more = run->cpus > 0 && run->cpu_used_s / run->cpus > elapsed_s + elapsed_s / 10 + CPU_SLACK_S;
    return run->start && elapsed_s > 0 && (used_more || run->cpus <= run->nodes);
}

static PbsOutcome take_unknown(PbsTracker *tracker, JobId id, const PbsEvent *event, Run *run,
                               GError **error) {
    bool is_phased = event->kind == PBS_PHASE || (event->kind == PBS_ENDED && tracker->orphan == id);
    bool has_ended = *ended_slot(tracker, id) == id;
    if (event->kind == PBS_LAST_PHASE || is_phased)
        tracker->orphan = event->kind == PBS_ENDED ? 0 : id;
    if (!is_phased && run_is_finished(run)) {
        if (event->kind == PBS_ENDED)
            *ended_slot(tracker, id) = id;
        tracker->wants_start = run->start && !has_ended && (event->is_exclusive || tracker->has_seen_more);
        /* A repeated line must not contradict the first one, which had its S. */
        if (!event->is_exclusive || !(has_ended || is_less_than_its_nodes(run)))
            return PBS_OWN_RUN;
        run->cpus = run->mem_kib = run->gpus = RUN_ABSENT;
        run->tres = "gres/gpu=?";
        return PBS_JOINED_RUN;
    }
    const char *what = is_phased                      ? "released nodes"
                       : event->kind == PBS_RERUN     ? "was rerun"
                       : event->kind == PBS_RESTARTED ? "was restarted from a checkpoint"
                       : event->kind == PBS_NODE_DOWN ? "was deleted when its node went down"
                                                      : NULL;
    /* Torque also writes an R when a job that has ended is queued again. */
    if (!what || has_ended)
        return PBS_NO_RUN;
    tracker->wants_start = true;
    error_set(
        error, ERROR_INVALID, "bad_record",
        "job %s %s, and its S record is needed to know what it used. Join this log with the one that has "
        "that record, oldest first",
        run_label(run).s, what);
    return PBS_LACKS_START;
}

bool pbs_tracker_wants_start(const PbsTracker *tracker) {
    return tracker->wants_start;
}

PbsOutcome pbs_tracker_take(PbsTracker *tracker, const PbsEvent *event, Run *run, GError **error) {
    g_clear_pointer(&tracker->spent, job_free);
    tracker->wants_start = false;
    if (event->kind == PBS_OTHER || event->kind == PBS_QUEUED || event->is_array_parent)
        return PBS_NO_RUN;
    JobId id = event->run.task_id ? event->run.task_id : event->run.job_id;
    Job *job = g_hash_table_lookup(tracker->jobs, &id);
    *run = event->run;
    if (event->kind == PBS_STARTED)
        return start(tracker, job, id, event, run);
    return job ? take_known(tracker, job, event, run) : take_unknown(tracker, id, event, run, error);
}
