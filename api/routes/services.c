/* A person's accounts as Slurm has them, and their choice of a default one. */
#include "api/frame/stops.h"
#include "api/routes/tasks.h"
#include "lib/ledger/clusters.h"
#include "sql/api/services.sql.h"

enum {
    WAITING_CHANGES_MAX = 3
};

enum {
    SERVICE_ID,
    SERVICE_VERSION,
    SERVICE_RESOURCES,
    SERVICE_USER,
};

enum {
    CANDIDATE_CLUSTER,
    CANDIDATE_CLUSTER_NAME,
    CANDIDATE_SLURM_ACCOUNT,
    CANDIDATE_ACCOUNT,
    CANDIDATE_IS_ALLOWED,
};

static json_t *service_json(Request *request, int32_t cluster, const DbRows *rows, int row, GError **error) {
    AccountVersion account = {db_id(rows, row, SERVICE_ID), db_int(rows, row, SERVICE_VERSION)};
    g_autoptr(AccountState) state =
        account_state_get(request->service->accounts, request->db, account, request->today, error);
    if (!state)
        return NULL;
    g_autoptr(json_t) resources = db_json(rows, row, SERVICE_RESOURCES);
    g_autoptr(json_t) pools = json_array();
    for (size_t i = 0; i < json_array_size(resources); i++) {
        const json_t *resource = json_array_get(resources, i);
        StopQuery query = {cluster, (int32_t)json_get_integer(resource, "id"),
                           json_get_text(resource, "name"), db_id(rows, row, SERVICE_USER)};
        Stop stop = {0};
        if (!stop_find(request, state, query, &stop, error))
            return NULL;
        const Pool *pool = account_state_pool(state, query.resource_name);
        bool is_funded = pool && pool->balance.state != POOL_UNFUNDED;
        json_array_append_new(pools, json_pack("{ss so so so}", "resource", query.resource_name, "granted",
                                               is_funded ? json_amount(pool->balance.granted) : json_null(),
                                               "used", json_amount(pool ? pool->balance.used : 0), "stop",
                                               stop_json(state, stop)));
    }
    json_t *service = db_row_json(rows, row);
    json_object_set(service, "pools", pools);
    return service;
}

static json_t *list_services(Request *request, Page *page, GError **error) {
    const char *own = request->caller.user, *asked = field_text(request->query, "user");
    const char *user = asked ? asked : request->caller.person;
    if (!user)
        return fail_null(error, ERROR_INVALID, "no_user",
                         "this token belongs to no user: give the parameter user");
    if (own && !g_str_equal(user, own))
        return fail_null(error, ERROR_NOT_FOUND, "unknown_user", "you can see only your own accounts, as %s",
                         own);
    int32_t cluster;
    if (!cluster_find_id(request->db, field_text(request->query, "cluster"), &cluster, error))
        return NULL;
    g_autoptr(DbRows) rows = db_query(request->db, error, sql_list_services, DB_SCOPE(request), DB_TEXT(user),
                                      DB_ACCOUNT_FILTER(request), DB_ID(cluster));
    g_autoptr(json_t) items = json_array();
    for (int row = 0; rows && row < db_count(rows); row++)
        if (json_array_append_new(items, service_json(request, cluster, rows, row, error)) != 0)
            return NULL;
    page_add_columns(page, rows, COLUMNS("pools"));
    page->beside = json_pack("{ss}", "user", user);
    return rows ? page_of_items(page, items) : NULL;
}

static bool check_candidates(const DbRows *rows, const char *asked, GError **error) {
    if (db_count(rows) == 0)
        return fail(error, ERROR_NOT_FOUND, "unknown_account", "you belong to no account \"%s\" in Slurm",
                    asked);
    if (!db_bool(rows, 0, CANDIDATE_IS_ALLOWED))
        return fail(error, ERROR_CONFLICT, "not_allowed",
                    "cluster %s does not let users change their default account: ask its admins",
                    db_text(rows, 0, CANDIDATE_CLUSTER_NAME));
    g_autoptr(GString) choices = g_string_new(NULL);
    for (int row = 0; row < db_count(rows); row++)
        g_string_append_printf(choices, "%s%s on %s", row ? ", " : "",
                               db_text(rows, row, CANDIDATE_SLURM_ACCOUNT),
                               db_text(rows, row, CANDIDATE_CLUSTER_NAME));
    return db_count(rows) == 1 || fail(error, ERROR_INVALID, "ambiguous_account",
                                       "name one account and cluster of these: %s", choices->str);
}

static bool check_not_waiting(Request *request, int32_t cluster, GError **error) {
    g_autoptr(DbRows) count = db_query(request->db, error, sql_waiting_default_changes, DB_INT(cluster),
                                       DB_INT(request->caller.actor.user));
    return count && (db_int(count, 0, 0) < WAITING_CHANGES_MAX ||
                     fail(error, ERROR_CONFLICT, "still_waiting",
                          "your earlier changes are still waiting for Slurm: try again later"));
}

static json_t *set_default_account(Request *request, GError **error) {
    const char *asked = field_text(request->body, "account");
    int32_t named_cluster;
    if (!cluster_find_id(request->db, field_text(request->body, "cluster"), &named_cluster, error))
        return NULL;
    g_autoptr(DbRows) rows = db_query(request->db, error, sql_default_candidates, DB_SCOPE(request),
                                      DB_INT(request->caller.actor.user),
                                      DB_TEXT(request_folded(request, asked)), DB_ID(named_cluster));
    if (!rows || !check_candidates(rows, asked, error))
        return NULL;
    int32_t cluster = db_id(rows, 0, CANDIDATE_CLUSTER);
    if (!check_not_waiting(request, cluster, error))
        return NULL;
    request->account.id = db_id(rows, 0, CANDIDATE_ACCOUNT);
    json_t *parameters = json_pack("{ss}", "slurm_account", db_text(rows, 0, CANDIDATE_SLURM_ACCOUNT));
    return reply_with_entry(request, "default_account", parameters,
                            task_start(request, cluster, "set_default", parameters, error), error);
}

const Route service_routes[] = {
    {"GET", "/v1/services", FOR_VIEWERS, .flags = ROUTE_FRESHNESS, .list = list_services,
     .query = FIELDS({"user", FIELD_NAME}, {"account", FIELD_NAME}, {"cluster", FIELD_NAME})},
    {"POST", "/v1/default-account", FOR_MEMBER, set_default_account,
     .body = FIELDS({"account", FIELD_NAME, FIELD_REQUIRED}, {"cluster", FIELD_NAME}, OPTIONAL_REASON),
     .status = 202},
    {0},
};
