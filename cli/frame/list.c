#include "cli/frame/list.h"

typedef struct {
    const Listing *listing;
    Table *table; /* NULL for JSON */
    size_t count;
} Printer;

static void print_item(json_t *item, void *data) {
    Printer *printer = data;
    if (printer->listing->visit)
        printer->listing->visit(item, printer->listing->data);
    if (printer->table) {
        table_add(printer->table, item);
    } else {
        fputs(printer->count ? ",\n  " : "{\"items\": [\n  ", stdout);
        json_dumpf(item, stdout, JSON_OUTPUT_FLAGS);
    }
    printer->count++;
}

static bool print_csv(Call *call, const GString *target, GError **error) {
    if (call->json)
        return fail(error, ERROR_INVALID, "usage", "give --csv or --json, not both");
    g_autoptr(GString) csv = g_string_new(target->str);
    target_add(csv, "format", "csv");
    return client_download(call->client, csv, stdout, error);
}

bool check_account(Call *call, const char *account, GError **error) {
    g_autoptr(GString) target = target_new("/v1/accounts/%s/pools", account);
    g_autoptr(json_t) reply = client_get(call->client, target, error);
    return reply;
}

bool list_print(Call *call, const GString *target, const Listing *listing, GError **error) {
    if (call->csv)
        return print_csv(call, target, error);
    if (listing->most < 0)
        return fail(error, ERROR_INVALID, "usage", "--limit takes a count, or 0 for all");
    g_autoptr(Table) table = call->json ? NULL : table_new(listing->columns);
    Printer printer = {listing, table};
    bool more;
    if (!client_each(call->client, target, listing->most, print_item, &printer, &more, error))
        return false;
    if (printer.count == 0 && listing->account && !check_account(call, listing->account, error))
        return false;
    if (call->json)
        puts(printer.count ? "\n]}" : "{\"items\": []}");
    else if (table_finish(table) == 0)
        print_line("%s", listing->when_empty);
    if (more)
        print_note("These are the first %zu; --limit 0 shows all.", printer.count);
    return true;
}

bool document_print(Call *call, const GString *target, void (*print)(const json_t *), GError **error) {
    if (call->csv)
        return print_csv(call, target, error);
    g_autoptr(json_t) reply = client_get(call->client, target, error);
    if (reply && call->json)
        print_json(reply);
    else if (reply)
        print(reply);
    return reply;
}

json_t *steps_fetch(Call *call, const char *path, const char *cluster, const char *account, GError **error) {
    g_autoptr(GString) of_clusters = g_string_new(path),
                       of_steps = g_string_append(g_string_new(path), "/steps");
    target_add(of_clusters, "cluster", cluster);
    target_add(of_steps, "cluster", cluster);
    target_add(of_steps, "account", account);
    g_autoptr(json_t) clusters = client_get_all(call->client, of_clusters, error);
    json_t *steps = clusters ? client_get_all(call->client, of_steps, error) : NULL;
    return steps ? json_pack("{sO so}", "clusters", clusters, "items", steps) : NULL;
}
