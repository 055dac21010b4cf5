#include "lib/audit/audit.h"

#include "lib/audit/checks.h"
#include "lib/ingest/scan.h"
#include "lib/ledger/runs/totals.h"
#include "lib/pricing/spread.h"

typedef struct {
    Watch *watch;
    Differences differences;
    GArray *totals; /* of TotalChange, not yet handed to the database */
    json_int_t runs, unpriced;
} Audit;

static void differ(Audit *audit, const Ingest *ingest, const StoredRun *run, const char *kind,
                   const char *stored, const char *expected) {
    g_autofree char *subject = audit_run_subject(ingest->cluster->name, run->key);
    differences_add(&audit->differences, kind, subject, stored, expected);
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
    /* These pay nothing, whatever their tariff would make of them by now. */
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

static void hand_over(Db *db, Audit *audit) {
    audit_recount(db, audit->totals);
    g_array_set_size(audit->totals, 0);
}

static bool audit_page(Ingest *ingest, const GArray *runs, G_GNUC_UNUSED const DbRows *page, void *context,
                       GError **error) {
    Audit *audit = context;
    for (guint i = 0; i < runs->len; i++) {
        const StoredRun *stored = &g_array_index(runs, StoredRun, i);
        if (!check_price(ingest, audit, stored, error))
            return false;
        Day last_day = run_last_day(&stored->run, ingest->zone);
        if (last_day != stored->last_day)
            differ(audit, ingest, stored, "day", day_text(stored->last_day).s, day_text(last_day).s);
        ingest_add_totals(ingest, stored, 1, audit->totals);
        if (audit->totals->len >= 5 * PAGE_RUNS)
            hand_over(ingest->db, audit);
    }
    audit->runs += runs->len;
    return true;
}

static bool audit_snapshot(Db *db, void *context, GError **error) {
    Audit *audit = context;
    RunScan scan = {.filter = RUN_FILTER_ALL, .watch = audit->watch, .visit = audit_page, .context = audit};
    scan.filter.has_set_aside = true;
    if (!ingest_scan(db, &scan, error))
        return false;
    hand_over(db, audit);
    return audit_compare(db, &audit->differences, audit->watch->stop, error);
}

json_t *audit_ledger(Db *db, Watch *watch, GError **error) {
    g_autoptr(json_t) listed = json_array();
    g_autoptr(GArray) totals = g_array_new(FALSE, FALSE, sizeof(TotalChange));
    Audit audit = {watch, {listed}, totals};
    int64_t now = instant_now();
    if (!audit_begin(db, error) || !db_transact(db, DB_SNAPSHOT, audit_snapshot, &audit, error) ||
        !audit_end(db, error))
        return NULL;
    return json_pack("{so sI sI sI sO}", "at", json_instant(now), "runs", audit.runs, "skipped",
                     audit.unpriced, "difference_count", (json_int_t)audit.differences.count, "differences",
                     listed);
}
