#include "api/frame/fields.h"

#include "lib/base/text.h"

#include <inttypes.h>
#include <string.h>

#define refuse(error, ...) fail(error, ERROR_INVALID, "bad_field", __VA_ARGS__)

/* The largest that every JSON reader keeps exactly. */
#define INTEGER_MAX (INT64_C(1) << 53)

static bool check_object(json_t *object, const Field *fields, const char *noun, const char *parent,
                         GError **error);

static bool with_label(bool is_good, const char *label, GError **error) {
    if (!is_good)
        g_prefix_error(error, "%s: ", label);
    return is_good;
}

static int64_t upper_bound(const Field *field) {
    if (field->most)
        return field->most;
    if (field->type == FIELD_NAME)
        return NAME_BYTES_MAX;
    return field->type == FIELD_INTEGER ? INTEGER_MAX : FIELD_TEXT_BYTES_MAX;
}

static bool check_text(const char *text, const Field *field, const char *label, GError **error) {
    int64_t most = upper_bound(field);
    if ((int64_t)strlen(text) > most)
        return refuse(error, "%s is longer than %" PRId64 " bytes", label, most);
    return !text_is_blank(text) || refuse(error, "%s is blank", label);
}

static bool check_choice(const char *text, const Field *field, const char *label, GError **error) {
    if (g_strv_contains(field->choices, text))
        return true;
    g_autofree char *all = g_strjoinv(", ", (char **)field->choices);
    return refuse(error, "%s must be one of: %s", label, all);
}

static bool check_integer(const json_t *value, const Field *field, const char *label, GError **error) {
    int64_t most = upper_bound(field);
    if (json_is_integer(value) && json_integer_value(value) >= field->least &&
        json_integer_value(value) <= most)
        return true;
    return refuse(error, "%s must be a whole number from %" PRId64 " to %" PRId64, label, field->least, most);
}

static bool check_amount(const char *text, const Field *field, const char *label, GError **error) {
    Amount amount;
    if (!with_label(amount_parse(text, &amount, error), label, error))
        return false;
    if (amount < 0)
        return fail(error, ERROR_INVALID, "bad_amount", "%s cannot be negative", label);
    if (amount == 0 && field->flags & FIELD_POSITIVE)
        return fail(error, ERROR_INVALID, "bad_amount", "%s must be more than 0", label);
    return true;
}

static bool check_string(const char *text, const Field *field, const char *label, GError **error) {
    switch (field->type) {
    case FIELD_NAME:
        return name_check(label, text, error);
    case FIELD_CHOICE:
        return check_choice(text, field, label, error);
    case FIELD_AMOUNT:
        return check_amount(text, field, label, error);
    case FIELD_DAY:
        return with_label(day_parse(text, &(Day){0}, error), label, error);
    case FIELD_INSTANT:
        return with_label(instant_parse(text, &(int64_t){0}, error), label, error);
    default:
        return check_text(text, field, label, error);
    }
}

/* The decimal that was written. A double keeps 15 digits of it for certain, and no more. */
static json_t *number_as_text(double number, const char *label, GError **error) {
    char text[400];
    g_snprintf(text, sizeof text, "%.14e", number);
    if (g_ascii_strtod(text, NULL) != number)
        return fail_null(error, ERROR_INVALID, "bad_amount",
                         "%s has more than 15 digits: send it as a string", label);
    int decimals = (int)CLAMP(14 - g_ascii_strtoll(strchr(text, 'e') + 1, NULL, 10), 1, 30);
    size_t length = (size_t)g_snprintf(text, sizeof text, "%.*f", decimals, number);
    while (text[length - 1] == '0')
        length--;
    return json_stringn(text, length - (text[length - 1] == '.'));
}

/* Gives the value as handlers read it. */
static json_t *checked_item(json_t *value, const Field *field, const char *label, GError **error) {
    if (field->type == FIELD_AMOUNT && json_is_number(value)) {
        g_autoptr(json_t) text = number_as_text(json_number_value(value), label, error);
        return text ? checked_item(text, field, label, error) : NULL;
    }
    bool is_good;
    if (field->type == FIELD_INTEGER)
        is_good = check_integer(value, field, label, error);
    else if (field->type == FIELD_BOOL)
        is_good = json_is_boolean(value) || refuse(error, "%s must be true or false", label);
    else if (field->type == FIELD_ANY)
        is_good = true;
    else if (field->type == FIELD_OBJECT)
        is_good = json_is_object(value)
                      ? !field->fields || check_object(value, field->fields, "field", label, error)
                      : refuse(error, "%s must be an object", label);
    else
        is_good = json_is_string(value) ? check_string(json_string_value(value), field, label, error)
                                        : refuse(error, "%s must be a string", label);
    return is_good ? json_incref(value) : NULL;
}

