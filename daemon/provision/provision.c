/* Each change is saved as begun, and then made. The next round reads it back and saves it as done, so a pass
 * after a crash is like any other. */
#include "daemon/provision/provision.h"

#include "daemon/log.h"
#include "daemon/provision/plan.h"
#include "lib/db/migrate.h"
#include "lib/ingest/ingest.h"
#include "lib/ledger/journal.h"
#include "sql/daemon/provision.sql.h"

#include <pthread.h>

enum {
    NAMES_PER_CALL = 200,
    REMOVALS_PER_ROUND = 200, /* so that a new member does not wait for a large closing */
    CLOCK_SLACK_S = 300,      /* MUNGE allows no more between two hosts */
    RETRY_POLLS = 3,
    REREAD_POLLS = 30,
};

typedef struct {
    const TaskContext *context;
    const ClusterSettings *cluster;
    Bounds bounds;
    GHashTable *attempts; /* the pass tries each change once. The value is its GError, or NULL */

    /* Of the round. */
    ProvisionPlan *plan;
    GHashTable *additions;
    int changed, removed;
} Pass;

/* Clusters share slurmdbd's users and accounts. If two change one name at once, it loses one change. */
static pthread_mutex_t changing = PTHREAD_MUTEX_INITIALIZER;

bool provision_is_wanted(const ClusterSettings *cluster) {
    return cluster->provision != ENFORCE_OFF;
}

bool provision_declare(Db *db, const ClusterSettings *cluster, GError **error) {
    return db_exec(db, error, sql_declare_provisioning, DB_INT(cluster->id),
                   DB_TEXT(enforce_name(cluster->provision)));
}

bool provision_list_users(Db *db, int32_t cluster, GHashTable *keys, GError **error) {
    g_autoptr(DbRows) rows = db_query(db, error, sql_provisioned_users, DB_INT(cluster), DB_INT(MADE_LOST));
    for (int row = 0; rows && row < db_count(rows); row++)
        g_hash_table_add(keys, association_key(db_text(rows, row, 0), db_text(rows, row, 1)));
    return rows;
}

static Change *change_at(const Pass *pass, guint index) {
    return &g_array_index(pass->plan->changes, Change, index);
}

static char *attempt_key(const Change *change) {
    return g_strdup_printf("%d %s|%s", change->kind, change->made.slurm_account, change->made.user);
}

static bool was_attempted(const Pass *pass, const Change *change) {
    g_autofree char *key = attempt_key(change);
    return g_hash_table_contains(pass->attempts, key);
}

static void free_failure(void *failure) {
    if (failure)
        g_error_free(failure);
}

static void save(const Pass *pass, const Made *made) {
    db_queue(pass->context->db, sql_save_provisioned, DB_INT(pass->cluster->id), DB_TEXT(made->slurm_account),
             DB_TEXT(made->user), DB_INT(made->user_id), DB_INT(made->account), DB_INT(made->stage),
             DB_INSTANT(made->begun_at), DB_TEXT(made->parent), DB_INT(made->slurm_id),
             DB_INT(made->transaction), DB_INT(made->max_submit));
}

static void forget(const Pass *pass, const Made *made) {
    db_queue(pass->context->db, sql_forget_provisioned, DB_INT(pass->cluster->id),
             DB_TEXT(made->slurm_account), DB_TEXT(made->user));
}

/* Queued with the change of the row, so both commit together. */
static void journal(const Pass *pass, const Made *made, const char *kind) {
    g_autoptr(json_t) detail = json_pack("{so so}", "cluster", json_text(pass->cluster->section.name),
                                         "slurm_account", json_text(made->slurm_account));
    json_object_set_new(detail, made->user_id ? "user_id" : "slurm_parent",
                        made->user_id ? json_integer(made->user_id) : json_text(made->parent));
    g_autofree char *reason = g_strdup_printf("%s on %s", made->slurm_account, pass->cluster->section.name);
    journal_queue(pass->context->db,
                  &(Entry){kind, .account = made->account, .reason = reason, .detail = detail});
    log_info("%s: %s: %s", pass->cluster->section.name, kind, made->slurm_account);
}

