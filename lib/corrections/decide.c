#include "lib/corrections/decide.h"

#include "sql/corrections/corrections.sql.h"

typedef struct {
    Decision *decision;
    RunKey after;
    bool is_last;
} DecisionPage;

static bool decide_held(Ingest *ingest, Decision *decision, const StoredRun *stored, GError **error) {
    StoredRun revised = *stored;
    revised.marks &= ~(unsigned)(MARK_HELD | MARK_DISMISSED);
    revised.marks |= MARK_REVIEWED;
    if (!decision->accepts)
        revised.marks |= MARK_DISMISSED;
    else if (!ingest_price(ingest, &revised, ingest->cluster->tariff, error))
        return false;
    if ((revised.marks & MARK_HELD) && !(stored->marks & (MARK_TWIN | MARK_DISMISSED)))
        return fail(error, ERROR_CONFLICT, "still_held", "job %s cannot be charged, because %s. %s",
                    run_label(&stored->run).s, revised.hold_reason, hold_remedy(revised.hold));
    ingest_replace(ingest, stored, &revised, decision->entry);
    decision->decided++;
    return true;
}

static bool accept_change(Ingest *ingest, const Decision *decision, const StoredRun *stored,
                          const StoredRun *listed, GError **error) {
    StoredRun revised = *stored;
    stored_run_set_facts(&revised, &listed->run, ingest->zone);
    revised.user = listed->user;
    revised.marks &= ~(unsigned)MARK_REVIEWED;
    if (!ingest_price(ingest, &revised, stored->tariff, error))
        return false;
    ingest_replace(ingest, stored, &revised, decision->entry);
    return true;
}

static GArray *read_stored(Ingest *ingest, DbTable *keys, GError **error) {
    DbRows *rows = db_query(ingest->db, error, sql_runs_by_key, DB_INT(ingest->cluster->id), DB_TABLE(keys));
    return ingest_read(ingest, rows, error);
}

static bool decide_changed(Ingest *ingest, Decision *decision, const GArray *listed, GError **error) {
    g_autoptr(DbTable) keys = db_table_new(2);
    for (guint i = 0; i < listed->len; i++)
        db_table_add(keys, DB_INT(g_array_index(listed, StoredRun, i).key.job),
                     DB_INT(g_array_index(listed, StoredRun, i).key.time));
    decision->decided += listed->len;
    if (!decision->accepts) {
        changes_dismiss(ingest->db, ingest->cluster->id, keys);
        return true;
    }
    changes_unlist(ingest->db, ingest->cluster->id, keys);
    GArray *stored = read_stored(ingest, keys, error);
    for (guint i = 0; stored && i < stored->len; i++)
        if (!accept_change(ingest, decision, &g_array_index(stored, StoredRun, i),
                           &g_array_index(listed, StoredRun, i), error))
            return false;
    return stored;
}

static bool decide_one(Ingest *ingest, void *context, GError **error) {
    DecisionPage *page = context;
    Decision *decision = page->decision;
    page->is_last = true;
    g_autoptr(DbTable) key = db_table_new(2);
    db_table_add(key, DB_INT(decision->run->job), DB_INT(decision->run->time));
    GArray *listed =
        ingest_read(ingest, changed_runs_by_key(ingest->db, ingest->cluster->id, key, error), error);
    if (!listed)
        return false;
    if (listed->len > 0 &&
        (decision->accepts || !(g_array_index(listed, StoredRun, 0).marks & MARK_DISMISSED)))
        return decide_changed(ingest, decision, listed, error);
    GArray *stored = read_stored(ingest, key, error);
    if (!stored)
        return false;
    if (stored->len == 0)
        return fail(error, ERROR_NOT_FOUND, "unknown_run", "there is no such run");
    const StoredRun *run = &g_array_index(stored, StoredRun, 0);
    if (run->marks & (decision->accepts ? MARK_HELD | MARK_DISMISSED : MARK_HELD))
        return decide_held(ingest, decision, run, error);
    if (stored_run_doubt(run).hold) {
        StoredRun reviewed = *run;
        reviewed.marks |= MARK_REVIEWED;
        ingest_replace(ingest, run, &reviewed, decision->entry);
        decision->decided++;
    }
    return true;
}

static bool decide_page(Ingest *ingest, void *context, GError **error) {
    DecisionPage *page = context;
    Decision *decision = page->decision;
    bool of_changed = g_str_equal(decision->hold, HOLD_CHANGED);
    DbRows *rows = of_changed
                       ? db_query(ingest->db, error, sql_undecided_changes, DB_INT(page->after.cluster),
                                  DB_INT(page->after.job), DB_INT(page->after.time), DB_INT(PAGE_RUNS))
                       : runs_held_after(ingest->db, page->after, PAGE_RUNS, decision->hold, error);
    GArray *runs = ingest_read(ingest, rows, error);
    if (!runs)
        return false;
    page->is_last = runs->len < PAGE_RUNS;
    if (runs->len > 0)
        page->after = g_array_index(runs, StoredRun, runs->len - 1).key;
    for (guint i = 0; !of_changed && i < runs->len; i++)
        if (!decide_held(ingest, decision, &g_array_index(runs, StoredRun, i), error))
            return false;
    return !of_changed || decide_changed(ingest, decision, runs, error);
}

bool ingest_decide(Ingest *ingest, Decision *decision, GError **error) {
    IngestWork *decide = decision->run ? decide_one : decide_page;
    for (DecisionPage page = {decision, RUN_KEY_FIRST(ingest->cluster->id)}; !page.is_last;)
        if (!ingest_write_stored(ingest, decision->watch, decide, &page, error))
            return false;
    if (decision->decided == 0)
        return fail(error, ERROR_CONFLICT, "nothing_to_decide",
                    decision->run ? "that run is neither held nor changed, and is not in doubt"
                                  : "no run is held or changed for that reason");
    return true;
}
