/* Where a cluster's jobs are read from. To add a kind, write its SourceKind and list it in source.c. */
#pragma once

#include "daemon/source/answer.h"
#include "daemon/source/command.h"

typedef struct {
    /* Both may be NULL, for a kind that keeps no state. */
    void *(*open)(const ClusterSettings *cluster);
    void (*close)(void *state);

    /* Several threads call it at once, but only one with QUERY_OPEN. It gives a complete answer, or fails
     * with a message that says what to do. After "too_large" the caller asks again for less. */
    bool (*ask)(void *state, const ClusterSettings *cluster, const SourceQuery *query, Bounds bounds,
                Answer *answer, GError **error);

    bool can_fail_silently; /* with an empty answer: see daemon/poll/windows.h */
} SourceKind;

extern const SourceKind slurmdbd_source, sacct_source, pbs_source;

typedef struct JobSource JobSource;

/* NULL for a cluster that has nothing to read. It contacts nothing yet. */
JobSource *source_open(const ClusterSettings *cluster);
void source_close(JobSource *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JobSource, source_close)

bool source_can_fail_silently(const JobSource *source);

/* Blocks. Any thread may call it. */
Answer *source_query(JobSource *source, const SourceQuery *query, Bounds bounds, GError **error);

/* Opens the source, asks QUERY_PROBE and closes it. The cluster must have something to read. */
Answer *source_probe(const ClusterSettings *cluster, Bounds bounds, GError **error);

/* Whether `until` has passed in every time zone. */
bool source_is_retired(const ClusterSettings *cluster);

/* The cluster charges the runs that end in this range: from `since` through `until`, as days of `zone`. */
TimeRange source_charged_range(const ClusterSettings *cluster, GTimeZone *zone);
