#include "cli/jobs.h"

#include "cli/filter.h"
#include "cli/frame/list.h"

static Filter filter;
static char *job, *state, *search;
static int limit = 50;

static char *amounts(const json_t *item, const char *key) {
    const json_t *charges = json_object_get(item, "charges");
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(charges); i++) {
        const json_t *charge = json_array_get(charges, i);
        g_autofree char *amount = cell_at(charge, key, CELL_AMOUNT);
        g_string_append_printf(text, "%s%s %s", i ? " + " : "", amount ? amount : "unlimited",
                               json_get_text(charge, "resource"));
    }
    return g_string_free(text, text->len == 0);
}

static char *so_far(const json_t *item) {
    return json_get_text(item, "start") ? amounts(item, "so_far") : NULL;
}

static char *at_limit(const json_t *item) {
    char *text = amounts(item, "at_limit");
    return text ? text : g_strdup(json_get_text(item, "hold_reason") ? "unknown" : "free");
}

static char *state_text(const json_t *item) {
    json_int_t tasks = json_get_integer(item, "tasks");
    const char *word = json_get_text(item, "state");
    return tasks > 1 ? g_strdup_printf("%lld %s", tasks, word) : g_strdup(word);
}

static char *remark(const json_t *item) {
    const json_t *stop = json_object_get(item, "stop");
    return json_is_object(stop) ? stop_words(item) : g_strdup(json_get_text(item, "hold_reason"));
}

const Column open_job_columns[] = {
    {"JOB", "job"},
    {"NAME", .optional = true, .format = job_short_name},
    {"CLUSTER", "cluster"},
    {"ACCOUNT", "account"},
    {"USER", "user"},
    {"STATE", .format = state_text},
    {"STARTED", "start", CELL_INSTANT, .optional = true},
    {"SO FAR", .kind = CELL_AMOUNT, .optional = true, .format = so_far},
    {"AT LIMIT", .kind = CELL_AMOUNT, .format = at_limit},
    {"NOTE", .optional = true, .format = remark},
    {0},
};

void print_open_total(const json_t *total) {
    g_autofree char *running = cell_at(total, "running", CELL_COUNT);
    g_autofree char *waiting = cell_at(total, "waiting", CELL_COUNT);
    g_autofree char *now = amounts(total, "so_far"), *most = amounts(total, "at_limit");
    if (now)
        print_line("%s running, %s waiting: %s so far, and %s at the time limit.", running, waiting, now,
                   most);
    else
        print_line("%s running, %s waiting.", running, waiting);
}

static GString *target_of(const char *path) {
    GString *target = filter_target(&filter, path);
    target_add(target, "job", job);
    target_add(target, "state", state);
    target_add(target, "search", search);
    return target;
}

static void note_item(json_t *item G_GNUC_UNUSED, void *has_items) {
    *(bool *)has_items = true;
}

static bool run(Call *call, GError **error) {
    if (!filter_take_account(&filter, call, error))
        return false;
    g_autoptr(GString) list = target_of("/v1/open-jobs"), total = target_of("/v1/open-jobs/total");
    bool has_items = false;
    Listing listing = {open_job_columns, "No running or waiting jobs match.", limit, note_item, &has_items,
                       filter.account};
    if (!list_print(call, list, &listing, error))
        return false;
    if (!has_items || call->json)
        return true;
    putchar('\n');
    return document_print(call, total, print_open_total, error);
}

const Command jobs_command = {
    .name = "jobs",
    .arguments = "[ACCOUNT]",
    .summary = "List running and waiting jobs, and what each will cost",
    .details = "A waiting job's note says why allot stops it. With no note, it waits for the scheduler.",
    .example = "allot jobs physics\nallot jobs --user ada --state waiting",
    .options = OPTIONS(
        POOL_FILTER_OPTIONS(filter), TEXT_OPTION("cluster", 'M', filter.cluster, "Only this cluster", "NAME"),
        TEXT_OPTION("partition", 'p', filter.partition, "Only this partition", "NAME"),
        TEXT_OPTION("job", 'j', job, "Only this job, with all its parts", "ID"),
        TEXT_OPTION("state", 0, state, "Only running, or only waiting", "STATE"),
        TEXT_OPTION("search", 0, search, "Only names that contain this, or match it as a glob", "TEXT"),
        NUMBER_OPTION("limit", 'n', limit, "At most this many (50); 0 for all")),
    .has_csv = true,
    .run = run,
};
