/* What a source of jobs can be asked, and what it answers. */
#pragma once

#include "lib/ingest/ingest.h"

/* Instants, both included. */
typedef struct {
    int64_t from, to;
} TimeRange;

static inline bool ranges_overlap(TimeRange a, TimeRange b) {
    return a.from <= b.to && b.from <= a.to;
}

static inline bool range_contains(TimeRange range, int64_t instant) {
    return instant >= range.from && instant <= range.to;
}

/* Its `from` is after its `to` if the two do not overlap. */
static inline TimeRange range_within(TimeRange range, TimeRange bounds) {
    return (TimeRange){MAX(range.from, bounds.from), MIN(range.to, bounds.to)};
}

static inline TimeRange ranges_joined(TimeRange a, TimeRange b) {
    return (TimeRange){MIN(a.from, b.from), MAX(a.to, b.to)};
}

typedef struct {
    enum {
        QUERY_PROBE, /* that the cluster exists and all its jobs can be seen; gives `tracked` and `version` */
        QUERY_ENDED, /* the runs that ended in `range`; a few that ended just outside do no harm */
        QUERY_OPEN,  /* the jobs that run or wait, the latter with what they asked for */
        QUERY_IDS, /* every run of the jobs with these raw ids; a source that cannot look up ids gives none */
        QUERY_RESERVATIONS, /* the `reservations` with these ids */
    } kind;
    TimeRange range;
    const JobId *ids;
    size_t id_count; /* 1 to QUERY_IDS_MAX */
} SourceQuery;

enum {
    QUERY_IDS_MAX = 5000
};

/* A record that was left out, since it cannot be read. */
typedef struct {
    TimeRange range; /* in which its run ended */
    const char *cause;
} BadRecord;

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
    GPtrArray *tracked;  /* of TRES names; empty if the source does not know them */
    const char *version; /* or NULL */
    const char *dbd_host, *dbd_port;
    GArray *reservations; /* of Reservation */
    GArray *bad_records;  /* of BadRecord */
} Answer;

Answer *answer_new(void);
void answer_free(Answer *answer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Answer, answer_free)

/* Copies the run, unless it is a federation's revoked sibling. Returns whether it did. */
bool answer_add(Answer *answer, const Run *run, int64_t count);

/* Of several bad records in a row with the same range, only the first is kept. */
void answer_add_bad_record(Answer *answer, TimeRange range, const char *cause);

/* Takes a line of slurmdbd's settings, and ignores the keys that allot does not need. */
void answer_set_config(Answer *answer, const char *key, const char *value);

/* "HOST:PORT" from slurmdbd's own settings, so the same by every path. NULL if the source did not give it. */
char *answer_slurmdbd(const Answer *answer);

/* A copy that lasts as long as the answer. Takes NULL. */
const char *answer_keep(Answer *answer, const char *text);

/* `tracked` as a list, in lower case. */
json_t *answer_tracked(const Answer *answer);

static inline OpenJob *answer_job(const Answer *answer, size_t index) {
    return &g_array_index(answer->jobs, OpenJob, index);
}

static inline bool answer_is_empty(const Answer *answer) {
    return answer->jobs->len == 0 && answer->bad_records->len == 0;
}
