/* service-balance: a user's services, in the table that WCSS's users know. */
#include "cli/frame/command.h"
#include "cli/frame/table.h"

#include <string.h>

enum {
    SERVICE,
    QOS,
    RESOURCE,
    AVAILABLE,
    USED,
    PERCENT,
    COLUMNS,
    GAP = 3,
    WIDTH_MIN = 141,
};

typedef struct {
    const char *name, *symbol;
    int per_hour;
} TimeUnit;

static const TimeUnit time_units[] = {{"hours", "h", 1}, {"minutes", "min", 60}, {"seconds", "s", 3600}};

static char *user, *service, *time_unit, *cluster;

/* part / whole, to one decimal, half up. */
static char *one_decimal(Amount part, Amount whole) {
    Amount tenths = (part * 20 + whole) / (whole * 2);
    return g_strdup_printf("%s.%d", amount_raw_text(tenths / 10).s, (int)(tenths % 10));
}

static char *marked(const json_t *item, const char *key, const char *mark) {
    bool is_default = json_get_flag(item, "is_default");
    return g_strdup_printf("%3s %s", is_default ? mark : "", json_get_text(item, key));
}

static void fill_pool(char **row, const json_t *pool, const TimeUnit *unit) {
    Amount granted = amount_at(pool, "granted"), used = amount_at(pool, "used");
    bool is_granted = json_get_text(pool, "granted");
    row[RESOURCE] = g_utf8_strup(json_get_text(pool, "resource"), -1);
    row[AVAILABLE] = is_granted ? one_decimal(granted * unit->per_hour, AMOUNT_ONE) : g_strdup("N/A");
    row[USED] = is_granted ? one_decimal(used * unit->per_hour, AMOUNT_ONE) : g_strdup("N/A");
    row[PERCENT] = granted > 0 ? one_decimal(used * 100, granted) : g_strdup("---");
}

static char **add_row(GPtrArray *cells) {
    g_ptr_array_set_size(cells, (int)cells->len + COLUMNS);
    return (char **)cells->pdata + cells->len - COLUMNS;
}

static void add_service(GPtrArray *cells, size_t number, const json_t *item, const TimeUnit *unit) {
    const json_t *pools = json_object_get(item, "pools"), *qos = json_object_get(item, "qos");
    for (size_t i = 0; i == 0 || i < MAX(json_array_size(pools), json_array_size(qos)); i++) {
        char **row = add_row(cells);
        g_autofree char *name = i == 0 ? marked(item, "account", "(D)") : NULL;
        if (name)
            row[SERVICE] = g_strdup_printf("%2zu) %s", number, name);
        if (i < json_array_size(qos))
            row[QOS] = marked(json_array_get(qos, i), "name", "(d)");
        if (i < json_array_size(pools))
            fill_pool(row, json_array_get(pools, i), unit);
    }
}

static GPtrArray *cells_of(const json_t *items, const TimeUnit *unit) {
    GPtrArray *cells = g_ptr_array_new_with_free_func(g_free);
    char *titles[COLUMNS] = {g_strdup("Service ID/Account Name"),
                             g_strdup("QoS Name"),
                             g_strdup("Resource"),
                             g_strdup_printf("Available [%s]", unit->symbol),
                             g_strdup_printf("Used [%s]", unit->symbol),
                             g_strdup("%")};
    memcpy(add_row(cells), titles, sizeof titles);
    for (size_t i = 0; i < json_array_size(items); i++)
        add_service(cells, i + 1, json_array_get(items, i), unit);
    return cells;
}

/* Gives the table's width. The two columns of names share what the table lacks of its usual one. */
static int measure(const GPtrArray *cells, int *widths) {
    int total = GAP * (COLUMNS - 1);
    for (guint i = 0; i < cells->len; i++)
        widths[i % COLUMNS] = MAX(widths[i % COLUMNS], text_width(cells->pdata[i]));
    for (int column = 0; column < COLUMNS; column++)
        total += widths[column];
    for (; total < WIDTH_MIN; total++)
        widths[total % 2 ? SERVICE : QOS]++;
    return total;
}

static void print_rule(char stroke, int indent, int width) {
    g_autofree char *rule = g_strnfill((size_t)(width - indent), stroke);
    print_line("%*s%s", indent, "", rule);
}

