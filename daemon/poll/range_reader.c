#include "daemon/poll/range_reader.h"

enum {
    FETCHERS = 2,
    WINDOWS_HELD_MAX = FETCHERS + 1, /* being fetched, or waiting for the caller */
    SPLIT_INTO = 8,
    SEARCH_GROWTH = 4,
    SAMPLE_FROM_DAYS = 10, /* a shorter range needs no sample */
};

typedef struct {
    TimeRange range;
    enum {
        WINDOW_WANTED,
        WINDOW_FETCHING,
        WINDOW_UNVERIFIED, /* it came back empty, and must be queried again with a canary */
        WINDOW_READY,
    } state;
    bool is_large; /* it needs more memory, so no other window is fetched at the same time */
    Answer *answer;
} Window;

struct RangeReader {
    JobSource *source;
    Wakeup *wakeup;
    TimeRange range;
    bool may_search;
    atomic_bool stop;
    pthread_t fetchers[FETCHERS];

    pthread_mutex_t lock; /* of all below */
    pthread_cond_t changed;
    Windows plan;
    GQueue windows; /* cut from the plan and not yet handed over, newest first */
    enum {
        SAMPLE_WANTED,
        SAMPLE_FETCHING,
        SAMPLE_DONE,
    } sample;
    GArray *canaries;
    bool is_unverified;
    GError *failure;
};

static void window_free(void *window) {
    answer_free(((Window *)window)->answer);
    g_free(window);
}

/* Releases the lock during the query. */
static Answer *ask(RangeReader *reader, const SourceQuery *query, int memory_mib, GError **error) {
    pthread_mutex_unlock(&reader->lock);
    Answer *answer = source_query(reader->source, query, (Bounds){&reader->stop, memory_mib}, error);
    pthread_mutex_lock(&reader->lock);
    return answer;
}

/* The sample only helps to size the windows. If it fails, their queries will report the cause. */
static void take_sample(RangeReader *reader) {
    reader->sample = SAMPLE_FETCHING;
    g_autoptr(GArray) ids = windows_sample_ids();
    g_autoptr(Answer) sample =
        ask(reader, &(SourceQuery){QUERY_IDS, .ids = (JobId *)ids->data, .id_count = ids->len},
            LARGE_WINDOW_MIB, NULL);
    if (sample)
        windows_take_sample(&reader->plan, ids, sample);
    reader->sample = SAMPLE_DONE;
}

static bool is_unread(const GList *link) {
    const Window *window = link->data;
    return window->state != WINDOW_READY;
}

/* A canary with no unread time between it and the window, so that the wider query stays small. Or NULL. */
static const Canary *canary_of(const RangeReader *reader, const GList *link) {
    TimeRange bounds = {reader->plan.left.to < reader->plan.left.from ? 0 : reader->plan.left.to + 1,
                        INT64_MAX};
    for (const GList *newer = link->prev; newer; newer = newer->prev)
        if (is_unread(newer))
            bounds.to = MIN(bounds.to, ((Window *)newer->data)->range.from - 1);
    for (const GList *older = link->next; older; older = older->next)
        if (is_unread(older))
            bounds.from = MAX(bounds.from, ((Window *)older->data)->range.to + 1);
    return canaries_choose(reader->canaries, ((Window *)link->data)->range, bounds);
}

/* The newest window that may be fetched now, or NULL. */
static Window *choose(RangeReader *reader) {
    Window *wanted = NULL;
    int fetching = 0, held = 0;
    for (const GList *link = reader->windows.head; link; link = link->next) {
        Window *window = link->data;
        if (window->state == WINDOW_FETCHING && window->is_large)
            return NULL;
        fetching += window->state == WINDOW_FETCHING;
        held += window->state == WINDOW_FETCHING || window->state == WINDOW_READY;
        if (!wanted && (window->state == WINDOW_WANTED ||
                        (window->state == WINDOW_UNVERIFIED && canary_of(reader, link))))
            wanted = window;
    }
    if (held >= WINDOWS_HELD_MAX || (wanted && wanted->is_large && fetching > 0))
        return NULL;
    TimeRange range;
    if (!wanted && windows_next(&reader->plan, &range)) {
        wanted = g_memdup2(&(Window){range}, sizeof(Window));
        g_queue_push_tail(&reader->windows, wanted);
    }
    return wanted;
}

