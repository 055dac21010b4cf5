#include "cli/filter.h"
#include "cli/frame/list.h"

enum {
    GAUGE_WIDTH = 10,
    EXPLAINED_POOLS_MAX = 10,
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

static char *state_words(const json_t *pool) {
    static const char *const words[][2] = {{"no_grant", ": no grant"},
                                           {"not_started", ": starts "},
                                           {"draws_above", ", no budget of its own"},
                                           {"ended", ": ended "},
                                           {"runs_out", ", runs out "},
                                           {"runs_out_above", ", the hours above it run out "},
                                           {"cap_runs_out", ", member's cap runs out "}};
    const json_t *outlook = json_object_get(pool, "outlook");
    const char *state = json_get_text(pool, "state"), *code = json_get_text(outlook, "code"),
               *day = json_get_text(outlook, "on");
    if (g_strcmp0(code, "stopped") == 0) {
        const char *cause = json_string_value(json_at(pool, "stop.cause"));
        if (g_strv_contains((const char *[]){"closed", "suspended", NULL}, cause))
            return g_strdup(cause);
        return g_strdup(json_is_true(json_at(pool, "stop.in_force")) ? "stopped" : "not allowed");
    }
    if (g_strcmp0(code, "expires") == 0) {
        g_autofree char *amount = cell_at(outlook, "amount", CELL_AMOUNT);
        return g_strdup_printf("%s, %s will go unused by %s", state, amount, day);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        if (g_strcmp0(code, words[i][0]) == 0)
            return g_strconcat(state, words[i][1], day, NULL);
    return g_strdup(state);
}

static char *kind_words(const json_t *pool) {
    return json_get_flag(pool, "is_budget") ? g_strdup("budget") : NULL;
}

static bool only_pays(const json_t *pool) {
    return json_get_flag(pool, "billed") && !json_get_text(pool, "period_starts");
}

/* An account that draws on the hours above it, or pays for all, has none of its own: a 0 would mislead. */
static char *own_amount(const json_t *pool, const char *name) {
    bool draws_above =
        json_is_object(json_object_get(pool, "limited_by")) && !json_get_flag(pool, "is_budget");
    return draws_above || only_pays(pool) ? NULL : cell_at(pool, name, CELL_AMOUNT);
}

static char *granted(const json_t *pool) {
    return own_amount(pool, "granted");
}

static char *used(const json_t *pool) {
    return cell_at(pool, only_pays(pool) ? "billable" : "used", CELL_AMOUNT);
}

static char *left(const json_t *pool) {
    return own_amount(pool, "remaining");
}

static const Column columns[] = {
    {"ACCOUNT", "account"},
    {"RESOURCE", "resource"},
    {"KIND", .optional = true, .format = kind_words},
    {"GRANTED", .kind = CELL_AMOUNT, .format = granted},
    {"USED", .kind = CELL_AMOUNT, .format = used},
    {"LEFT", .kind = CELL_AMOUNT, .format = left},
    {"BILLABLE THIS MONTH", "billable_in_month", CELL_AMOUNT, .optional = true},
    {"RESERVED", "reserved", CELL_AMOUNT, .optional = true},
    {"UNRELEASED", "unreleased", CELL_AMOUNT, .optional = true},
    {"UNFUNDED", "unfunded", CELL_AMOUNT, .optional = true},
    {"SPENT", .optional = true, .format = gauge},
    {"ENDS", "period_ends", .optional = true},
    {"STATE", .format = state_words},
    {0},
};

/* What a reader must know to trust the table. */
typedef struct {
    bool has_reserved, has_unreleased, has_unfunded, has_payer, has_held, is_backfilling;
    int64_t stale_since; /* the earliest, or 0 */
    GString *details;    /* of the first pools that have any */
    int detailed_count;
} Caveats;

static void add_amount(GString *text, const json_t *pool, const char *path, const char *words) {
    g_autofree char *amount = cell_at(pool, path, CELL_AMOUNT);
    g_string_append_printf(text, " %s%s", amount, words);
}

static void add_dated(GString *text, const json_t *dated, const char *words) {
    add_amount(text, dated, "amount", words);
    g_string_append_printf(text, " %s.", json_get_text(dated, "on"));
}

/* What the pool's row does not show. */
static GString *details_of(const json_t *pool) {
    GString *text = g_string_new(NULL);
    g_autofree char *stop = stop_words(pool);
    if (stop)
        g_string_append_printf(text, " New jobs are %s.", stop);
    else if (amount_at(pool, "usable") < amount_at(pool, "available"))
        add_amount(text, pool, "usable", " can be used now.");
    const char *limiter = json_string_value(json_at(pool, "limited_by.account"));
    if (limiter && !stop) {
        g_string_append_printf(text, " It is limited by %s, which has", limiter);
        add_amount(text, pool, "limited_by.available", " available.");
    }
    if (amount_at(pool, "booked") > 0)
        add_amount(text, pool, "booked", " is needed for charges that are booked ahead.");
    if (json_is_object(json_object_get(pool, "cap"))) {
        add_amount(text, pool, "cap.used", " is used of the member's cap of");
        add_amount(text, pool, "cap.amount", ".");
    }
    const json_t *expiry = json_object_get(pool, "next_expiry"), *grant = json_object_get(pool, "next_grant");
    if (json_is_object(expiry) &&
        !json_equal(json_object_get(expiry, "on"), json_object_get(pool, "period_ends")))
        add_dated(text, expiry, " must be used by");
    if (json_is_object(grant))
        add_dated(text, grant, " more begins on");
    return text;
}

static void note_details(Caveats *caveats, const json_t *pool) {
    g_autoptr(GString) details = details_of(pool);
    if (details->len == 0 || caveats->detailed_count++ >= EXPLAINED_POOLS_MAX)
        return;
    g_string_append_printf(caveats->details, "%s%s %s:%s", caveats->details->len ? "\n" : "",
                           json_get_text(pool, "account"), json_get_text(pool, "resource"), details->str);
}

static void note_caveats(json_t *pool, void *data) {
    Caveats *caveats = data;
    note_details(caveats, pool);
    caveats->has_reserved |= amount_at(pool, "reserved") != 0;
    caveats->has_unreleased |= amount_at(pool, "unreleased") != 0;
    caveats->has_unfunded |= amount_at(pool, "unfunded") != 0;
    caveats->has_payer |= only_pays(pool);
    caveats->has_held |= json_get_integer(pool, "held_runs") > 0;
    caveats->is_backfilling |= json_get_flag(pool, "backfilling");
    const char *text = json_get_text(pool, "complete_through");
    int64_t through;
    if (json_get_flag(pool, "is_stale") && text && instant_parse(text, &through, NULL) &&
        (!caveats->stale_since || through < caveats->stale_since))
        caveats->stale_since = through;
}

static void print_caveats(const Caveats *caveats) {
    if (caveats->details->len > 0) {
        putchar('\n');
        print_lines(stdout, "", "%s", caveats->details->str);
    }
    g_autoptr(GString) notes = g_string_new(NULL);
    if (caveats->detailed_count > EXPLAINED_POOLS_MAX)
        g_string_append(notes, "More pools have such details. Name an account to see them.\n");
    if (caveats->has_reserved)
        g_string_append(
            notes,
            "RESERVED is what the running jobs will take from LEFT if they reach their time limits.\n");
    if (caveats->has_unreleased)
        g_string_append(notes, "UNRELEASED is granted, but for later months.\n");
    if (caveats->has_unfunded)
        g_string_append(notes, "UNFUNDED was used on days with no grant, and no grant pays for it.\n");
    if (caveats->has_payer)
        g_string_append(notes, "For a billed pool with no grant, USED is all its billable usage so far.\n");
    if (caveats->has_held)
        g_string_append(
            notes, "Some runs could not be priced yet and are not counted: allot runs --held lists them.\n");
    if (caveats->is_backfilling)
        g_string_append(notes, "Earlier jobs are still being read, so USED may rise: see allot status.\n");
    if (caveats->stale_since) {
        g_autoptr(json_t) through = json_instant(caveats->stale_since);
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
    g_autoptr(GString) details = g_string_new(NULL);
    Caveats caveats = {.details = details};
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
