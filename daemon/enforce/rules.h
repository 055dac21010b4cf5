/* The [policy] sections of the settings: see docs/enforcement.md. */
#pragma once

#include "daemon/settings.h"
#include "lib/db/db.h"

typedef struct {
    Section section;
    const char *clusters, *resources, *accounts;
    const char *stop_at, *lower_priority_at, *limit, *priority_limit, *ask;
    int grace_days;
    bool count_reserved, stop_ungranted, catch_other_jobs, fairshare_from_grants;
} PolicySettings;

/* For the table of kinds in settings.c. */
extern const Setting policy_settings[];
bool finish_policy(void *section, GError **error);
bool check_enforcement(const ClusterSettings *cluster, GError **error);

/* Refuses a section that can apply to no cluster or no resource. `tariffs` has each cluster's, in their
 * order. */
bool rules_check(const Settings *settings, const GPtrArray *tariffs, GError **error);

/* As policy_book_new takes them. */
json_t *rules_of_cluster(const Settings *settings, const ClusterSettings *cluster);

/* Stores the cluster's mode and rules. */
bool rules_put_in_force(Db *db, const Settings *settings, const ClusterSettings *cluster, GError **error);
