/* Currencies, prices and sums of money. All are exact. */
#pragma once

#include "lib/base/amount.h"

/* Of one unit of a resource, in billionths of the currency. */
typedef int64_t UnitPrice;

#define PRICE_ONE INT64_C(1000000000)
#define PRICE_NONE INT64_C(-1)

/* A count of the currency's smallest unit: cents, yen or fils. */
typedef Amount Money;

/* Three capital letters, as in ISO 4217. */
bool currency_is_code(const char *code);

/* The decimals of its smallest unit: 2 for EUR, 0 for JPY, 3 for KWD. */
int currency_decimals(const char *code);

/* Reads a plain decimal from 0 to under a billion, with at most nine decimals. */
bool unit_price_parse(const char *text, UnitPrice *price, GError **error);

/* With no trailing zeros: "0.0125". */
AmountText unit_price_text(UnitPrice price);

/* quantity * price, rounded half away from zero to the smallest unit. */
Money money_of(Amount quantity, UnitPrice price, int decimals);

/* With all the currency's decimals: "12.50". */
AmountText money_text(Money money, int decimals);
