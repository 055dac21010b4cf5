/* The whole centre on one page: what is granted, used and left, and the pools that need attention. */
#include "api/frame/above.h"
#include "api/routes/handler.h"
#include "lib/sheet/csv_rows.h"
#include "sql/api/awards.sql.h"

enum {
    DAYS_DEFAULT = 30,
    DAYS_MOST = 3660,
};

enum {
    COLUMN_ACCOUNT,
    COLUMN_VERSION,
    COLUMN_GROUPS,
    COLUMN_IS_CLOSED,
};

typedef struct {
    char *name; /* NULL for the accounts with no parent or no tag */
    const char *resource;
    json_int_t pools;
    Amount granted, used, remaining, unfunded, left_in_closed;
} Group;

typedef struct {
    Day on;
    int days;
    const char *resource;
    GTree *groups, *totals;
    GHashTable *groups_of; /* the names of each listed account's groups, by its id */
    json_t *idle, *running_out, *expiring, *unfunded;
} CentreReport;

static int compare_groups(const void *left, const void *right, G_GNUC_UNUSED void *unused) {
    const Group *a = left, *b = right;
    int order = g_strcmp0(a->name, b->name);
    return order ? order : strcmp(a->resource, b->resource);
}

static void group_free(void *pointer) {
    g_free(((Group *)pointer)->name);
    g_free(pointer);
}

/* How much of a pool the pools above it have already added to a group. */
typedef enum {
    COUNTED_NOT,
    COUNTED_AS_UNFUNDED, /* none of them has had a grant, so they hold all its usage as `unfunded` */
    COUNTED_WHOLLY,
} Counted;

static bool is_in_group(const json_t *groups, const char *name) {
    for (size_t i = 0; i < json_array_size(groups); i++)
        if (g_strcmp0(json_string_value(json_array_get(groups, i)), name) == 0)
            return true;
    return false;
}

/* `group` is a name, or JSON's null. NULL means the totals. */
static Counted counted_above(const CentreReport *report, const AccountAbove *above, const Pool *pool,
                             const json_t *group) {
    Counted counted = COUNTED_NOT;
    for (; above; above = above->next) {
        const json_t *groups = g_hash_table_lookup(report->groups_of, GINT_TO_POINTER(above->state->id));
        const Balance *balance = above_balance(above, pool->name);
        if (!groups || !balance || (group && !is_in_group(groups, json_string_value(group))))
            continue;
        if (balance->ever_granted || balance->ever_funded_above || balance->is_billed)
            return COUNTED_WHOLLY;
        counted = COUNTED_AS_UNFUNDED;
    }
    return counted;
}

static void add_to_group(GTree *groups, const char *name, const Pool *pool, bool is_closed, Counted counted) {
    Group *group = g_tree_lookup(groups, &(Group){(char *)name, pool->name});
    if (!group) {
        group = g_memdup2(&(Group){g_strdup(name), pool->name}, sizeof *group);
        g_tree_insert(groups, group, group);
    }
    group->pools++;
    if (counted == COUNTED_WHOLLY)
        return;
    group->granted += pool->balance.granted;
    group->used += pool->balance.used;
    group->unfunded += pool->balance.unfunded - (counted == COUNTED_AS_UNFUNDED ? pool->balance.usage : 0);
    /* Nobody can spend a closed account's hours. Its debt still counts. */
    Amount locked = is_closed ? MAX(pool->balance.remaining, 0) : 0;
    group->left_in_closed += locked;
    group->remaining += pool->balance.remaining - locked;
}

static json_t *group_json(const Group *group) {
    return json_pack("{so ss sI so so so so so}", "name", json_text(group->name), "resource", group->resource,
                     "pools", group->pools, "granted", json_amount(group->granted), "used",
                     json_amount(group->used), "remaining", json_amount(group->remaining), "unfunded",
                     json_amount(MAX(group->unfunded, 0)), "left_in_closed",
                     json_amount(group->left_in_closed));
}

static json_t *groups_json(GTree *groups) {
    json_t *items = json_array();
    for (GTreeNode *node = g_tree_node_first(groups); node; node = g_tree_node_next(node))
        json_array_append_new(items, group_json(g_tree_node_key(node)));
    return items;
}

static void add_finding(json_t *list, const AccountState *account, const Pool *pool) {
    const Balance *balance = &pool->balance;
    json_array_append_new(
        list,
        json_pack("{ss ss ss so so so so so so so}", "account", account->name, "resource", pool->name,
                  "state", pool_state_name(balance->state), "granted", json_amount(balance->granted),
                  "remaining", json_amount(balance->remaining), "last_used_on", json_day(pool->last_used_on),
                  "runs_out_on", json_day(balance->runs_out_on), "expires_on", json_day(balance->expires_on),
                  "expiring", json_amount(balance->expiring), "unfunded", json_amount(balance->unfunded)));
}

