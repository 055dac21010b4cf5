/* Numbers and lengths of time as schedulers and spreadsheets spell them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Above any real count, and low enough that thousands of them add up in 64 bits. */
#define QUANTITY_MAX (INT64_C(1) << 53)

/* Powers of 1024. */
typedef enum {
    UNIT_UNSTATED = -1,
    UNIT_ONE,
    UNIT_KILO,
    UNIT_MEGA,
    UNIT_GIGA,
    UNIT_TERA,
    UNIT_PETA,
} Unit;

/* 62.50G is 6250 with a divisor of 100, in UNIT_GIGA. */
typedef struct {
    int64_t digits, divisor;
    Unit unit;
} Quantity;

/* Reads digits, of at most QUANTITY_MAX, and returns what follows them. NULL where there are none. */
const char *digits_take(const char *text, int64_t *value);

/* K to P, in either case. Anything else is UNIT_UNSTATED. */
Unit unit_of_suffix(char letter);

/* Reads "4", "4.0" or "62.50G", and returns what follows it, or NULL. */
const char *quantity_take(const char *text, Quantity *quantity);

/* In the unit `wanted`, to the nearest; one with no suffix is in `unstated`. False past QUANTITY_MAX. */
bool quantity_in(Quantity quantity, Unit unstated, Unit wanted, int64_t *value);

/* Reads one of PBS's sizes, such as 30b, 4gb or 2mw (in words), and returns what follows it, or NULL. */
const char *size_take(const char *text, int64_t *kib);

/* Of two that are not negative. It stops at QUANTITY_MAX, which no tariff can price. */
int64_t quantity_product(int64_t a, int64_t b);

/* Whether sacct, which prints two decimals, may have rounded a whole number of `unit`. */
bool quantity_is_rounded(Quantity quantity, Unit unit);

/* A whole number and nothing else: "12", "12.0", "1.50K" (1536), or in groups of three: "1,234", "1 234". */
bool count_parse(const char *text, int64_t *count);

/* "[days-]hours:minutes:seconds" or "minutes:seconds", less any fraction of a second; or bare seconds. */
bool duration_parse(const char *text, int64_t *seconds);
