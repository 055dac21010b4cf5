#include "daemon/enforce/enforcer.h"
#include "daemon/enforce/obstacles.h"
#include "daemon/thread.h"
#include "lib/ingest/ingest.h"
#include "lib/policy/shares.h"
#include "sql/daemon/enforcer.sql.h"

#include <string.h>

enum {
    PAUSE_PER_READ = 10 /* so that checking the limits keeps slurmdbd busy for a tenth of the time at most */
};

static bool follow_tariff(Enforcer *enforcer, int32_t id, GError **error) {
    if (enforcer->tariff && enforcer->tariff_id == id)
        return true;
    g_clear_pointer(&enforcer->kinds, kinds_free);
    g_clear_pointer(&enforcer->tariff, tariff_unref);
    enforcer->has_access = false;
    enforcer->tariff_id = id;
    enforcer->tariff = ingest_load_tariff(enforcer->db, id, error);
    if (enforcer->tariff)
        enforcer->kinds = kinds_new(enforcer->tariff, enforcer->zone, enforcer->cluster);
    return enforcer->tariff;
}

static bool read_state(Enforcer *enforcer, Snapshot *snapshot, GError **error) {
    g_autoptr(DbRows) row =
        db_query(enforcer->db, error, sql_enforcement_state, DB_INT(enforcer->cluster->id));
    if (!row)
        return false;
    g_autoptr(json_t) rules = db_json(row, 0, "policy");
    snapshot->book = policy_book_new(rules);
    snapshot->confirmed = db_json(row, 0, "confirmed");
    snapshot->is_backfilling = db_bool(row, 0, "is_backfilling");
    snapshot->has_other_clusters = db_bool(row, 0, "has_other_clusters");
    snapshot->is_acting = enforcer->cluster->enforce == ENFORCE_ON && !db_bool(row, 0, "is_paused") &&
                          !snapshot->is_backfilling;
    if (enforcer->partitions_version != db_int(row, 0, "partitions_version"))
        enforcer->has_access = false;
    enforcer->partitions_version = db_int(row, 0, "partitions_version");
    bool needs_users = db_bool(row, 0, "has_caps") || enforcer->cluster->submit_file;
    if (needs_users && !enforcer->needs_users)
        g_clear_pointer(&enforcer->slurm, slurm_accounts_free);
    enforcer->needs_users = needs_users;
    return follow_tariff(enforcer, db_id(row, 0, "tariff"), error);
}

static bool read_saved_limits(Enforcer *enforcer, Snapshot *snapshot, GError **error) {
    const DbRows *rows = snapshot->saved_rows =
        db_query(enforcer->db, error, sql_enforced_limits, DB_INT(enforcer->cluster->id));
    for (int row = 0; rows && row < db_count(rows); row++) {
        SavedLimit saved = {.key = {db_text(rows, row, "account_name"), db_text(rows, row, "user_name"),
                                    db_text(rows, row, "partition"), db_text(rows, row, "limit_name"),
                                    db_bool(rows, row, "is_hook")},
                            .subject = {db_id(rows, row, "account"), db_id(rows, row, "resource"),
                                        db_id(rows, row, "user_id")},
                            .stage = (Stage)db_int(rows, row, "stage"),
                            .state = (Wanted)db_int(rows, row, "state"),
                            .replaced = db_int(rows, row, "replaced"),
                            .value = db_int(rows, row, "value"),
                            .previous = db_int(rows, row, "previous"),
                            .shared_with = (unsigned)db_int(rows, row, "shared_with"),
                            .has_old_tariff = db_id(rows, row, "tariff") != enforcer->tariff_id};
        g_array_append_val(snapshot->input.saved, saved);
    }
    return rows;
}

static const char *or_empty(const char *text) {
    return text ? text : "";
}

static int compare_associations(const void *left, const void *right) {
    const PlanAssociation *a = left, *b = right;
    int order = strcmp(a->account, b->account);
    return order ? order : strcmp(a->user, b->user);
}

static bool read_associations(Enforcer *enforcer, Snapshot *snapshot, GError **error) {
    if (!enforcer->slurm) {
        SlurmAccountsWanted wanted = {.with_users = enforcer->needs_users, .with_qos_limits = true};
        int64_t began_ms = steady_ms();
        enforcer->slurm = slurm_get_accounts(enforcer->cluster, enforcer->bounds, wanted, error);
        enforcer->limits_due_ms = steady_ms() + (steady_ms() - began_ms) * PAUSE_PER_READ;
        if (!enforcer->slurm ||
            !minute_limits_store(enforcer->db, enforcer->cluster->id, enforcer->slurm, error))
            return false;
    }
    GArray *all = snapshot->input.associations = g_array_new(FALSE, FALSE, sizeof(PlanAssociation));
    for (guint i = 0; i < enforcer->slurm->associations->len; i++) {
        const SlurmAssociation *own = &g_array_index(enforcer->slurm->associations, SlurmAssociation, i);
        PlanAssociation association = {.account = own->account,
                                       .user = or_empty(own->user),
                                       .partition = or_empty(own->partition),
                                       .parent = or_empty(own->parent),
                                       .payer =
                                           own->user ? NULL : kinds_only_payer(enforcer->kinds, own->account),
                                       .limits = &own->limits};
        g_array_append_val(all, association);
    }
    g_array_sort(all, compare_associations);
    return true;
}

static int64_t read_limit(const void *limits, const char *name) {
    G_STATIC_ASSERT(LIMIT_UNSET == SLURM_NO_LIMIT);
    return slurm_limit(limits, name);
}

