/* Activity over capacity. */
#pragma once

#include "api/frame/request.h"

typedef struct {
    Day from, to;
    bool by_partition;
    const char *account, *branch;    /* or NULL */
    const char *cluster, *partition; /* both or neither */
} UtilisationQuery;

/* The items of GET /v1/activity by cluster, each with its capacity and utilisation. */
json_t *utilisation_items(Request *request, const UtilisationQuery *query, GError **error);

/* Gives `total` the same members, from those of the `clusters` whose capacity is known. */
void utilisation_add_up(json_t *total, const json_t *clusters);

/* A decimal member, or 0. */
Amount amount_of(const json_t *item, const char *key);
