/* The options that narrow balances, usage and runs, named alike everywhere. */
#pragma once

#include "cli/frame/command.h"

typedef struct {
    char *account, *user, *resource, *cluster, *partition, *from, *to;
} Filter;

/* clang-format off */
#define POOL_FILTER_OPTIONS(filter) \
    TEXT_OPTION("account", 'A', (filter).account, "Only this account", "NAME"), \
    TEXT_OPTION("user", 'u', (filter).user, "Only this person's", "NAME"), \
    TEXT_OPTION("resource", 0, (filter).resource, "Only this resource", "NAME")

#define RUN_FILTER_OPTIONS(filter) \
    POOL_FILTER_OPTIONS(filter), \
    TEXT_OPTION("cluster", 'M', (filter).cluster, "Only this cluster", "NAME"), \
    TEXT_OPTION("partition", 'p', (filter).partition, "Only this partition", "NAME"), \
    TEXT_OPTION("from", 0, (filter).from, "From this day", "DATE"), \
    TEXT_OPTION("to", 0, (filter).to, "Through this day", "DATE")
/* clang-format on */

/* The account may also be the command's one argument. */
bool filter_take_account(Filter *filter, const Call *call, GError **error);

GString *filter_target(const Filter *filter, const char *path);
