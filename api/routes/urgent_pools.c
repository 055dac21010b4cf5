/* Pools, the most urgent first. No table holds that order, so it comes from the balances. */
#include "api/routes/pools.h"

#include <string.h>

typedef enum {
    STANDING_EXHAUSTED,
    STANDING_LOW,
    STANDING_EARLY,
    STANDING_UNFUNDED,
    STANDING_ACTIVE,
    STANDING_COUNT
} Standing;

static const char *const standing_names[] = {"exhausted", "low", "early", "unfunded", "active", NULL};

enum {
    SHARE_STEPS = 1000000000
};

typedef struct {
    char *key; /* sorts as text */
    const AccountState *account;
    const Pool *pool;
} Ranked;

typedef struct {
    const char *after, *standing;
    char *search;
    GArray *ranked;
    json_int_t counts[STANDING_COUNT];
    json_t *units;
} Ranking;

static Standing standing_of(const Balance *balance) {
    static const Standing standings[] = {[POOL_UNFUNDED] = STANDING_UNFUNDED,
                                         [POOL_ACTIVE] = STANDING_ACTIVE,
                                         [POOL_LOW] = STANDING_LOW,
                                         [POOL_EXHAUSTED] = STANDING_EXHAUSTED};
    bool is_early = balance->state == POOL_ACTIVE && balance->runs_out_on != DAY_NONE;
    return is_early ? STANDING_EARLY : standings[balance->state];
}

/* By standing, then the day on which it runs out, then the share that is unused. */
static char *key_of(const AccountState *account, const Pool *pool) {
    const Balance *balance = &pool->balance;
    Amount unused = MAX(balance->granted - balance->used, 0);
    return g_strdup_printf("%d %010d %010d %s\t%s", standing_of(balance), balance->runs_out_on,
                           unused ? (int)(unused * SHARE_STEPS / balance->granted) : 0, account->name,
                           pool->name);
}

static void rank_account(Ranking *ranking, const AccountState *account) {
    g_autofree char *name = ranking->search ? g_utf8_casefold(account->name, -1) : NULL;
    bool matches = !name || strstr(name, ranking->search);
    for (const Pool *pool = account->pools; pool < account->pools + account->pool_count; pool++) {
        Standing standing = standing_of(&pool->balance);
        ranking->counts[standing]++;
        if (!json_object_get(ranking->units, pool->name))
            json_object_set_new(ranking->units, pool->name, json_text(pool->unit));
        if (!matches || (ranking->standing && !g_str_equal(ranking->standing, standing_names[standing])))
            continue;
        g_autofree char *key = key_of(account, pool);
        if (g_strcmp0(key, ranking->after) > 0)
            g_array_append_vals(ranking->ranked, &(Ranked){g_steal_pointer(&key), account, pool}, 1);
    }
}

static int compare_ranked(const void *left, const void *right) {
    return strcmp(((const Ranked *)left)->key, ((const Ranked *)right)->key);
}

static void clear_ranked(void *ranked) {
    g_free(((Ranked *)ranked)->key);
}

static json_t *page_of_ranked(const Request *request, Page *page, GArray *ranked) {
    g_array_sort(ranked, compare_ranked);
    const Ranked *first = (const Ranked *)ranked->data;
    guint count = MIN(ranked->len, (guint)page->limit);
    json_t *items = pools_new_items(request, page);
    for (guint i = 0; i < count; i++)
        json_array_append_new(items, pool_json(request, first[i].account, first[i].pool));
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
    Ranking ranking = {page->after, field_text(request->query, "standing"), folded, ranked,
                       .units = json_object()};
    for (guint i = 0; i < accounts->len; i++)
        rank_account(&ranking, accounts->pdata[i]);
    json_t *counts = json_object();
    for (Standing standing = 0; standing < STANDING_COUNT; standing++)
        json_object_set_new(counts, standing_names[standing], json_integer(ranking.counts[standing]));
    page->beside = json_pack("{so so}", "standings", counts, "units", ranking.units);
    return page_of_ranked(request, page, ranked);
}

const Route urgent_pool_routes[] = {
    {"GET", "/v1/pools/by-urgency", FOR_VIEWERS, .flags = ROUTE_FRESHNESS, .list = list_urgent_pools,
     .query = FIELDS({"standing", FIELD_CHOICE, .choices = standing_names}, {"search", FIELD_TEXT})},
    {0},
};
