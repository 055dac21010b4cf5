/* Usage that is not a job: one charge, or a sheet of them. */
#include "lib/ledger/pools/charges.h"
#include "api/frame/payer.h"
#include "api/routes/sheets.h"
#include "lib/ledger/names.h"
#include "lib/sheet/charges.h"

static bool read_days(const Request *request, ManualCharge *charge, GError **error) {
    const json_t *body = request->body;
    bool is_range = field_is_given(body, "from");
    if (is_range != field_is_given(body, "to") || (is_range && field_is_given(body, "on")))
        return fail(error, ERROR_INVALID, "bad_field", "give either on, or both from and to");
    charge->is_undated = !is_range && !field_is_given(body, "on");
    charge->first = field_day_or(body, is_range ? "from" : "on", request->today);
    charge->last = field_day_or(body, "to", charge->first);
    return true;
}

static json_t *add_charge(Request *request, GError **error) {
    const char *user = field_text(request->body, "user");
    ManualCharge charge = {.account = request->account.id,
                           .amount = field_amount(request->body, "amount", 0),
                           .reference = field_text(request->body, "reference")};
    g_autoptr(json_t) notices = json_array();
    Resource resource;
    if (!read_days(request, &charge, error) ||
        (user && !name_id(request->db, NAME_USER, user, true, &charge.user, error)) ||
        !path_pool_lock(request, &resource, notices, error))
        return NULL;
    charge.resource = resource.id;
    Act act = request_act(request);
    bool is_repeat = false;
    int64_t entry = manual_charge_add(request->db, &charge, &act, &is_repeat, error);
    if (!entry)
        return NULL;
    return json_pack("{sI ss ss so so so ss? sb sO}", "entry", (json_int_t)entry, "account",
                     request->account.name, "resource", resource.name, "amount", json_amount(charge.amount),
                     "on", json_day(charge.first), "to", json_day(charge.last), "reference", charge.reference,
                     "repeated", is_repeat, "notices", notices);
}

typedef struct {
    Request *request;
    ChargeSheet *sheet;
    GHashTable *resources;
    ChargeChange *changes; /* one for each row */
    json_t *notices;
} ChargeImport;

static void charge_import_clear(ChargeImport *import) {
    charge_sheet_free(import->sheet);
    g_hash_table_unref(import->resources);
    g_free(import->changes);
    json_decref(import->notices);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ChargeImport, charge_import_clear)

static ChargeSheet *read_sheet(const Request *request, GError **error) {
    const json_t *query = request->query;
    ChargeSheetOptions options = {.encoding = field_text(query, "encoding"),
                                  .resource = field_text(query, "resource"),
                                  .from = field_text(query, "from"),
                                  .to = field_text(query, "to"),
                                  .decimal = sheet_decimal_asked(request),
                                  .date_order = sheet_date_order_asked(request)};
    g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(fileno(request->upload), FALSE, error);
    if (!file)
        return NULL;
    return charge_sheet_read(g_mapped_file_get_contents(file), g_mapped_file_get_length(file), &options,
                             CHARGE_DAYS_MAX, error);
}

typedef struct {
    const Name *account, *user;
} RowNames;

/* An erased person's row would bring the name back, and would not find the charge that it made before. */
static bool find_names(const ChargeImport *import, Names *names, RowNames *found, GError **error) {
    Db *db = import->request->db;
    if (!names_lock(names, db, error))
        return false;
    for (size_t i = 0; i < import->sheet->row_count; i++) {
        const ChargeRow *row = &import->sheet->rows[i];
        found[i].account = names_want(names, NAME_ACCOUNT, row->account);
        if (row->user && !names_want_listed_user(names, db, row->user, NULL, &found[i].user, error))
            return false;
        if (row->user && !found[i].user)
            return fail(
                error, ERROR_CONFLICT, "erased",
                "row %d names a person who was erased: remove the row if it was loaded before, or else "
                "leave its user empty",
                row->number);
    }
    return names_sync(names, db, true, error);
}

static bool find_ids(ChargeImport *import, GError **error) {
    size_t count = import->sheet->row_count;
    g_autoptr(Names) names = names_new();
    g_autofree RowNames *found = g_new0(RowNames, count);
    if (!find_names(import, names, found, error))
        return false;
    g_autoptr(DbTable) accounts = db_table_new(1);
    g_autoptr(DbTable) pools = db_table_new(2);
    import->changes = g_new(ChargeChange, count);
    for (size_t i = 0; i < count; i++) {
        const ChargeRow *row = &import->sheet->rows[i];
        const Resource *resource = sheet_resource(import->request, import->resources, row->resource,
                                                  row->number, import->notices, error);
        if (!resource)
            return false;
        ManualCharge charge = {
            found[i].account->id, resource->id,  found[i].user ? found[i].user->id : 0, row->from, row->to,
            row->amount,          row->reference};
        import->changes[i] = (ChargeChange){row->number, charge};
        db_table_add(accounts, DB_INT(charge.account));
        db_table_add(pools, DB_INT(charge.account), DB_INT(charge.resource));
    }
    return payers_check_new_pools(import->request, pools, error) &&
           notice_new_accounts(import->notices, import->request, accounts, error);
}

