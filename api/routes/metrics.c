/* /metrics, in Prometheus's text format. */
#include "api/frame/request_metrics.h"
#include "api/routes/pools.h"
#include "sql/api/metrics.sql.h"

typedef struct {
    const char *name, *help;
    size_t offset; /* of a pool's amount in its Balance */
} Gauge;

static const Gauge pool_gauges[] = {
    {"allot_pool_granted", "The live grants, in the resource's unit.", offsetof(Balance, granted)},
    {"allot_pool_used", "What was drawn on the live grants, plus any debt.", offsetof(Balance, used)},
    {"allot_pool_remaining", "What can be spent today; negative in debt.", offsetof(Balance, remaining)},
    {"allot_pool_reserved", "What the running jobs will cost at their time limits.",
     offsetof(Balance, reserved)},
};

static const Gauge cluster_gauges[] = {
    {"allot_cluster_lag_seconds", "Every run that ended longer ago than this has been read."},
    {"allot_cluster_failing", "1 where the last poll failed."},
    {"allot_cluster_failing_duties", "Periodic work, other than polling, that last failed."},
    {"allot_cluster_enforcement_failing", "1 where the last pass of enforcement failed."},
    {"allot_cluster_reload_failing", "1 where the last reload kept the old tariff."},
    {"allot_cluster_runs", "Runs stored."},
    {"allot_cluster_held_runs", "Runs that cannot be charged until the tariff or the record is fixed."},
    {"allot_cluster_changed_runs",
     "Runs whose records changed after they were charged, and that wait for an admin."},
};

static void write_heading(GString *text, const Gauge *gauge) {
    g_string_append_printf(text, "# HELP %s %s\n# TYPE %s gauge\n", gauge->name, gauge->help, gauge->name);
}

static void add_label(GString *labels, const char *name, const char *value) {
    g_string_append_printf(labels, "%s%s=\"", labels->len ? "," : "", name);
    for (; *value; value++) {
        if (*value == '\\' || *value == '"' || *value == '\n')
            g_string_append_c(labels, '\\');
        g_string_append_c(labels, *value == '\n' ? 'n' : *value);
    }
    g_string_append_c(labels, '"');
}

static void write_sample(GString *text, const Gauge *gauge, const GString *labels, const char *value) {
    const char *parts[] = {gauge->name, "{", labels->str, "} ", value, "\n"};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        g_string_append(text, parts[i]);
}

/* A gauge's samples must be adjacent, so each gauge has its own buffer. */
static void write_account(const Request *request, const AccountState *account, GString *const *texts) {
    for (const Pool *pool = account->pools; pool < account->pools + account->pool_count; pool++) {
        Balance balance = pool_balance(pool, request->now, request->service->zone);
        g_autoptr(GString) labels = g_string_sized_new(100);
        add_label(labels, "account", account->name);
        add_label(labels, "resource", pool->name);
        if (account->above)
            add_label(labels, "counted_above", "true");
        for (size_t i = 0; i < G_N_ELEMENTS(pool_gauges); i++)
            write_sample(texts[i], &pool_gauges[i], labels,
                         amount_text(G_STRUCT_MEMBER(Amount, &balance, pool_gauges[i].offset)).s);
    }
}

static bool write_pools(Request *request, GString *text, GError **error) {
    g_autoptr(GPtrArray) accounts = pools_visible_accounts(request, error);
    if (!accounts)
        return false;
    GString *texts[G_N_ELEMENTS(pool_gauges)];
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        write_heading(texts[i] = g_string_new(NULL), &pool_gauges[i]);
    for (guint i = 0; i < accounts->len; i++)
        write_account(request, accounts->pdata[i], texts);
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_string_append(text, texts[i]->str);
        g_string_free(texts[i], TRUE);
    }
    return true;
}

static bool write_clusters(Request *request, GString *text, GError **error) {
    g_autoptr(DbRows) rows = db_query(request->db, error, sql_measure_clusters, DB_DAY(request->today));
    for (int i = 0; rows && i < (int)G_N_ELEMENTS(cluster_gauges); i++) {
        write_heading(text, &cluster_gauges[i]);
        for (int row = 0; row < db_count(rows); row++) {
            g_autoptr(GString) labels = g_string_new(NULL);
            add_label(labels, "cluster", db_text(rows, row, 0));
            if (!db_is_null(rows, row, i + 1))
                write_sample(text, &cluster_gauges[i], labels, db_text(rows, row, i + 1));
        }
    }
    return rows;
}

static bool write_resources(Request *request, GString *text, GError **error) {
    static const Gauge info = {"allot_cluster_resource_info", "1 for each resource that a cluster charges."};
    g_autoptr(DbRows) rows = db_query(request->db, error, sql_charged_resources);
    write_heading(text, &info);
    for (int row = 0; rows && row < db_count(rows); row++) {
        g_autoptr(GString) labels = g_string_new(NULL);
        add_label(labels, "cluster", db_text(rows, row, 0));
        add_label(labels, "resource", db_text(rows, row, 1));
        write_sample(text, &info, labels, "1");
    }
    return rows;
}

static json_t *get_metrics(Request *request, GError **error) {
    g_autoptr(GString) text = g_string_new(NULL);
    if (!write_pools(request, text, error))
        return NULL;
    if (caller_sees_everything(&request->caller)) {
        if (!write_clusters(request, text, error) || !write_resources(request, text, error))
            return NULL;
        request_metrics_write(text);
    }
    return reply_bytes(request, "text/plain; version=0.0.4; charset=utf-8",
                       g_string_free_to_bytes(g_steal_pointer(&text)));
}

const Route metrics_routes[] = {
    {"GET", "/metrics", FOR_STAFF | FOR_LIMITED, get_metrics},
    {0},
};
