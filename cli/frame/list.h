/* Prints one of the API's lists, however long: as a table, with --json as one {"items": [...]}, or with --csv
 * as the API's own CSV. */
#pragma once

#include "cli/frame/command.h"
#include "cli/frame/table.h"

typedef struct {
    const Column *columns;
    const char *when_empty; /* a sentence for people */
    int most;               /* 0 for all. A command that sets it offers --limit. */
    ItemVisitor visit;      /* also sees each item, or NULL */
    void *data;
    const char *account; /* the filter, or NULL. An unknown account is an error, not an empty list. */
} Listing;

bool list_print(Call *call, const GString *target, const Listing *listing, GError **error);

/* Fails where the caller can see no such account. A filter alone would only match nothing. */
bool check_account(Call *call, const char *account, GError **error);

/* As list_print, for a reply that is one object, which `print` shows to people. */
bool document_print(Call *call, const GString *target, void (*print)(const json_t *), GError **error);

/* {"clusters", "items"}: what `path` says of each cluster, and the steps at `path`/steps. Both filters may be
 * NULL. */
json_t *steps_fetch(Call *call, const char *path, const char *cluster, const char *account, GError **error);
