#include "api/frame/list.h"

#include "lib/sheet/csv_rows.h"

#include <string.h>

enum {
    LIMIT_DEFAULT = 1000,
    LIMIT_MAX = 10000,
    CSV_PAGE_ROWS = 5000,
    SIGNATURE_LENGTH = 20,
};

const Field list_fields[] = {
    {"limit", FIELD_INTEGER, .least = 1, .most = LIMIT_MAX},
    {"cursor", FIELD_TEXT, .most = 8000},
    {"format", FIELD_CHOICE, CHOICES("json", "csv")},
    {0},
};

typedef struct Export {
    Page *page;
    json_t *columns; /* once the header is written */
    GString *chunk;
    int64_t rows_left;
} Export;

static void export_header(Export *export, json_t *example) {
    if (export->columns || !example)
        return;
    export->columns = json_incref(example);
    csv_add_header(export->chunk, example);
}

static void export_row(Export *export, json_t *item) {
    export_header(export, item);
    csv_add_row(export->chunk, export->columns, item);
    export->rows_left--;
}

void page_add(Page *page, json_t *items, json_t *item) {
    if (page->export)
        export_row(page->export, item);
    else
        json_array_append(items, item);
    json_decref(item);
}

void page_export(Page *page, const JsonMember *members, size_t count) {
    export_header(page->export, page->example);
    for (size_t i = 0; i < count; i++) {
        csv_add_value(page->export->chunk, members[i].value, i + 1 == count);
        json_decref(members[i].value);
    }
    page->export->rows_left--;
}

void page_add_charges(Page *page, json_t *items, json_t *item, const char *const *columns) {
    if (!page->is_csv) {
        json_array_append(items, item);
        return;
    }
    g_autoptr(json_t) charges = json_incref(json_object_get(item, "charges"));
    json_object_del(item, "charges");
    size_t count = MAX(json_array_size(charges), 1);
    for (size_t i = 0; i < count; i++) {
        json_t *line = i + 1 < count ? json_copy(item) : json_incref(item);
        for (const char *const *column = columns; *column; column++) {
            json_t *value = json_object_get(json_array_get(charges, i), *column);
            json_object_set(line, *column, value ? value : json_null());
        }
        page_add(page, items, line);
    }
}

int page_take(Page *page, const DbRows *rows) {
    if (db_count(rows) <= page->limit)
        return db_count(rows);
    page->next = g_strdup(db_text(rows, page->limit - 1, db_column_count(rows) - 1));
    return page->limit;
}

void page_add_columns(Page *page, const DbRows *rows, const char *const *more) {
    if (!page->is_csv)
        return;
    page->example = page->example ? page->example : json_object();
    for (int column = 0; rows && column < db_column_count(rows); column++)
        if (*db_column_name(rows, column) != '_')
            json_object_set_new(page->example, db_column_name(rows, column), json_null());
    for (; more && *more; more++)
        json_object_set_new(page->example, *more, json_null());
}

json_t *page_of_rows(Page *page, DbRows *rows) {
    g_autoptr(DbRows) owned = rows;
    if (!owned)
        return NULL;
    json_t *items = json_array();
    for (int row = 0, count = page_take(page, owned); row < count; row++)
        json_array_append_new(items, db_row_json(owned, row));
    page_add_columns(page, owned, NULL);
    return items;
}

json_t *page_of_items(Page *page, const json_t *all) {
    size_t first = page->after ? g_ascii_strtoull(page->after, NULL, 10) : 0;
    size_t end = MIN(json_array_size(all), first + (size_t)page->limit);
    json_t *items = json_array();
    for (size_t i = first; i < end; i++)
        json_array_append(items, json_array_get(all, i));
    if (end < json_array_size(all))
        page->next = g_strdup_printf("%zu", end);
    return items;
}

/* A cursor is signed together with its query, so that listers can trust the key in it. */
static char *sign(const Request *request, const char *encoded_key) {
    g_autoptr(json_t) query = json_copy(request->query);
    for (const Field *field = list_fields; field->name; field++)
        json_object_del(query, field->name);
    g_autoptr(json_t) signed_parts =
        json_pack("[sOOs]", request->route->path, request->path, query, encoded_key);
    g_autofree char *text = json_dumps(signed_parts, JSON_SORT_KEYS);
    const char *secret = request->service->cursor_key;
    g_autofree char *signature =
        g_compute_hmac_for_string(G_CHECKSUM_SHA256, (const guchar *)secret, strlen(secret), text, -1);
    return g_strdup_printf("%.*s%s", SIGNATURE_LENGTH, signature, encoded_key);
}

