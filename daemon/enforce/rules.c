#include "daemon/enforce/rules.h"

#include "lib/policy/policy.h"
#include "sql/enforcer.sql.h"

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
    /* [policy gpu] reads as if it chose something. */
    if (settings->section.name && !settings->clusters && !settings->resources && !settings->accounts)
        return section_fail(section, NULL, error,
                            "a policy's name is only a label: say what it is for with clusters, resources or "
                            "accounts, or write [policy] for all");
    int stop_at = policy_rule_number(rule, "stop_at", PERCENT_NEVER);
    if (stop_at == PERCENT_NEVER)
        return true;
    if (policy_rule_number(rule, "lower_priority_at", PERCENT_NEVER) > stop_at)
        return section_fail(section, "lower_priority_at", error, "lower_priority_at comes after stop_at");
    if (stop_at < 100 && settings->grace_days > 0)
        return section_fail(section, "grace_days", error,
                            "grace begins when a pool is empty, so it needs a stop_at of 100%% or more");
    return true;
}

bool check_enforcement(const ClusterSettings *cluster, GError **error) {
    if (cluster->source == SOURCE_SLURMDBD)
        return true;
    if (cluster->enforce != ENFORCE_OFF && !cluster->enforce_hook)
        return section_fail(&cluster->section, "enforce", error,
                            "allot sets limits only with source = slurmdbd, so this needs enforce_hook");
    return !cluster->submit_file || section_fail(&cluster->section, "submit_file", error,
                                                 "submit_file has no effect without source = slurmdbd");
}

static bool covers_a_resource(const json_t *rule, const DbRows *resources) {
    for (int row = 0; row < db_count(resources); row++)
        if (policy_rule_covers(rule, "resources", db_text(resources, row, 0)))
            return true;
    return false;
}

/* Takes the sections that apply out of `unused`. */
static bool declare(Db *db, const ClusterSettings *cluster, GPtrArray *sections, GPtrArray *unused,
                    GError **error) {
    g_autoptr(DbRows) resources = db_query(db, error, sql_cluster_resources, DB_INT(cluster->id));
    if (!resources)
        return false;
    g_autoptr(json_t) rules = json_array();
    for (guint i = 0; i < sections->len; i++) {
        g_autoptr(json_t) rule = rule_of(sections->pdata[i], NULL);
        if (!policy_rule_covers(rule, "clusters", cluster->section.name))
            continue;
        /* Whatever its resources, since a reloaded tariff may add one. */
        json_array_append(rules, rule);
        if (covers_a_resource(rule, resources))
            g_ptr_array_remove(unused, sections->pdata[i]);
    }
    return db_exec(db, error, sql_declare_enforcement, DB_INT(cluster->id),
                   DB_TEXT(enforce_name(cluster->enforce)), DB_JSON(rules));
}

static bool declare_all(Db *db, void *context, GError **error) {
    const Settings *settings = context;
    g_autoptr(GPtrArray) unused = g_ptr_array_new();
    g_ptr_array_extend(unused, settings->policies, NULL, NULL);
    for (guint i = 0; i < settings->clusters->len; i++)
        if (!declare(db, settings->clusters->pdata[i], settings->policies, unused, error))
            return false;
    return unused->len == 0 ||
           section_fail(unused->pdata[0], NULL, error,
                        "this policy applies to nothing: check its clusters against the [cluster] sections, "
                        "and its resources against their tariffs");
}

bool rules_put_in_force(Db *db, const Settings *settings, GError **error) {
    return db_transact(db, DB_COMMIT, declare_all, (void *)settings, error);
}
