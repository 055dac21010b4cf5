/* A round of awards: loading a sheet of grants, and drafting the next one. */
#include "api/frame/payer.h"
#include "api/routes/sheets.h"
#include "api/routes/tree_changes.h"
#include "lib/db/locks.h"
#include "lib/ledger/billing/terms.h"
#include "lib/ledger/names.h"
#include "lib/ledger/pools/account_state.h"
#include "lib/ledger/pools/grant_import.h"
#include "lib/ledger/tree.h"
#include "lib/sheet/grants.h"
#include "sql/api/awards.sql.h"

static const char *const outcome_names[IMPORT_OUTCOMES] = {"created", "amended", "unchanged", "left_revoked"};

typedef struct {
    Request *request;
    GrantSheet *sheet;
    Import import;
    json_t *notices;
    DbTable *parents; /* each ParentRow's number, account and parent */
} SheetImport;

static void sheet_import_clear(SheetImport *loading) {
    grant_sheet_free(loading->sheet);
    g_free(loading->import.rows);
    json_decref(loading->notices);
    db_table_free(loading->parents);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SheetImport, sheet_import_clear)

static GrantSheet *read_sheet(const Request *request, GError **error) {
    const json_t *query = request->query;
    GrantSheetOptions options = {
        .encoding = field_text(query, "encoding"),
        .resource = field_text(query, "resource"),
        .starts = field_text(query, "starts"),
        .ends = field_text(query, "ends"),
        .decimal = sheet_decimal_asked(request),
        .date_order = sheet_date_order_asked(request),
    };
    g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(fileno(request->upload), FALSE, error);
    return !file ? NULL
                 : grant_sheet_read(g_mapped_file_get_contents(file), g_mapped_file_get_length(file),
                                    &options, error);
}

static bool find_accounts(SheetImport *loading, GError **error) {
    const GrantSheet *sheet = loading->sheet;
    g_autoptr(Names) names = names_new();
    g_autofree const Name **wanted = g_new(const Name *, sheet->row_count);
    for (size_t i = 0; i < sheet->row_count; i++)
        wanted[i] = names_want(names, NAME_ACCOUNT, sheet->rows[i].account);
    const ParentRow *parents = (const ParentRow *)sheet->parents->data;
    for (guint i = 0; i < sheet->parents->len; i++) {
        names_want(names, NAME_ACCOUNT, parents[i].account);
        names_want(names, NAME_ACCOUNT, parents[i].parent);
    }
    if (!names_sync(names, loading->request->db, true, error))
        return false;
    g_autoptr(DbTable) ids = db_table_new(1);
    for (guint i = 0; i < sheet->parents->len; i++) {
        int32_t account = names_want(names, NAME_ACCOUNT, parents[i].account)->id,
                parent = names_want(names, NAME_ACCOUNT, parents[i].parent)->id;
        db_table_add(loading->parents, DB_INT(parents[i].number), DB_INT(account), DB_INT(parent));
        db_table_add(ids, DB_INT(account));
        db_table_add(ids, DB_INT(parent));
    }
    g_autoptr(DbTable) pools = db_table_new(2);
    for (size_t i = 0; i < sheet->row_count; i++) {
        loading->import.rows[i].change.after.account = wanted[i]->id;
        db_table_add(ids, DB_INT(wanted[i]->id));
        db_table_add(pools, DB_INT(wanted[i]->id), DB_INT(loading->import.rows[i].change.after.resource));
    }
    return payers_check_new_pools(loading->request, pools, error) &&
           notice_new_accounts(loading->notices, loading->request, ids, error);
}

static bool find_resources(SheetImport *loading, GError **error) {
    g_autoptr(GHashTable) known = sheet_resources_new();
    for (size_t i = 0; i < loading->sheet->row_count; i++) {
        const GrantRow *row = &loading->sheet->rows[i];
        const Resource *resource =
            sheet_resource(loading->request, known, row->resource, row->number, loading->notices, error);
        if (!resource)
            return false;
        loading->import.rows[i].change.after.resource = resource->id;
        loading->import.rows[i].change.after.resource_name = resource->name;
    }
    return true;
}

