/* A request's cursor, parameters and body, on a route that has a field of every type. */
#include "api/frame/list.h"
#include "tests/fuzz/target.h"

static const Field fields[] = {
    {"reason", FIELD_TEXT},
    {"accounts", FIELD_NAME, FIELD_LIST},
    {"role", FIELD_CHOICE, CHOICES("admin", "reader")},
    {"cpus", FIELD_INTEGER},
    {"dry_run", FIELD_BOOL},
    {"amount", FIELD_AMOUNT},
    {"from", FIELD_DAY},
    {"to", FIELD_DAY, FIELD_NULLABLE},
    {"expires", FIELD_INSTANT},
    {"slices", FIELD_OBJECT, .fields = FIELDS({"carry", FIELD_INTEGER, FIELD_REQUIRED})},
    {0},
};

/* Ends each page at the key in `reply.state`, and must be asked to go on from no other. */
static json_t *list_nothing(Request *request, Page *page, G_GNUC_UNUSED GError **error) {
    g_assert(!page->after || g_str_equal(page->after, request->reply.state));
    page->next = g_strdup(request->reply.state);
    return json_array();
}

static json_t *page_after(const char *cursor, char *key) {
    static const Route route = {"GET", "/v1/things", .list = list_nothing};
    /* libFuzzer sees what strcmp compares, so it would soon learn the signatures of a secret that stayed. */
    Service service = {.cursor_key = key};
    Request *request = request_new(&service);
    request->route = &route;
    request->reply.state = key;
    json_object_set_new(request->query, "cursor", json_text(cursor));
    json_t *page = list_run(request, NULL);
    request_free(request);
    return page;
}

static void try_cursor(char *text) {
    g_autoptr(json_t) first = page_after(NULL, text);
    g_autoptr(json_t) second = page_after(json_get_text(first, "next"), text);
    g_autoptr(json_t) forged = page_after(text, text);
    g_assert(second && !forged);
}

static void try_body(const char *text) {
    g_autoptr(json_t) body = json_loads(text, JSON_REJECT_DUPLICATES, NULL);
    g_autoptr(GError) error = NULL;
    if (!body)
        return;
    bool is_good = fields_check_body(body, fields, &error);
    g_assert(is_good == !error);
    Amount unread = (Amount)AMOUNT_INPUT_MAX + 1;
    g_assert(!is_good || !field_is_given(body, "amount") || field_amount(body, "amount", unread) != unread);
}

static void try_query(const char *text) {
    for (const Field *field = fields; field->name; field++) {
        g_autoptr(json_t) query = json_pack("{so}", field->name, json_text(text));
        g_autoptr(GError) error = NULL;
        bool is_good = fields_check_query(query, fields, &error);
        g_assert(is_good == !error);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    g_autofree char *text = text_of(bytes, size);
    if (*text)
        try_cursor(text);
    try_body(text);
    try_query(text);
    return 0;
}