static bool needs_additions(const Change *change) {
    return change->kind == CHANGE_CONFIRM || (change->kind >= CHANGE_RESUME && change->kind <= CHANGE_REMOVE);
}

static bool read_additions(Pass *pass, GError **error) {
    int64_t since = INT64_MAX;
    for (guint i = 0; i < pass->plan->changes->len; i++)
        if (needs_additions(change_at(pass, i)) && !was_attempted(pass, change_at(pass, i)))
            since = MIN(since, change_at(pass, i)->made.begun_at);
    g_clear_pointer(&pass->additions, g_hash_table_unref);
    if (since == INT64_MAX)
        return true;
    pass->additions = sacctmgr_additions(pass->cluster, pass->bounds, since - CLOCK_SLACK_S, error);
    return pass->additions;
}

/* Whether someone else added it: again, or while a crash had left allot's addition undone. */
static bool was_added_by_hand(const Pass *pass, const Change *change) {
    const Addition *addition = g_hash_table_lookup(pass->additions, &change->association->id);
    if (addition && change->kind == CHANGE_CONFIRM)
        return addition->at > change->made.begun_at + pass->cluster->timeout_seconds + CLOCK_SLACK_S;
    return addition && addition->transaction > change->made.transaction;
}

static void confirm(const Pass *pass, const Change *change) {
    const Addition *addition = g_hash_table_lookup(pass->additions, &change->association->id);
    Made made = change->made;
    made.stage = MADE_ADDED;
    made.slurm_id = change->association->id;
    made.transaction = addition ? addition->transaction : 0;
    save(pass, &made);
    journal(pass, &made, made.user_id ? "association_added" : "slurm_account_added");
}

/* Slurm refuses to delete a user's default account, or else leaves the user with none. */
static bool move_default(const Pass *pass, Association *leaving, GError **error) {
    const GPtrArray *own = g_hash_table_lookup(pass->plan->slurm->by_user, leaving->user);
    Association *next = NULL;
    for (guint i = 0; leaving->is_default && i < own->len; i++) {
        Association *other = own->pdata[i];
        const Made *made = provision_plan_made(pass->plan, other);
        if (!g_str_equal(other->account, leaving->account) && !other->is_deleted &&
            (!next || !made || made->is_wanted))
            next = other;
    }
    if (!next)
        return true;
    if (!slurm_name_check("account", next->account, error) ||
        !sacctmgr_set_default(pass->cluster, pass->bounds, next, error))
        return false;
    leaving->is_default = false;
    next->is_default = true;
    return true;
}

static bool set_max_submit(const Pass *pass, const Association *association, int64_t count, GError **error) {
    g_autofree char *setting = g_strdup_printf("maxsubmitjobs=%" G_GINT64_FORMAT, count);
    return association->max_submit == count ||
           sacctmgr_modify(pass->cluster, pass->bounds, association, setting, error);
}

static bool remove_association(Pass *pass, const Change *change, GError **error) {
    Association *association = change->association;
    Made made = change->made;
    if (made.stage != MADE_REMOVING) {
        made.stage = MADE_REMOVING;
        made.max_submit = association->max_submit;
        save(pass, &made);
    }
    if (!db_flush(pass->context->db, error) || !move_default(pass, association, error))
        return false;
    g_autoptr(GError) failure = NULL;
    association->is_deleted = sacctmgr_delete(pass->cluster, pass->bounds, association, &failure);
    pass->removed += association->is_deleted;
    /* Else a user could keep the association for ever, by always having a job. */
    if (failure && (!error_is(failure, "in_use") || set_max_submit(pass, association, 0, error)))
        g_propagate_error(error, g_steal_pointer(&failure));
    return association->is_deleted;
}

