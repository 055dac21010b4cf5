/* Pools' balances, as the API shows them. */
#pragma once

#include "api/frame/above.h"
#include "api/frame/stops.h"
#include "api/routes/handler.h"
#include "lib/ledger/pools/caps.h"

/* The most urgent first. */
typedef enum {
    STANDING_EXHAUSTED,
    STANDING_STOPPED,
    STANDING_LOW,
    STANDING_EARLY,
    STANDING_EXPIRING,
    STANDING_UNFUNDED,
    STANDING_ACTIVE,
    STANDING_BILLED,
    STANDING_CLOSED,
    STANDING_COUNT
} Standing;

extern const char *const standing_names[];

/* A pool as one person sees it. It borrows from the account's state. */
typedef struct {
    const AccountState *account;
    const Pool *pool;
    Balance balance; /* with the open jobs */
    Stop stop;       /* only today */
    PathLimit limit;
    Day runs_out_above;      /* the day on which a pool above runs out, if that comes first; or DAY_NONE */
    Day ends_above;          /* the first day on which the grants of a pool above end, or DAY_NONE */
    const MemberCap *cap;    /* only today: the tightest on the path to the top, or NULL */
    const char *cap_account; /* the account above that sets it, or NULL */
    Day cap_runs_out_on;     /* the first of the user's caps to be reached, or DAY_NONE */
    Amount cap_left;
    Standing standing;
} PoolView;

/* The day on which its own hours or those above run out, or DAY_NONE. */
static inline Day pool_view_runs_out_on(const PoolView *view) {
    return MIN(view->balance.runs_out_on, view->runs_out_above);
}

/* `user` is 0 for nobody in particular. The route needs ROUTE_FRESHNESS. */
bool pool_view(Request *request, const AccountState *account, const Pool *pool, int32_t user, PoolView *view,
               GError **error);
json_t *pool_json(Request *request, const PoolView *view);

/* The pool that the path names. */
const Pool *path_pool(const Request *request, const AccountState *account, GError **error);

/* The person whose view the request is, or 0. */
int32_t pools_viewer(const Request *request);

/* An empty array for a page of those. */
json_t *pools_new_items(Request *request, Page *page);

/* Today's AccountState of each account with a pool that the caller may see, by name. */
GPtrArray *pools_visible_accounts(Request *request, GError **error);
