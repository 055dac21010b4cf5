#include "lib/pricing/run_index.h"

/* Twins are a whole number of ZONE_STEP_S apart, and at most ZONES_APART_MAX_S. So their times leave the same
 * remainder, and lie in one window or the next: chain_key files a run by those two. */
enum {
    WINDOW_S = 8 * SECONDS_PER_DAY,
};

typedef struct {
    guint number, next; /* `next` counts from 1, and 0 ends the chain */
} Link;

struct RunIndex {
    RunGetter *get;
    void *context;
    GArray *is_twin;    /* of bool, by number */
    GArray *links;      /* of Link */
    GHashTable *chains; /* from a key to its first link */
};

RunIndex *run_index_new(RunGetter *get, void *context) {
    RunIndex *index = g_new(RunIndex, 1);
    *index = (RunIndex){get, context, g_array_new(FALSE, FALSE, sizeof(bool)),
                        g_array_new(FALSE, FALSE, sizeof(Link)), g_hash_table_new(NULL, NULL)};
    return index;
}

void run_index_free(RunIndex *index) {
    if (!index)
        return;
    g_array_unref(index->is_twin);
    g_array_unref(index->links);
    g_hash_table_unref(index->chains);
    g_free(index);
}

static int64_t mix(int64_t seed, int64_t value) {
    uint64_t hash = (uint64_t)(seed ^ value) * UINT64_C(0x9e3779b97f4a7c15);
    return (int64_t)(hash ^ hash >> 32);
}

static void *chain_key(int64_t id, int64_t time) {
    return GSIZE_TO_POINTER(mix(mix(mix(0, id), time % ZONE_STEP_S), time / WINDOW_S));
}

/* In place of the id that a run with half an id lacks: it can be matched only by its times. */
static int64_t id_of_times(const Run *run, bool has_task_id) {
    return mix(mix(has_task_id, run->start - run->submit), run->end - run->start);
}

static void link_run(RunIndex *index, guint number, int64_t id, int64_t time) {
    void *key = chain_key(id, time);
    Link link = {number, GPOINTER_TO_UINT(g_hash_table_lookup(index->chains, key))};
    g_array_append_val(index->links, link);
    g_hash_table_insert(index->chains, key, GUINT_TO_POINTER(index->links->len));
}

guint run_index_add(RunIndex *index, const Run *run, bool is_twin) {
    guint number = index->is_twin->len;
    g_array_append_val(index->is_twin, is_twin);
    if (run->job_id)
        link_run(index, number, run->job_id, run_key_time(run));
    if (run->task_id)
        link_run(index, number, run->task_id, run_key_time(run));
    if (run_has_half_id(run))
        link_run(index, number, id_of_times(run, run->task_id != 0), run_key_time(run));
    return number;
}

void run_index_add_id(RunIndex *index, guint number, JobId id) {
    Run run = index->get(number, index->context);
    link_run(index, number, id, run_key_time(&run));
}

typedef struct {
    const Run *run;
    bool has_same;
    guint same;
    bool has_twin;
    bool is_recurring;
    /* Of the runs that it may be a twin of: the first one's time, and of the others' distances from that, the
     * least and the greatest common divisor. Those two are equal where the runs have a regular period. */
    int64_t twin_time, nearest_s, period_s;
} Matches;

/* A recurring job (scrontab) keeps its id, and often its length, so its runs look like twins. But no export
 * is a whole day off, and Slurm submits each run when the one before ends. */
static bool are_whole_periods_apart(const Run *a, const Run *b) {
    int64_t apart = ABS(run_key_time(a) - run_key_time(b));
    int64_t cycle = a->end - a->submit;
    bool is_cycle = g_strcmp0(a->state, "REQUEUED") == 0 && cycle > 0 && cycle % 60 == 0;
    return apart > 0 && (apart == SECONDS_PER_DAY || (is_cycle && apart % cycle == 0));
}

/* Another time zone leaves the wait as it was, unless the clocks changed during it. */
static bool waited_alike(const Run *a, const Run *b) {
    int64_t difference = ABS((a->start - a->submit) - (b->start - b->submit));
    return difference == 0 || difference == SUMMER_TIME_S;
}

static int64_t greatest_common_divisor(int64_t a, int64_t b) {
    while (b != 0) {
        int64_t remainder = a % b;
        a = b;
        b = remainder;
    }
    return a;
}

/* A run that is itself in doubt is no evidence that its job recurs. */
static void note_twin(Matches *matches, const Run *other, bool is_in_doubt) {
    if (are_whole_periods_apart(other, matches->run)) {
        matches->is_recurring |= !is_in_doubt;
        return;
    }
    int64_t time = run_key_time(other);
    if (!waited_alike(other, matches->run) || ABS(time - run_key_time(matches->run)) > SECONDS_PER_DAY)
        return;
    matches->has_twin = true;
    if (is_in_doubt)
        return;
    if (!matches->twin_time)
        matches->twin_time = time;
    int64_t distance = ABS(time - matches->twin_time);
    if (distance > 0 && (!matches->nearest_s || distance < matches->nearest_s))
        matches->nearest_s = distance;
    matches->period_s = greatest_common_divisor(matches->period_s, distance);
}

/* The tasks of an array can all have the same times, so a search by times stops at the first twin. */
static void search_chain(const RunIndex *index, const void *key, bool is_by_times, Matches *matches) {
    const Run *run = matches->run;
    guint next = GPOINTER_TO_UINT(g_hash_table_lookup(index->chains, key));
    while (next && !(is_by_times && matches->has_twin)) {
        Link link = g_array_index(index->links, Link, next - 1);
        next = link.next;
        Run other = index->get(link.number, index->context);
        if (other.cluster && run->cluster && g_ascii_strcasecmp(other.cluster, run->cluster) != 0)
            continue;
        RunMatch match = run_match(&other, run);
        if (match == MATCH_TWIN)
            note_twin(matches, &other, g_array_index(index->is_twin, bool, link.number));
        if (match == MATCH_SAME &&
            (!matches->has_same || g_array_index(index->is_twin, bool, matches->same))) {
            matches->has_same = true;
            matches->same = link.number;
        }
    }
}

static void search(const RunIndex *index, int64_t id, bool is_by_times, Matches *matches) {
    int64_t time = run_key_time(matches->run);
    /* Both keep the run's remainder, also in 1970. */
    int64_t before = MAX(time - ZONES_APART_MAX_S, time % ZONE_STEP_S);
    int64_t after = time + ZONES_APART_MAX_S;
    search_chain(index, chain_key(id, before), is_by_times, matches);
    if (before / WINDOW_S != after / WINDOW_S)
        search_chain(index, chain_key(id, after), is_by_times, matches);
}

RunMatch run_index_find(const RunIndex *index, const Run *run, guint *number) {
    Matches matches = {run};
    if (run->job_id)
        search(index, run->job_id, false, &matches);
    if (run->task_id)
        search(index, run->task_id, false, &matches);
    if (matches.has_same) {
        *number = matches.same;
        return MATCH_SAME;
    }
    bool keeps_period = matches.period_s && matches.period_s == matches.nearest_s &&
                        (run_key_time(run) - matches.twin_time) % matches.period_s == 0;
    if (matches.is_recurring || keeps_period)
        return MATCH_NONE;
    if (run_has_half_id(run))
        search(index, id_of_times(run, run->task_id == 0), true, &matches);
    return matches.has_twin ? MATCH_TWIN : MATCH_NONE;
}
