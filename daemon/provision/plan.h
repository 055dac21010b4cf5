/* Compares the ledger's accounts and members with Slurm's associations, and lists the changes. */
#pragma once

#include "daemon/enforce/kinds.h"
#include "daemon/provision/slurm_tree.h"

/* These values are stored. */
typedef enum {
    MADE_ADDING, /* saved before the change, which may or may not have been made */
    MADE_ADDED,
    MADE_REMOVING, /* likewise. Its MaxSubmitJobs may be 0 */
    MADE_LOST,     /* an admin has deleted it */
} MadeStage;

/* An association that allot made. */
typedef struct {
    const char *slurm_account, *user; /* `user` is "" for the account's own */
    int32_t account, user_id;
    MadeStage stage;
    int64_t begun_at;   /* by the database's clock; 0 until it is saved */
    const char *parent; /* that allot last gave the account; "" for a user */
    int64_t slurm_id;
    int64_t transaction; /* that added it. Slurm gives the same id to one that is deleted and added again */
    int64_t max_submit;  /* from before MADE_REMOVING */
    bool is_wanted;
} Made;

/* In the order in which they are applied. */
typedef enum {
    CHANGE_FORGET,          /* it is not allot's any more */
    CHANGE_CONFIRM_REMOVAL, /* it has been read back as gone */
    CHANGE_CONFIRM,         /* it has been read back as there */
    CHANGE_CONFIRM_MOVE,
    CHANGE_NOTE_LOSS,
    CHANGE_ADD,
    CHANGE_RESUME, /* it is wanted again, before its removal has ended */
    CHANGE_MOVE,
    CHANGE_REMOVE,
    CHANGE_REMOVE_LATER, /* after those below it */

    /* These only report. */
    CHANGE_KEPT,
    CHANGE_BLOCKED,
    CHANGE_LOST,
} ChangeKind;

typedef struct {
    ChangeKind kind;
    Made made;                /* as it is, or as it will be added */
    Association *association; /* or NULL */
    const char *parent;       /* the wanted one, for an account that is added or moved */
    const char *note;
} Change;

typedef struct {
    SlurmTree *slurm;
    GArray *changes;  /* an account is added before what is below it */
    GHashTable *made; /* by association_key */

    /* What those borrow from. */
    DbRows *accounts, *members, *made_rows;
    GStringChunk *strings;
} ProvisionPlan;

ProvisionPlan *provision_plan_new(Db *db, const ClusterSettings *cluster, Bounds bounds, Kinds *kinds,
                                  GError **error);
void provision_plan_free(ProvisionPlan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ProvisionPlan, provision_plan_free)

/* NULL unless allot made this very association. */
const Made *provision_plan_made(const ProvisionPlan *plan, const Association *association);
