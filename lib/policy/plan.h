/* Turns the policy's verdicts into the changes that a cluster needs. Pure. */
#pragma once

#include "lib/policy/verdict.h"

#define LIMIT_UNSET INT64_C(-1)

/* Identifies a limit. A part that does not apply is "". For a hook, `limit` is the resource. */
typedef struct {
    const char *account, *user, *partition, *limit;
    bool is_hook;
} LimitKey;

/* The ledger's ids of what a limit is for, each 0 for none. */
typedef struct {
    int32_t account, resource, user;
} Subject;

/* A stop or a lower priority that the policy wants, for an account, a pool, or one member of a pool. Or else
 * the shares that it wants for a pool: see shares.h. */
typedef struct {
    Subject subject;
    const char *account;
    const char *resource; /* NULL for the whole account */
    const char *user;     /* the cluster's name for the member; NULL for everyone */
    unsigned resources;   /* one bit, by the resource's index in the tariff; 0 for the whole account */
    Policy policy;
    Verdict verdict;
    json_t *balance;   /* or NULL */
    GSList *names;     /* the cluster's names for the account: a rename or a merge leaves several */
    bool is_elsewhere; /* it seems to concern only other clusters */
    int64_t shares;
    const char *inherited_from; /* the account above, in a branch, that is the cause; or NULL */
    bool is_from_sub_account;   /* the cause is an account that a manager made */
} Restriction;

/* Jobs that pay the same pools, and that the same limits hold back. */
typedef struct {
    const char *tres;   /* their GRES, licences and billing, as ",gres/gpu,gres/gpu:h100,billing," */
    const char *payer;  /* the account that they bill, folded; "" if the tariff does not determine it */
    unsigned resources; /* the pools that they pay, as bits; 0 for free jobs */
    bool is_unused;     /* the account could only in theory run them, so they block no stop */
} JobKind;

typedef struct {
    const char *account, *user, *partition; /* as in LimitKey */
    const char *parent;                     /* of an account; "" for the root and for a user */
    const char *payer;                      /* of an account, folded; NULL if it depends on the job */
    const void *limits;                     /* for PlanInput.read_limit */
} PlanAssociation;

/* These values are stored. */
typedef enum {
    STAGE_SETTING, /* saved before the change, which may or may not have been made */
    STAGE_SET,
    STAGE_RESTORING,  /* likewise */
    STAGE_OVERRIDDEN, /* an admin has changed it since */
} Stage;

/* A limit that allot set, or a state that it sent to a hook. */
typedef struct {
    LimitKey key;
    Subject subject;
    Stage stage;
    Wanted state;
    int64_t replaced;     /* or LIMIT_UNSET */
    bool has_old_tariff;  /* the tariff has changed since the limit was chosen */
    unsigned shared_with; /* see Step */
    int64_t value;
    int64_t previous; /* allot's own earlier value, which Slurm may still have in STAGE_SETTING */
} SavedLimit;

/* Whether a limit is as allot left it. `saved` may be NULL. */
static inline bool limit_is_intact(const SavedLimit *saved, int64_t actual) {
    return saved && saved->stage != STAGE_OVERRIDDEN &&
           (actual == saved->value || (saved->stage == STAGE_SETTING && actual == saved->previous));
}

typedef struct {
    GPtrArray *restrictions;
    GHashTable *by_payer;      /* each name of an account, folded, to a GPtrArray of its restrictions */
    GHashTable *payers_in_use; /* the folded names of the accounts that have a grant or a charge */
    GArray *saved;             /* of SavedLimit */
    bool has_hook;

    GArray *associations;  /* of PlanAssociation; NULL where allot sets no limits */
    const GPtrArray *tres; /* the GRES and licences that Slurm can limit, each before its types */
    int64_t (*read_limit)(const void *limits, const char *name);
    const GArray *(*kinds_of)(void *context, const char *account); /* of JobKind */
    void *context;
    GHashTable *shares; /* from shares_by_account; may be NULL */
} PlanInput;

typedef enum {
    STEP_IN_FORCE,
    STEP_SET,
    STEP_RESTORE,
    STEP_FORGET,      /* no longer wanted, and no longer as allot left it */
    STEP_BY_HAND,     /* an admin had set it already, so allot will not undo it */
    STEP_OVERRIDDEN,  /* someone changed it after allot set it */
    STEP_BLOCKED,     /* it would catch jobs that do not pay the pool */
    STEP_UNMATCHED,   /* nothing in Slurm bills the pool */
    STEP_UNCONFIRMED, /* see plan_hold_mass_stop */
} StepKind;

typedef struct {
    StepKind kind;
    LimitKey key;
    const Restriction *restriction; /* NULL where the limit is no longer wanted */
    const SavedLimit *saved;        /* or NULL */
    int64_t actual;                 /* the limit now */
    char *problem;                  /* what an admin must look at, or NULL */
    unsigned shared_with; /* the other empty pools whose jobs the limit caught when it was set, as bits */
    bool has_no_effect;   /* Slurm's settings ignore this limit */
} Step;

/* An array of Step, which borrows from the input. A saved limit stays while its restriction does, whatever
 * jobs are run and whatever accounts are added, unless a pool that shared it gets hours. */
GArray *plan_make(const PlanInput *input);

/* Turns new stops into STEP_UNCONFIRMED if they are of more than five accounts, and of more than `percent` of
 * those and the `running_count` others. The accounts in the set `confirmed` do not count, and go ahead.
 * A branch that stops with its top counts once. Managers' sub-accounts do not count either, and go ahead, or
 * one manager could delay every stop of the centre. */
void plan_hold_mass_stop(GArray *steps, GHashTable *confirmed, size_t running_count, int percent);

/* The status that the API shows. */
const char *step_status(const Step *step);

static inline const Subject *step_subject(const Step *step) {
    return step->restriction ? &step->restriction->subject : &step->saved->subject;
}

static inline Wanted step_wanted(const Step *step) {
    return step->restriction ? step->restriction->verdict.wanted : WANT_RUN;
}

/* What the limit should be while it is wanted. */
static inline int64_t step_value(const Step *step) {
    return step->restriction ? step->restriction->shares : step->saved->value;
}

static inline bool step_is_applied(const Step *step) {
    return step->kind == STEP_IN_FORCE || step->kind == STEP_BY_HAND;
}
