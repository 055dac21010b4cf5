#include "lib/corrections/correct.h"

#include "lib/ingest/scan.h"
#include "lib/ledger/runs/corrections.h"

typedef struct Correcting Correcting;

/* Turns a copy of a stored run into what it should be. */
typedef bool Revision(Ingest *ingest, Correcting *work, StoredRun *run, GError **error);

/* The state of one refund, move or undo. */
struct Correcting {
    Revision *revise;
    int64_t entry;
    int64_t share;           /* of a refund */
    int32_t account;         /* of a move */
    RunAfterUndo after_undo; /* of the current run, when undoing */
    bool is_undo;
    int64_t runs;
    GTree *amounts; /* of Amount, by the resource's name */
};

static void add_net(Correcting *work, const StoredRun *run, int sign) {
    for (int i = 0; i < run->charge_count; i++) {
        Amount *sum = g_tree_lookup(work->amounts, run->charges[i].resource);
        if (!sum)
            g_tree_insert(work->amounts, g_strdup(run->charges[i].resource), sum = g_new0(Amount, 1));
        *sum += sign * stored_run_net(run, i);
    }
}

static bool revise_page(Ingest *ingest, const GArray *runs, const DbRows *page, void *context,
                        GError **error) {
    Correcting *work = context;
    for (guint i = 0; i < runs->len; i++) {
        const StoredRun *stored = &g_array_index(runs, StoredRun, i);
        StoredRun revised = *stored;
        if (work->is_undo)
            work->after_undo = run_scan_after_undo(page, (int)i);
        if (!work->revise(ingest, work, &revised, error))
            return false;
        /* A held run is stored with its reason, which only pricing gives. */
        if ((revised.marks & MARK_HELD) && !ingest_price(ingest, &revised, revised.tariff, error))
            return false;
        ingest_replace(ingest, stored, &revised, work->entry);
    }
    work->runs += runs->len;
    return true;
}

static gboolean list_amount(void *resource, void *sum, void *list) {
    if (*(Amount *)sum)
        json_array_append_new(
            list, json_pack("{ssso}", "resource", resource, "amount", json_amount(*(Amount *)sum)));
    return FALSE;
}

static int compare_names(const void *a, const void *b, G_GNUC_UNUSED void *context) {
    return strcmp(a, b);
}

static json_t *revise_runs(Db *db, Correcting *work, RunScan scan, GError **error) {
    g_autoptr(GTree) amounts = work->amounts = g_tree_new_full(compare_names, NULL, g_free, g_free);
    scan.visit = revise_page;
    scan.context = work;
    if (!ingest_scan(db, &scan, error))
        return NULL;
    work->account = work->account ? work->account : run_writer_only_account(scan.writer);
    json_t *list = json_array();
    g_tree_foreach(amounts, list_amount, list);
    return json_pack("{sIso}", "runs", (json_int_t)work->runs, "totals", list);
}

/* The entry records the totals, so it is written last. Its id is taken under the locks, so that the
 * journal has corrections in the order in which they took effect. */
static json_t *correct(Db *db, const char *kind, const Correction *correction, Correcting work,
                       GError **error) {
    RunScan scan = {.filter = correction->filter};
    g_autoptr(RunWriter) writer = scan.writer = ingest_scan_lock(db, &scan, correction->watch, error);
    work.entry = writer ? journal_reserve(db, error) : 0;
    g_autoptr(json_t) outcome = work.entry ? revise_runs(db, &work, scan, error) : NULL;
    if (!outcome)
        return NULL;
    if (work.runs == 0)
        return fail_null(error, ERROR_NOT_FOUND, "no_runs",
                         "no finished run matches, so there is nothing to %s: see `allot runs`", kind);
    if (work.share)
        json_object_set_new(outcome, "share", json_amount(work.share));
    g_autoptr(json_t) detail = json_copy(correction->detail);
    json_object_update(detail, outcome);
    Entry entry = {.id = work.entry,
                   .kind = kind,
                   .actor = correction->actor,
                   .account = work.account,
                   .reason = correction->reason,
                   .detail = detail};
    if (!journal_add(db, &entry, error))
        return NULL;
    json_object_set_new(outcome, "entry", json_integer(work.entry));
    return g_steal_pointer(&outcome);
}