static Import import_of(const GrantSheet *sheet) {
    Import import = {g_new0(ImportRow, sheet->row_count), sheet->row_count, !sheet->has_carry_debt,
                     !sheet->has_slices};
    for (size_t i = 0; i < sheet->row_count; i++) {
        const GrantRow *row = &sheet->rows[i];
        import.rows[i].number = row->number;
        import.rows[i].change.after = (Award){
            .terms = {row->id, row->amount, row->starts, row->ends, row->carry_debt, row->is_rate,
                      row->slice_months, row->slice_carry, row->slice_borrow, row->has_equal_slices},
            .account_name = row->account,
            .reference = row->reference,
            .rate = row->amount,
            .transferred = row->transferred,
            .source = row->source,
            .is_revoked = row->is_revoked,
        };
    }
    return import;
}

/* The sheet's accounts, and once its rows are matched, those from which a reference takes a grant. */
static bool lock_accounts(const SheetImport *loading, GError **error) {
    const Import *import = &loading->import;
    g_autofree PoolToLock *pools = g_new(PoolToLock, import->count);
    for (size_t i = 0; i < import->count; i++) {
        const GrantChange *change = &import->rows[i].change;
        pools[i] = (PoolToLock){change->before.revision ? change->before.account : change->after.account};
    }
    return write_lock_pools(loading->request, pools, import->count, error);
}

/* The member sync may still move the account afterwards. */
static bool set_parent(const SheetImport *loading, const DbRows *rows, int row, GError **error) {
    Request *request = loading->request;
    g_autoptr(json_t) detail =
        json_pack("{ss s{sn}}", "parent", db_text(rows, row, "parent_name"), "before", "parent");
    TreeMove move = {db_id(rows, row, "account"),
                     db_id(rows, row, "parent"),
                     DAY_NONE,
                     request->today,
                     .is_default = true,
                     .detail = detail};
    if (!tree_move(request->db, move, error)) {
        g_prefix_error(error, "row %s: ", db_text(rows, row, "number"));
        return false;
    }
    Entry entry = act_entry(request, "account", detail);
    entry.account = move.account;
    journal_queue(request->db, &entry);
    return true;
}

static bool include_children(const SheetImport *loading, const DbRows *rows, int row, GError **error) {
    notice_add(loading->notices, "grants_become_budgets",
               "the pools of %s now count the usage of every account below it, whose grants become budgets",
               db_text(rows, row, "parent_name"));
    return begin_branch(loading->request, db_id(rows, row, "parent"), error);
}

/* A check covers all below its account, so only the highest parents need one. */
static bool check_terms(Request *request, const DbRows *rows, GError **error) {
    g_autoptr(GHashTable) covered = g_hash_table_new(NULL, NULL);
    for (int row = 0; row < db_count(rows); row++)
        g_hash_table_add(covered, GINT_TO_POINTER(db_id(rows, row, "account")));
    for (int row = 0; row < db_count(rows); row++) {
        int32_t parent = db_id(rows, row, "parent");
        if (g_hash_table_add(covered, GINT_TO_POINTER(parent)) &&
            !terms_check_branch(request->db, parent, request->today, error))
            return false;
    }
    return true;
}

/* Follows the column draws_on. An old sheet must not move an account back, so another parent is refused. */
static bool build_branches(const SheetImport *loading, GError **error) {
    Request *request = loading->request;
    if (db_table_rows(loading->parents) == 0)
        return true;
    g_autoptr(DbRows) rows = db_query(request->db, error, sql_sheet_parents, DB_TABLE(loading->parents));
    if (!rows)
        return false;
    g_autoptr(DbTable) changed = db_table_new(1);
    for (int row = 0; row < db_count(rows); row++) {
        if (!db_is_null(rows, row, "other_parent"))
            return fail(error, ERROR_CONFLICT, "other_parent",
                        "row %s: %s is already below %s: move the account first, or change its draws_on",
                        db_text(rows, row, "number"), db_text(rows, row, "name"),
                        db_text(rows, row, "other_parent"));
        bool begins = db_bool(rows, row, "begins_branch");
        if ((db_bool(rows, row, "lacks_parent") && !set_parent(loading, rows, row, error)) ||
            (begins && !include_children(loading, rows, row, error)))
            return false;
        db_table_add(changed, DB_INT(db_id(rows, row, begins ? "parent" : "account")));
    }
    return tree_relink(request->db, changed, error) && check_terms(request, rows, error);
}

