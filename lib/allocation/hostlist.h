/* Slurm's lists of hosts, such as "n[01-04,9],big". */
#pragma once

#include <glib.h>

enum {
    HOSTLIST_NAMES_MAX = 100 * 1000
};

/* The set of names. NULL if the list is not well formed, or has over HOSTLIST_NAMES_MAX names. */
GHashTable *hostlist_expand(const char *list);