static const GArray *read_kinds(void *kinds, const char *account) {
    return kinds_of(kinds, account);
}

/* slurmctld skips an association's GrpJobs, or a TRES of its GrpTRES, for a job whose QOS or whose
 * partition's QOS sets the same limit to any value. */
static char *find_overriding_qos(const Enforcer *enforcer, const LimitKey *key) {
    for (guint i = 0; i < enforcer->slurm->qos->len; i++) {
        const SlurmQos *qos = &g_array_index(enforcer->slurm->qos, SlurmQos, i);
        if (slurm_limit(&qos->limits, key->limit) > 0 &&
            access_reaches_qos(kinds_access(enforcer->kinds), key->account, key->user, qos->name))
            return g_strdup_printf(
                "%s is not fully stopped, because the QOS %s has its own limit on %s. Clear "
                "that limit, or remove the QOS from the account",
                key->account, qos->name, key->limit);
    }
    return NULL;
}

/* Such a limit is set all the same, so that it holds as soon as Slurm's settings are fixed. */
static void check_effect(const Enforcer *enforcer, Step *step) {
    const SlurmAccounts *slurm = enforcer->slurm;
    char *problem = NULL;
    if (step_wanted(step) == WANT_STOP) {
        step->has_no_effect = slurm->ignores_limits;
        problem = find_overriding_qos(enforcer, &step->key);
    } else {
        const char *advice = obstacle_to_priority(slurm, step->key.limit);
        step->has_no_effect = advice;
        if (advice)
            problem = g_strdup_printf("%s=%" G_GINT64_FORMAT " has no effect. %s", step->key.limit,
                                      step_value(step), advice);
    }
    if (problem) {
        g_free(step->problem);
        step->problem = problem;
    }
}

static void plan(const Enforcer *enforcer, Snapshot *snapshot) {
    g_autoptr(GHashTable) confirmed = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < json_array_size(snapshot->confirmed); i++)
        g_hash_table_add(confirmed, (char *)json_string_value(json_array_get(snapshot->confirmed, i)));
    snapshot->input.tres = kinds_tres(enforcer->kinds);
    snapshot->input.context = enforcer->kinds;
    if (g_hash_table_size(snapshot->paces) > 0)
        snapshot->input.shares = shares_by_account(&snapshot->input, snapshot->paces);
    snapshot->steps = plan_make(&snapshot->input);
    plan_hold_mass_stop(snapshot->steps, confirmed, snapshot->running_count,
                        enforcer->cluster->confirm_percent);
    for (guint i = 0; i < snapshot->steps->len; i++) {
        Step *step = step_at(snapshot, i);
        if (!step->key.is_hook && (step_is_applied(step) || step->kind == STEP_SET))
            check_effect(enforcer, step);
    }
}

static Snapshot *snapshot_new(const ClusterSettings *cluster) {
    Snapshot snapshot = {
        .strings = g_string_chunk_new(4096),
        .paces = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_array_unref),
        .input = {.restrictions = g_ptr_array_new_with_free_func(restriction_free),
                  .by_payer =
                      g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref),
                  .payers_in_use = g_hash_table_new(g_str_hash, g_str_equal),
                  .saved = g_array_new(FALSE, FALSE, sizeof(SavedLimit)),
                  .has_hook = cluster->enforce_hook,
                  .read_limit = read_limit,
                  .kinds_of = read_kinds},
    };
    return g_memdup2(&snapshot, sizeof snapshot);
}

Snapshot *snapshot_take(Enforcer *enforcer, bool is_releasing, GError **error) {
    g_autoptr(Snapshot) snapshot = snapshot_new(enforcer->cluster);
    if (!read_state(enforcer, snapshot, error) || !read_saved_limits(enforcer, snapshot, error))
        return NULL;
    snapshot->is_acting &= !is_releasing;
    bool is_judging = !is_releasing && enforcer->cluster->enforce != ENFORCE_OFF;
    bool sets_limits = enforcer->cluster->set_limits || (is_releasing && cluster_is_slurm(enforcer->cluster));
    bool needs_slurm = sets_limits && (is_judging || snapshot->input.saved->len > 0);
    /* Jobs can start from the moment that someone clears a limit, so limits in force are checked often. */
    if (snapshot->is_acting && snapshot->input.saved->len > 0 && steady_ms() >= enforcer->limits_due_ms)
        g_clear_pointer(&enforcer->slurm, slurm_accounts_free);
    if (needs_slurm && !read_associations(enforcer, snapshot, error))
        return NULL;
    if (is_judging && !restrictions_collect(enforcer, snapshot, error))
        return NULL;
    plan(enforcer, snapshot);
    return g_steal_pointer(&snapshot);
}

void snapshot_free(Snapshot *snapshot) {
    if (!snapshot)
        return;
    g_clear_pointer(&snapshot->steps, g_array_unref);
    g_clear_pointer(&snapshot->input.associations, g_array_unref);
    g_clear_pointer(&snapshot->input.shares, g_hash_table_unref);
    g_hash_table_unref(snapshot->paces);
    g_array_unref(snapshot->input.saved);
    g_hash_table_unref(snapshot->input.payers_in_use);
    g_hash_table_unref(snapshot->input.by_payer);
    g_ptr_array_unref(snapshot->input.restrictions);
    g_string_chunk_free(snapshot->strings);
    db_rows_free(snapshot->saved_rows);
    json_decref(snapshot->confirmed);
    policy_book_free(snapshot->book);
    g_free(snapshot);
}