static void print_banner(const char *name, int width) {
    g_autofree char *title = g_strdup_printf("SLURM Account information for user \"%s\"", name);
    const char *lines[] = {
        title, "",
        "* Each Service is given an unique Account (name of the Account identical to the Service ID)",
        "* (D) marks the default Service and (d) marks the default QoS for each Service"};
    print_rule('#', 0, width);
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++)
        print_line("# %s%*s #", lines[i], MAX(width - 4 - text_width(lines[i]), 0), "");
    print_rule('#', 0, width);
}

static void print_row(char *const *row, const int *widths) {
    g_autoptr(GString) line = g_string_new(NULL);
    for (int column = 0; column < COLUMNS; column++) {
        int padding = widths[column] - text_width(row[column]), before = column >= AVAILABLE ? padding : 0;
        g_string_append_printf(line, "%s%*s%s%*s", column ? " | " : "", before, "",
                               row[column] ? row[column] : "", padding - before, "");
    }
    print_line("%s", line->str);
}

static void print_table(const json_t *reply, const TimeUnit *unit) {
    g_autoptr(GPtrArray) cells = cells_of(json_object_get(reply, "items"), unit);
    int widths[COLUMNS] = {0}, width = measure(cells, widths);
    char **first = (char **)cells->pdata, **end = first + cells->len;
    print_banner(json_get_text(reply, "user"), width);
    print_row(first, widths);
    for (char **row = first + COLUMNS; row < end; row += COLUMNS) {
        if (row[SERVICE])
            print_rule('-', 0, width);
        print_row(row, widths);
        if (row + COLUMNS == end || row[COLUMNS + SERVICE])
            print_rule('-', widths[SERVICE] + 1, width);
    }
}

/* Not on standard output, where scripts expect only the table. */
static void print_stops(const json_t *items) {
    fflush(stdout);
    for (size_t i = 0; i < json_array_size(items); i++) {
        const json_t *item = json_array_get(items, i), *pools = json_object_get(item, "pools");
        for (size_t k = 0; k < json_array_size(pools); k++) {
            const json_t *pool = json_array_get(pools, k);
            g_autofree char *stop = stop_words(pool);
            if (stop)
                print_lines(stderr, "", "%s %s: New jobs are %s.", json_get_text(item, "account"),
                            json_get_text(pool, "resource"), stop);
        }
    }
}

static json_t *fetch(Call *call, const char *whose, GError **error) {
    g_autoptr(GString) target = target_new("/v1/services");
    target_add(target, "user", whose);
    target_add(target, "account", service);
    target_add(target, "cluster", cluster);
    return client_get(call->client, target, error);
}

static const TimeUnit *choose_unit(GError **error) {
    for (size_t i = 0; i < G_N_ELEMENTS(time_units); i++)
        if (!time_unit || g_str_equal(time_unit, time_units[i].name))
            return &time_units[i];
    return fail_null(error, ERROR_INVALID, "usage", "--timeunit is seconds, minutes or hours");
}

static bool show(Call *call, GError **error) {
    const TimeUnit *unit = choose_unit(error);
    g_autoptr(json_t) reply = unit ? fetch(call, user, error) : NULL;
    /* An admin's token is no person's. */
    if (!reply && error_is(*error, "no_user")) {
        g_clear_error(error);
        reply = fetch(call, g_get_user_name(), error);
    }
    if (!reply)
        return false;
    bool is_empty = json_array_size(json_object_get(reply, "items")) == 0;
    if (is_empty && service)
        return fail(error, ERROR_NOT_FOUND, "unknown_account", "%s has no service \"%s\"",
                    json_get_text(reply, "user"), service);
    if (call->json)
        print_json(reply);
    else if (is_empty)
        print_line("%s has no services.", json_get_text(reply, "user"));
    else
        print_table(reply, unit);
    if (!call->json)
        print_stops(json_object_get(reply, "items"));
    return true;
}

int main(int argc, char **argv) {
    const Command command = {
        .name = "service-balance",
        .summary = "Show what each of your services was granted, and how much of it is used",
        .example = "service-balance --service hpc-physics-2027 --timeunit minutes",
        .options =
            OPTIONS(TEXT_OPTION("user", 0, user, "Whose services; by default your own", "USER"),
                    TEXT_OPTION("service", 0, service, "Only this one", "SERVICE"),
                    TEXT_OPTION("timeunit", 0, time_unit, "By default hours", "{seconds,minutes,hours}"),
                    TEXT_OPTION("cluster", 0, cluster, "Only this cluster's defaults and QoS names", "NAME")),
        .run = show,
    };
    return command_main(&command, argc, argv);
}
