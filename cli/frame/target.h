/* A request's path and query, with every value escaped. */
#pragma once

#include <glib.h>

/* Each "%s" in `path` takes one argument. */
GString *target_new(const char *path, ...) G_GNUC_PRINTF(1, 2);

/* Adds a parameter to the query, unless `value` is NULL. */
void target_add(GString *target, const char *name, const char *value);