static json_t *count_outcomes(const Import *import) {
    json_int_t counts[IMPORT_OUTCOMES] = {0};
    for (size_t i = 0; i < import->count; i++)
        counts[import->rows[i].outcome]++;
    json_t *summary = json_object();
    for (int outcome = 0; outcome < IMPORT_OUTCOMES; outcome++)
        json_object_set_new(summary, outcome_names[outcome], json_integer(counts[outcome]));
    return summary;
}

static bool is_written(const ImportRow *row) {
    return row->outcome == IMPORT_CREATED || row->outcome == IMPORT_AMENDED;
}

/* A sheet that changes nothing leaves no entry. */
static bool write_rows(const SheetImport *loading, json_t *summary, GError **error) {
    Request *request = loading->request;
    const Import *import = &loading->import;
    g_autoptr(GArray) changes = g_array_new(FALSE, FALSE, sizeof(GrantChange));
    for (size_t i = 0; i < import->count; i++)
        if (is_written(&import->rows[i]))
            g_array_append_val(changes, import->rows[i].change);
    Act act = request_act(request);
    Entry whole = act_entry(request, "grant_import", summary);
    GrantChange *written = (GrantChange *)changes->data;
    if (changes->len > 0 && (!(act.part_of = journal_add(request->db, &whole, error)) ||
                             !grants_write(request->db, written, changes->len, &act, error)))
        return false;
    for (size_t i = 0; i < import->count; i++)
        if (is_written(&import->rows[i]))
            import->rows[i].change = *written++;
    json_object_set_new(summary, "entry", act.part_of ? json_integer(act.part_of) : json_null());
    return true;
}

static void list_changed_rows(Request *request, const Import *import) {
    write_list_begin(request, "rows");
    for (const ImportRow *row = import->rows; row < import->rows + import->count; row++) {
        const GrantChange *change = &row->change;
        if (row->outcome != IMPORT_UNCHANGED)
            write_list_add(
                request,
                json_pack("{si ss so so}", "row", row->number, "outcome", outcome_names[row->outcome],
                          "grant", award_json(is_written(row) ? &change->after : &change->before), "before",
                          row->outcome == IMPORT_AMENDED ? award_json(&change->before) : json_null()));
    }
}

/* What the sheet awards of each resource, to compare with the committee's own total. */
static json_t *totals(Db *db, const Import *import, GError **error) {
    g_autoptr(DbTable) pools = db_table_new(2);
    for (size_t i = 0; i < import->count; i++)
        db_table_add(pools, DB_INT(import->rows[i].change.after.account),
                     DB_INT(import->rows[i].change.after.resource));
    g_autoptr(DbRows) is_budget = db_query(db, error, sql_sheet_budgets, DB_TABLE(pools));
    if (!is_budget)
        return NULL;
    g_autoptr(GHashTable) sums = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    g_autoptr(json_t) object = json_object();
    for (size_t i = 0; i < import->count; i++) {
        const Award *award = &import->rows[i].change.after;
        Amount *sum = g_hash_table_lookup(sums, award->resource_name);
        if (!sum)
            g_hash_table_insert(sums, (char *)award->resource_name, sum = g_new0(Amount, 1));
        if (!award->source && !award->is_revoked && !db_bool(is_budget, (int)i, 0))
            *sum += award->terms.amount + award->transferred;
        json_object_set_new(object, award->resource_name, json_amount(*sum));
    }
    json_t *list = json_array(), *amount;
    const char *resource;
    json_object_foreach (object, resource, amount)
        json_array_append_new(list, json_pack("{ss sO}", "resource", resource, "amount", amount));
    return list;
}