static bool refund(G_GNUC_UNUSED Ingest *ingest, Correcting *work, StoredRun *run,
                   G_GNUC_UNUSED GError **error) {
    add_net(work, run, 1);
    run->refund_share = MIN(run->refund_share + work->share, AMOUNT_ONE);
    add_net(work, run, -1);
    return true;
}

json_t *runs_refund(Db *db, const Correction *correction, int64_t share, GError **error) {
    /* Rounded as the journal stores it, because an undo recalculates shares from the journal. */
    Amount kept = 0;
    if (!amount_parse(amount_text(share).s, &kept, error))
        return NULL;
    if (kept <= 0 || kept > AMOUNT_ONE)
        return fail_null(error, ERROR_INVALID, "bad_share",
                         "a share is more than 0 and at most 1, such as 0.5 for half; %s is not",
                         amount_text(share).s);
    return correct(db, "refund", correction, (Correcting){refund, .share = (int64_t)kept}, error);
}

static void assign(StoredRun *run, int32_t account) {
    run->marks |= MARK_MOVED;
    run->account = account;
}

static bool move(Ingest *ingest, Correcting *work, StoredRun *run, GError **error) {
    bool is_elsewhere = run->account != work->account;
    assign(run, work->account);
    if ((run->marks & MARK_HELD) && !ingest_price(ingest, run, run->tariff, error))
        return false;
    add_net(work, run, is_elsewhere);
    return true;
}

json_t *runs_move(Db *db, const Correction *correction, int32_t account, GError **error) {
    return correct(db, "move", correction, (Correcting){move, .account = account}, error);
}

static int64_t undo(Db *db, const Entry *entry, AccountWatch watch, Revision *revise, GError **error) {
    RunScan scan = {.altered_by = entry->undoes};
    Correcting work = {revise, .is_undo = true};
    g_autoptr(RunWriter) writer = scan.writer = ingest_scan_lock(db, &scan, watch, error);
    work.entry = writer ? journal_add(db, entry, error) : 0;
    g_autoptr(json_t) outcome = work.entry ? revise_runs(db, &work, scan, error) : NULL;
    return outcome ? work.entry : 0;
}

static bool unrefund(G_GNUC_UNUSED Ingest *ingest, Correcting *work, StoredRun *run,
                     G_GNUC_UNUSED GError **error) {
    run->refund_share = work->after_undo.refund_share;
    return true;
}

int64_t runs_undo_refund(Db *db, const Entry *entry, AccountWatch watch, GError **error) {
    return undo(db, entry, watch, unrefund, error);
}

/* The run's tariff says who pays when no move is left, because it may have been repriced meanwhile. */
static bool unmove(Ingest *ingest, Correcting *work, StoredRun *run, GError **error) {
    const RunAfterUndo *after_undo = &work->after_undo;
    if (after_undo->moved_to || after_undo->was_assigned) {
        assign(run, after_undo->moved_to ? after_undo->moved_to : after_undo->unmoved_account);
        return true;
    }
    run->marks &= ~(unsigned)MARK_MOVED;
    run->account = after_undo->unmoved_account;
    Pricer *pricer = ingest_pricer(ingest, run->tariff, error);
    if (pricer)
        ingest_price_again(ingest, run, pricer);
    return pricer;
}

int64_t runs_undo_move(Db *db, const Entry *entry, AccountWatch watch, GError **error) {
    return undo(db, entry, watch, unmove, error);
}

static bool unreprice(Ingest *ingest, Correcting *work, StoredRun *run, GError **error) {
    Pricer *pricer = ingest_pricer(ingest, work->after_undo.earlier_tariff, error);
    if (pricer && ingest_price_again(ingest, run, pricer))
        run->tariff = work->after_undo.earlier_tariff;
    return pricer;
}

int64_t runs_undo_repricing(Db *db, const Entry *entry, AccountWatch watch, GError **error) {
    return repricing_check_undoable(db, entry->undoes, error) ? undo(db, entry, watch, unreprice, error) : 0;
}
