/* What the files of this folder share. */
#pragma once

#include "daemon/enforce/kinds.h"
#include "daemon/source/slurm.h"
#include "lib/ledger/journal.h"
#include "lib/ledger/pools/account_state.h"

/* One cluster's, for as long as its connection holds the lock. */
typedef struct {
    const ClusterSettings *cluster;
    Bounds bounds;
    Db *db;
    GTimeZone *zone;
    AccountCache *accounts;
    GHashTable *caps; /* by account, under its version */

    Tariff *tariff;
    int32_t tariff_id, last_class;
    Kinds *kinds; /* NULL until needed, and when either of those has changed */

    SlurmAccounts *slurm; /* as last read, or NULL */
    int64_t slurm_read_at_ms;
    GHashTable *qos_uses; /* for escapes.c; NULL until needed, and when `slurm` has been read again */
    bool needs_users;     /* most associations are users', so they are read only where they matter */
    json_t *listing;      /* as last stored, or NULL */
    bool is_asking;       /* for confirmation */
    bool has_warned_of_leftovers;
} Enforcer;

/* The ledger and Slurm at one moment, and what follows from them. It borrows from `slurm` and `kinds`. */
typedef struct {
    bool is_paused, is_backfilling;
    PolicyBook *book;
    json_t *confirmed;
    DbRows *memory_rows;
    GStringChunk *strings;
    size_t running_count; /* the cluster's accounts that have a grant, and no stop */
    Scene scene;
    GArray *steps;
    GError *escape; /* from escapes_note */
} Survey;

/* survey.c. Reads Slurm's associations only where `slurm` is NULL. */
Survey *survey_take(Enforcer *enforcer, bool is_releasing, GError **error);
void survey_free(Survey *survey);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Survey, survey_free)

/* wants.c. Fills in the scene's wants, and `running_count`. */
bool wants_collect(Enforcer *enforcer, Survey *survey, GError **error);
void want_free(void *pointer);
void known_caps_free(void *pointer);

/* limits.c. The cluster's associations as the planner takes them. */
GArray *limits_associations(Enforcer *enforcer, GError **error);
int64_t limits_read(const void *association, const char *limit);

/* One limit, on `place` and on the same place of each of `accounts`, which ends with NULL. */
bool limits_write(Enforcer *enforcer, const Place *place, const char *const *accounts, int64_t value,
                  GError **error);

/* apply.c. Goes on past a change that fails, and then gives the first failure. */
bool survey_has_work(const Survey *survey);
bool survey_apply(Enforcer *enforcer, const Survey *survey, Actor actor, GError **error);

/* escapes.c. Notes on each stop the QOS that overrides it, and then fails with the first of them. */
bool escapes_note(Enforcer *enforcer, Survey *survey, GError **error);

/* hook.c */
bool hook_tell(const Enforcer *enforcer, const Step *step, GError **error);

/* listing.c. The steps as rows of enforcement_steps, and storing them where they differ from the last. */
json_t *listing_of(const Survey *survey);
bool listing_store(Enforcer *enforcer, const Survey *survey, GError **error);

/* submit_file.c. `is_acting` is false where the file is to name no stop. */
bool submit_file_write(const Enforcer *enforcer, const Survey *survey, bool is_acting, GError **error);

/* pass.c. One pass; or, for `releaser`, the undoing of everything, with the number of changes undone. */
bool pass_run(Enforcer *enforcer, const Actor *releaser, int *undone, GError **error);

static inline bool sets_limits(const ClusterSettings *cluster) {
    return cluster->source == SOURCE_SLURMDBD;
}

static inline const Step *step_at(const Survey *survey, guint index) {
    return &g_array_index(survey->steps, Step, index);
}

static inline const Subject *step_subject(const Step *step) {
    return step->want ? &step->want->subject : &step->memory->subject;
}

static inline Wanted step_wanted(const Step *step) {
    return step->want ? step->want->verdict.wanted : WANT_RUN;
}

/* Null for "". */
static inline json_t *json_filled(const char *text) {
    return json_text(*text ? text : NULL);
}

static inline json_t *json_limit(int64_t limit) {
    return limit == LIMIT_UNSET ? json_null() : json_integer(limit);
}
