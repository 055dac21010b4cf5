/* A cluster's tariff, policy and partitions, cached in parsed form. */
#pragma once

#include "lib/db/db.h"
#include "lib/policy/policy.h"
#include "lib/tariff/tariff.h"

/* Never changes, and threads may share it. */
typedef struct {
    char *stamp; /* changes in the database when any of the rest does */
    char *realm; /* or NULL */
    Tariff *tariff;
    PolicyBook *policy;
    json_t *slurm_facts; /* see lib/allocation/scontrol.h; NULL if they have not been read */
} ClusterRules;

void cluster_rules_unref(ClusterRules *rules);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ClusterRules, cluster_rules_unref)

typedef struct RulesCache RulesCache;

RulesCache *rules_cache_new(void);
void rules_cache_free(RulesCache *cache);

/* The cached rules, which may be out of date, or NULL. */
ClusterRules *cluster_rules_cached(RulesCache *cache, const char *cluster);

/* From the database. Fails as "unknown_cluster" where there is none. */
ClusterRules *cluster_rules_load(RulesCache *cache, Db *db, const char *cluster, GError **error);
