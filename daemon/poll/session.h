/* A poll session: the time for which this daemon holds one cluster's lock. Only the poller's thread uses it.
 * That thread writes on the connection that holds the lock, so nothing is written after the lock is lost. */
#pragma once

#include "daemon/loop.h"
#include "daemon/poll/progress.h"
#include "daemon/tasks/runner.h"

enum {
    CHEAP_ROWS = 1000, /* so few runs may be read again at every poll */
};

/* The causes of last_error, the more urgent one first. */
typedef enum {
    POLL_ERROR_LIVE,
    POLL_ERROR_HISTORY,
    POLL_ERROR_KINDS,
} PollErrorKind;

typedef struct {
    TaskContext context;
    const char *name;
    atomic_bool *stop;
    Wakeup *wakeup;
    Ingest *ingest;
    TaskRunner *tasks;
    TimeRange charged; /* from the cluster's since to its until */
    Progress progress;
    int64_t live_from; /* where the next poll's window begins */
    bool is_answering; /* the last poll succeeded */
    json_t *status;    /* shown in /v1/clusters */
    char *errors[POLL_ERROR_KINDS];
    GError *fatal;     /* why the session must end */
    GError *duplicate; /* set once another section is known to read the same jobs */
    Tariff *tariff;
    int32_t tariff_id;
} PollSession;

/* `db` holds the lock. Call session_close also after a failure. */
bool session_open(PollSession *session, Loop *loop, Db *db, GError **error);
void session_close(PollSession *session);

/* Sets `stop`, and keeps a copy of the first error in `fatal`. */
void session_abort(PollSession *session, const GError *error);

/* Fails if the tariff reads a TRES that is not in `tracked`. An empty or NULL list passes every tariff. */
bool tariff_suits(const Tariff *tariff, const json_t *tracked, GError **error);

/* Loads the tariff in force, and checks it against the TRES that the source tracks. */
bool session_check_tariff(PollSession *session, GError **error);

/* Commits the answer's finished runs that lie in `charged`. Adds to `counts`, which may be NULL. */
bool session_charge(PollSession *session, const Answer *answer, IngestCounts *counts, GError **error);

/* Takes ownership of `value`. NULL removes the key. */
void session_set_status(PollSession *session, const char *key, json_t *value);

/* NULL clears the error. A change is logged. */
void session_set_error(PollSession *session, PollErrorKind kind, const char *message);

/* Writes the progress, the status and last_error. A failure aborts the session. */
void session_save(PollSession *session);
