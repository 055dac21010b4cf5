/* What a centre wants done about a pool that runs low: see docs/enforcement.md. verdict.h applies it. */
#pragma once

#include "lib/base/json.h"

enum {
    PERCENT_NEVER = -1,
    GRACE_DAYS_MAX = 366,
};

#define LIMIT_JOBS "GrpJobs"
#define LIMIT_FAIRSHARE "Fairshare"
#define LIMIT_BILLING "billing"

/* Its text lives as long as the book. */
typedef struct {
    int stop_at, lower_priority_at; /* percent, or PERCENT_NEVER */
    int grace_days;
    bool count_reserved;
    bool stop_ungranted;
    bool catch_other_jobs;
    bool fairshare_from_grants;
    const char *limit;          /* LIMIT_JOBS or a TRES; NULL for the one that fits the tariff */
    const char *priority_limit; /* Fairshare or Priority */
    const char *ask;            /* where to ask for more */
} Policy;

/* A rule is a JSON object of texts, with the keys of a [policy] section. Numbers and switches are digits.
 * This checks the value of any other key, and normalizes it for a rule. */
char *policy_value_read(const char *key, const char *text, GError **error);

/* Whether a rule's `clusters`, `resources` or `accounts` matches a name. A missing key matches all. */
bool policy_rule_covers(const json_t *rule, const char *key, const char *name);

int policy_rule_number(const json_t *rule, const char *key, int otherwise);

/* One cluster's rules. Never changes, and threads may share it. */
typedef struct PolicyBook PolicyBook;

/* `rules` is an array, in the order of the settings file. */
PolicyBook *policy_book_new(const json_t *rules);
void policy_book_free(PolicyBook *book);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PolicyBook, policy_book_free)

/* Each value comes from the narrowest rule that sets it. `account` is the ledger's name. With no `resource`,
 * the rules that name resources do not count. */
Policy policy_for(const PolicyBook *book, const char *account, const char *resource);