static void split(RangeReader *reader, Window *window) {
    TimeRange whole = window->range;
    int64_t length_s = (whole.to - whole.from) / SPLIT_INTO + 1;
    GList *link = g_queue_find(&reader->windows, window);
    for (int64_t to = whole.to; to >= whole.from; to -= length_s)
        g_queue_insert_before(&reader->windows, link,
                              g_memdup2(&(Window){{MAX(to - length_s + 1, whole.from), to}}, sizeof(Window)));
    g_queue_delete_link(&reader->windows, link);
    window_free(window);
    windows_learn(&reader->plan, whole, (int64_t)WINDOW_ROWS * SPLIT_INTO);
}

/* One second cannot be split, so a window or a large canary of one second has no limit. */
static int memory_mib_for(const Window *window, Canary canary) {
    if (!window->is_large && canary.runs <= WINDOW_ROWS)
        return WINDOW_MIB;
    return window->range.to > window->range.from && !canary.runs ? LARGE_WINDOW_MIB : 0;
}

static void take_answer(RangeReader *reader, Window *window, bool has_canary) {
    bool is_verified =
        has_canary || !answer_is_empty(window->answer) || !source_can_fail_silently(reader->source);
    window->state = is_verified ? WINDOW_READY : WINDOW_UNVERIFIED;
    canaries_add(reader->canaries, window->range, window->answer);
    windows_learn(&reader->plan, window->range, window->answer->jobs->len);
}

static void fetch(RangeReader *reader, Window *window) {
    bool has_canary = window->state == WINDOW_UNVERIFIED;
    Canary canary =
        has_canary ? *canary_of(reader, g_queue_find(&reader->windows, window)) : (Canary){window->range.to};
    window->state = WINDOW_FETCHING;
    g_autoptr(GError) error = NULL;
    SourceQuery query = {QUERY_ENDED, ranges_joined(window->range, (TimeRange){canary.end, canary.end})};
    g_clear_pointer(&window->answer, answer_free);
    window->answer = ask(reader, &query, memory_mib_for(window, canary), &error);
    window->state = WINDOW_WANTED;
    if (window->answer && (!has_canary || canary_verify(window->answer, window->range, &error)))
        take_answer(reader, window, has_canary);
    else if (error_is(error, "too_large") && window->is_large)
        split(reader, window);
    else if (error_is(error, "too_large"))
        window->is_large = true;
    else if (!reader->failure)
        reader->failure = g_steal_pointer(&error);
}

static bool search_side(GArray *canaries, JobSource *source, TimeRange left, bool is_newer, Bounds bounds,
                        GError **error) {
    for (int64_t length_s = FIRST_WINDOW_S; left.from <= left.to && canaries->len == 0;) {
        TimeRange range = is_newer ? (TimeRange){left.from, MIN(left.from + length_s - 1, left.to)}
                                   : (TimeRange){MAX(left.to - length_s + 1, left.from), left.to};
        g_autoptr(GError) cause = NULL;
        g_autoptr(Answer) answer = source_query(source, &(SourceQuery){QUERY_ENDED, range},
                                                length_s > 1 ? bounds : (Bounds){bounds.stop}, &cause);
        if (error_is(cause, "too_large") && length_s > 1) {
            length_s = MAX(length_s / SEARCH_GROWTH / SEARCH_GROWTH, 1);
            continue;
        }
        if (!answer) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return false;
        }
        canaries_add(canaries, range, answer);
        left = is_newer ? (TimeRange){range.to + 1, left.to} : (TimeRange){left.from, range.from - 1};
        length_s *= SEARCH_GROWTH;
    }
    return true;
}

bool canaries_search(GArray *canaries, JobSource *source, TimeRange range, Bounds bounds, GError **error) {
    return search_side(canaries, source, (TimeRange){range.to + 1, instant_now()}, true, bounds, error) &&
           search_side(canaries, source, (TimeRange){1, range.from - 1}, false, bounds, error);
}

/* Every window has been fetched, and all were empty. */
static bool lacks_canary(const RangeReader *reader) {
    for (const GList *link = reader->windows.head; link; link = link->next)
        if (((Window *)link->data)->state != WINDOW_UNVERIFIED)
            return false;
    return reader->windows.head && reader->canaries->len == 0 &&
           reader->plan.left.to < reader->plan.left.from;
}