static bool apply_one(Pass *pass, const Change *change, GError **error) {
    Made made = change->made;
    if (change->kind == CHANGE_FORGET || (needs_additions(change) && was_added_by_hand(pass, change))) {
        forget(pass, &made);
    } else if (change->kind == CHANGE_CONFIRM_REMOVAL) {
        if (!*made.user &&
            !sacctmgr_delete_unused_account(pass->cluster, pass->bounds, made.slurm_account, error))
            return false;
        forget(pass, &made);
        journal(pass, &made, made.user_id ? "association_removed" : "slurm_account_removed");
    } else if (change->kind == CHANGE_CONFIRM) {
        confirm(pass, change);
    } else if (change->kind == CHANGE_CONFIRM_MOVE) {
        made.parent = change->parent;
        save(pass, &made);
        journal(pass, &made, "slurm_account_moved");
    } else if (change->kind == CHANGE_MOVE) {
        g_autofree char *setting = g_strconcat("parent=", change->parent, NULL);
        return sacctmgr_modify(pass->cluster, pass->bounds, change->association, setting, error);
    } else if (change->kind == CHANGE_REMOVE) {
        return remove_association(pass, change, error);
    } else {
        bool is_barred = change->kind == CHANGE_RESUME && change->association->max_submit == 0;
        if (is_barred && !set_max_submit(pass, change->association, made.max_submit, error))
            return false;
        made.stage = change->kind == CHANGE_RESUME ? MADE_ADDED : MADE_LOST;
        save(pass, &made);
    }
    return true;
}

static bool can_share_call(const Made *a, const Made *b) {
    return g_str_equal(a->parent, b->parent) &&
           (*a->parent || g_str_equal(a->slurm_account, b->slurm_account));
}

/* After these, the other changes would fail too, and each may take a timeout. */
static bool ends_pass(const GError *failure) {
    return error_is(failure, "source_timeout") || error_is(failure, "stopped") ||
           error_is(failure, "database_unavailable");
}

static bool add(const Pass *pass, Change *changes, guint count, GError **error) {
    g_autoptr(GString) names = g_string_new(NULL);
    for (Change *change = changes; change < changes + count; change++) {
        Made *made = &change->made;
        g_string_append_printf(names, "%s%s", names->len ? "," : "",
                               *made->user ? made->user : made->slurm_account);
        save(pass, made);
    }
    if (!db_flush(pass->context->db, error))
        return false;
    const Made *first = &changes->made;
    if (*first->user)
        return sacctmgr_add_users(pass->cluster, pass->bounds, names->str, first->slurm_account, error);
    return sacctmgr_add_accounts(pass->cluster, pass->bounds, names->str, first->parent, error);
}

static guint count_in_call(const Pass *pass, guint first) {
    guint end = first + 1;
    while (end < MIN(pass->plan->changes->len, first + NAMES_PER_CALL) &&
           change_at(pass, end)->kind == CHANGE_ADD &&
           can_share_call(&change_at(pass, first)->made, &change_at(pass, end)->made) &&
           !was_attempted(pass, change_at(pass, end)))
        end++;
    return end - first;
}

/* It goes on after a change that fails. */
static bool apply_round(Pass *pass, GError **error) {
    pass->changed = pass->removed = 0;
    if (!read_additions(pass, error))
        return false;
    for (guint next = 0; next < pass->plan->changes->len && pass->removed < REMOVALS_PER_ROUND;) {
        Change *change = change_at(pass, next);
        if (change->kind > CHANGE_REMOVE || was_attempted(pass, change)) {
            /* It was not added. If an admin now adds it by hand, it is not allot's. */
            if (change->kind == CHANGE_ADD)
                forget(pass, &change->made);
            next++;
            continue;
        }
        guint count = change->kind == CHANGE_ADD ? count_in_call(pass, next) : 1;
        g_autoptr(GError) failure = NULL;
        pthread_mutex_lock(&changing);
        if (change->kind == CHANGE_ADD) {
            add(pass, change, count, &failure);
            pass->changed++; /* Slurm may have made a change that it reports as failed, so read it back */
        } else if (apply_one(pass, change, &failure)) {
            pass->changed++;
        }
        pthread_mutex_unlock(&changing);
        for (; count > 0; count--)
            g_hash_table_insert(pass->attempts, attempt_key(change_at(pass, next++)),
                                failure ? g_error_copy(failure) : NULL);
        if (!db_flush(pass->context->db, error))
            return false;
        if (ends_pass(failure)) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return false;
        }
    }
    return db_flush(pass->context->db, error);
}

static bool run_rounds(Pass *pass, Kinds *kinds, GError **error) {
    do {
        provision_plan_free(pass->plan);
        pass->plan = provision_plan_new(pass->context->db, pass->cluster, pass->bounds, kinds, error);
        if (!pass->plan || (pass->cluster->provision == ENFORCE_ON && !apply_round(pass, error)))
            return false;
    } while (pass->changed > 0);
    return true;
}

