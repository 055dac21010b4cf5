/* A term: the time for which this daemon holds one cluster's lock. All of it belongs to the poller's thread,
 * which writes on the connection that holds the lock and never blocks on the source. Nothing in it outlasts
 * the lock. */
#pragma once

#include "daemon/poll/progress.h"
#include "daemon/poll/walk.h"
#include "daemon/tasks/crew.h"

/* The polls of the present. */
typedef struct {
    int64_t from;       /* of the next one's window, which reaches back as far as is cheap */
    GHashTable *stored; /* digests of the last one's runs */
    int64_t probe_ms;   /* when the source is next probed */
    bool is_answering;
} Live;

typedef struct {
    uint64_t digest;          /* of the set that was last stored, or 0 */
    int64_t ask_ms, store_ms; /* when it is next asked for, and stored even if it is the same */
    int64_t doubted_ms;       /* since when the jobs that have left it cannot be found by id, or 0 */
} OpenSet;

typedef enum {
    WALK_GAP,
    WALK_SWEEP,
    WALK_FLAW, /* to see whether its record has been mended */
} WalkPurpose;

/* The walk that is under way. */
typedef struct {
    Walk *walk;
    Span span;
    WalkPurpose purpose;
    bool is_deep;
    int64_t began, rows, newest_end, report_ms, retry_ms;
    IngestCounts counts;
    int64_t sweep_ms, sweep_pause_ms;
    bool owes_deep_sweep;
    int64_t flaw_ms; /* when the next flaw is read again */
    guint flaw_turn;
} History;

typedef enum {
    TROUBLE_LIVE,
    TROUBLE_HISTORY,
    TROUBLES,
} Trouble;

typedef struct {
    Work work;
    const char *name;
    atomic_bool *stop;
    Bell *bell;
    Ingest *ingest;
    Crew *crew;
    Span charged;
    Progress progress;
    json_t *status; /* shown in /v1/clusters */
    char *troubles[TROUBLES];
    GError *ending; /* why the term cannot go on */

    Tariff *tariff;
    int32_t tariff_id;
    int64_t heartbeat_ms;

    Live live;
    OpenSet open;
    History history;
} Term;

enum {
    CHEAP_ROWS = 1000, /* that every poll may read again */
};

/* term.c. `work` has no source yet. Once term_open has been called, term_close must be. */
bool term_open(Term *term, Work work, atomic_bool *stop, Bell *bell, GError **error);
void term_close(Term *term);

/* Waits a moment, or for the bell, and then sees to the lock, the tasks and the history. */
void term_attend(Term *term, int64_t until_ms);

/* Attends until the source has answered. */
Answer *term_ask(Term *term, const Question *question, int memory_mib, GError **error);

/* Against a list from answer_tracked. One that is NULL or empty suits all. */
bool tariff_suits(const Tariff *tariff, const json_t *tracked, GError **error);

/* Learns which tariff is in force, and fails where it reads a TRES that the source does not track. */
bool term_check_tariff(Term *term, GError **error);

/* Commits the answer's finished runs that lie in `charged`, and adds to `counts`, which may be NULL. */
bool term_charge(Term *term, const Answer *answer, IngestCounts *counts, GError **error);

/* Takes over `value`; NULL takes the member out of the status. */
void term_show(Term *term, const char *key, json_t *value);

/* Sets or, with NULL, clears a cause for last_error, and logs a change. */
void term_note(Term *term, Trouble trouble, const char *message);

/* Writes the progress, the status and last_error. A failure ends the term. */
void term_save(Term *term);

/* live.c */
void live_poll(Term *term);

/* open_set.c. `*open` stays NULL where asking again so soon would cost too much. */
bool open_set_ask(Term *term, Answer **open, GError **error);
bool open_set_store(Term *term, Answer *open, GError **error);

/* For a cluster whose source is not read. */
bool open_set_empty(Term *term, GError **error);

/* history.c */
void history_attend(Term *term);

/* Records may have arrived late: sweeps at once, and then ever less often. */
void history_suspect(Term *term);

/* Drops the walk. Where its answers may have been partial, it will begin again from its start. */
void history_drop(Term *term, bool is_doubted);
