/* What a source of jobs can be asked, and what it answers. */
#pragma once

#include "lib/ingest/ingest.h"

/* Instants, both included. */
typedef struct {
    int64_t from, to;
} Span;

static inline bool spans_overlap(Span a, Span b) {
    return a.from <= b.to && b.from <= a.to;
}

static inline bool span_contains(Span span, int64_t instant) {
    return instant >= span.from && instant <= span.to;
}

/* Its `from` is after its `to` if the two do not overlap. */
static inline Span span_within(Span span, Span bounds) {
    return (Span){MAX(span.from, bounds.from), MIN(span.to, bounds.to)};
}

static inline Span spans_joined(Span a, Span b) {
    return (Span){MIN(a.from, b.from), MAX(a.to, b.to)};
}

typedef struct {
    enum {
        ASK_PROBE, /* that the cluster exists and all its jobs can be seen; gives `tracked` and `version` */
        ASK_ENDED, /* the runs that ended in `span`; a few that ended just outside do no harm */
        ASK_OPEN,  /* the jobs that run or wait, the latter with what they asked for */
        ASK_IDS,   /* every run of the jobs with these raw ids; a source that cannot tell gives none */
        ASK_RESERVATIONS, /* the `reservations` with these ids */
        ASK_OVERTIME,     /* `overtime_s`, as far as slurmctld answers */
    } ask;
    Span span;
    const JobId *ids;
    size_t id_count; /* 1 to QUESTION_IDS_MAX */
} Question;

enum {
    QUESTION_IDS_MAX = 5000
};

/* A record that was left out, since it cannot be read. */
typedef struct {
    Span span; /* in which its run ended */
    const char *cause;
} Miss;

/* For the code "false_answer": see daemon/poll/windows.h. */
#define FALSE_ANSWER_MESSAGE                                                                                 \
    "slurmdbd listed no jobs though it has some, so its query to MySQL failed. Look for \"Problem getting "  \
    "jobs\" in its log. allot keeps trying, and will catch up"

typedef struct {
    int64_t id, start;
    const char *name;
} Reservation;

typedef struct {
    GArray *jobs; /* of OpenJob, finished or not */
    GStringChunk *strings;
    GPtrArray *tracked;  /* of TRES names; empty where the source cannot tell */
    const char *version; /* or NULL */
    const char *dbd_host, *dbd_port;
    GArray *reservations;   /* of Reservation */
    GHashTable *overtime_s; /* OverTimeLimit by partition, and under "" the cluster's */
    GArray *misses;         /* of Miss */
} Answer;

Answer *answer_new(void);
void answer_free(Answer *answer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Answer, answer_free)

/* Copies the run, unless it is a federation's revoked sibling. Says whether it did. */
bool answer_add(Answer *answer, const Run *run, int64_t count);

/* Of several bad records in a row with the same span, only the first is kept. */
void answer_miss(Answer *answer, Span span, const char *cause);

/* Takes a line of slurmdbd's settings, and ignores the keys that allot does not need. */
void answer_set_config(Answer *answer, const char *key, const char *value);

/* "HOST:PORT" from slurmdbd's own settings, so the same by every path. NULL if the source did not tell. */
char *answer_slurmdbd(const Answer *answer);

/* `partition` is NULL for the whole cluster. Negative minutes mean no limit. */
void answer_set_overtime(Answer *answer, const char *partition, int64_t minutes);

/* A copy that lasts as long as the answer. Takes NULL. */
const char *answer_keep(Answer *answer, const char *text);

/* `tracked` as a list, in lower case. */
json_t *answer_tracked(const Answer *answer);

static inline OpenJob *answer_job(const Answer *answer, size_t index) {
    return &g_array_index(answer->jobs, OpenJob, index);
}

static inline bool answer_is_empty(const Answer *answer) {
    return answer->jobs->len == 0 && answer->misses->len == 0;
}