static void add_pool(CentreReport *report, const AccountState *account, const Pool *pool,
                     const AccountAbove *above, bool is_closed) {
    const json_t *groups = g_hash_table_lookup(report->groups_of, GINT_TO_POINTER(account->id));
    const Balance *balance = &pool->balance;
    add_to_group(report->totals, NULL, pool, is_closed, counted_above(report, above, pool, NULL));
    for (size_t i = 0; i < json_array_size(groups); i++)
        add_to_group(report->groups, json_string_value(json_array_get(groups, i)), pool, is_closed,
                     counted_above(report, above, pool, json_array_get(groups, i)));
    Day last_used = pool->last_used_on;
    if (balance->opening.amount > 0 && (last_used == DAY_NONE || last_used < balance->opening.through))
        last_used = balance->opening.through;
    Day since = report->on - report->days, soon = report->on + report->days;
    if (balance->state == POOL_UNFUNDED && balance->unfunded > 0 && last_used != DAY_NONE &&
        last_used > since)
        add_finding(report->unfunded, account, pool);
    if (is_closed)
        return;
    bool has_been_quiet = (last_used == DAY_NONE || last_used <= since) && balance->period_starts <= since;
    if (balance->remaining > 0 && has_been_quiet && pool->open->len == 0)
        add_finding(report->idle, account, pool);
    if (balance->runs_out_on <= soon || balance->state == POOL_LOW)
        add_finding(report->running_out, account, pool);
    if (balance->expires_on <= soon)
        add_finding(report->expiring, account, pool);
}

static void add_account(CentreReport *report, const AccountState *account, const AccountAbove *above,
                        bool is_closed) {
    for (const Pool *pool = account->pools; pool < account->pools + account->pool_count; pool++)
        if (!report->resource || g_str_equal(report->resource, pool->name))
            add_pool(report, account, pool, above, is_closed);
}

static json_t *groups_as_csv(Request *request, const json_t *groups) {
    g_autoptr(json_t) columns = group_json(&(Group){.resource = ""});
    GString *text = g_string_new(NULL);
    csv_add_header(text, columns);
    for (size_t i = 0; i < json_array_size(groups); i++)
        csv_add_row(text, columns, json_array_get(groups, i));
    return reply_bytes(request, CSV_MEDIA_TYPE, g_string_free_to_bytes(text));
}

static json_t *get_report(Request *request, GError **error) {
    const json_t *query = request->query;
    const char *by = field_is_given(query, "group_by") ? field_text(query, "group_by") : "account";
    Day on = field_day_or(query, "on", request->today);
    g_autoptr(DbRows) rows =
        db_query(request->db, error, sql_report_accounts, DB_SCOPE(request), DB_TEXT(by));
    g_autoptr(GPtrArray) accounts =
        rows ? account_states_of(request->service->accounts, request->db, rows, on, error) : NULL;
    if (!accounts)
        return NULL;
    g_autoptr(GTree) groups = g_tree_new_full(compare_groups, NULL, group_free, NULL);
    g_autoptr(GTree) totals = g_tree_new_full(compare_groups, NULL, group_free, NULL);
    g_autoptr(GHashTable) groups_of = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)json_decref);
    g_autofree const AccountAbove **above = g_new(const AccountAbove *, accounts->len);
    for (int row = 0; row < db_count(rows); row++) {
        g_hash_table_insert(groups_of, GINT_TO_POINTER(db_id(rows, row, COLUMN_ACCOUNT)),
                            db_json(rows, row, COLUMN_GROUPS));
        if (!above_find(request, accounts->pdata[row], &above[row], error))
            return NULL;
    }
    CentreReport report = {on,
                           (int)field_integer(query, "days", DAYS_DEFAULT),
                           field_text(query, "resource"),
                           groups,
                           totals,
                           groups_of,
                           json_array(),
                           json_array(),
                           json_array(),
                           json_array()};
    for (int row = 0; row < db_count(rows); row++)
        add_account(&report, accounts->pdata[row], above[row], db_bool(rows, row, COLUMN_IS_CLOSED));
    g_autoptr(json_t) reply = json_pack(
        "{so ss si so so so so so so}", "on", json_day(on), "group_by", by, "days", report.days, "totals",
        groups_json(totals), "groups", groups_json(groups), "idle", report.idle, "running_out",
        report.running_out, "expiring", report.expiring, "unfunded", report.unfunded);
    if (g_strcmp0(field_text(query, "format"), "csv") == 0)
        return groups_as_csv(request, json_object_get(reply, "groups"));
    return g_steal_pointer(&reply);
}

const Route report_routes[] = {
    {"GET", "/v1/report", FOR_STAFF | FOR_LIMITED, get_report, ROUTE_BULK,
     .query = FIELDS({"group_by", FIELD_CHOICE, CHOICES("account", "parent", "tag")}, {"on", FIELD_DAY},
                     {"resource", FIELD_NAME}, {"days", FIELD_INTEGER, .least = 1, .most = DAYS_MOST},
                     {"format", FIELD_CHOICE, CHOICES("json", "csv")})},
    {0},
};
