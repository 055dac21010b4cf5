#include "api/routes/sheets.h"

#include "lib/base/text.h"

enum {
    SHEET_RESOURCES_MAX = 64
};

const char *const sheet_decimal_names[] = {"point", "comma", NULL};
const char *const sheet_order_names[] = {"dmy", "mdy", NULL};

/* A choice's place in `names`, from 1, or 0. */
static unsigned choice_number(const char *choice, const char *const *names) {
    for (unsigned place = 0; choice && names[place]; place++)
        if (g_str_equal(choice, names[place]))
            return place + 1;
    return 0;
}

DecimalMark sheet_decimal_asked(const Request *request) {
    return choice_number(field_text(request->query, "decimal"), sheet_decimal_names);
}

DateOrder sheet_date_order_asked(const Request *request) {
    return choice_number(field_text(request->query, "date_order"), sheet_order_names);
}

GHashTable *sheet_resources_new(void) {
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

const Resource *sheet_resource(Request *request, GHashTable *resources, const char *name, int row,
                               json_t *notices, GError **error) {
    g_autofree char *folded = name_fold(name);
    Resource *resource = g_hash_table_lookup(resources, folded);
    if (resource)
        return resource;
    if (g_hash_table_size(resources) == SHEET_RESOURCES_MAX)
        return fail_null(
            error, ERROR_INVALID, "bad_sheet",
            "row %d: the sheet names more than %d resources: check which column is headed resource", row,
            SHEET_RESOURCES_MAX);
    g_hash_table_insert(resources, g_strdup(folded), resource = g_new(Resource, 1));
    if (!name_check("resource", folded, error) || !resource_want(request, folded, resource, notices, error))
        return NULL;
    return resource;
}

json_t *sheet_ignored_json(const Sheet *sheet) {
    json_t *ignored = json_array();
    for (const char *const *heading = sheet_ignored(sheet); *heading; heading++)
        json_array_append_new(ignored, json_text(*heading));
    return ignored;
}
