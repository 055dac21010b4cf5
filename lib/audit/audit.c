#include "lib/audit/audit.h"

#include "lib/audit/doubts.h"
#include "lib/ingest/scan.h"
#include "lib/ledger/runs/totals.h"
#include "lib/pricing/spread.h"
#include "sql/audit/branches.sql.h"
#include "sql/audit/checks.sql.h"
#include "sql/audit/invoices.sql.h"

enum {
    DIFFERENCES_LISTED_MAX = 1000
};

typedef struct {
    Watch *watch;
    json_t *differences; /* the first ones */
    json_int_t difference_count;
    Doubts *doubts;
    GArray *totals; /* of TotalChange, not yet written to the table `recounted` */
    json_int_t runs, unpriced;
} Audit;

static void add_difference(Audit *audit, const char *kind, const char *subject, const char *stored,
                           const char *expected) {
    if (audit->difference_count++ < DIFFERENCES_LISTED_MAX)
        json_array_append_new(audit->differences,
                              json_pack("{ss so so so}", "kind", kind, "subject", json_text(subject),
                                        "stored", json_text(stored), "expected", json_text(expected)));
}

static char *run_subject(const char *cluster, RunKey key) {
    return g_strdup_printf("job %s of %s on %s", job_id_text(key.job, false).s, instant_text(key.time).s,
                           cluster);
}

static void differ(Audit *audit, const Ingest *ingest, const StoredRun *run, const char *kind,
                   const char *stored, const char *expected) {
    g_autofree char *subject = run_subject(ingest->cluster->name, run->key);
    add_difference(audit, kind, subject, stored, expected);
}

static char *price_text(const StoredRun *run) {
    if (run->charge_count == 0)
        return run->hold_reason ? g_strconcat("held: ", run->hold_reason, NULL) : g_strdup("no charge");
    GString *text = g_string_new(NULL);
    for (int i = 0; i < run->charge_count; i++) {
        Amount amount = run->charges[i].amount;
        g_string_append_printf(text, "%s%s %s", i ? ", " : "", amount_text(amount).s,
                               run->charges[i].resource);
        /* Six places can hide a difference. */
        if (amount * 1000000 % AMOUNT_ONE != 0)
            g_string_append_printf(text, " (%s/%s)", amount_raw_text(amount).s,
                                   amount_raw_text(AMOUNT_ONE).s);
    }
    return g_string_free(text, FALSE);
}

static bool check_payer(Ingest *ingest, Audit *audit, const StoredRun *stored, const StoredRun *priced,
                        GError **error) {
    int32_t account = 0;
    if (!ingest_find_account(ingest, priced, &account, error))
        return false;
    if (account == stored->account || (priced->marks & MARK_HELD))
        return true;
    const Name *payer = stored->account ? names_want_id(ingest->names, NAME_ACCOUNT, stored->account) : NULL;
    if (!names_sync(ingest->names, ingest->db, false, error))
        return false;
    differ(audit, ingest, stored, "account", payer ? payer->key : "nobody", priced->bill_to);
    return true;
}

static bool check_price(Ingest *ingest, Audit *audit, const StoredRun *stored, GError **error) {
    StoredRun priced = *stored;
    /* These pay nothing, whatever their tariff would charge now. */
    if (stored->marks & (MARK_HELD | MARK_DISMISSED)) {
        priced.charge_count = 0;
    } else {
        Pricer *pricer = ingest_pricer(ingest, stored->tariff, error);
        if (!pricer)
            return false;
        audit->unpriced += !ingest_price_again(ingest, &priced, pricer);
    }
    if (!stored_runs_cost_alike(stored, &priced)) {
        g_autofree char *found = price_text(stored);
        g_autofree char *expected = price_text(&priced);
        differ(audit, ingest, stored, "charge", found, expected);
    }
    return check_payer(ingest, audit, stored, &priced, error);
}

/* Not queued: the totals of one page of long jobs would fill the memory. */
static bool write_totals(Db *db, Audit *audit, GError **error) {
    g_autoptr(DbTable) rows = totals_table(audit->totals);
    g_array_set_size(audit->totals, 0);
    return db_exec(db, error, sql_recount, DB_TABLE(rows));
}

static bool audit_page(Ingest *ingest, const GArray *runs, G_GNUC_UNUSED const DbRows *page, void *context,
                       GError **error) {
    Audit *audit = context;
    for (guint i = 0; i < runs->len; i++) {
        const StoredRun *stored = &g_array_index(runs, StoredRun, i);
        if (!check_price(ingest, audit, stored, error) ||
            !doubts_check_run(audit->doubts, ingest, stored, error))
            return false;
        Day last_day = run_last_day(&stored->run, ingest->zone);
        if (last_day != stored->last_day)
            differ(audit, ingest, stored, "day", day_text(stored->last_day).s, day_text(last_day).s);
        ingest_add_totals(ingest, stored, 1, audit->totals);
        if (audit->totals->len >= 5 * PAGE_RUNS && !write_totals(ingest->db, audit, error))
            return false;
    }
    audit->runs += runs->len;
    return true;
}

