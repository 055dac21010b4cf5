/* Where a cluster's jobs are read from. To add a kind, write its SourceKind and list it in source.c. */
#pragma once

#include "daemon/settings.h"
#include "daemon/source/process.h"
#include "lib/ingest/ingest.h"

/* Instants, both included. */
typedef struct {
    int64_t from, to;
} Span;

static inline bool spans_overlap(Span a, Span b) {
    return a.from <= b.to && b.from <= a.to;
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

typedef struct {
    int64_t id, start;
    const char *name;
} Reservation;

typedef struct {
    GArray *jobs; /* of OpenJob, finished or not */
    GStringChunk *strings;
    GPtrArray *tracked;              /* of TRES names; empty where the source cannot tell */
    const char *version;             /* or NULL */
    const char *dbd_host, *dbd_port; /* from slurmdbd's own settings, so the same by every path; or NULL */
    GArray *reservations;            /* of Reservation */
    GHashTable *overtime_s;          /* OverTimeLimit by partition, and under "" the cluster's */
    GArray *misses;                  /* of Miss */
} Answer;

void answer_free(Answer *answer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Answer, answer_free)

/* Copies the run, unless it is a federation's revoked sibling. Says whether it did. */
bool answer_add(Answer *answer, const Run *run, int64_t count);

/* Of several misses in a row that have one span, it keeps the first. */
void answer_miss(Answer *answer, Span span, const char *cause);

/* Takes a line of slurmdbd's settings, and ignores the keys that allot does not need. */
void answer_set_config(Answer *answer, const char *key, const char *value);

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

typedef struct {
    /* Both may be NULL, for a kind that keeps nothing between questions. */
    void *(*open)(const ClusterSettings *cluster);
    void (*close)(void *state);

    /* Several threads call it at once. It gives a whole answer or fails, with a message that says what to do.
     * After "too_large" it is asked again for less. */
    bool (*ask)(void *state, const ClusterSettings *cluster, const Question *question, Bounds bounds,
                Answer *answer, GError **error);

    bool can_fail_silently; /* with an empty answer: see witnesses.h */
} SourceKind;

extern const SourceKind slurmdbd_source, sacct_source, pbs_source;

typedef struct JobSource JobSource;

/* NULL for a cluster that has nothing to read. It contacts nothing yet. */
JobSource *source_open(const ClusterSettings *cluster);
void source_close(JobSource *source);

bool source_can_fail_silently(const JobSource *source);

/* Blocks. Any thread may call it. */
Answer *source_ask(JobSource *source, const Question *question, Bounds bounds, GError **error);

/* Opens the source, asks ASK_PROBE and closes it. The cluster must have something to read. */
Answer *source_probe(const ClusterSettings *cluster, Bounds bounds, GError **error);

/* Whether `until` has passed in every time zone. */
bool source_is_retired(const ClusterSettings *cluster);

/* When runs end that the cluster charges: from `since` through `until`, as days of `zone`. */
Span source_charged_span(const ClusterSettings *cluster, GTimeZone *zone);
