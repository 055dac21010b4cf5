#include "lib/policy/policy.h"

#include "lib/base/text.h"

#include <string.h>

enum {
    PERCENT_MAX = 10000,
    ASK_BYTES_MAX = 300,
};

typedef struct {
    json_t *values;
    char **accounts, **resources; /* NULL for all */
    int narrowness;
} PolicyRule;

struct PolicyBook {
    GArray *rules; /* the widest first */
};

#define refuse(error, ...) fail_null(error, ERROR_INVALID, "bad_setting", __VA_ARGS__)

static char *read_percent(const char *text, GError **error) {
    if (g_ascii_strcasecmp(text, "never") == 0)
        return g_strdup_printf("%d", PERCENT_NEVER);
    int64_t percent = g_ascii_strtoll(text, NULL, 10);
    /* Without the % sign, 1 could mean 100%. */
    if (!g_regex_match_simple("^[0-9]{1,5}\\s*%$", text, 0, 0) || percent > PERCENT_MAX)
        return refuse(error, "\"%s\" is neither \"never\" nor a whole percentage such as 100%%", text);
    return g_strdup_printf("%d", (int)percent);
}

static char *read_limit(const char *text, GError **error) {
    if (g_ascii_strcasecmp(text, LIMIT_JOBS) == 0)
        return g_strdup(LIMIT_JOBS);
    if (!g_regex_match_simple("^(cpu|mem|node|billing|(gres|license)/[\\w.:@+-]{1,200})$", text,
                              G_REGEX_CASELESS | G_REGEX_RAW, 0))
        return refuse(error, "\"%s\" is neither " LIMIT_JOBS " nor a TRES such as gres/gpu", text);
    return g_ascii_strdown(text, -1);
}

static char *read_priority_limit(const char *text, GError **error) {
    static const char *const limits[] = {LIMIT_FAIRSHARE, "Priority"};
    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++)
        if (g_ascii_strcasecmp(text, limits[i]) == 0)
            return g_strdup(limits[i]);
    return refuse(error, "\"%s\" is neither Fairshare nor Priority", text);
}

static char *read_globs(const char *text, GError **error) {
    if (!text[strspn(text, ",; \t")])
        return refuse(error, "give one or more names. They may contain * and ?");
    return name_fold(text);
}

char *policy_value_read(const char *key, const char *text, GError **error) {
    if (g_str_has_suffix(key, "_at"))
        return read_percent(text, error);
    if (g_str_equal(key, "limit"))
        return read_limit(text, error);
    if (g_str_equal(key, "priority_limit"))
        return read_priority_limit(text, error);
    if (!g_str_equal(key, "ask"))
        return read_globs(text, error);
    if (strlen(text) > ASK_BYTES_MAX)
        return refuse(error, "this is longer than %d bytes", ASK_BYTES_MAX);
    return text_printable(text);
}

static char **globs_of(const json_t *rule, const char *key) {
    const char *list = json_get_text(rule, key);
    return list ? g_strsplit_set(list, ",; \t", -1) : NULL;
}

static bool covers(char **globs, const char *name) {
    if (!globs || !name)
        return !globs;
    for (; *globs; globs++)
        if (name_matches(name, *globs))
            return true;
    return false;
}

bool policy_rule_covers(const json_t *rule, const char *key, const char *name) {
    g_auto(GStrv) globs = globs_of(rule, key);
    return covers(globs, name);
}

static void clear_rule(void *pointer) {
    PolicyRule *rule = pointer;
    json_decref(rule->values);
    g_strfreev(rule->accounts);
    g_strfreev(rule->resources);
}

static int compare_narrowness(const void *left, const void *right) {
    return ((const PolicyRule *)left)->narrowness - ((const PolicyRule *)right)->narrowness;
}

PolicyBook *policy_book_new(const json_t *rules) {
    PolicyBook book = {g_array_new(FALSE, FALSE, sizeof(PolicyRule))};
    g_array_set_clear_func(book.rules, clear_rule);
    for (size_t i = 0; i < json_array_size(rules); i++) {
        json_t *values = json_deep_copy(json_array_get(rules, i));
        PolicyRule rule = {values, globs_of(values, "accounts"), globs_of(values, "resources")};
        /* Order of precedence: accounts, then resources, then clusters. */
        rule.narrowness = 4 * !!rule.accounts + 2 * !!rule.resources + !!json_object_get(values, "clusters");
        g_array_append_val(book.rules, rule);
    }
    /* The sort is stable, so of equals the later one wins. */
    g_array_sort(book.rules, compare_narrowness);
    return g_memdup2(&book, sizeof book);
}

void policy_book_free(PolicyBook *book) {
    if (book)
        g_array_unref(book->rules);
    g_free(book);
}

static const char *text_or(const PolicyRule *rule, const char *key, const char *otherwise) {
    const char *text = json_get_text(rule->values, key);
    return text ? text : otherwise;
}

int policy_rule_number(const json_t *rule, const char *key, int otherwise) {
    const char *text = json_get_text(rule, key);
    return text ? (int)g_ascii_strtoll(text, NULL, 10) : otherwise;
}

static Policy apply_rule(Policy policy, const PolicyRule *rule) {
    return (Policy){
        .stop_at = policy_rule_number(rule->values, "stop_at", policy.stop_at),
        .lower_priority_at = policy_rule_number(rule->values, "lower_priority_at", policy.lower_priority_at),
        .grace_days = policy_rule_number(rule->values, "grace_days", policy.grace_days),
        .count_reserved = policy_rule_number(rule->values, "count_reserved", policy.count_reserved),
        .stop_ungranted = policy_rule_number(rule->values, "stop_ungranted", policy.stop_ungranted),
        .catch_other_jobs = policy_rule_number(rule->values, "catch_other_jobs", policy.catch_other_jobs),
        .fairshare_from_grants =
            policy_rule_number(rule->values, "fairshare_from_grants", policy.fairshare_from_grants),
        .limit = text_or(rule, "limit", policy.limit),
        .priority_limit = text_or(rule, "priority_limit", policy.priority_limit),
        .ask = text_or(rule, "ask", policy.ask),
    };
}

Policy policy_for(const PolicyBook *book, const char *account, const char *resource) {
    Policy policy = {.stop_at = 100,
                     .lower_priority_at = PERCENT_NEVER,
                     .priority_limit = LIMIT_FAIRSHARE,
                     .ask = "the centre's support"};
    for (guint i = 0; i < book->rules->len; i++) {
        const PolicyRule *rule = &g_array_index(book->rules, PolicyRule, i);
        if (covers(rule->resources, resource) && covers(rule->accounts, account))
            policy = apply_rule(policy, rule);
    }
    return policy;
}