static void search_outside(RangeReader *reader) {
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(Canary));
    g_autoptr(GError) error = NULL;
    Window *newest = g_queue_peek_head(&reader->windows);
    newest->state = WINDOW_FETCHING; /* so that the other thread does not search too */
    pthread_mutex_unlock(&reader->lock);
    bool is_done = !reader->may_search || canaries_search(found, reader->source, reader->range,
                                                          (Bounds){&reader->stop, LARGE_WINDOW_MIB}, &error);
    pthread_mutex_lock(&reader->lock);
    newest->state = WINDOW_UNVERIFIED;
    reader->failure = g_steal_pointer(&error);
    g_array_append_vals(reader->canaries, found->data, found->len);
    reader->is_unverified = is_done && found->len == 0;
    for (const GList *link = reader->windows.head; link && reader->is_unverified; link = link->next)
        ((Window *)link->data)->state = WINDOW_READY;
}

static void *fetch_windows(void *context) {
    RangeReader *reader = context;
    pthread_mutex_lock(&reader->lock);
    while (!reader->stop && !reader->failure) {
        Window *window = reader->sample == SAMPLE_DONE ? choose(reader) : NULL;
        if (!window && reader->sample != SAMPLE_WANTED && !lacks_canary(reader)) {
            pthread_cond_wait(&reader->changed, &reader->lock);
            continue;
        }
        if (window)
            fetch(reader, window);
        else if (reader->sample == SAMPLE_WANTED)
            take_sample(reader);
        else
            search_outside(reader);
        pthread_cond_broadcast(&reader->changed);
        wakeup_signal(reader->wakeup);
    }
    pthread_mutex_unlock(&reader->lock);
    return NULL;
}

RangeReader *range_reader_new(JobSource *source, TimeRange range, bool may_search, Wakeup *wakeup) {
    RangeReader *reader = g_new(RangeReader, 1);
    *reader = (RangeReader){
        source,
        wakeup,
        range,
        may_search,
        .canaries = g_array_new(FALSE, FALSE, sizeof(Canary)),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
        .plan = windows_new(range),
        .sample = range.to - range.from > SAMPLE_FROM_DAYS * SECONDS_PER_DAY ? SAMPLE_WANTED : SAMPLE_DONE};
    for (int i = 0; i < FETCHERS; i++)
        reader->fetchers[i] = thread_start(fetch_windows, reader);
    return reader;
}

void range_reader_free(RangeReader *reader) {
    if (!reader)
        return;
    pthread_mutex_lock(&reader->lock);
    reader->stop = true;
    pthread_cond_broadcast(&reader->changed);
    pthread_mutex_unlock(&reader->lock);
    for (int i = 0; i < FETCHERS; i++)
        pthread_join(reader->fetchers[i], NULL);
    g_queue_clear_full(&reader->windows, window_free);
    windows_clear(&reader->plan);
    g_array_unref(reader->canaries);
    g_clear_error(&reader->failure);
    g_free(reader);
}

bool range_reader_next(RangeReader *reader, Answer **window, GError **error) {
    pthread_mutex_lock(&reader->lock);
    GList *link = reader->windows.head;
    while (link && ((Window *)link->data)->state != WINDOW_READY)
        link = link->next;
    *window = link ? ((Window *)link->data)->answer : NULL;
    if (link) {
        g_free(link->data);
        g_queue_delete_link(&reader->windows, link);
        pthread_cond_broadcast(&reader->changed);
        wakeup_signal(reader->wakeup);
    }
    bool has_failed = !link && reader->failure;
    if (has_failed)
        g_propagate_error(error, g_error_copy(reader->failure));
    pthread_mutex_unlock(&reader->lock);
    return !has_failed;
}

int64_t range_reader_position(RangeReader *reader) {
    pthread_mutex_lock(&reader->lock);
    const Window *newest = g_queue_peek_head(&reader->windows);
    int64_t position = newest ? newest->range.to : reader->plan.left.to;
    pthread_mutex_unlock(&reader->lock);
    return position;
}

bool range_reader_is_unverified(RangeReader *reader) {
    pthread_mutex_lock(&reader->lock);
    bool is_unverified = reader->is_unverified;
    pthread_mutex_unlock(&reader->lock);
    return is_unverified;
}

bool range_reader_is_done(RangeReader *reader) {
    return range_reader_position(reader) < reader->plan.left.from;
}
