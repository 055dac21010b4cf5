/* Avoidable cost added up by account, user or job name, with advice where the evidence is good. */
#pragma once

#include "lib/db/db.h"

typedef enum {
    BY_ACCOUNT,
    BY_USER,
    BY_NAME, /* one person's jobs of one name, in one account and on one cluster */
} WasteGrouping;

/* A run counts on its last day. A filter that is not given is NULL. */
typedef struct {
    const char *scope; /* what the caller may see */
    Day from, to;
    const char *account, *branch; /* folded */
    const char *user, *cluster, *partition, *resource;
    WasteGrouping by;
    int limit;
} WasteQuery;

/* {"totals", "items", "more", "units"} of GET /v1/efficiency. The items with most to save come first. */
json_t *waste_report(Db *db, GTimeZone *zone, const WasteQuery *query, GError **error);

/* An item whose members are all null. */
json_t *waste_blank_item(WasteGrouping by);
