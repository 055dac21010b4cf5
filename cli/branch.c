/* allot branch. */
#include "cli/frame/list.h"

static char *from, *to;

static char *part_name(const json_t *part) {
    const char *kind = json_get_text(part, "kind"), *account = json_get_text(part, "account");
    if (g_str_equal(kind, "own"))
        return g_strdup_printf("%s itself", account);
    return g_strdup(account ? account : "other accounts");
}

static char *budget(const json_t *part) {
    const json_t *pool = json_object_get(part, "pool");
    return json_get_flag(pool, "is_budget") ? cell_at(pool, "granted", CELL_AMOUNT) : NULL;
}

static bool list(Call *call, GError **error) {
    static const Column columns[] = {
        {"ACCOUNT", .format = part_name},
        {"USAGE", "usage", CELL_AMOUNT},
        {"BUDGET", .kind = CELL_AMOUNT, .optional = true, .format = budget},
        {"AVAILABLE", "pool.available", CELL_AMOUNT, .optional = true},
        {"LIMITED BY", "pool.limited_by.account", .optional = true},
        {"STANDING", "pool.standing", .optional = true},
        {0},
    };
    g_autoptr(GString) target =
        target_new("/v1/accounts/%s/pools/%s/branch", call->arguments[0], call->arguments[1]);
    target_add(target, "from", from);
    target_add(target, "to", to);
    return list_print(call, target, &(Listing){columns}, error);
}

const Command branch_command = {
    .name = "branch",
    .arguments = "ACCOUNT RESOURCE",
    .summary = "List the accounts directly below one, with their usage and budgets",
    .details = "Each one's usage includes all that is below it. --json also gives it by month.",
    .example = "allot branch science cpu --from 2027-01-01",
    .options =
        OPTIONS(TEXT_OPTION("from", 0, from, "First day of the usage (default: the last 12 months)", "DATE"),
                TEXT_OPTION("to", 0, to, "Its last day (default: today)", "DATE")),
    .has_csv = true,
    .run = list,
};
