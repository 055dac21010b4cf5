/* A cluster's tariff and policy, kept parsed between quotes. */
#pragma once

#include "lib/db/db.h"
#include "lib/policy/policy.h"
#include "lib/tariff/tariff.h"

/* Never changes, and threads may share it. */
typedef struct {
    char *stamp; /* the database gives another once any of the rest has changed */
    char *realm; /* or NULL */
    Tariff *tariff;
    PolicyBook *policy;
} Terms;

void terms_unref(Terms *terms);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Terms, terms_unref)

typedef struct TermsCache TermsCache;

TermsCache *terms_cache_new(void);
void terms_cache_free(TermsCache *cache);

/* Those last read, which may be out of date, or NULL. */
Terms *terms_recall(TermsCache *cache, const char *cluster);

/* From the database. Fails as "unknown_cluster" where there is none. */
Terms *terms_load(TermsCache *cache, Db *db, const char *cluster, GError **error);
