#include "cli/filter.h"
#include "cli/frame/list.h"
#include "cli/jobs.h"

enum {
    NAME_CHARACTERS_SHOWN = 24
};

static Filter filter;
static char *job, *state, *search;
static gboolean held, only_total;
static int limit = 50;

char *job_short_name(const json_t *item) {
    const char *name = json_get_text(item, "name");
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

const Column run_columns[] = {
    {"JOB", "job"},
    {"NAME", .optional = true, .format = job_short_name},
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

void print_run_total(const json_t *total) {
    const json_t *charges = json_object_get(total, "charges");
    g_autofree char *runs = runs_words(total), *net = charges_words(charges);
    json_int_t held_runs = json_get_integer(total, "held_runs");
    bool is_unknown = held_runs > 0 && json_array_size(charges) == 0;
    print_line("Total of %s: %s.", runs, is_unknown ? "nothing yet" : net);
    for (size_t i = 0; i < json_array_size(charges); i++) {
        const json_t *charge = json_array_get(charges, i);
        g_autofree char *refunded = cell_at(charge, "refunded", CELL_AMOUNT);
        if (amount_at(charge, "refunded") != 0)
            print_line("That is after refunds of %s %s.", refunded, json_get_text(charge, "resource"));
    }
    if (held_runs > 0)
        print_line("%lld of them %s held, so not charged yet.", held_runs, held_runs == 1 ? "is" : "are");
}

static GString *target_of(const char *path) {
    GString *target = filter_target(&filter, path);
    target_add(target, "job", job);
    target_add(target, "state", state);
    target_add(target, "search", search);
    target_add(target, "held", held ? "true" : NULL);
    return target;
}

static bool run(Call *call, GError **error) {
    if (!filter_take_account(&filter, call, error))
        return false;
    g_autoptr(GString) target = target_of(only_total ? "/v1/runs/total" : "/v1/runs");
    if (!only_total) {
        Listing listing = {run_columns, "No finished runs match.", limit, .account = filter.account};
        return list_print(call, target, &listing, error);
    }
    if (call->csv)
        return fail(error, ERROR_INVALID, "usage", "give --total or --csv, not both");
    if (filter.account && !check_account(call, filter.account, error))
        return false;
    return document_print(call, target, print_run_total, error);
}

const Command runs_command = {
    .name = "runs",
    .arguments = "[ACCOUNT]",
    .summary = "List finished runs and what each cost, latest first",
    .example =
        "allot runs physics --user ada --from 2027-03-01\nallot runs --state failed --csv > failed.csv\n"
        "allot runs --search 'nf-*' --total",
    .options = OPTIONS(
        RUN_FILTER_OPTIONS(filter), TEXT_OPTION("job", 'j', job, "Only this job, with all its parts", "ID"),
        TEXT_OPTION("state", 0, state, "Only runs in this state, such as TIMEOUT", "STATE"),
        TEXT_OPTION("search", 0, search, "Only names that contain this, or match it as a glob", "TEXT"),
        FLAG_OPTION("held", 0, held, "Only runs that could not be charged"),
        FLAG_OPTION("total", 0, only_total, "Show what they cost together, in place of the list"),
        NUMBER_OPTION("limit", 'n', limit, "At most this many (50); 0 for all")),
    .has_csv = true,
    .run = run,
};
