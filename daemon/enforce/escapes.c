/* slurmctld passes over an association's GrpJobs, or a TRES of its GrpTRES, for a job whose QOS or whose
 * partition's QOS sets the same limit to any value. No limit that allot could set would hold such a job. */
#include "daemon/enforce/enforcer.h"

static char *use_key(const char *qos, const char *account, const char *user) {
    return g_strjoin("\n", qos, account, user, NULL);
}

static void add_uses(GHashTable *uses, GHashTable *parents, const SlurmAssociation *member) {
    g_auto(GStrv) names = g_strsplit(member->qos ? member->qos : "", ",", -1);
    for (char **qos = names; *qos; qos++) {
        g_hash_table_add(uses, use_key(*qos, member->account, member->user));
        const char *account = member->account;
        while (account && g_hash_table_add(uses, use_key(*qos, account, "")))
            account = g_hash_table_lookup(parents, account);
    }
}

/* A set of use_key: each QOS that a member may use, and that anyone ("") in or under an account may. A
 * partition's stands under the account "". */
static GHashTable *read_uses(const Enforcer *enforcer, GError **error) {
    g_autoptr(SlurmAccounts) slurm = slurm_get_accounts(
        enforcer->cluster, enforcer->bounds,
        (SlurmAccountsWanted){
            .with_users = true, .with_qos = true, .with_qos_limits = true, .with_partitions = true},
        error);
    if (!slurm)
        return NULL;
    const SlurmAssociation *all = (const SlurmAssociation *)slurm->associations->data;
    g_autoptr(GHashTable) parents = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < slurm->associations->len; i++)
        if (!all[i].user)
            g_hash_table_insert(parents, (char *)all[i].account, (char *)all[i].parent);
    GHashTable *uses = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < slurm->associations->len; i++)
        if (all[i].user)
            add_uses(uses, parents, &all[i]);
    for (guint i = 0; i < slurm->qos->len; i++)
        if (g_array_index(slurm->qos, SlurmQos, i).is_of_partition)
            g_hash_table_add(uses, use_key(g_array_index(slurm->qos, SlurmQos, i).name, "", ""));
    return uses;
}

static bool is_stop_by_limit(const Step *step) {
    return step_wanted(step) == WANT_STOP && !step->place.is_hook &&
           (step->kind == STEP_IN_FORCE || step->kind == STEP_SET || step->kind == STEP_BY_HAND);
}

static bool sets_limit(const SlurmQos *qos, const char *limit) {
    return limits_read(&(SlurmAssociation){.grp_jobs = qos->grp_jobs, .grp_tres = qos->grp_tres}, limit) > 0;
}

static bool may_use(GHashTable *uses, const SlurmQos *qos, const Place *place) {
    g_autofree char *own = use_key(qos->name, place->account, place->user);
    g_autofree char *of_partition = use_key(qos->name, "", "");
    return g_hash_table_contains(uses, own) || g_hash_table_contains(uses, of_partition);
}

bool escapes_note(Enforcer *enforcer, Survey *survey, GError **error) {
    SlurmAccounts *slurm = enforcer->slurm;
    g_autoptr(GError) first = NULL;
    for (guint i = 0; slurm && i < survey->steps->len; i++) {
        Step *step = &g_array_index(survey->steps, Step, i);
        for (guint j = 0; j < slurm->qos->len && is_stop_by_limit(step); j++) {
            const SlurmQos *qos = &g_array_index(slurm->qos, SlurmQos, j);
            if (!sets_limit(qos, step->place.limit))
                continue;
            if (!enforcer->qos_uses && !(enforcer->qos_uses = read_uses(enforcer, error)))
                return false;
            if (!may_use(enforcer->qos_uses, qos, &step->place))
                continue;
            g_free(step->note);
            step->note = g_strdup_printf(
                "jobs under the QOS %s still start, since its own limit on %s overrides the account's",
                qos->name, step->place.limit);
            if (!first)
                error_set(&first, ERROR_CONFLICT, "stop_overridden_by_qos",
                          "%s is not fully stopped: %s. Clear that limit of the QOS, or keep the account "
                          "from using it",
                          step->place.account, step->note);
            break;
        }
    }
    if (!first)
        return true;
    g_propagate_error(error, g_steal_pointer(&first));
    return false;
}
