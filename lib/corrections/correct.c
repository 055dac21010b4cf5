#include "lib/corrections/correct.h"

#include "lib/ingest/pool_sums.h"
#include "sql/corrections/corrections.sql.h"

typedef struct Correcting Correcting;

/* Turns a copy of a stored run into what it should be. */
typedef bool Revision(Ingest *ingest, Correcting *work, StoredRun *run, GError **error);

/* The state of one refund, move or undo. */
struct Correcting {
    Revision *revise;
    int64_t entry;
    int64_t share;      /* of a refund */
    int32_t account;    /* of a move */
    const DbRows *page; /* with `row`, where the current run was read */
    int row;
    int64_t runs;
    PoolSums *amounts;
};

static void add_net(Correcting *work, const StoredRun *run, int sign) {
    for (int i = 0; i < run->charge_count; i++)
        pool_sums_add_amount(work->amounts, "", run->charges[i].resource, sign * stored_run_net(run, i));
}

static bool revise_page(Ingest *ingest, const GArray *runs, const DbRows *page, void *context,
                        GError **error) {
    Correcting *work = context;
    for (guint i = 0; i < runs->len; i++) {
        const StoredRun *stored = &g_array_index(runs, StoredRun, i);
        StoredRun revised = *stored;
        work->page = page;
        work->row = (int)i;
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

static json_t *revise_runs(Db *db, Correcting *work, RunScan scan, GError **error) {
    g_autoptr(PoolSums) amounts = work->amounts = pool_sums_new();
    scan.visit = revise_page;
    scan.context = work;
    if (!ingest_scan(db, &scan, error))
        return NULL;
    work->account = work->account ? work->account : run_writer_only_account(scan.writer);
    return json_pack("{sIso}", "runs", (json_int_t)work->runs, "totals", pool_sums_json(amounts));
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

static bool move(Ingest *ingest, Correcting *work, StoredRun *run, GError **error) {
    bool is_elsewhere = run->account != work->account;
    run->marks |= MARK_MOVED;
    run->account = work->account;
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
    Correcting work = {revise};
    g_autoptr(RunWriter) writer = scan.writer = ingest_scan_lock(db, &scan, watch, error);
    g_autoptr(DbRows) expired = writer ? db_query(db, error, sql_expired_entry, DB_INT(entry->undoes)) : NULL;
    if (!expired)
        return 0;
    if (db_count(expired) > 0)
        return fail(error, ERROR_CONFLICT, "runs_deleted",
                    "keep_runs_days has deleted runs that this entry changed, so it cannot be undone");
    work.entry = journal_add(db, entry, error);
    g_autoptr(json_t) outcome = work.entry ? revise_runs(db, &work, scan, error) : NULL;
    return outcome ? work.entry : 0;
}

static bool unrefund(G_GNUC_UNUSED Ingest *ingest, Correcting *work, StoredRun *run,
                     G_GNUC_UNUSED GError **error) {
    run->refund_share = db_int(work->page, work->row, "standing_share");
    return true;
}

int64_t runs_undo_refund(Db *db, const Entry *entry, AccountWatch watch, GError **error) {
    return undo(db, entry, watch, unrefund, error);
}

/* The run's tariff says who pays when no move is left, because it may have been repriced meanwhile. */
static bool unmove(Ingest *ingest, Correcting *work, StoredRun *run, GError **error) {
    int32_t moved_to = db_id(work->page, work->row, "moved_to");
    run->account = moved_to ? moved_to : db_id(work->page, work->row, "unmoved_account");
    run->marks |= MARK_MOVED;
    if (moved_to || (db_int(work->page, work->row, "unmoved_marks") & MARK_MOVED))
        return true;
    run->marks &= ~(unsigned)MARK_MOVED;
    Pricer *pricer = ingest_pricer(ingest, run->tariff, error);
    if (pricer)
        ingest_price_again(ingest, run, pricer);
    return pricer;
}

int64_t runs_undo_move(Db *db, const Entry *entry, AccountWatch watch, GError **error) {
    return undo(db, entry, watch, unmove, error);
}

static bool unreprice(Ingest *ingest, Correcting *work, StoredRun *run, GError **error) {
    int32_t tariff = db_id(work->page, work->row, "earlier_tariff");
    Pricer *pricer = ingest_pricer(ingest, tariff, error);
    if (pricer && ingest_price_again(ingest, run, pricer))
        run->tariff = tariff;
    return pricer;
}

/* Takes the lock of the cluster's stored runs, so that the answer holds until the transaction ends. */
static bool check_undoable(Db *db, int64_t entry, GError **error) {
    g_autoptr(DbRows) task = db_query(db, error, sql_repricing_task, DB_INT(entry));
    if (!task)
        return false;
    if (db_count(task) > 0 && db_bool(task, 0, "is_unfinished"))
        return fail(error, ERROR_CONFLICT, "still_repricing",
                    "task %s is still repricing these runs: wait for it, or cancel it, and then undo",
                    db_text(task, 0, "id"));
    if (db_count(task) > 0)
        lock_stored_runs(db, db_id(task, 0, "cluster"));
    g_autoptr(DbRows) later = db_query(db, error, sql_later_repricing, DB_INT(entry));
    if (later && db_count(later) > 0)
        return fail(error, ERROR_CONFLICT, "repriced_since",
                    "entry %s has repriced some of these runs again: undo that first", db_text(later, 0, 0));
    return later;
}

int64_t runs_undo_repricing(Db *db, const Entry *entry, AccountWatch watch, GError **error) {
    return check_undoable(db, entry->undoes, error) ? undo(db, entry, watch, unreprice, error) : 0;
}
