/* What the routes that load a sheet of amounts share. */
#pragma once

#include "api/routes/awards.h"
#include "lib/sheet/values.h"

#define SHEET_FIELDS                                                                                         \
    REASON_FIELD, {"encoding", FIELD_NAME}, {"decimal", FIELD_CHOICE, .choices = sheet_decimal_names},       \
        {"date_order", FIELD_CHOICE, .choices = sheet_order_names}, {                                        \
        "resource", FIELD_NAME                                                                               \
    }

extern const char *const sheet_decimal_names[], *const sheet_order_names[];

DecimalMark sheet_decimal_asked(const Request *request);
DateOrder sheet_date_order_asked(const Request *request);

/* The resources that a sheet has named so far. */
GHashTable *sheet_resources_new(void);

/* resource_want, once for each name. `row` is the row's number, for an error. */
const Resource *sheet_resource(Request *request, GHashTable *resources, const char *name, int row,
                               json_t *notices, GError **error);

/* A reply's `ignored_columns`. */
json_t *sheet_ignored_json(const Sheet *sheet);
