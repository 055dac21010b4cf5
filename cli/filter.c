#include "cli/filter.h"

bool filter_take_account(Filter *filter, const Call *call, GError **error) {
    if (filter->account && call->argument_count > 0)
        return fail(error, ERROR_INVALID, "usage", "name only one account, as an argument or with --account");
    if (call->argument_count > 0)
        filter->account = g_strdup(call->arguments[0]);
    return true;
}

GString *filter_target(const Filter *filter, const char *path) {
    GString *target = g_string_new(path);
    target_add(target, "account", filter->account);
    target_add(target, "user", filter->user);
    target_add(target, "resource", filter->resource);
    target_add(target, "cluster", filter->cluster);
    target_add(target, "partition", filter->partition);
    target_add(target, "from", filter->from);
    target_add(target, "to", filter->to);
    return target;
}
