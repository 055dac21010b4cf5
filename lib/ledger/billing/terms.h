/* The currency, the price lists, and each customer's terms: see docs/billing.md. */
#pragma once

#include "lib/base/money.h"
#include "lib/ledger/journal.h"

typedef struct {
    char code[4];
    int decimals;
} Currency;

/* Stores the settings. Either may be NULL. Fails where invoices were issued in another currency. */
bool billing_declare(Db *db, const char *currency, const char *sender, GError **error);

/* Fails as "no_currency". */
bool ledger_currency(Db *db, Currency *currency, GError **error);

typedef struct {
    const char *list;
    int32_t resource;
    UnitPrice price;
    Day from;
} PriceChange;

/* Both lock the list's customers, and give the new entry's id, or 0. */
int64_t price_add(Db *db, const PriceChange *change, const Act *act, GError **error);
int64_t price_undo(Db *db, int64_t entry, const Act *act, GError **error);

typedef struct {
    int32_t account;
    const char *account_name;
    Day from;
    bool is_dated;   /* the admin named that day */
    json_t *changes; /* any of price_list, billing_code, monthly_limit and invoice_language */
} TermsChange;

/* After a change of the tree at `account`. Fails as "inside_branch" where it has put a customer below a top.
 */
bool terms_check_branch(Db *db, int32_t account, Day today, GError **error);

/* The past usage that is under a price list, around one or two accounts. A merge or a change of the tree
 * reads it first, and afterwards asks whether it has changed. */
typedef struct BilledUsage BilledUsage;

/* `other` may be 0. */
BilledUsage *billed_usage_read(Db *db, int32_t account, int32_t other, Day today, GError **error);
void billed_usage_free(BilledUsage *usage);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BilledUsage, billed_usage_free)

/* The first month in which usage has since joined or left a price list, or DAY_NONE. */
bool billed_usage_changed(Db *db, const BilledUsage *before, Day *month, GError **error);

/* The account, or the one that it was merged into, which may have taken its terms. 0 on failure. */
int32_t terms_customer(Db *db, int32_t account, GError **error);

/* Both need LOCK_BILLING, and then the account's lock. They give the new entry's id, or 0.
 * A dated change with no price_list bills the account from that day. */
int64_t terms_change(Db *db, const TermsChange *change, const Act *act, GError **error);
int64_t terms_undo(Db *db, int64_t entry, int32_t account, const Act *act, GError **error);