static bool check_list(json_t *list, const Field *field, const char *label, GError **error) {
    if (!json_is_array(list) || json_array_size(list) > FIELD_ITEMS_MAX)
        return refuse(error, "%s must be a list of at most %d items", label, FIELD_ITEMS_MAX);
    for (size_t i = 0; i < json_array_size(list); i++) {
        g_autofree char *item = g_strdup_printf("%s[%zu]", label, i);
        if (json_array_set_new(list, i, checked_item(json_array_get(list, i), field, item, error)) != 0)
            return false;
    }
    return true;
}

static char *label_of(const char *parent, const char *name) {
    return parent ? g_strconcat(parent, ".", name, NULL) : g_strdup(name);
}

static bool check_member(json_t *object, const Field *field, const char *parent, GError **error) {
    json_t *value = json_object_get(object, field->name);
    if (value ? json_is_null(value) && field->flags & FIELD_NULLABLE : !(field->flags & FIELD_REQUIRED))
        return true;
    g_autofree char *label = label_of(parent, field->name);
    if (!value)
        return fail(error, ERROR_INVALID, "missing_field", "%s is required%s", label,
                    field->flags & FIELD_NULLABLE ? ", though it may be null" : "");
    if (field->flags & FIELD_LIST)
        return check_list(value, field, label, error);
    return json_object_set_new(object, field->name, checked_item(value, field, label, error)) == 0;
}

static const Field *find_field(const Field *fields, const char *name) {
    for (; fields && fields->name; fields++)
        if (g_str_equal(fields->name, name))
            return fields;
    return NULL;
}

static bool refuse_unknown(const char *name, const Field *fields, const char *noun, const char *parent,
                           GError **error) {
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    for (; fields && fields->name; fields++)
        g_ptr_array_add(known, (char *)fields->name);
    g_ptr_array_add(known, NULL);
    const char *nearest = name_nearest(name, (const char *const *)known->pdata);
    g_autofree char *all = g_strjoinv(", ", (char **)known->pdata);
    g_autofree char *hint = nearest ? g_strdup_printf("did you mean %s?", nearest)
                                    : g_strdup_printf("this takes %s", *all ? all : "none");
    g_autofree char *label = label_of(parent, name);
    return fail(error, ERROR_INVALID, "unknown_field", "unknown %s \"%.100s\": %s", noun, label, hint);
}

static bool check_range(const json_t *object, const Field *fields, GError **error) {
    const Field *from = find_field(fields, "from");
    if (!from || !field_text(object, "from") || !field_text(object, "to"))
        return true;
    bool is_backwards =
        from->type == FIELD_DAY
            ? field_day(object, "from") > field_day(object, "to")
            : from->type == FIELD_INSTANT && field_instant(object, "from") > field_instant(object, "to");
    return !is_backwards || fail(error, ERROR_INVALID, "bad_range", "from is later than to");
}

static bool check_object(json_t *object, const Field *fields, const char *noun, const char *parent,
                         GError **error) {
    const char *name;
    json_t *value;
    json_object_foreach (object, name, value)
        if (!find_field(fields, name))
            return refuse_unknown(name, fields, noun, parent, error);
    for (const Field *field = fields; field && field->name; field++)
        if (!check_member(object, field, parent, error))
            return false;
    return check_range(object, fields, error) && fields_fold_resource(object, error);
}

bool fields_fold_resource(json_t *object, GError **error) {
    const char *name = field_text(object, "resource");
    if (!name)
        return true;
    g_autofree char *folded = name_fold(name);
    json_object_set_new(object, "resource", json_string(folded));
    return name_check("resource", folded, error);
}

bool fields_check_body(json_t *body, const Field *fields, GError **error) {
    if (!json_is_object(body))
        return fail(error, ERROR_INVALID, "bad_json", "the body must be a JSON object");
    return check_object(body, fields, "field", NULL, error);
}

/* Text that is not of the type stays text, for the check to refuse. */
static json_t *typed_item(const char *text, const Field *field) {
    gint64 number;
    if (field->type == FIELD_INTEGER &&
        g_ascii_string_to_signed(text, 10, G_MININT64, G_MAXINT64, &number, NULL))
        return json_integer(number);
    bool is_true = g_ascii_strcasecmp(text, "true") == 0;
    if (field->type == FIELD_BOOL && (is_true || g_ascii_strcasecmp(text, "false") == 0))
        return json_boolean(is_true);
    return json_string(text);
}

