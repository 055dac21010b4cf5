#include "lib/ledger/billing/terms.h"

#include "lib/db/locks.h"
#include "lib/ledger/accounts.h"
#include "sql/ledger/billing/terms.sql.h"

bool billing_declare(Db *db, const char *currency, const char *sender, GError **error) {
    g_autoptr(DbRows) invoiced = db_query(db, error, sql_invoiced_currency);
    if (!invoiced)
        return false;
    if (db_count(invoiced) > 0 && g_strcmp0(db_text(invoiced, 0, 0), currency) != 0)
        return fail(
            error, ERROR_INVALID, "bad_setting",
            "this ledger has issued invoices in %s, so its currency cannot change. Put currency = %s in "
            "[allotd]",
            db_text(invoiced, 0, 0), db_text(invoiced, 0, 0));
    return db_exec(db, error, sql_declare_billing, DB_TEXT(currency), DB_TEXT(sender));
}

bool ledger_currency(Db *db, Currency *currency, GError **error) {
    g_autoptr(DbRows) row = db_query(db, error, sql_ledger_currency);
    if (!row)
        return false;
    if (db_is_null(row, 0, 0))
        return fail(
            error, ERROR_CONFLICT, "no_currency",
            "billing needs a currency. Add a line such as currency = EUR to [allotd], and restart allotd");
    g_strlcpy(currency->code, db_text(row, 0, 0), sizeof currency->code);
    currency->decimals = currency_decimals(currency->code);
    return true;
}

/* New terms and merges can add customers to a list, so both must wait. */
static void lock_prices(Db *db) {
    lock_exclusive(db, LOCK_BILLING, 0);
    lock_shared(db, LOCK_NAMES, 0);
}

static bool lock_customers(Db *db, const char *list, GError **error) {
    return accounts_lock_found(db, db_query(db, error, sql_customers_of_list, DB_TEXT(list)));
}

int64_t price_add(Db *db, const PriceChange *change, const Act *act, GError **error) {
    lock_prices(db);
    Currency currency;
    if (!ledger_currency(db, &currency, error) || !lock_customers(db, change->list, error))
        return 0;
    g_autoptr(json_t) detail =
        json_pack("{ss ss ss so}", "list", change->list, "price", unit_price_text(change->price).s,
                  "currency", currency.code, "from", json_day(change->from));
    int64_t entry =
        journal_add(db, &(Entry){"price", act->actor, 0, change->resource, act->reason, detail}, error);
    if (!entry)
        return 0;
    db_queue(db, sql_add_price, DB_INT(entry), DB_TEXT(change->list), DB_INT(change->resource),
             DB_DAY(change->from), DB_INT(change->price));
    db_queue(db, sql_follow_terms, DB_TEXT(change->list), DB_NULL);
    return entry;
}

int64_t price_undo(Db *db, int64_t entry, const Act *act, GError **error) {
    lock_prices(db);
    g_autoptr(DbRows) price = db_query(db, error, sql_list_of_price, DB_INT(entry));
    if (!price || !lock_customers(db, db_text(price, 0, 0), error))
        return 0;
    db_queue(db, sql_delete_price, DB_INT(entry));
    return journal_add(db, &(Entry){"undo", act->actor, .reason = act->reason, .undoes = entry}, error);
}

static bool check_list(Db *db, const char *list, GError **error) {
    g_autoptr(DbRows) lists = db_query(db, error, sql_price_lists);
    if (!lists)
        return false;
    for (int row = 0; row < db_count(lists); row++)
        if (g_str_equal(db_text(lists, row, 0), list))
            return true;
    return fail(error, ERROR_INVALID, "unknown_price_list",
                "the price list \"%s\" has no price. Check its name, or add a price to it first", list);
}

/* For a day that comes with no price list. Where the account is billed on that day already and nothing else
 * changes, the admin is correcting the first day. */
static bool choose_list(const TermsChange *change, const DbRows *around, bool *starts_later, GError **error) {
    if (db_is_null(around, 0, "nearest_list"))
        return fail(error, ERROR_INVALID, "missing_field", "%s has no price list yet: give price_list too",
                    change->account_name);
    const char *list = db_text(around, 0, "list");
    if (list && json_object_size(change->changes) > 0)
        return true;
    *starts_later = list && db_day(around, 0, "first_day") < change->from;
    if (*starts_later && db_bool(around, 0, "is_invoiced"))
        return fail(error, ERROR_CONFLICT, "already_billed",
                    "%s is billed from %s, and that month is closed. To change its prices from a day, give "
                    "price_list too. To take back the billing of earlier days, undo the entry that began it",
                    change->account_name, db_text(around, 0, "first_day"));
    json_object_set_new(change->changes, "price_list",
                        json_string(list ? list : db_text(around, 0, "nearest_list")));
    return true;
}