/* A reference can take a charge from an account that the sheet does not name. That one is then locked too,
 * and the rows are matched again. */
static DbRows *lock_and_match(const ChargeImport *import, GError **error) {
    g_autoptr(GHashTable) locked = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) more = g_array_new(FALSE, FALSE, sizeof(int32_t));
    g_autoptr(DbRows) stored = NULL;
    for (;;) {
        g_array_set_size(more, 0);
        for (size_t i = 0; i < import->sheet->row_count; i++) {
            int32_t account = stored ? import->changes[i].stored.account : import->changes[i].sent.account;
            if (account && g_hash_table_add(locked, GINT_TO_POINTER(account)))
                g_array_append_val(more, account);
        }
        if (more->len == 0)
            return g_steal_pointer(&stored);
        g_clear_pointer(&stored, db_rows_free);
        if (!write_lock_accounts(more, import->request, error))
            return NULL;
        stored = charges_match(import->request->db, import->changes, import->sheet->row_count, error);
        if (!stored)
            return NULL;
    }
}

/* To compare with the total of the system that the sheet came from. */
static json_t *totals(const ChargeImport *import) {
    json_t *list = json_array();
    g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(import->resources), (GCompareFunc)g_strcmp0);
    for (const GList *name = names; name; name = name->next) {
        const Resource *resource = g_hash_table_lookup(import->resources, name->data);
        Amount sum = 0;
        for (size_t i = 0; i < import->sheet->row_count; i++)
            if (import->changes[i].sent.resource == resource->id)
                sum += import->changes[i].sent.amount;
        json_array_append_new(list,
                              json_pack("{ss so}", "resource", resource->name, "amount", json_amount(sum)));
    }
    return list;
}

/* Lists the changed rows in the reply, and gives the counts. */
static json_t *summarize(const ChargeImport *import) {
    int created = 0, amended = 0, unchanged = 0;
    write_list_begin(import->request, "rows");
    for (size_t i = 0; i < import->sheet->row_count; i++) {
        const ChargeRow *row = &import->sheet->rows[i];
        const ManualCharge *stored = &import->changes[i].stored;
        if (!charge_is_changed(&import->changes[i])) {
            unchanged++;
            continue;
        }
        amended += stored->entry != 0;
        created += stored->entry == 0;
        write_list_add(import->request,
                       json_pack("{si ss ss ss ss? so so so so}", "row", row->number, "outcome",
                                 stored->entry ? "amended" : "created", "account", row->account, "resource",
                                 row->resource, "user", row->user, "from", json_day(row->from), "to",
                                 json_day(row->to), "amount", json_amount(row->amount), "amount_before",
                                 stored->entry ? json_amount(stored->amount) : json_null()));
    }
    return json_pack("{si si si so}", "created", created, "amended", amended, "unchanged", unchanged,
                     "totals", totals(import));
}

static json_t *import_charges(Request *request, GError **error) {
    g_auto(ChargeImport) import = {request, read_sheet(request, error), sheet_resources_new(),
                                   .notices = json_array()};
    if (!import.sheet || !find_ids(&import, error))
        return NULL;
    g_autoptr(DbRows) stored = lock_and_match(&import, error);
    if (!stored)
        return NULL;
    g_autoptr(json_t) reply = summarize(&import);
    Act act = request_act(request);
    /* A sheet that changes nothing leaves no entry. */
    if (json_get_integer(reply, "created") + json_get_integer(reply, "amended") > 0) {
        Entry whole = act_entry(request, "charge_import", reply);
        act.part_of = journal_add(request->db, &whole, error);
        if (!act.part_of || !charges_write(request->db, import.changes, import.sheet->row_count, &act, error))
            return NULL;
    }
    json_object_update_new(reply,
                           json_pack("{so so sO}", "entry",
                                     act.part_of ? json_integer(act.part_of) : json_null(), "ignored_columns",
                                     sheet_ignored_json(import.sheet->cells), "notices", import.notices));
    return g_steal_pointer(&reply);
}

const Route charge_routes[] = {
    {"POST", "/v1/accounts/{account}/pools/{resource}/charges", FOR_ADMIN | FOR_LIMITED, add_charge,
     ROUTE_MAKES_ACCOUNT,
     .body = FIELDS({"amount", FIELD_AMOUNT, FIELD_REQUIRED | FIELD_POSITIVE}, {"on", FIELD_DAY},
                    {"from", FIELD_DAY}, {"to", FIELD_DAY}, {"user", FIELD_NAME}, {"reference", FIELD_NAME},
                    REASON_FIELD),
     .status = 201},
    {"POST", "/v1/charges/import", FOR_ADMIN, import_charges, ROUTE_UPLOAD | ROUTE_BULK,
     .query = FIELDS(SHEET_FIELDS, {"from", FIELD_DAY}, {"to", FIELD_DAY}),
     .body_bytes_max = SHEET_BYTES_MAX},
    {0},
};
