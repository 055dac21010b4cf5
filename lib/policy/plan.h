/* From wanted states to the changes that bring a cluster to them. Pure. */
#pragma once

#include "lib/policy/verdict.h"

#define LIMIT_UNSET INT64_C(-1)

/* Where a limit is. Text that does not apply is "". For a hook, `limit` is the resource. */
typedef struct {
    const char *account, *user, *partition, *limit;
    bool is_hook;
} Place;

/* The ledger's ids of what a limit is for, each 0 for none. */
typedef struct {
    int32_t account, resource, user;
} Subject;

/* A verdict other than WANT_RUN, on an account, a pool, or one member's share of a pool. */
typedef struct {
    Subject subject;
    const char *account;
    const char *resource; /* NULL for the whole account */
    const char *user;     /* as the cluster knows them; NULL for everyone */
    unsigned resources;   /* one bit, by its place in the tariff; 0 for the whole account */
    Policy policy;
    Verdict verdict;
    json_t *balance; /* or NULL */
    GSList *names;   /* each that the cluster may know the account by: a rename or a merge leaves several */
} Want;

/* Jobs that the tariff treats alike. */
typedef struct {
    const char *tres;   /* what they hold besides cores and memory, such as "gres/gpu:h100"; or NULL */
    const char *payer;  /* the account that they bill, folded */
    unsigned resources; /* those that they pay, as bits */
    const char *family; /* "gres/gpu" for any GPU, where Slurm counts that; else `tres` */
} JobKind;

typedef struct {
    const char *account, *user, *partition; /* as in Place */
    const char *parent;                     /* of an account's own association; "" for the root */
    const GArray *kinds;                    /* of JobKind; only on an account's own association */
    const void *limits;                     /* for Scene.read_limit */
} PlanAssociation;

/* These values are stored. */
typedef enum {
    STAGE_SETTING, /* written down before the change, which may or may not have been made */
    STAGE_SET,
    STAGE_RESTORING,  /* likewise */
    STAGE_OVERRIDDEN, /* an admin has changed it since */
} Stage;

/* A limit that allot set to 0, or a state that it told a hook. */
typedef struct {
    Place place;
    Subject subject;
    Stage stage;
    Wanted state;
    int64_t replaced; /* or LIMIT_UNSET */
} Memory;

typedef struct {
    GPtrArray *wants;           /* of Want */
    GHashTable *wants_by_payer; /* each name of an account, folded, to a GPtrArray of its Want */
    GArray *associations;       /* of PlanAssociation; NULL where allot sets no limits */
    int64_t (*read_limit)(const void *limits, const char *name);
    bool has_hook;
    GArray *memories; /* of Memory */
} Scene;

typedef enum {
    STEP_IN_FORCE,
    STEP_SET,
    STEP_RESTORE,
    STEP_FORGET,      /* no longer wanted, and no longer as allot left it */
    STEP_BY_HAND,     /* an admin had set it already, so it is not allot's to undo */
    STEP_OVERRIDDEN,  /* an admin changed it after allot set it */
    STEP_BLOCKED,     /* it would catch jobs that do not pay the pool */
    STEP_UNMATCHED,   /* nothing in Slurm bills the pool */
    STEP_UNCONFIRMED, /* see plan_hold_mass_stop */
} StepKind;

typedef struct {
    StepKind kind;
    Place place;
    const Want *want;     /* NULL where the place is no longer wanted */
    const Memory *memory; /* or NULL */
    int64_t actual;       /* the limit now */
    char *note;           /* why it is blocked or failed, or NULL */
} Step;

/* An array of Step, which borrows from the scene. */
GArray *plan_make(const Scene *scene);

/* Turns new stops into STEP_UNCONFIRMED where they are of more than five accounts, and those are more than
 * `percent` of themselves and the `running_count` that go on. Accounts that were stopped long ago thus dilute
 * nothing. Those whose names are in the set `confirmed` do not count, and go ahead. */
void plan_hold_mass_stop(GArray *steps, GHashTable *confirmed, size_t running_count, int percent);

const char *step_kind_name(StepKind kind);