int64_t terms_change(Db *db, const TermsChange *change, const Act *act, GError **error) {
    g_autoptr(DbRows) around =
        db_query(db, error, sql_terms_around, DB_INT(change->account), DB_DAY(change->from));
    if (!around)
        return 0;
    bool starts_later = false;
    if (change->is_dated && !json_object_get(change->changes, "price_list") &&
        !choose_list(change, around, &starts_later, error))
        return 0;
    const char *list = json_get_text(change->changes, "price_list");
    if ((list || json_get_text(change->changes, "monthly_limit")) && !db_is_null(around, 0, "top"))
        return fail(
            error, ERROR_CONFLICT, "inside_branch",
            "%s is in the branch of %s, and only the top of a branch can be billed. Set the terms on %s",
            change->account_name, db_text(around, 0, "top"), db_text(around, 0, "top"));
    if (list && !check_list(db, list, error))
        return 0;
    g_autoptr(json_t) detail = json_copy(change->changes);
    json_object_set_new(detail, "from", json_day(change->from));
    int64_t entry =
        journal_add(db, &(Entry){"terms", act->actor, change->account, 0, act->reason, detail}, error);
    if (!entry)
        return 0;
    if (starts_later)
        db_queue(db, sql_cancel_billing_before, DB_INT(entry), DB_INT(change->account), DB_DAY(change->from));
    db_queue(db, sql_add_terms, DB_INT(entry), DB_INT(change->account), DB_DAY(change->from),
             DB_BOOL(change->is_dated), DB_JSON(change->changes));
    db_queue(db, sql_follow_terms, DB_NULL, DB_INT(change->account));
    db_queue(db, sql_raise_revision, DB_INT(change->account));
    return entry;
}

bool terms_check_branch(Db *db, int32_t account, Day today, GError **error) {
    g_autoptr(DbRows) billed = db_query(db, error, sql_billed_inside_branch, DB_INT(account), DB_DAY(today));
    if (!billed || db_count(billed) == 0)
        return billed;
    return fail(error, ERROR_CONFLICT, "inside_branch",
                "%s is billed, and only the top of a branch can be. End its billing first",
                db_text(billed, 0, 0));
}

struct BilledUsage {
    DbRows *customers, *sums;
    Day today;
};

static DbRows *read_sums(Db *db, const BilledUsage *usage, GError **error) {
    return db_query(db, error, sql_usage_under_terms, DB_TEXT(db_text(usage->customers, 0, 0)),
                    DB_DAY(usage->today));
}

BilledUsage *billed_usage_read(Db *db, int32_t account, int32_t other, Day today, GError **error) {
    g_autoptr(BilledUsage) usage = g_new0(BilledUsage, 1);
    usage->today = today;
    usage->customers = db_query(db, error, sql_customers_around, DB_INT(account), DB_INT(other));
    usage->sums = usage->customers ? read_sums(db, usage, error) : NULL;
    return usage->sums ? g_steal_pointer(&usage) : NULL;
}

void billed_usage_free(BilledUsage *usage) {
    if (!usage)
        return;
    db_rows_free(usage->customers);
    db_rows_free(usage->sums);
    g_free(usage);
}

static bool are_rows_equal(const DbRows *a, const DbRows *b, int row) {
    for (int column = 0; column < db_column_count(a); column++)
        if (!g_str_equal(db_text(a, row, column), db_text(b, row, column)))
            return false;
    return true;
}

bool billed_usage_changed(Db *db, const BilledUsage *before, Day *month, GError **error) {
    g_autoptr(DbRows) after = read_sums(db, before, error);
    if (!after)
        return false;
    int row = 0;
    while (row < MIN(db_count(before->sums), db_count(after)) && are_rows_equal(before->sums, after, row))
        row++;
    *month = MIN(row < db_count(before->sums) ? db_day(before->sums, row, "month") : DAY_NONE,
                 row < db_count(after) ? db_day(after, row, "month") : DAY_NONE);
    return true;
}

int32_t terms_customer(Db *db, int32_t account, GError **error) {
    g_autoptr(DbRows) row = db_query(db, error, sql_terms_customer, DB_INT(account));
    return row ? db_id(row, 0, 0) : 0;
}

int64_t terms_undo(Db *db, int64_t entry, int32_t account, const Act *act, GError **error) {
    db_queue(db, sql_delete_terms, DB_INT(entry));
    db_queue(db, sql_follow_terms, DB_NULL, DB_INT(account));
    db_queue(db, sql_raise_revision, DB_INT(account));
    return journal_add(db, &(Entry){"undo", act->actor, account, .reason = act->reason, .undoes = entry},
                       error);
}
