#include "daemon/enforce/obstacles.h"

#include "lib/policy/policy.h"
#include "sql/daemon/enforcer.sql.h"

bool minute_limits_store(Db *db, int32_t cluster, const SlurmAccounts *slurm, GError **error) {
    g_autoptr(DbTable) accounts = db_table_new(3);
    for (guint i = 0; i < slurm->associations->len; i++) {
        const SlurmAssociation *each = &g_array_index(slurm->associations, SlurmAssociation, i);
        if (each->parent && !each->user)
            db_table_add(accounts, DB_TEXT(each->account), DB_TEXT(each->parent),
                         DB_TEXT(each->grp_tres_mins));
    }
    db_queue(db, sql_lock_enforcement, DB_INT(cluster));
    return db_exec(db, error, sql_store_minute_limits, DB_INT(cluster), DB_TABLE(accounts));
}

static char *describe_minute_limits(const SlurmAccounts *slurm) {
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0; i < slurm->associations->len; i++) {
        const SlurmAssociation *each = &g_array_index(slurm->associations, SlurmAssociation, i);
        if (each->parent && !each->user && *each->grp_tres_mins)
            g_string_append_printf(list, "%s%s (%s)", list->len ? ", " : "", each->account,
                                   each->grp_tres_mins);
    }
    if (list->len == 0)
        return NULL;
    return g_strdup_printf(
        "Slurm still has GrpTRESMins on %s. A grant does not raise them. Once allot has the "
        "grants, remove them with sacctmgr",
        list->str);
}

static char *describe_overriding_qos(const SlurmAccounts *slurm) {
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0; i < slurm->qos->len; i++) {
        const SlurmQos *qos = &g_array_index(slurm->qos, SlurmQos, i);
        if (qos->limits.grp_jobs > 0)
            g_string_append_printf(list, "%s%s (GrpJobs)", list->len ? ", " : "", qos->name);
        if (qos->limits.grp_tres && *qos->limits.grp_tres)
            g_string_append_printf(list, "%s%s (%s)", list->len ? ", " : "", qos->name, qos->limits.grp_tres);
    }
    if (list->len == 0)
        return NULL;
    return g_strdup_printf(
        "a job ignores a stop if its QOS has the same limit: %s. Clear those limits, or keep "
        "these QOS from the accounts that allot may stop",
        list->str);
}

const char *obstacle_to_priority(const SlurmAccounts *slurm, const char *limit) {
#define ADVICE "In slurm.conf, set PriorityType=priority/multifactor and a "
    if (g_str_equal(limit, LIMIT_FAIRSHARE))
        return slurm->ignores_fairshare ? ADVICE "PriorityWeightFairshare above 0" : NULL;
    return slurm->ignores_priority ? ADVICE "PriorityWeightAssoc above 0" : NULL;
}

static char *describe_missing_weight(const SlurmAccounts *slurm, const json_t *rules) {
    g_autoptr(PolicyBook) book = policy_book_new(rules);
    for (size_t i = 0; i < json_array_size(rules); i++) {
        const json_t *rule = json_array_get(rules, i);
        const char *limit = json_get_text(rule, "priority_limit"), *advice = NULL;
        if (policy_rule_number(rule, "lower_priority_at", PERCENT_NEVER) != PERCENT_NEVER)
            advice = obstacle_to_priority(slurm, limit ? limit : policy_for(book, "", NULL).priority_limit);
        if (!advice && policy_rule_number(rule, "fairshare_from_grants", 0))
            advice = obstacle_to_priority(slurm, LIMIT_FAIRSHARE);
        if (advice)
            return g_strconcat("a policy changes priorities, but that has no effect. ", advice, NULL);
    }
    return NULL;
}

GPtrArray *obstacles_describe(const SlurmAccounts *slurm, const json_t *rules) {
    char *all[] = {g_strdup(slurm->ignores_limits ? IGNORED_LIMITS_MESSAGE : NULL),
                   describe_minute_limits(slurm), describe_overriding_qos(slurm),
                   describe_missing_weight(slurm, rules)};
    GPtrArray *found = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
        if (all[i])
            g_ptr_array_add(found, all[i]);
    return found;
}
