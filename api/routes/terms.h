/* A customer's terms, which a change of an account may hold. */
#pragma once

#include "api/routes/handler.h"

enum {
    BILLING_CODE_BYTES_MAX = 200
};

/* clang-format off */
#define TERMS_FIELDS \
    {"price_list", FIELD_NAME, FIELD_NULLABLE}, \
    {"billed_from", FIELD_DAY, FIELD_NULLABLE}, \
    {"billing_code", FIELD_TEXT, FIELD_NULLABLE, .most = BILLING_CODE_BYTES_MAX}, \
    {"monthly_limit", FIELD_AMOUNT, FIELD_NULLABLE}, \
    {"invoice_language", FIELD_NAME, FIELD_NULLABLE}
/* clang-format on */

/* Takes those fields out of `changes`, and gives them. If there are any, it checks the caller's role and
 * takes LOCK_BILLING, so call it before any other lock. */
json_t *terms_take(Request *request, json_t *changes, GError **error);

/* For the path's account, which must be locked. Gives the entry's id, or 0. */
int64_t terms_write(Request *request, json_t *terms, GError **error);
