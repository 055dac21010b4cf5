#include "cli/filter.h"
#include "cli/frame/list.h"

enum {
    GAUGE_WIDTH = 10,
    STALE_AFTER_S = 15 * 60,
};

static Filter filter;
static char *on;

static char *gauge(const json_t *pool) {
    if (!json_get_text(pool, "percent_used"))
        return NULL;
    /* Rounded down, so that only a pool that is used up shows 100%. */
    int percent = (int)CLAMP(amount_at(pool, "percent_used") / AMOUNT_ONE, 0, 999);
    char bar[GAUGE_WIDTH + 1] = "";
    for (int i = 0; i < GAUGE_WIDTH; i++)
        bar[i] = i < percent * GAUGE_WIDTH / 100 ? '#' : '.';
    return g_strdup_printf("%s %3d%%", bar, percent);
}

static char *outlook(const json_t *pool) {
    const char *state = json_get_text(pool, "state"), *runs_out = json_get_text(pool, "runs_out_on");
    if (g_strcmp0(state, "unfunded") == 0)
        return g_strdup("unfunded: no grant");
    if (runs_out && g_strcmp0(state, "exhausted") != 0)
        return g_strdup_printf("%s, runs out %s", state, runs_out);
    return g_strdup(state);
}

static const Column columns[] = {
    {"ACCOUNT", "account"},
    {"RESOURCE", "resource"},
    {"GRANTED", "granted", CELL_AMOUNT},
    {"USED", "used", CELL_AMOUNT},
    {"LEFT", "remaining", CELL_AMOUNT},
    {"RESERVED", "reserved", CELL_AMOUNT, .optional = true},
    {"UNRELEASED", "unreleased", CELL_AMOUNT, .optional = true},
    {"UNFUNDED", "unfunded", CELL_AMOUNT, .optional = true},
    {"SPENT", .optional = true, .format = gauge},
    {"ENDS", "period_ends", .optional = true},
    {"STATE", .format = outlook},
    {0},
};

/* What a reader must know to trust the table. */
typedef struct {
    bool has_reserved, has_unreleased, has_unfunded, has_held, is_backfilling;
    int64_t counted_through; /* the earliest, or 0 */
} Caveats;

static void note_caveats(json_t *pool, void *data) {
    Caveats *caveats = data;
    caveats->has_reserved |= amount_at(pool, "reserved") != 0;
    caveats->has_unreleased |= amount_at(pool, "unreleased") != 0;
    caveats->has_unfunded |= amount_at(pool, "unfunded") != 0;
    caveats->has_held |= json_get_integer(pool, "held_runs") > 0;
    caveats->is_backfilling |= json_get_flag(pool, "backfilling");
    const char *text = json_get_text(pool, "complete_through");
    int64_t through;
    if (text && instant_parse(text, &through, NULL) &&
        (!caveats->counted_through || through < caveats->counted_through))
        caveats->counted_through = through;
}

static void print_caveats(const Caveats *caveats) {
    g_autoptr(GString) notes = g_string_new(NULL);
    if (caveats->has_reserved)
        g_string_append(
            notes,
            "RESERVED is what the running jobs will take from LEFT if they reach their time limits.\n");
    if (caveats->has_unreleased)
        g_string_append(notes, "UNRELEASED is granted, but for later months.\n");
    if (caveats->has_unfunded)
        g_string_append(notes, "UNFUNDED was used on days with no grant, and no grant pays for it.\n");
    if (caveats->has_held)
        g_string_append(
            notes, "Some runs could not be priced yet and are not counted: allot runs --held lists them.\n");
    if (caveats->is_backfilling)
        g_string_append(notes, "Earlier jobs are still being read, so USED may rise: see allot status.\n");
    if (caveats->counted_through && caveats->counted_through < instant_now() - STALE_AFTER_S) {
        g_autoptr(json_t) through = json_instant(caveats->counted_through);
        g_autofree char *when = cell_text(through, CELL_INSTANT);
        g_string_append_printf(notes, "Jobs that ended after %s may not be counted yet: see allot status.\n",
                               when);
    }
    if (notes->len > 0)
        printf("\n%s", notes->str);
}

/* An account's own route is quicker, and distinguishes an unknown account from an empty one. */
static GString *pools_target(void) {
    if (filter.user)
        return target_new("/v1/users/%s/pools", filter.user);
    if (filter.account && !filter.resource)
        return target_new("/v1/accounts/%s/pools", filter.account);
    return filter_target(&filter, "/v1/pools");
}

static bool run(Call *call, GError **error) {
    if (!filter_take_account(&filter, call, error))
        return false;
    if (filter.user && (filter.account || filter.resource))
        return fail(error, ERROR_INVALID, "usage",
                    "--user shows all of a person's pools; for their part of one, see allot usage --by user");
    g_autoptr(GString) target = pools_target();
    target_add(target, "on", on);
    Caveats caveats = {0};
    Listing listing = {columns,
                       "There are no pools that you may see. A pool begins with its first grant or charge, "
                       "and is shown to its members and to admins.",
                       .visit = note_caveats, .data = &caveats, .account = filter.account};
    if (!list_print(call, target, &listing, error))
        return false;
    if (!call->json)
        print_caveats(&caveats);
    return true;
}

const Command balance_command = {
    .name = "balance",
    .arguments = "[ACCOUNT]",
    .summary = "Show what is granted, used and left",
    .details = "With no account, every pool that you may see.",
    .example = "allot balance\nallot balance physics --on 2026-12-31",
    .options = OPTIONS(TEXT_OPTION("on", 0, on, "At the end of this day, instead of now", "DATE"),
                       POOL_FILTER_OPTIONS(filter)),
    .has_csv = true,
    .run = run,
};
