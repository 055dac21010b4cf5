/* What oversized requests cost. */
#include "api/routes/handler.h"
#include "lib/efficiency/waste.h"
#include "lib/sheet/csv_rows.h"

enum {
    DAYS_DEFAULT = 30,
    ITEMS_DEFAULT = 20,
    ITEMS_MOST = 10000,
};

static const char *const groupings[] = {
    [BY_ACCOUNT] = "account", [BY_USER] = "user", [BY_NAME] = "name", NULL};

static WasteGrouping grouping_of(const char *word) {
    WasteGrouping by = 0;
    while (by < BY_NAME && g_strcmp0(groupings[by], word) != 0)
        by++;
    return by;
}

/* A spreadsheet gets the advice as two plain columns. */
static void flatten_advice(json_t *item) {
    g_autoptr(json_t) advice = json_incref(json_object_get(item, "advice"));
    if (!advice)
        return;
    json_object_del(item, "advice");
    json_object_set_new(item, "options", json_text(json_get_text(advice, "options")));
    json_object_set_new(item, "saving", json_text(json_get_text(advice, "saving")));
}

static json_t *items_as_csv(Request *request, WasteGrouping by, const json_t *items) {
    g_autoptr(json_t) columns = waste_blank_item(by);
    flatten_advice(columns);
    GString *text = g_string_new(NULL);
    csv_add_header(text, columns);
    for (size_t i = 0; i < json_array_size(items); i++) {
        flatten_advice(json_array_get(items, i));
        csv_add_row(text, columns, json_array_get(items, i));
    }
    return reply_bytes(request, CSV_MEDIA_TYPE, g_string_free_to_bytes(text));
}

static json_t *get_efficiency(Request *request, GError **error) {
    const json_t *given = request->query;
    Day to = field_day_or(given, "to", MAX(request->today, field_day_or(given, "from", DAY_MIN)));
    WasteQuery query = {.scope = request->caller.scope,
                        .from = field_day_or(given, "from", MAX(to - DAYS_DEFAULT + 1, DAY_MIN)),
                        .to = to,
                        .account = request_folded(request, field_text(given, "account")),
                        .branch = request_folded(request, field_text(given, "branch")),
                        .user = field_text(given, "user"),
                        .cluster = field_text(given, "cluster"),
                        .partition = field_text(given, "partition"),
                        .resource = field_text(given, "resource"),
                        .by = grouping_of(field_text(given, "group_by")),
                        .limit = (int)field_integer(given, "limit", ITEMS_DEFAULT)};
    bool is_whole_centre = !query.account && !query.user && !request->caller.user;
    if (is_whole_centre && !request_borrow(request, request->service->bulk_pool, error))
        return NULL;
    g_autoptr(json_t) report = waste_report(request->db, request->service->zone, &query, error);
    if (!report)
        return NULL;
    if (g_strcmp0(field_text(given, "format"), "csv") == 0)
        return items_as_csv(request, query.by, json_object_get(report, "items"));
    json_t *reply = json_pack("{so so ss}", "from", json_day(query.from), "to", json_day(query.to),
                              "group_by", groupings[query.by]);
    json_object_update(reply, report);
    return reply;
}

const Route efficiency_routes[] = {
    {"GET", "/v1/efficiency", FOR_VIEWERS, get_efficiency,
     .query = FIELDS({"group_by", FIELD_CHOICE, .choices = groupings}, {"from", FIELD_DAY}, {"to", FIELD_DAY},
                     {"account", FIELD_NAME}, {"branch", FIELD_NAME}, {"user", FIELD_NAME},
                     {"cluster", FIELD_NAME}, {"partition", FIELD_NAME}, {"resource", FIELD_NAME},
                     {"limit", FIELD_INTEGER, .least = 1, .most = ITEMS_MOST},
                     {"format", FIELD_CHOICE, CHOICES("json", "csv")})},
    {0},
};
