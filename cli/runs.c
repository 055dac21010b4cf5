#include "cli/filter.h"
#include "cli/frame/list.h"

enum {
    NAME_CHARACTERS_SHOWN = 24
};

static Filter filter;
static char *job, *state, *search;
static gboolean held;
static int limit = 50;

static char *short_name(const json_t *run) {
    const char *name = json_get_text(run, "name");
    if (!name || g_utf8_strlen(name, -1) <= NAME_CHARACTERS_SHOWN)
        return g_strdup(name);
    g_autofree char *start = g_utf8_substring(name, 0, NAME_CHARACTERS_SHOWN - 1);
    return g_strconcat(start, "+", NULL);
}

static char *cost(const json_t *run) {
    return json_get_text(run, "hold") ? g_strdup("held") : charges_words(json_object_get(run, "charges"));
}

static char *remark(const json_t *run) {
    const json_t *charge = json_array_get(json_object_get(run, "charges"), 0);
    return g_strdup(amount_at(charge, "refunded") ? "after a refund" : json_get_text(run, "hold_reason"));
}

static const Column columns[] = {
    {"JOB", "job"},
    {"NAME", .optional = true, .format = short_name},
    {"CLUSTER", "cluster"},
    {"ACCOUNT", "account"},
    {"USER", "user"},
    {"ENDED", "end", CELL_INSTANT},
    {"ELAPSED", "elapsed_seconds", CELL_DURATION},
    {"CPUS", "cpus", CELL_COUNT},
    {"GPUS", "gpus", CELL_COUNT, .optional = true},
    {"STATE", "state", .optional = true},
    {"COST", .kind = CELL_AMOUNT, .format = cost},
    {"NOTE", .optional = true, .format = remark},
    {0},
};

static bool run(Call *call, GError **error) {
    if (!filter_take_account(&filter, call, error))
        return false;
    g_autoptr(GString) target = filter_target(&filter, "/v1/runs");
    target_add(target, "job", job);
    target_add(target, "state", state);
    target_add(target, "search", search);
    target_add(target, "held", held ? "true" : NULL);
    Listing listing = {columns, "No finished runs match.", limit, .account = filter.account};
    return list_print(call, target, &listing, error);
}

const Command runs_command = {
    .name = "runs",
    .arguments = "[ACCOUNT]",
    .summary = "List finished runs and what each cost, latest first",
    .example =
        "allot runs physics --user ada --from 2027-03-01\nallot runs --state failed --csv > failed.csv",
    .options = OPTIONS(RUN_FILTER_OPTIONS(filter), TEXT_OPTION("job", 'j', job, "Only this job", "ID"),
                       TEXT_OPTION("state", 0, state, "Only runs in this state, such as TIMEOUT", "STATE"),
                       TEXT_OPTION("search", 0, search, "Only runs with this text in their name", "TEXT"),
                       FLAG_OPTION("held", 0, held, "Only runs that could not be charged"),
                       NUMBER_OPTION("limit", 'n', limit, "At most this many (50); 0 for all")),
    .has_csv = true,
    .run = run,
};
