#include "daemon/poll/walk.h"

#include "daemon/poll/windows.h"

enum {
    FETCHERS = 2,
    WINDOWS_HELD_MAX = FETCHERS + 1, /* being fetched, or waiting for the caller */
    SPLIT_INTO = 8,
    SAMPLE_FROM_DAYS = 10, /* a shorter walk cannot leap far */
};

typedef struct {
    Span span;
    enum {
        WINDOW_WANTED,
        WINDOW_FETCHING,
        WINDOW_READY,
    } state;
    bool is_lone; /* it was too large beside another, so it is fetched alone with more memory */
    Answer *answer;
} Window;

struct Walk {
    JobSource *source;
    Bell *bell;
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
    GError *failure;
};

static void window_free(void *window) {
    answer_free(((Window *)window)->answer);
    g_free(window);
}

/* Lets go of the lock meanwhile. */
static Answer *ask(Walk *walk, const Question *question, int memory_mib, GError **error) {
    pthread_mutex_unlock(&walk->lock);
    Answer *answer = source_ask(walk->source, question, (Bounds){&walk->stop, memory_mib}, error);
    pthread_mutex_lock(&walk->lock);
    return answer;
}

/* The sample only helps to size windows: where it fails, they will tell why. */
static void take_sample(Walk *walk) {
    walk->sample = SAMPLE_FETCHING;
    g_autoptr(GArray) ids = windows_sample_ids();
    g_autoptr(Answer) sample = ask(
        walk, &(Question){ASK_IDS, .ids = (JobId *)ids->data, .id_count = ids->len}, LONE_WINDOW_MIB, NULL);
    if (sample)
        windows_take_sample(&walk->plan, ids, sample);
    walk->sample = SAMPLE_DONE;
}

/* The newest window that may be fetched now, or NULL. */
static Window *choose(Walk *walk) {
    Window *wanted = NULL;
    int fetching = 0, held = 0;
    for (const GList *link = walk->windows.head; link; link = link->next) {
        Window *window = link->data;
        if (window->state == WINDOW_FETCHING && window->is_lone)
            return NULL;
        fetching += window->state == WINDOW_FETCHING;
        held += window->state != WINDOW_WANTED;
        wanted = wanted || window->state != WINDOW_WANTED ? wanted : window;
    }
    if (held >= WINDOWS_HELD_MAX || (wanted && wanted->is_lone && fetching > 0))
        return NULL;
    Span span;
    if (!wanted && windows_next(&walk->plan, &span)) {
        wanted = g_memdup2(&(Window){span}, sizeof(Window));
        g_queue_push_tail(&walk->windows, wanted);
    }
    return wanted;
}

static void split(Walk *walk, Window *window) {
    Span whole = window->span;
    int64_t length_s = (whole.to - whole.from) / SPLIT_INTO + 1;
    GList *link = g_queue_find(&walk->windows, window);
    for (int64_t to = whole.to; to >= whole.from; to -= length_s)
        g_queue_insert_before(&walk->windows, link,
                              g_memdup2(&(Window){{MAX(to - length_s + 1, whole.from), to}}, sizeof(Window)));
    g_queue_delete_link(&walk->windows, link);
    window_free(window);
    windows_learn(&walk->plan, whole, (int64_t)WALK_ROWS * SPLIT_INTO);
}

static void fetch(Walk *walk, Window *window) {
    window->state = WINDOW_FETCHING;
    /* One second cannot be split, so it takes what it needs. */
    int memory_mib = !window->is_lone                      ? WINDOW_MIB
                     : window->span.to > window->span.from ? LONE_WINDOW_MIB
                                                           : 0;
    g_autoptr(GError) error = NULL;
    window->answer = ask(walk, &(Question){ASK_ENDED, window->span}, memory_mib, &error);
    window->state = window->answer ? WINDOW_READY : WINDOW_WANTED;
    if (window->answer)
        windows_learn(&walk->plan, window->span, window->answer->jobs->len);
    else if (error_is(error, "too_large") && window->is_lone)
        split(walk, window);
    else if (error_is(error, "too_large"))
        window->is_lone = true;
    else if (!walk->failure)
        walk->failure = g_steal_pointer(&error);
}

static void *fetch_windows(void *context) {
    Walk *walk = context;
    pthread_mutex_lock(&walk->lock);
    while (!walk->stop && !walk->failure) {
        Window *window = walk->sample == SAMPLE_DONE ? choose(walk) : NULL;
        if (!window && walk->sample != SAMPLE_WANTED) {
            pthread_cond_wait(&walk->changed, &walk->lock);
            continue;
        }
        if (window)
            fetch(walk, window);
        else
            take_sample(walk);
        pthread_cond_broadcast(&walk->changed);
        bell_ring(walk->bell);
    }
    pthread_mutex_unlock(&walk->lock);
    return NULL;
}

Walk *walk_start(JobSource *source, Span span, Bell *bell) {
    Walk *walk = g_new(Walk, 1);
    *walk = (Walk){source,
                   bell,
                   .lock = PTHREAD_MUTEX_INITIALIZER,
                   .changed = PTHREAD_COND_INITIALIZER,
                   .plan = windows_new(span),
                   .sample = span.to - span.from > SAMPLE_FROM_DAYS * SECONDS_PER_DAY ? SAMPLE_WANTED
                                                                                      : SAMPLE_DONE};
    for (int i = 0; i < FETCHERS; i++)
        walk->fetchers[i] = thread_start(fetch_windows, walk);
    return walk;
}

void walk_free(Walk *walk) {
    if (!walk)
        return;
    pthread_mutex_lock(&walk->lock);
    walk->stop = true;
    pthread_cond_broadcast(&walk->changed);
    pthread_mutex_unlock(&walk->lock);
    for (int i = 0; i < FETCHERS; i++)
        pthread_join(walk->fetchers[i], NULL);
    g_queue_clear_full(&walk->windows, window_free);
    windows_clear(&walk->plan);
    g_clear_error(&walk->failure);
    g_free(walk);
}

bool walk_next(Walk *walk, Answer **window, GError **error) {
    pthread_mutex_lock(&walk->lock);
    GList *link = walk->windows.head;
    while (link && ((Window *)link->data)->state != WINDOW_READY)
        link = link->next;
    *window = link ? ((Window *)link->data)->answer : NULL;
    if (link) {
        g_free(link->data);
        g_queue_delete_link(&walk->windows, link);
        pthread_cond_broadcast(&walk->changed);
        bell_ring(walk->bell);
    }
    bool has_failed = !link && walk->failure;
    if (has_failed)
        g_propagate_error(error, g_error_copy(walk->failure));
    pthread_mutex_unlock(&walk->lock);
    return !has_failed;
}

int64_t walk_position(Walk *walk) {
    pthread_mutex_lock(&walk->lock);
    const Window *newest = g_queue_peek_head(&walk->windows);
    int64_t position = newest ? newest->span.to : walk->plan.left.to;
    pthread_mutex_unlock(&walk->lock);
    return position;
}

bool walk_is_done(Walk *walk) {
    return walk_position(walk) < walk->plan.left.from;
}
