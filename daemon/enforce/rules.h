/* The [policy] sections of the settings: see docs/enforcement.md. */
#pragma once

#include "daemon/settings.h"
#include "lib/ledger/db.h"

typedef struct {
    Section section;
    const char *clusters, *resources, *accounts;
    const char *stop_at, *lower_priority_at, *limit, *priority_limit, *ask;
    int grace_days;
    bool count_reserved, stop_ungranted, catch_other_jobs;
} PolicySettings;

/* For the table of kinds in settings.c. */
extern const Setting policy_settings[];
bool finish_policy(void *section, GError **error);
bool check_enforcement(const ClusterSettings *cluster, GError **error);

/* Stores each cluster's mode and rules, once its tariff is in force. Refuses a section that can apply to no
 * cluster or no resource. */
bool rules_put_in_force(Db *db, const Settings *settings, GError **error);