static json_t *cursor_for(const Request *request, const char *key) {
    if (!key)
        return json_null();
    g_autofree char *encoded = g_base64_encode((const guchar *)key, strlen(key));
    g_strdelimit(g_strdelimit(g_strdelimit(encoded, "+", '-'), "/", '_'), "=", '~');
    g_autofree char *cursor = sign(request, encoded);
    return json_string(cursor);
}

static bool read_cursor(const Request *request, Page *page, GError **error) {
    const char *cursor = field_text(request->query, "cursor");
    if (!cursor)
        return true;
    bool has_shape = strlen(cursor) > SIGNATURE_LENGTH + 1 && g_str_is_ascii(cursor);
    g_autofree char *expected = has_shape ? sign(request, cursor + SIGNATURE_LENGTH) : NULL;
    if (g_strcmp0(cursor, expected) != 0)
        return fail(
            error, ERROR_INVALID, "bad_cursor",
            "cursor is not valid for this list: send `next` unchanged, with the same other parameters");
    char *encoded =
        g_strdelimit(g_strdelimit(g_strdelimit(expected + SIGNATURE_LENGTH, "-", '+'), "_", '/'), "~", '=');
    gsize length;
    g_base64_decode_inplace(encoded, &length);
    page->after = g_strndup(encoded, length);
    return true;
}

static void page_free(void *pointer) {
    Page *page = pointer;
    g_free(page->after);
    g_free(page->next);
    json_decref(page->example);
    json_decref(page->beside);
    if (page->export)
        json_decref(page->export->columns);
    g_free(page->export);
    g_free(page);
}

/* A connection is borrowed for each page, so a slow reader holds none. */
static bool export_page(Request *request, Export *export, GString *chunk, GError **error) {
    Page *page = export->page;
    export->chunk = chunk;
    page->limit = (int)MIN(export->rows_left, CSV_PAGE_ROWS);
    g_autoptr(json_t) items = request_borrow(request, request->service->bulk_pool, error)
                                  ? request->route->list(request, page, error)
                                  : NULL;
    request_borrow(request, NULL, NULL);
    if (!items)
        return false;
    for (size_t i = 0; i < json_array_size(items); i++)
        export_row(export, json_array_get(items, i));
    export_header(export, page->example);
    if (!page->next)
        export->rows_left = 0;
    g_free(page->after);
    page->after = g_steal_pointer(&page->next);
    g_clear_pointer(&page->beside, json_decref);
    g_clear_pointer(&page->example, json_decref);
    return true;
}

static bool produce_csv(Request *request, GString *chunk, GError **error) {
    Export *export = request->reply.state;
    while (export->rows_left > 0 && chunk->len == 0)
        if (!export_page(request, export, chunk, error))
            return false;
    return true;
}

/* The first page is read before the reply begins, so that its failure can still be a problem document. */
static json_t *start_csv(Request *request, Page *page, GError **error) {
    Export export = {page, .rows_left = field_integer(request->query, "limit", INT64_MAX)};
    request->reply.state = page->export = g_memdup2(&export, sizeof export);
    g_autoptr(GString) chunk = g_string_new(NULL);
    if (!produce_csv(request, chunk, error))
        return NULL;
    request->reply.produce = produce_csv;
    g_autofree char *disposition =
        g_strdup_printf("attachment; filename=\"%s.csv\"", strrchr(request->route->path, '/') + 1);
    reply_set_header(request, "Content-Disposition", disposition);
    return reply_bytes(request, CSV_MEDIA_TYPE, g_string_free_to_bytes(g_steal_pointer(&chunk)));
}

json_t *list_run(Request *request, GError **error) {
    Page *page = request_keep(request, g_new0(Page, 1), page_free);
    page->limit = (int)field_integer(request->query, "limit", LIMIT_DEFAULT);
    page->is_csv = g_strcmp0(field_text(request->query, "format"), "csv") == 0;
    if (!read_cursor(request, page, error))
        return NULL;
    if (page->is_csv)
        return start_csv(request, page, error);
    json_t *items = request->route->list(request, page, error);
    if (!items)
        return NULL;
    json_t *reply = json_pack("{soso}", "items", items, "next", cursor_for(request, page->next));
    json_object_update(reply, page->beside);
    return reply;
}
