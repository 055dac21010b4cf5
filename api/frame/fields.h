/* Query parameters and members of a body. A route declares them, and the frame refuses, by name, any that is
 * unknown, missing or malformed. So the readers below cannot fail. */
#pragma once

#include "lib/db/params.h"

typedef enum {
    FIELD_TEXT,    /* not blank, and of at most `most` bytes, by default FIELD_TEXT_BYTES_MAX */
    FIELD_NAME,    /* as name_check allows */
    FIELD_CHOICE,  /* one of `choices` */
    FIELD_INTEGER, /* from `least` through `most`, by default 0 through 2^53 */
    FIELD_BOOL,
    FIELD_AMOUNT, /* a decimal, as text or as a number; never negative */
    FIELD_DAY,
    FIELD_INSTANT,
    FIELD_OBJECT, /* of `fields`; with none, the handler checks its members */
    FIELD_ANY,    /* only in a body; the handler checks it */
} FieldType;

typedef enum {
    FIELD_REQUIRED = 1 << 0,
    FIELD_NULLABLE = 1 << 1,
    FIELD_LIST = 1 << 2,     /* up to FIELD_ITEMS_MAX: an array in a body, joined by commas in a query */
    FIELD_POSITIVE = 1 << 3, /* an amount that may not be 0 */
} FieldFlags;

enum {
    FIELD_TEXT_BYTES_MAX = 2000,
    FIELD_ITEMS_MAX = 10000,
};

/* An array of these ends with a row of zeros. */
typedef struct Field {
    const char *name;
    FieldType type;
    FieldFlags flags;
    int64_t least, most;
    const char *const *choices;
    const struct Field *fields;
} Field;

#define CHOICES(...) .choices = ((const char *const[]){__VA_ARGS__, NULL})
#define FIELDS(...) ((const Field[]){__VA_ARGS__, {0}})

/* `object` is request->query, request->body or an object within it. One that is absent or null reads as NULL,
 * false, DAY_NONE, 0 or `fallback`. Read a list or an object with json_object_get. */
bool field_is_given(const json_t *object, const char *name); /* even as null */
const char *field_text(const json_t *object, const char *name);
bool field_bool(const json_t *object, const char *name);
int64_t field_integer(const json_t *object, const char *name, int64_t fallback);
Amount field_amount(const json_t *object, const char *name, Amount fallback);
Day field_day(const json_t *object, const char *name);
Day field_day_or(const json_t *object, const char *name, Day fallback);
int64_t field_instant(const json_t *object, const char *name);
bool field_lists(const json_t *object, const char *name, const char *item);

/* As a statement's parameter that is null where the field is not given; a list or an object goes as jsonb.
 * Not for amounts, which the database counts in other units. */
#define DB_FIELD(object, name) field_param(json_object_get(object, name))
DbParam field_param(const json_t *value);

/* For the frame. Respells the member "resource" as a tariff does, so that all its spellings name one pool. */
bool fields_fold_resource(json_t *object, GError **error);

/* For the frame. Both do that, leave amounts as text, and refuse a `from` after its `to`. A query's values
 * come as text and are given their types. */
bool fields_check_body(json_t *body, const Field *fields, GError **error);
bool fields_check_query(json_t *query, const Field *fields, GError **error);

/* Each field's rules, by its name. A test compares them with openapi.json. */
json_t *fields_describe(const Field *fields);
