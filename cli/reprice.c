/* allot rehearse and allot reprice. */
#include "cli/frame/table.h"
#include "cli/frame/task.h"
#include "cli/frame/write.h"
#include "lib/tariff/tariff.h"

enum {
    EXTREMES_SHOWN = 10
};

static char *cluster, *from, *to;
static gboolean shows_all;

static const GOptionEntry options[] = {
    TEXT_OPTION("cluster", 'M', cluster, "The cluster", "NAME"),
    TEXT_OPTION("from", 0, from, "Only runs that ended on this day or later", "DATE"),
    TEXT_OPTION("to", 0, to, "Only runs that ended on this day or earlier (default: today)", "DATE"),
    FLAG_OPTION("all", 0, shows_all, "Preview every account, not only the most affected"),
    {0},
};

static const Column total_columns[] = {
    {"RESOURCE", "resource"},
    {"OLD", "old", CELL_AMOUNT},
    {"NEW", "new", CELL_AMOUNT},
    {"CHANGE", "change", CELL_AMOUNT},
    {0},
};

static const Column pool_columns[] = {
    {"ACCOUNT", "account"},
    {"RESOURCE", "resource"},
    {"OLD", "old", CELL_AMOUNT},
    {"NEW", "new", CELL_AMOUNT},
    {"CHANGE", "change", CELL_AMOUNT},
    {"LEFT BEFORE", "before.remaining", CELL_AMOUNT},
    {"LEFT AFTER", "after.remaining", CELL_AMOUNT},
    {"STATE", "after.state"},
    {0},
};

static const Column hold_columns[] = {
    {"RUNS", "runs", CELL_COUNT}, {"REASON", "hold_reason"}, {"SUCH AS", "jobs"}, {0}};

/* The file is parsed here too, so that an error names the file. */
static json_t *body_of(const Call *call, GError **error) {
    const char *path = call->arguments[0];
    g_autoptr(Tariff) tariff = path ? tariff_load(path, error) : NULL;
    if (path && !tariff)
        return NULL;
    json_t *body = json_object();
    body_set_text(body, "tariff", tariff ? tariff_text(tariff) : NULL);
    body_set_text(body, "cluster", cluster);
    body_set_text(body, "from", from);
    body_set_text(body, "to", to);
    return body;
}

static void print_counts(const json_t *counts, const char *verb) {
    g_autofree char *runs = cell_at(counts, "runs", CELL_COUNT);
    g_autofree char *changed = cell_at(counts, "changed", CELL_COUNT);
    g_autofree char *held = cell_at(counts, "held", CELL_COUNT);
    print_line("Of %s runs, %s %s charged differently, and %s %s held.", runs, changed, verb, held, verb);
    json_int_t skipped = json_get_integer(counts, "skipped");
    if (skipped > 0)
        print_line("%lld keep their price: the tariff reads the name of a user who has been erased, or "
                   "would move them to another account across the day of an opening balance.",
                   skipped);
}

static void print_section(const char *title, const Column *columns, const json_t *items) {
    if (json_array_size(items) == 0)
        return;
    putchar('\n');
    print_line("%s", title);
    table_print(columns, items);
}

static bool is_exhausted(const json_t *pool, const char *path) {
    return g_strcmp0(json_string_value(json_at(pool, path)), "exhausted") == 0;
}

/* The pools come with the greatest rise first. */
static void print_pools(const json_t *pools, const char *on) {
    g_autoptr(json_t) losers = json_array();
    g_autoptr(json_t) winners = json_array();
    g_autoptr(json_t) exhausted = json_array();
    size_t i = 0;
    json_t *pool = NULL;
    json_array_foreach (pools, i, pool) {
        const char *change = json_get_text(pool, "change");
        if (change[0] == '-' && json_array_size(pools) - i <= EXTREMES_SHOWN)
            json_array_insert(winners, 0, pool);
        if (change[0] != '-' && !g_str_equal(change, "0") && i < EXTREMES_SHOWN)
            json_array_append(losers, pool);
        if (is_exhausted(pool, "after.state") && !is_exhausted(pool, "before.state"))
            json_array_append(exhausted, pool);
    }
    g_autofree char *title = g_strdup_printf("Would be exhausted on %s:", on);
    print_section("Would lose most:", pool_columns, losers);
    print_section("Would gain most:", pool_columns, winners);
    print_section(title, pool_columns, exhausted);
    if (shows_all)
        print_section("Every account:", pool_columns, pools);
}

static void print_rehearsal(const Call *call, const json_t *reply) {
    if (call->json) {
        print_json(reply);
        return;
    }
    print_counts(reply, "would be");
    print_section("In all:", total_columns, json_object_get(reply, "totals"));
    print_pools(json_object_get(reply, "pools"), json_get_text(reply, "on"));
    print_section("Would be held:", hold_columns, json_object_get(reply, "holds"));
    printf("\nNothing was changed.%s\n", shows_all ? "" : " --all shows every account.");
}

static bool rehearse(Call *call, GError **error) {
    g_autoptr(json_t) body = body_of(call, error);
    g_autoptr(json_t) reply = body ? task_await(call, "/v1/rehearsals", body, error) : NULL;
    if (reply)
        print_rehearsal(call, reply);
    return reply;
}

static bool follow(Call *call, json_t *started, GError **error) {
    json_int_t entry = json_get_integer(started, "entry");
    g_autoptr(json_t) task = task_follow(call, started, error);
    if (!task) {
        print_note(
            "Some runs may be repriced already. Run the command again to finish, or `allot undo %lld`.",
            entry);
        return false;
    }
    g_autoptr(json_t) outcome = json_pack("{sO sI sO}", "task", json_object_get(started, "id"), "entry",
                                          entry, "in_force", json_object_get(started, "in_force"));
    json_object_update(outcome, json_object_get(task, "result"));
    if (call->json) {
        print_json(outcome);
        return true;
    }
    print_line("Repriced, as entry %lld.", entry);
    print_counts(outcome, "are now");
    if (!json_get_flag(outcome, "in_force"))
        print_line("New runs still pay by the tariff in allotd's settings, which is a different one.");
    return true;
}

static bool reprice(Call *call, GError **error) {
    g_autoptr(json_t) body = body_of(call, error);
    g_autoptr(GString) target = target_new("/v1/repricings");
    g_autoptr(json_t) reply = body ? write_send(call, "POST", target, body, error) : NULL;
    if (reply && !call->dry_run)
        return follow(call, reply, error);
    if (reply)
        print_rehearsal(call, reply);
    return reply;
}

const Command rehearse_command = {
    .name = "rehearse",
    .arguments = "[TARIFF]",
    .summary = "Show what history would have cost under another tariff",
    .details =
        "It changes nothing. Without a file, the tariff is the one in force. Balances are those of --to.",
    .example = "allot rehearse new.tariff --cluster rorqual --from 2026-01-01 --to 2026-12-31",
    .options = options,
    .run = rehearse,
};

const Command reprice_command = {
    .name = "reprice",
    .arguments = "[TARIFF]",
    .summary = "Charge history again under another tariff",
    .details = "Without a file, the tariff is the one in force. Refunds and moves are kept.\n"
               "allotd does the work, and resumes it after a crash. `allot undo ENTRY` reverses it.",
    .example =
        "allot reprice new.tariff --cluster rorqual --from 2026-01-01 --reason 'GPU weights corrected'",
    .options = options,
    .writes = true,
    .run = reprice,
};
