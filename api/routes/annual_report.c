/* The centre's year beside the year before. Every section has rows of one shape, so they make one CSV file.
 */
#include "api/routes/handler.h"
#include "api/routes/usage.h"
#include "api/routes/utilisation.h"
#include "lib/sheet/csv_rows.h"

#include <string.h>

enum {
    PROJECTS_LISTED = 10,
    MONTHS_PER_YEAR = 12,
};

/* The first key names a row. */
typedef struct {
    const char *title;
    const char *keys[3];
    bool is_largest_first; /* or else in the order of activity */
    bool has_utilisation;
    guint rows_max; /* of rows that have a name and some hours; 0 for all rows */
} Section;

static const Section total_section = {"total", {"none"}};
static const Section sections[] = {
    {"months", {"month"}},
    {"faculties", {"parent"}, true},
    {"tags", {"tag"}, true},
    {"projects", {"account"}, true, .rows_max = PROJECTS_LISTED},
    {"clusters", {"cluster"}, true, .has_utilisation = true},
    {"partitions", {"partition", "cluster"}, true, .has_utilisation = true},
    {"sizes", {"partition", "cluster", "size"}},
};

static const char *const figures[] = {
    "runs",           "core_hours", "gpu_hours", "utilisation", "gpu_utilisation", "mean_wait_seconds",
    "cpu_efficiency", "energy_kwh", "co2_kg",    NULL};

typedef struct {
    Day from, to;
    json_t *items; /* an array for each section, by its title */
} Year;

static void year_clear(Year *year) {
    json_decref(year->items);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Year, year_clear)

/* A faculty is the account that was at the top of a project's tree on each day. */
static bool read_section(Request *request, Year *year, const Section *section, GError **error) {
    const char *const *keys = section->keys;
    g_autoptr(json_t) fields =
        json_pack("{so so s[ss*s*] ss*}", "from", json_day(year->from), "to", json_day(year->to), "group_by",
                  keys[0], keys[1], keys[2], "parent_is", g_str_equal(keys[0], "parent") ? "top" : NULL);
    UtilisationQuery query = {year->from, year->to, g_str_equal(keys[0], "partition")};
    json_t *items = section->has_utilisation ? utilisation_items(request, &query, error)
                                             : activity_items(request, fields, error);
    if (items)
        json_object_set_new(year->items, section->title, items);
    return items;
}

static bool read_year(Request *request, Year *year, GError **error) {
    year->items = json_object();
    if (!read_section(request, year, &total_section, error))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++)
        if (!read_section(request, year, &sections[i], error))
            return false;
    json_t *total = json_array_get(json_object_get(year->items, "total"), 0);
    if (total)
        utilisation_add_up(total, json_object_get(year->items, "clusters"));
    return true;
}

/* With no item, nothing ran. */
static json_t *figures_json(const json_t *item) {
    json_t *object = json_pack("{si ss ss}", "runs", 0, "core_hours", "0", "gpu_hours", "0");
    for (const char *const *key = figures; *key; key++)
        if (json_object_get(item, *key))
            json_object_set(object, *key, json_object_get(item, *key));
        else if (!json_object_get(object, *key))
            json_object_set_new(object, *key, json_null());
    return object;
}

/* `keys` has the row's name, cluster and size. Either item may be NULL. */
static json_t *row_json(const json_t *keys, const json_t *item, const json_t *previous, Amount all_hours) {
    json_t *row = json_pack("{sO? sO? sO?}", "name", json_array_get(keys, 0), "cluster",
                            json_array_get(keys, 1), "size", json_array_get(keys, 2));
    json_object_update_new(row, figures_json(item));
    Amount hours = amount_of(item, "core_hours"), before = amount_of(previous, "core_hours");
    json_object_set_new(row, "share", json_ratio(hours, all_hours));
    json_object_set_new(row, "change",
                        before > 0 ? json_amount((hours - before) * AMOUNT_ONE / before) : json_null());
    json_object_set_new(row, "previous", figures_json(previous));
    return row;
}

/* `pairs` has [keys, this year's item, the previous year's] for each row. */
static void add_to_pairs(json_t *pairs, json_t *keys, json_t *item, size_t place) {
    g_autofree char *text = json_dumps(keys, JSON_COMPACT);
    if (!json_object_get(pairs, text))
        json_object_set_new(pairs, text, json_pack("[Onn]", keys));
    json_array_set(json_object_get(pairs, text), place, item);
}

/* A month of the year before goes with the same month of this one. */
static json_t *name_json(const json_t *item, const char *key, bool is_previous) {
    const char *name = json_get_text(item, key);
    if (!is_previous || !g_str_equal(key, "month"))
        return json_text(name);
    return json_sprintf("%04d%s", (int)g_ascii_strtoll(name, NULL, 10) + 1, strchr(name, '-'));
}

static void add_empty_months(json_t *pairs, const Year *year) {
    for (Day day = year->from; day <= year->to; day = day_add_months(day, 1)) {
        g_autoptr(json_t) keys = json_pack("[s#nn]", day_text(day).s, (int)strlen("2027-01"));
        add_to_pairs(pairs, keys, json_null(), 1);
    }
}

typedef struct {
    Amount hours;
    const json_t *pair;
} RankedPair;

static int compare_hours(const void *left, const void *right) {
    Amount a = ((const RankedPair *)left)->hours, b = ((const RankedPair *)right)->hours;
    return (a < b) - (a > b);
}

