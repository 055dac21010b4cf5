#include "lib/base/json.h"

json_t *json_text(const char *text) {
    if (!text)
        return json_null();
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string_nocheck(valid);
}

json_t *json_amount(Amount amount) {
    return json_string_nocheck(amount_text(amount).s);
}

json_t *json_ratio(Amount part, Amount whole) {
    return whole > 0 && part >= 0 ? json_amount((part * AMOUNT_ONE + whole / 2) / whole) : json_null();
}

json_t *json_day(Day day) {
    return day == DAY_NONE ? json_null() : json_string_nocheck(day_text(day).s);
}

json_t *json_instant(int64_t instant) {
    return instant == 0 ? json_null() : json_string_nocheck(instant_text(instant).s);
}

const char *json_get_text(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

json_int_t json_get_integer(const json_t *object, const char *key) {
    return json_integer_value(json_object_get(object, key));
}

bool json_get_flag(const json_t *object, const char *key) {
    return json_is_true(json_object_get(object, key));
}

static int append(const char *text, size_t length, void *string) {
    g_string_append_len(string, text, (gssize)length);
    return 0;
}

void json_append(GString *text, const json_t *value) {
    json_dump_callback(value, append, text, JSON_COMPACT);
}

void json_append_line(GString *text, const json_t *value) {
    json_append(text, value);
    g_string_append_c(text, '\n');
}
