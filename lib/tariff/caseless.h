/* Text as a tariff compares it: whatever its letter case. Only text that is not ASCII costs an allocation. */
#pragma once

#include <glib.h>
#include <stdbool.h>

int caseless_compare(const char *a, const char *b);

/* A map that owns its keys. Adding a key that is there already changes nothing, and gives false. */
GHashTable *caseless_map_new(void);
bool caseless_add(GHashTable *map, const char *key, const void *value);
const void *caseless_find(GHashTable *map, const char *key);
