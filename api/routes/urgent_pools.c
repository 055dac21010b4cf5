/* Pools, the most urgent first. No table holds that order, so it comes from the balances. */
#include "api/routes/pools.h"

#include <string.h>

enum {
    SHARE_STEPS = 1000000000,
    WITHIN_DAYS_MAX = 3660,
};

typedef struct {
    char *key; /* sorts as text */
    PoolView view;
} Ranked;

typedef struct {
    Request *request;
    const char *after, *standing;
    char *search;
    Day runs_out_by; /* or DAY_NONE */
    GArray *ranked;
    json_int_t counts[STANDING_COUNT];
    json_t *units;
} Ranking;

/* The day on which a pool that has hours runs out of them, or its grants end with none to follow. */
static Day last_funded_day(const PoolView *view) {
    const Balance *balance = &view->balance;
    if (view->standing == STANDING_CLOSED || (balance->remaining <= 0 && view->runs_out_above == DAY_NONE))
        return DAY_NONE;
    return MIN(pool_view_runs_out_on(view), balance->funded_through);
}

/* By standing, then the day on which it runs out, then the share that is unused. A list of those that run
 * out soon is by that day alone. */
static char *key_of(const Ranking *ranking, const PoolView *view) {
    const Balance *balance = &view->balance;
    bool is_by_day = ranking->runs_out_by != DAY_NONE;
    Amount unused = MAX(balance->granted - balance->used, 0);
    return g_strdup_printf("%d %010d %010d %s\t%s", is_by_day ? 0 : (int)view->standing,
                           is_by_day ? last_funded_day(view) : pool_view_runs_out_on(view),
                           unused ? (int)(unused * SHARE_STEPS / balance->granted) : 0, view->account->name,
                           view->pool->name);
}

static bool is_wanted(const Ranking *ranking, const PoolView *view) {
    if (ranking->standing && !g_str_equal(ranking->standing, standing_names[view->standing]))
        return false;
    return last_funded_day(view) <= ranking->runs_out_by;
}

static bool rank_account(Ranking *ranking, const AccountState *account, GError **error) {
    g_autofree char *name = ranking->search ? g_utf8_casefold(account->name, -1) : NULL;
    bool matches = !name || strstr(name, ranking->search);
    for (const Pool *pool = account->pools; pool < account->pools + account->pool_count; pool++) {
        PoolView view;
        if (!pool_view(ranking->request, account, pool, pools_viewer(ranking->request), &view, error))
            return false;
        ranking->counts[view.standing]++;
        if (!json_object_get(ranking->units, pool->name))
            json_object_set_new(ranking->units, pool->name, json_text(pool->unit));
        if (!matches || !is_wanted(ranking, &view))
            continue;
        g_autofree char *key = key_of(ranking, &view);
        if (g_strcmp0(key, ranking->after) > 0)
            g_array_append_vals(ranking->ranked, &(Ranked){g_steal_pointer(&key), view}, 1);
    }
    return true;
}

static int compare_ranked(const void *left, const void *right) {
    return strcmp(((const Ranked *)left)->key, ((const Ranked *)right)->key);
}

static void clear_ranked(void *ranked) {
    g_free(((Ranked *)ranked)->key);
}

static json_t *page_of_ranked(Request *request, Page *page, GArray *ranked) {
    g_array_sort(ranked, compare_ranked);
    const Ranked *first = (const Ranked *)ranked->data;
    guint count = MIN(ranked->len, (guint)page->limit);
    json_t *items = pools_new_items(request, page);
    for (guint i = 0; i < count; i++)
        json_array_append_new(items, pool_json(request, &first[i].view));
    page->next = count < ranked->len ? g_strdup(first[count - 1].key) : NULL;
    return items;
}

static json_t *list_urgent_pools(Request *request, Page *page, GError **error) {
    g_autoptr(GPtrArray) accounts = pools_visible_accounts(request, error);
    if (!accounts)
        return NULL;
    const char *search = field_text(request->query, "search");
    g_autofree char *folded = search ? g_utf8_casefold(search, -1) : NULL;
    g_autoptr(GArray) ranked = g_array_new(FALSE, FALSE, sizeof(Ranked));
    g_array_set_clear_func(ranked, clear_ranked);
    g_autoptr(json_t) units = json_object();
    Day within = (Day)field_integer(request->query, "runs_out_within", -1);
    Ranking ranking = {request,
                       page->after,
                       field_text(request->query, "standing"),
                       folded,
                       within < 0 ? DAY_NONE : request->today + within,
                       ranked,
                       .units = units};
    for (guint i = 0; i < accounts->len; i++)
        if (!rank_account(&ranking, accounts->pdata[i], error))
            return NULL;
    json_t *counts = json_object();
    for (Standing standing = 0; standing < STANDING_COUNT; standing++)
        json_object_set_new(counts, standing_names[standing], json_integer(ranking.counts[standing]));
    page->beside = json_pack("{so sO}", "standings", counts, "units", ranking.units);
    return page_of_ranked(request, page, ranked);
}

const Route urgent_pool_routes[] = {
    {"GET", "/v1/pools/by-urgency", FOR_VIEWERS, .flags = ROUTE_FRESHNESS, .list = list_urgent_pools,
     .query = FIELDS({"standing", FIELD_CHOICE, .choices = standing_names}, {"search", FIELD_TEXT},
                     {"runs_out_within", FIELD_INTEGER, .most = WITHIN_DAYS_MAX})},
    {0},
};