static json_t *import_sheet(Request *request, GError **error) {
    g_auto(SheetImport) loading = {request, read_sheet(request, error), .notices = json_array(),
                                   db_table_new(3)};
    if (!loading.sheet)
        return NULL;
    loading.import = import_of(loading.sheet);
    if (loading.sheet->parents->len > 0) {
        lock_shared(request->db, LOCK_NAMES, 0);
        lock_exclusive(request->db, LOCK_TREE, 0);
    }
    if (!find_resources(&loading, error) || !find_accounts(&loading, error) ||
        !lock_accounts(&loading, error) || !build_branches(&loading, error))
        return NULL;
    g_autoptr(DbRows) stored = import_match(request->db, &loading.import, error);
    g_autoptr(json_t) reply = count_outcomes(&loading.import);
    if (!stored || !lock_accounts(&loading, error) || !write_rows(&loading, reply, error))
        return NULL;
    json_t *sums = totals(request->db, &loading.import, error);
    if (!sums)
        return NULL;
    list_changed_rows(request, &loading.import);
    json_t *ignored = sheet_ignored_json(loading.sheet->cells);
    json_object_update_new(reply, json_pack("{so so sO}", "totals", sums, "ignored_columns", ignored,
                                            "notices", loading.notices));
    return g_steal_pointer(&reply);
}

typedef struct {
    const DbRows *rows;
    int count;
    Amount *before, *after; /* each row's total usage */
} Renewal;

/* Each pool's usage through the day in `column`. Rows of the same day are read together. */
static bool read_usage_through(Db *db, const Renewal *renewal, const char *column, Amount *usage,
                               GError **error) {
    const DbRows *rows = renewal->rows;
    g_autoptr(GHashTable) days_read = g_hash_table_new(NULL, NULL);
    g_autofree AccountVersion *accounts = g_new(AccountVersion, (size_t)renewal->count);
    g_autofree int *places = g_new(int, (size_t)renewal->count);
    for (int first = 0; first < renewal->count; first++) {
        Day day = db_day(rows, first, column);
        if (!g_hash_table_add(days_read, GINT_TO_POINTER(day)))
            continue;
        size_t count = 0;
        for (int row = first; row < renewal->count; row++)
            if (db_day(rows, row, column) == day) {
                places[count] = row;
                accounts[count++] = (AccountVersion){db_id(rows, row, "_account"), ACCOUNT_VERSION_UNKNOWN};
            }
        g_autoptr(GPtrArray) states = account_states_get(NULL, db, accounts, count, day, error);
        if (!states)
            return false;
        for (size_t i = 0; i < count; i++) {
            const Pool *pool = account_state_pool(states->pdata[i], db_text(rows, places[i], "resource"));
            usage[places[i]] = pool ? pool->balance.usage : 0;
        }
    }
    return true;
}

static bool read_last_usage(Db *db, void *context, GError **error) {
    const Renewal *renewal = context;
    return read_usage_through(db, renewal, "_day_before", renewal->before, error) &&
           read_usage_through(db, renewal, "_ends", renewal->after, error);
}

static json_t *draft_renewal(Request *request, Page *page, GError **error) {
    const json_t *query = request->query;
    g_autoptr(DbRows) rows = db_query(
        request->db, error, sql_renewal, DB_SCOPE(request), DB_DAY(field_day_or(query, "on", request->today)),
        DB_FIELD(query, "resource"), DB_INT(field_integer(query, "percent", 100)), DB_PAGE(page));
    if (!rows)
        return NULL;
    int count = page_take(page, rows);
    g_autofree Amount *before = g_new(Amount, (size_t)count);
    g_autofree Amount *after = g_new(Amount, (size_t)count);
    if (!db_transact(request->db, DB_SNAPSHOT, read_last_usage, &(Renewal){rows, count, before, after},
                     error))
        return NULL;
    g_autoptr(json_t) items = json_array();
    for (int row = 0; row < count; row++) {
        json_t *item = db_row_json(rows, row);
        json_object_set_new(item, "used_last_time", json_amount(after[row] - before[row]));
        json_array_append_new(items, item);
    }
    page_add_columns(page, rows, COLUMNS("used_last_time"));
    return g_steal_pointer(&items);
}

const Route grant_sheet_routes[] = {
    {"POST", "/v1/grants/import", FOR_ADMIN, import_sheet, ROUTE_UPLOAD | ROUTE_BULK,
     .query = FIELDS(SHEET_FIELDS, {"starts", FIELD_DAY}, {"ends", FIELD_NAME}),
     .body_bytes_max = SHEET_BYTES_MAX},
    {"GET", "/v1/grants/renewal", FOR_STAFF | FOR_LIMITED, .list = draft_renewal,
     .query = FIELDS({"on", FIELD_DAY}, {"resource", FIELD_NAME},
                     {"percent", FIELD_INTEGER, .least = 1, .most = 1000})},
    {0},
};