static json_t *section_json(const Section *section, const Year years[2], Amount all_hours) {
    const char *title = section->title;
    g_autoptr(json_t) pairs = json_object();
    if (g_str_equal(title, "months"))
        add_empty_months(pairs, &years[0]);
    for (size_t which = 0; which < 2; which++) {
        const json_t *items = json_object_get(years[which].items, title);
        for (size_t i = 0; i < json_array_size(items); i++) {
            json_t *item = json_array_get(items, i);
            g_autoptr(json_t) keys =
                json_pack("[o O? O?]", name_json(item, section->keys[0], which),
                          json_object_get(item, "cluster"), json_object_get(item, "size"));
            add_to_pairs(pairs, keys, item, 1 + which);
        }
    }
    g_autoptr(GArray) ranked = g_array_new(FALSE, FALSE, sizeof(RankedPair));
    const char *text;
    json_t *pair;
    json_object_foreach (pairs, text, pair)
        g_array_append_vals(ranked, &(RankedPair){amount_of(json_array_get(pair, 1), "core_hours"), pair}, 1);
    if (section->is_largest_first)
        g_array_sort(ranked, compare_hours);
    json_t *rows = json_array();
    for (guint i = 0; i < ranked->len; i++) {
        RankedPair each = g_array_index(ranked, RankedPair, i);
        bool has_name = json_is_string(json_array_get(json_array_get(each.pair, 0), 0));
        if (section->rows_max && (json_array_size(rows) == section->rows_max || !has_name || each.hours == 0))
            continue;
        json_array_append_new(rows, row_json(json_array_get(each.pair, 0), json_array_get(each.pair, 1),
                                             json_array_get(each.pair, 2), all_hours));
    }
    return rows;
}

static json_t *flat_row(const char *section, const json_t *row) {
    json_t *flat = json_pack("{ss}", "section", section), *value;
    json_object_update(flat, (json_t *)row);
    json_object_del(flat, "previous");
    const char *key;
    json_object_foreach (json_object_get(row, "previous"), key, value) {
        g_autofree char *column = g_strconcat("previous_", key, NULL);
        json_object_set(flat, column, value);
    }
    return flat;
}

static json_t *report_as_csv(Request *request, const json_t *report) {
    g_autoptr(json_t) total = flat_row("total", json_object_get(report, "total"));
    GString *text = g_string_new(NULL);
    csv_add_header(text, total);
    csv_add_row(text, total, total);
    for (size_t section = 0; section < G_N_ELEMENTS(sections); section++) {
        const json_t *rows = json_object_get(report, sections[section].title);
        for (size_t i = 0; i < json_array_size(rows); i++) {
            g_autoptr(json_t) row = flat_row(sections[section].title, json_array_get(rows, i));
            csv_add_row(text, total, row);
        }
    }
    return reply_bytes(request, CSV_MEDIA_TYPE, g_string_free_to_bytes(text));
}

/* By default, the last year that has ended. */
static bool find_first_day(const Request *request, Day *from, GError **error) {
    int64_t this_year = g_ascii_strtoll(day_text(request->today).s, NULL, 10);
    g_autofree char *text =
        g_strdup_printf("%04d-%02d-01", (int)field_integer(request->query, "year", this_year),
                        (int)field_integer(request->query, "first_month", 1));
    if (!day_parse(text, from, error))
        return false;
    while (!field_is_given(request->query, "year") && day_add_months(*from, MONTHS_PER_YEAR) > request->today)
        *from = day_add_months(*from, -MONTHS_PER_YEAR);
    if (*from > request->today)
        return fail(error, ERROR_INVALID, "bad_field", "that year begins on %s. Choose an earlier one", text);
    return true;
}

static json_t *get_annual_report(Request *request, GError **error) {
    Day from = 0;
    if (!find_first_day(request, &from, error))
        return NULL;
    /* A year that has not ended is compared with the same days of the year before. */
    Day last = day_add_months(from, MONTHS_PER_YEAR) - 1, to = MIN(last, request->today);
    g_auto(Year) year = {from, to};
    g_auto(Year) before = {day_add_months(from, -MONTHS_PER_YEAR),
                           to == last ? from - 1 : day_add_months(to, -MONTHS_PER_YEAR)};
    if (!read_year(request, &year, error) || !read_year(request, &before, error))
        return NULL;
    const json_t *total = json_array_get(json_object_get(year.items, "total"), 0);
    const json_t *total_before = json_array_get(json_object_get(before.items, "total"), 0);
    Amount all_hours = amount_of(total, "core_hours");
    g_autoptr(json_t) report =
        json_pack("{so so so so so}", "from", json_day(from), "to", json_day(to), "previous_from",
                  json_day(before.from), "previous_to", json_day(before.to), "total",
                  row_json(NULL, total, total_before, all_hours));
    for (size_t section = 0; section < G_N_ELEMENTS(sections); section++)
        json_object_set_new(report, sections[section].title,
                            section_json(&sections[section], (Year[]){year, before}, all_hours));
    if (g_strcmp0(field_text(request->query, "format"), "csv") == 0)
        return report_as_csv(request, report);
    return g_steal_pointer(&report);
}

const Route annual_report_routes[] = {
    {"GET", "/v1/annual-report", FOR_STAFF, get_annual_report, ROUTE_BULK,
     .query = FIELDS({"year", FIELD_INTEGER, .least = 1971, .most = 2198},
                     {"first_month", FIELD_INTEGER, .least = 1, .most = MONTHS_PER_YEAR},
                     {"format", FIELD_CHOICE, CHOICES("json", "csv")})},
    {0},
};