/* A row for each change that is still to be seen. `error` gets the first that failed. */
static DbTable *list_steps(const Pass *pass, GError **error) {
    static const char *const statuses[CHANGE_LOST + 1] = {[CHANGE_ADD] = "to_add",
                                                          [CHANGE_RESUME] = "to_add",
                                                          [CHANGE_MOVE] = "to_move",
                                                          [CHANGE_REMOVE] = "to_remove",
                                                          [CHANGE_REMOVE_LATER] = "to_remove",
                                                          [CHANGE_KEPT] = "kept",
                                                          [CHANGE_BLOCKED] = "blocked",
                                                          [CHANGE_LOST] = "removed_by_hand",
                                                          [CHANGE_NOTE_LOSS] = "removed_by_hand"};
    DbTable *steps = db_table_new(6);
    for (guint i = 0; i < pass->plan->changes->len; i++) {
        const Change *change = change_at(pass, i);
        const char *status = statuses[change->kind], *note = change->note;
        if (change->kind <= CHANGE_REMOVE && was_attempted(pass, change)) {
            g_autofree char *key = attempt_key(change);
            const GError *failure = g_hash_table_lookup(pass->attempts, key);
            status = error_is(failure, "in_use") ? "waiting" : "failed";
            note =
                failure ? failure->message : "sacctmgr reported success, but Slurm does not show the change";
        }
        if (g_strcmp0(status, "failed") == 0 && !*error)
            error_set(error, ERROR_UNAVAILABLE, "slurm_unavailable", "cannot change %s in Slurm: %s",
                      change->made.slurm_account, note);
        if (status)
            db_table_add(steps, DB_INT(change->made.account), DB_INT(change->made.user_id),
                         DB_TEXT(change->made.slurm_account),
                         DB_TEXT(change->parent && *change->parent ? change->parent : NULL), DB_TEXT(status),
                         DB_TEXT(note));
    }
    return steps;
}

static bool run_pass(const TaskContext *context, int32_t tariff_id, GError **error) {
    g_autoptr(GTimeZone) zone = ledger_zone(context->db, error);
    g_autoptr(Tariff) tariff = zone ? ingest_load_tariff(context->db, tariff_id, error) : NULL;
    /* A user who is no operator may be shown only a part, and the rest would seem to have been deleted. */
    if (!tariff || !sacctmgr_check_access(context->cluster, (Bounds){context->stop}, error))
        return false;
    g_autoptr(Kinds) kinds = kinds_new(tariff, zone, context->cluster);
    g_autoptr(GHashTable) attempts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_failure);
    Pass pass = {context, context->cluster, {context->stop}, attempts};
    if (run_rounds(&pass, kinds, error)) {
        g_autoptr(DbTable) steps = list_steps(&pass, error);
        db_queue(context->db, sql_clear_provisioning_steps, DB_INT(context->cluster->id));
        db_queue(context->db, sql_list_provisioning_steps, DB_INT(context->cluster->id), DB_TABLE(steps));
    }
    provision_plan_free(pass.plan);
    g_clear_pointer(&pass.additions, g_hash_table_unref);
    return !*error;
}

bool provision_run(const TaskContext *context, GError **error) {
    const ClusterSettings *cluster = context->cluster;
    g_autoptr(DbRows) state =
        db_query(context->db, error, sql_provisioning_is_due, DB_INT(cluster->id),
                 DB_INT(RETRY_POLLS * cluster->poll_seconds), DB_INT(REREAD_POLLS * cluster->poll_seconds));
    if (!state || !db_bool(state, 0, "is_due"))
        return state;
    g_autoptr(GError) failure = NULL;
    bool is_done = run_pass(context, db_id(state, 0, "tariff"), &failure);
    if (!*context->stop &&
        !db_exec(context->db, error, sql_note_provisioning_pass, DB_INT(cluster->id),
                 DB_TEXT(db_text(state, 0, "digest")), DB_TEXT(failure ? failure->message : NULL)))
        return false;
    if (!is_done)
        g_propagate_error(error, g_steal_pointer(&failure));
    return is_done;
}
