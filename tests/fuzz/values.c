/* Amounts, prices, dates, ids and names: what is read must come back the same from its own spelling. */
#include "lib/sheet/values.h"
#include "lib/base/job_id.h"
#include "lib/base/money.h"
#include "lib/base/quantity.h"
#include "lib/base/text.h"
#include "tests/fuzz/target.h"

static void check_amount(Amount amount) {
    Amount again;
    g_assert(amount >= -AMOUNT_INPUT_MAX && amount <= AMOUNT_INPUT_MAX);
    g_assert(amount_from_raw(amount_raw_text(amount).s) == amount);
    g_assert(amount_parse(amount_text(amount).s, &again, NULL));
    /* Six decimals tell amounts apart only to 3.6 of their steps. */
    g_assert(again - amount <= 2 && amount - again <= 2);
    g_assert(g_str_equal(amount_text(again).s, amount_text(amount).s));
}

static void check_day(Day day) {
    Day again;
    g_assert(day_parse(day_text(day).s, &again, NULL) && again == day);
}

static void try_numbers(const char *text) {
    Amount amount;
    if (amount_parse(text, &amount, NULL))
        check_amount(amount);
    for (DecimalMark mark = DECIMAL_POINT; mark <= DECIMAL_COMMA; mark++)
        if (sheet_amount(text, mark, &amount))
            check_amount(amount);
    int64_t number;
    g_assert(!count_parse(text, &number) || (number >= 0 && number <= QUANTITY_MAX));
    g_assert(!duration_parse(text, &number) || number >= 0);
    JobId id = job_id_parse(text);
    g_assert(!id || job_id_parse(job_id_text(id, false).s) == id);
}

static void try_price(const char *text) {
    UnitPrice price, again;
    if (!unit_price_parse(text, &price, NULL))
        return;
    g_assert(unit_price_parse(unit_price_text(price).s, &again, NULL) && again == price);
    g_assert(money_of(AMOUNT_ONE * 100000, price, 4) == price);
    Money most = money_of(AMOUNT_INPUT_MAX, price, 4);
    g_assert(most >= 0 && money_of(-AMOUNT_INPUT_MAX, price, 4) == -most);
    g_assert(strlen(strchr(money_text(-most, 4).s, '.')) == 5);
}

static void try_dates(const char *text) {
    Day day;
    if (day_parse(text, &day, NULL))
        check_day(day);
    for (DateOrder order = ORDER_UNKNOWN; order <= ORDER_MONTH_FIRST; order++)
        if (sheet_day(text, order, &day) && day != DAY_NONE)
            check_day(day);
    int64_t instant, again;
    if (instant_parse(text, &instant, NULL))
        g_assert(instant_parse(instant_text(instant).s, &again, NULL) && again == instant);
}

static void try_name(const char *text) {
    g_autofree char *printable = text_printable(text);
    g_assert(g_utf8_validate(printable, -1, NULL) && !strpbrk(printable, "\n\r\033"));
    if (name_check("name", text, NULL)) {
        g_autofree char *folded = name_fold(text), *again = name_fold(folded);
        g_assert(g_str_equal(folded, again));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    g_autofree char *text = text_of(bytes, size);
    try_numbers(text);
    try_price(text);
    try_dates(text);
    try_name(text);
    return 0;
}
