#include "lib/audit/comparison.h"

#include "lib/base/text.h"
#include "lib/ingest/scan.h"

#include <string.h>

struct Comparison {
    int64_t from, to, polled, last_end;
    GHashTable *accounts; /* from a folded name to its core-seconds of each CountKind */
};

Comparison *comparison_new(int64_t from, int64_t to, int64_t polled) {
    Comparison comparison = {from, to, polled,
                             .accounts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    return g_memdup2(&comparison, sizeof comparison);
}

void comparison_free(Comparison *comparison) {
    if (!comparison)
        return;
    g_hash_table_unref(comparison->accounts);
    g_free(comparison);
}

void comparison_add(Comparison *comparison, const char *account, CountKind kind, int64_t core_s) {
    if (core_s == 0)
        return;
    g_autofree char *name = name_fold(account ? account : "");
    Amount *counts = g_hash_table_lookup(comparison->accounts, name);
    if (!counts) {
        counts = g_new0(Amount, COUNT_KINDS);
        g_hash_table_insert(comparison->accounts, g_steal_pointer(&name), counts);
    }
    counts[kind] += core_s;
}

/* Time in which a run was suspended is spread evenly, as charges are. */
static int64_t core_seconds(const Comparison *comparison, const Run *run) {
    int64_t from = run_billed_from(run), to = run_is_finished(run) ? run->end : comparison->to;
    int64_t within_s = MIN(to, comparison->to) - MAX(from, comparison->from);
    if (!run_has_started(run) || within_s <= 0 || run->cpus <= 0)
        return 0;
    int64_t billed_s = run_is_finished(run) ? run_billed_seconds(run) : to - from;
    return (int64_t)amount_scale((Amount)run->cpus * billed_s, within_s, to - from);
}

void comparison_add_record(Comparison *comparison, const Run *run) {
    bool is_polled = run_is_finished(run) && run->end <= comparison->polled;
    comparison_add(comparison, run->account, is_polled ? COUNT_OF_RECORDS : COUNT_OF_RUNNING,
                   core_seconds(comparison, run));
}

static bool count_page(G_GNUC_UNUSED Ingest *ingest, const GArray *runs, G_GNUC_UNUSED const DbRows *page,
                       void *context, G_GNUC_UNUSED GError **error) {
    Comparison *comparison = context;
    for (guint i = 0; i < runs->len; i++) {
        const StoredRun *stored = &g_array_index(runs, StoredRun, i);
        const Run *run = &stored->run;
        if ((stored->marks & MARK_TWIN) || (run->flags & RUN_RESERVATION_DAY) ||
            run->end > comparison->polled)
            continue;
        int64_t core_s = core_seconds(comparison, run);
        comparison_add(comparison, run->account, COUNT_OF_LEDGER, core_s);
        if (stored->charge_count == 0)
            comparison_add(comparison, run->account,
                           stored->marks & MARK_HELD ? COUNT_OF_HELD : COUNT_OF_FREE, core_s);
        comparison->last_end = MAX(comparison->last_end, run->end);
    }
    return true;
}

static bool scan_runs(Db *db, void *scan, GError **error) {
    return ingest_scan(db, scan, error);
}

bool comparison_add_ledger(Comparison *comparison, Db *db, int32_t cluster, Watch *watch, int64_t *last_end,
                           GError **error) {
    RunScan scan = {RUN_FILTER_ALL, .watch = watch, .visit = count_page, .context = comparison};
    scan.filter.cluster = cluster;
    scan.filter.running_from = comparison->from;
    scan.filter.running_to = comparison->to;
    scan.filter.includes_dismissed = true;
    bool is_read = db_transact(db, DB_COMMIT, scan_runs, &scan, error);
    *last_end = MAX(*last_end, comparison->last_end);
    return is_read;
}

static json_t *hours(Amount core_s) {
    return json_amount(core_s * (AMOUNT_ONE / 3600));
}

/* The four differences add up to sreport's figure less the ledger's. */
static json_t *counts_json(const Amount *of) {
    Amount by_records = of[COUNT_OF_RECORDS] + of[COUNT_OF_RUNNING] + of[COUNT_OF_RESERVATIONS];
    return json_pack("{so so so so so so so so}", "allot", hours(of[COUNT_OF_LEDGER]), "free",
                     hours(of[COUNT_OF_FREE]), "held", hours(of[COUNT_OF_HELD]), "sreport",
                     hours(of[COUNT_OF_SREPORT]), "running", hours(of[COUNT_OF_RUNNING]), "reservations",
                     hours(of[COUNT_OF_RESERVATIONS]), "missing",
                     hours(of[COUNT_OF_RECORDS] - of[COUNT_OF_LEDGER]), "rollup",
                     hours(of[COUNT_OF_SREPORT] - by_records));
}

json_t *comparison_json(const Comparison *comparison) {
    g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(comparison->accounts), (GCompareFunc)strcmp);
    json_t *items = json_array();
    static const Amount none[COUNT_KINDS];
    Amount total[COUNT_KINDS] = {0};
    for (const GList *name = names; name; name = name->next) {
        const Amount *counts = g_hash_table_lookup(comparison->accounts, name->data);
        for (int kind = 0; kind < COUNT_KINDS; kind++)
            total[kind] += counts[kind];
        if (memcmp(counts, none, sizeof none) != 0)
            json_array_append_new(items, json_pack("{so so}", "account", json_text(name->data), "core_hours",
                                                   counts_json(counts)));
    }
    return json_pack("{so so so so}", "from", json_instant(comparison->from), "to",
                     json_instant(comparison->to), "core_hours", counts_json(total), "items", items);
}
