#include "daemon/enforce/rules.h"

#include "lib/policy/policy.h"
#include "lib/tariff/tariff.h"
#include "sql/daemon/enforcer.sql.h"

const Setting policy_settings[] = {
    {SETTING(PolicySettings, clusters), SETTING_TEXT},
    {SETTING(PolicySettings, resources), SETTING_TEXT},
    {SETTING(PolicySettings, accounts), SETTING_TEXT},
    {SETTING(PolicySettings, stop_at), SETTING_TEXT},
    {SETTING(PolicySettings, lower_priority_at), SETTING_TEXT},
    {SETTING(PolicySettings, limit), SETTING_TEXT},
    {SETTING(PolicySettings, priority_limit), SETTING_TEXT},
    {SETTING(PolicySettings, ask), SETTING_TEXT},
    {SETTING(PolicySettings, grace_days), SETTING_NUMBER, .least = 0, .most = GRACE_DAYS_MAX},
    {SETTING(PolicySettings, count_reserved), SETTING_SWITCH},
    {SETTING(PolicySettings, stop_ungranted), SETTING_SWITCH},
    {SETTING(PolicySettings, catch_other_jobs), SETTING_SWITCH},
    {SETTING(PolicySettings, fairshare_from_grants), SETTING_SWITCH},
    {0},
};

static char *value_of(const Section *section, const Setting *setting, GError **error) {
    const void *field = (const char *)section + setting->offset;
    if (setting->type == SETTING_TEXT)
        return policy_value_read(setting->key, *(const char *const *)field, error);
    return g_strdup_printf("%d",
                           setting->type == SETTING_SWITCH ? *(const bool *)field : *(const int *)field);
}

static json_t *rule_of(const Section *section, GError **error) {
    g_autoptr(json_t) rule = json_object();
    for (const Setting *setting = policy_settings; setting->key; setting++) {
        if (!section_sets(section, setting->key))
            continue;
        g_autoptr(GError) problem = NULL;
        g_autofree char *value = value_of(section, setting, &problem);
        if (!value) {
            section_fail(section, setting->key, error, "%s: %s", setting->key, problem->message);
            return NULL;
        }
        json_object_set_new(rule, setting->key, json_text(value));
    }
    return g_steal_pointer(&rule);
}

bool finish_policy(void *section, GError **error) {
    const PolicySettings *settings = section;
    g_autoptr(json_t) rule = rule_of(section, error);
    if (!rule)
        return false;
    /* [policy gpu] looks as if it selected the resource gpu. */
    if (settings->section.name && !settings->clusters && !settings->resources && !settings->accounts)
        return section_fail(section, NULL, error,
                            "a policy's name is only a label. Add clusters, resources or accounts, or write "
                            "[policy] to cover all");
    int stop_at = policy_rule_number(rule, "stop_at", PERCENT_NEVER);
    if (stop_at == PERCENT_NEVER)
        return true;
    if (policy_rule_number(rule, "lower_priority_at", PERCENT_NEVER) > stop_at)
        return section_fail(section, "lower_priority_at", error,
                            "lower_priority_at comes after stop_at. Make it the smaller one");
    if (stop_at < 100 && settings->grace_days > 0)
        return section_fail(section, "grace_days", error,
                            "grace begins when a pool is empty, so it needs a stop_at of 100%% or more");
    return true;
}

bool check_enforcement(const ClusterSettings *cluster, GError **error) {
    if (cluster->set_limits && !cluster_is_slurm(cluster))
        return section_fail(&cluster->section, "set_limits", error,
                            "allot sets limits only with source = slurmdbd or sacct");
    if (cluster->set_limits)
        return true;
    if (cluster->enforce != ENFORCE_OFF && !cluster->enforce_hook)
        return section_fail(&cluster->section, "enforce", error,
                            "allot sets no limits on this cluster, so this needs enforce_hook");
    return !cluster->submit_file || section_fail(&cluster->section, "submit_file", error,
                                                 "submit_file has no effect without set_limits");
}

static bool applies(const json_t *rule, const ClusterSettings *cluster, const Tariff *tariff) {
    for (int i = 0; i < tariff_resource_count(tariff); i++)
        if (policy_rule_covers(rule, "resources", tariff_resource_name(tariff, i)))
            return policy_rule_covers(rule, "clusters", cluster->section.name);
    return false;
}

bool rules_check(const Settings *settings, const GPtrArray *tariffs, GError **error) {
    for (guint i = 0; i < settings->policies->len; i++) {
        g_autoptr(json_t) rule = rule_of(settings->policies->pdata[i], NULL);
        bool is_used = false;
        for (guint j = 0; j < settings->clusters->len; j++)
            is_used |= applies(rule, settings->clusters->pdata[j], tariffs->pdata[j]);
        if (!is_used)
            return section_fail(
                settings->policies->pdata[i], NULL, error,
                "this policy applies to nothing: check its clusters against the [cluster] sections, "
                "and its resources against their tariffs");
    }
    return true;
}

json_t *rules_of_cluster(const Settings *settings, const ClusterSettings *cluster) {
    json_t *rules = json_array();
    for (guint i = 0; i < settings->policies->len; i++) {
        g_autoptr(json_t) rule = rule_of(settings->policies->pdata[i], NULL);
        /* Its resources are not checked, since a reloaded tariff may add one. */
        if (policy_rule_covers(rule, "clusters", cluster->section.name))
            json_array_append(rules, rule);
    }
    return rules;
}

bool rules_put_in_force(Db *db, const Settings *settings, const ClusterSettings *cluster, GError **error) {
    g_autoptr(json_t) rules = rules_of_cluster(settings, cluster);
    return db_exec(db, error, sql_declare_enforcement, DB_INT(cluster->id),
                   DB_TEXT(enforce_name(cluster->enforce)), DB_JSON(rules));
}