static json_t *typed(const char *text, const Field *field) {
    if (!(field->flags & FIELD_LIST))
        return typed_item(text, field);
    json_t *list = json_array();
    g_auto(GStrv) items = g_strsplit(text, ",", -1);
    for (char **item = items; *item; item++)
        json_array_append_new(list, typed_item(g_strstrip(*item), field));
    return list;
}

bool fields_check_query(json_t *query, const Field *fields, GError **error) {
    for (const Field *field = fields; field->name; field++) {
        /* Generated clients repeat a parameter for each item of a list. */
        if (json_is_array(json_object_get(query, field->name)) && !(field->flags & FIELD_LIST))
            return refuse(error, "the parameter %s is given twice", field->name);
        const char *text = field_text(query, field->name);
        /* A form sends "from=" for a date that was left empty. */
        if (text && !*text && (field->type == FIELD_DAY || field->type == FIELD_INSTANT))
            json_object_del(query, field->name);
        else if (text)
            json_object_set_new(query, field->name, typed(text, field));
    }
    return check_object(query, fields, "parameter", NULL, error);
}

static json_t *describe_field(const Field *field) {
    static const char *const types[] = {
        [FIELD_TEXT] = "text",       [FIELD_NAME] = "text",       [FIELD_CHOICE] = "choice",
        [FIELD_INTEGER] = "integer", [FIELD_BOOL] = "boolean",    [FIELD_AMOUNT] = "amount",
        [FIELD_DAY] = "day",         [FIELD_INSTANT] = "instant", [FIELD_OBJECT] = "object",
        [FIELD_ANY] = "any"};
    json_t *rules =
        json_pack("{ss sb sb sb}", "type", types[field->type], "required", field->flags & FIELD_REQUIRED,
                  "nullable", field->flags & FIELD_NULLABLE, "list", field->flags & FIELD_LIST);
    if (field->type == FIELD_INTEGER)
        json_object_set_new(rules, "least", json_integer(field->least));
    if (field->type == FIELD_INTEGER || field->type == FIELD_TEXT || field->type == FIELD_NAME)
        json_object_set_new(rules, "most", json_integer(upper_bound(field)));
    if (field->fields)
        json_object_set_new(rules, "fields", fields_describe(field->fields));
    if (field->choices)
        json_object_set_new(rules, "choices", json_array());
    for (const char *const *choice = field->choices; choice && *choice; choice++)
        json_array_append_new(json_object_get(rules, "choices"), json_string(*choice));
    return rules;
}

json_t *fields_describe(const Field *fields) {
    json_t *all = json_object();
    for (; fields && fields->name; fields++)
        json_object_set_new(all, fields->name, describe_field(fields));
    return all;
}

bool field_is_given(const json_t *object, const char *name) {
    return json_object_get(object, name);
}

const char *field_text(const json_t *object, const char *name) {
    return json_get_text(object, name);
}

bool field_bool(const json_t *object, const char *name) {
    return json_get_flag(object, name);
}

int64_t field_integer(const json_t *object, const char *name, int64_t fallback) {
    const json_t *value = json_object_get(object, name);
    return json_is_integer(value) ? json_integer_value(value) : fallback;
}

Amount field_amount(const json_t *object, const char *name, Amount fallback) {
    const char *text = field_text(object, name);
    Amount amount;
    return text && amount_parse(text, &amount, NULL) ? amount : fallback;
}

Day field_day_or(const json_t *object, const char *name, Day fallback) {
    const char *text = field_text(object, name);
    Day day;
    return text && day_parse(text, &day, NULL) ? day : fallback;
}

Day field_day(const json_t *object, const char *name) {
    return field_day_or(object, name, DAY_NONE);
}

int64_t field_instant(const json_t *object, const char *name) {
    const char *text = field_text(object, name);
    int64_t instant;
    return text && instant_parse(text, &instant, NULL) ? instant : 0;
}

bool field_lists(const json_t *object, const char *name, const char *item) {
    const json_t *list = json_object_get(object, name);
    for (size_t i = 0; i < json_array_size(list); i++)
        if (g_strcmp0(json_string_value(json_array_get(list, i)), item) == 0)
            return true;
    return false;
}

DbParam field_param(const json_t *value) {
    if (!value || json_is_null(value) || json_is_string(value))
        return DB_TEXT(json_string_value(value));
    return DB_JSON(value);
}
