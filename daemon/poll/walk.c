#include "daemon/poll/walk.h"

#include "daemon/poll/windows.h"
#include "daemon/poll/witnesses.h"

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
        WINDOW_DOUBTED, /* it came empty, and waits to be asked for with a witness */
        WINDOW_READY,
    } state;
    bool is_lone; /* it was too large beside another, so it is fetched alone with more memory */
    Answer *answer;
} Window;

struct Walk {
    JobSource *source;
    Bell *bell;
    Span span;
    bool may_scout;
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
    GArray *witnesses;
    bool is_blind;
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

static bool is_unread(const GList *link) {
    const Window *window = link->data;
    return window->state != WINDOW_READY;
}

/* One with only stretches that have been read in between, so that it brings little else. Or NULL. */
static const Witness *witness_of(const Walk *walk, const GList *link) {
    Span bounds = {walk->plan.left.to < walk->plan.left.from ? 0 : walk->plan.left.to + 1, INT64_MAX};
    for (const GList *newer = link->prev; newer; newer = newer->prev)
        if (is_unread(newer))
            bounds.to = MIN(bounds.to, ((Window *)newer->data)->span.from - 1);
    for (const GList *older = link->next; older; older = older->next)
        if (is_unread(older))
            bounds.from = MAX(bounds.from, ((Window *)older->data)->span.to + 1);
    return witnesses_choose(walk->witnesses, ((Window *)link->data)->span, bounds);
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
        held += window->state == WINDOW_FETCHING || window->state == WINDOW_READY;
        if (!wanted &&
            (window->state == WINDOW_WANTED || (window->state == WINDOW_DOUBTED && witness_of(walk, link))))
            wanted = window;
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

/* One second cannot be split, be it the window's or its witness's, so it takes what it needs. */
static int memory_mib_for(const Window *window, Witness witness) {
    if (!window->is_lone && witness.runs <= WALK_ROWS)
        return WINDOW_MIB;
    return window->span.to > window->span.from && !witness.runs ? LONE_WINDOW_MIB : 0;
}

static void take_answer(Walk *walk, Window *window, bool is_witnessed) {
    bool is_believed =
        is_witnessed || !answer_is_empty(window->answer) || !source_can_fail_silently(walk->source);
    window->state = is_believed ? WINDOW_READY : WINDOW_DOUBTED;
    witnesses_learn(walk->witnesses, window->span, window->answer);
    windows_learn(&walk->plan, window->span, window->answer->jobs->len);
}

static void fetch(Walk *walk, Window *window) {
    bool is_doubted = window->state == WINDOW_DOUBTED;
    Witness witness =
        is_doubted ? *witness_of(walk, g_queue_find(&walk->windows, window)) : (Witness){window->span.to};
    window->state = WINDOW_FETCHING;
    g_autoptr(GError) error = NULL;
    Question question = {ASK_ENDED, spans_joined(window->span, (Span){witness.end, witness.end})};
    g_clear_pointer(&window->answer, answer_free);
    window->answer = ask(walk, &question, memory_mib_for(window, witness), &error);
    window->state = WINDOW_WANTED;
    if (window->answer && (!is_doubted || witnesses_judge(window->answer, window->span, &error)))
        take_answer(walk, window, is_doubted);
    else if (error_is(error, "too_large") && window->is_lone)
        split(walk, window);
    else if (error_is(error, "too_large"))
        window->is_lone = true;
    else if (!walk->failure)
        walk->failure = g_steal_pointer(&error);
}

/* All has been asked for, and nothing came that could be a witness. */
static bool lacks_witness(const Walk *walk) {
    for (const GList *link = walk->windows.head; link; link = link->next)
        if (((Window *)link->data)->state != WINDOW_DOUBTED)
            return false;
    return walk->windows.head && walk->witnesses->len == 0 && walk->plan.left.to < walk->plan.left.from;
}

static void scout(Walk *walk) {
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(Witness));
    g_autoptr(GError) error = NULL;
    Window *newest = g_queue_peek_head(&walk->windows);
    newest->state = WINDOW_FETCHING; /* which keeps the other fetcher from scouting too */
    pthread_mutex_unlock(&walk->lock);
    bool is_done = !walk->may_scout || witnesses_scout(found, walk->source, walk->span,
                                                       (Bounds){&walk->stop, LONE_WINDOW_MIB}, &error);
    pthread_mutex_lock(&walk->lock);
    newest->state = WINDOW_DOUBTED;
    walk->failure = g_steal_pointer(&error);
    g_array_append_vals(walk->witnesses, found->data, found->len);
    walk->is_blind = is_done && found->len == 0;
    for (const GList *link = walk->windows.head; link && walk->is_blind; link = link->next)
        ((Window *)link->data)->state = WINDOW_READY;
}

static void *fetch_windows(void *context) {
    Walk *walk = context;
    pthread_mutex_lock(&walk->lock);
    while (!walk->stop && !walk->failure) {
        Window *window = walk->sample == SAMPLE_DONE ? choose(walk) : NULL;
        if (!window && walk->sample != SAMPLE_WANTED && !lacks_witness(walk)) {
            pthread_cond_wait(&walk->changed, &walk->lock);
            continue;
        }
        if (window)
            fetch(walk, window);
        else if (walk->sample == SAMPLE_WANTED)
            take_sample(walk);
        else
            scout(walk);
        pthread_cond_broadcast(&walk->changed);
        bell_ring(walk->bell);
    }
    pthread_mutex_unlock(&walk->lock);
    return NULL;
}

Walk *walk_start(JobSource *source, Span span, bool may_scout, Bell *bell) {
    Walk *walk = g_new(Walk, 1);
    *walk = (Walk){source,
                   bell,
                   span,
                   may_scout,
                   .witnesses = g_array_new(FALSE, FALSE, sizeof(Witness)),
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
    g_array_unref(walk->witnesses);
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

bool walk_is_blind(Walk *walk) {
    pthread_mutex_lock(&walk->lock);
    bool is_blind = walk->is_blind;
    pthread_mutex_unlock(&walk->lock);
    return is_blind;
}

bool walk_is_done(Walk *walk) {
    return walk_position(walk) < walk->plan.left.from;
}