/* The comparisons of one table with another, which the database makes. */
typedef struct {
    const char *kind;
    const Sql *sql;
    bool names_runs;
} Check;

static const Check checks[] = {
    {"refund", &sql_audit_refunds, true},
    {"move", &sql_audit_moves, true},
    {"held", &sql_audit_held_runs, true},
    {"run_count", &sql_audit_run_counts},
    {"grant", &sql_audit_grants},
    {"manual_charge", &sql_audit_manual_charges},
    {"opening", &sql_audit_openings},
    {"price", &sql_audit_prices},
    {"invoice", &sql_audit_invoices},
    {"closing", &sql_audit_closings},
    {"pool", &sql_audit_pools},
    {"pool_day", &sql_audit_pool_totals},
    {"parent", &sql_audit_parents},
    {"branch_link", &sql_audit_branch_links},
    {"branch_day", &sql_audit_branch_days},
    {"usage_day", &sql_audit_usage_days},
    {"cluster_day", &sql_audit_cluster_days},
    {"activity_month", &sql_audit_activity_months},
};

static char *subject_of(Db *db, const Check *check, const DbRows *rows, int row, GError **error) {
    if (!check->names_runs)
        return g_strdup(db_text(rows, row, 0));
    RunKey key = {db_id(rows, row, "cluster"), db_int(rows, row, "job"), db_int(rows, row, "key_time")};
    g_autoptr(Cluster) cluster = cluster_get(db, key.cluster, error);
    return cluster ? run_subject(cluster->name, key) : NULL;
}

static bool make_check(Db *db, const Check *check, Audit *audit, GError **error) {
    g_autoptr(DbRows) rows = db_query(db, error, *check->sql, DB_INT(DIFFERENCES_LISTED_MAX));
    if (!rows)
        return false;
    /* Each query ends with these three columns. */
    int total = db_column_count(rows) - 1, expected = total - 1, stored = total - 2;
    for (int row = 0; row < db_count(rows); row++) {
        g_autofree char *subject = subject_of(db, check, rows, row, error);
        if (!subject)
            return false;
        add_difference(audit, check->kind, subject, db_text(rows, row, stored), db_text(rows, row, expected));
    }
    if (db_count(rows) > 0)
        audit->difference_count += db_int(rows, 0, total) - db_count(rows);
    return true;
}

static bool audit_snapshot(Db *db, void *context, GError **error) {
    Audit *audit = context;
    RunScan scan = {.filter = RUN_FILTER_ALL, .watch = audit->watch, .visit = audit_page, .context = audit};
    scan.filter.includes_dismissed = true;
    if (!ingest_scan(db, &scan, error) || !write_totals(db, audit, error))
        return false;
    db_queue(db, sql_recount_manual_charges);
    db_queue(db, sql_recount_deleted_runs);
    for (size_t i = 0; i < G_N_ELEMENTS(checks); i++) {
        if (*audit->watch->stop)
            return fail(error, ERROR_UNAVAILABLE, "stopped", "allotd is stopping");
        if (!make_check(db, &checks[i], audit, error))
            return false;
    }
    if (!doubts_find_openings(audit->doubts, db, error))
        return false;
    return doubts_find_duplicates(audit->doubts, db, audit->watch->stop, error);
}

json_t *audit_ledger(Db *db, Watch *watch, GError **error) {
    g_autoptr(json_t) listed = json_array();
    g_autoptr(GArray) totals = g_array_new(FALSE, FALSE, sizeof(TotalChange));
    g_autoptr(Doubts) doubts = doubts_new();
    Audit audit = {watch, listed, .doubts = doubts, .totals = totals};
    int64_t now = instant_now();
    /* A read-only snapshot may fill a temporary table, but cannot create or drop it. */
    if (!db_script(db, sql_start_audit.text, error) ||
        !db_transact(db, DB_SNAPSHOT, audit_snapshot, &audit, error) ||
        !db_script(db, sql_end_audit.text, error))
        return NULL;
    json_t *reply =
        json_pack("{so sI sI sI sO}", "at", json_instant(now), "runs", audit.runs, "skipped", audit.unpriced,
                  "difference_count", audit.difference_count, "differences", listed);
    json_object_update_new(reply, doubts_json(doubts));
    return reply;
}
