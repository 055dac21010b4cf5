/* The options that narrow balances, usage and runs, named alike everywhere. */
#pragma once

#include "cli/frame/command.h"

typedef struct {
    char *account, *user, *resource, *cluster, *partition, *from, *to;
} Filter;

/* clang-format off */
#define POOL_FILTER_OPTIONS(filter) \
    {"account", 'A', 0, G_OPTION_ARG_STRING, &(filter).account, "Only this account", "NAME"}, \
    {"user", 'u', 0, G_OPTION_ARG_STRING, &(filter).user, "Only this person's", "NAME"}, \
    {"resource", 0, 0, G_OPTION_ARG_STRING, &(filter).resource, "Only this resource", "NAME"}

#define RUN_FILTER_OPTIONS(filter) \
    POOL_FILTER_OPTIONS(filter), \
    {"cluster", 'M', 0, G_OPTION_ARG_STRING, &(filter).cluster, "Only this cluster", "NAME"}, \
    {"partition", 'p', 0, G_OPTION_ARG_STRING, &(filter).partition, "Only this partition", "NAME"}, \
    {"from", 0, 0, G_OPTION_ARG_STRING, &(filter).from, "From this day", "DATE"}, \
    {"to", 0, 0, G_OPTION_ARG_STRING, &(filter).to, "Through this day", "DATE"}
/* clang-format on */

/* The account may also be the command's one argument. */
bool filter_take_account(Filter *filter, const Call *call, GError **error);

GString *filter_target(const Filter *filter, const char *path);
