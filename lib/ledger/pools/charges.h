/* Usage that is not a job, such as storage or licences. The caller has locked the accounts. A function that
 * gives a number gives its new entry, or 0. */
#pragma once

#include "lib/ledger/journal.h"

enum {
    CHARGE_DAYS_MAX = 3660
};

typedef struct {
    int32_t account, resource;
    int32_t user;    /* or 0 */
    Day first, last; /* the amount is spread evenly over these days */
    Amount amount;
    const char *reference; /* or NULL */
    bool is_undated;       /* no day was named, so a repeat on a later day is still a repeat */
    int64_t entry, sheet;  /* once it is stored; `sheet` is 0 for a single charge */
} ManualCharge;

/* Where its reference is that of an equal charge, it sets `is_repeat` and gives that one's entry. Fails as
 * "reference_in_use" where the two differ, and as "before_opening" on a day that an opening balance covers,
 * where it would count for nothing. */
int64_t manual_charge_add(Db *db, const ManualCharge *charge, const Act *act, bool *is_repeat,
                          GError **error);
int64_t manual_charge_undo(Db *db, int64_t entry, const Act *act, GError **error);

/* A sheet's row. An amount of 0 only takes back what is stored. */
typedef struct {
    int number; /* as a spreadsheet shows it */
    ManualCharge sent;
    ManualCharge stored; /* with an entry of 0 where there is none */
} ChargeChange;

bool charge_is_changed(const ChargeChange *change);

/* Fills in `stored`, whose strings the result holds. The accounts of `stored` need not be locked yet. */
DbRows *charges_match(Db *db, ChargeChange *changes, size_t count, GError **error);

/* Writes those that are changed, as parts of the entry `act->part_of`. */
bool charges_write(Db *db, const ChargeChange *changes, size_t count, const Act *act, GError **error);

/* The ids of the accounts that an undo of this sheet changes. */
GArray *charge_sheet_accounts(Db *db, int64_t sheet, GError **error);

/* Takes back the sheet's charges, and restores those that it replaced. */
int64_t charge_sheet_undo(Db *db, int64_t sheet, const Act *act, GError **error);
