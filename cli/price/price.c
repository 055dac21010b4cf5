#include "cli/frame/command.h"
#include "cli/frame/table.h"
#include "cli/price/summary.h"
#include "lib/records/reader.h"

#include <inttypes.h>

enum {
    REJECTIONS_SHOWN = 100
};

static char *tariff_path, *fields, *zone_name;

static const GOptionEntry options[] = {
    {"tariff", 0, 0, G_OPTION_ARG_FILENAME, &tariff_path, "The tariff (default: CPU hours and GPU hours)",
     "FILE"},
    TEXT_OPTION("fields", 0, fields, "The columns of sacct text that has no header", "LIST"),
    TEXT_OPTION("timezone", 0, zone_name, "The zone of times with no offset (default: this machine's)",
                "ZONE"),
    {0},
};

typedef struct {
    PriceSummary *summary;
    GTimeZone *zone;
    int64_t read, rejected; /* records */
    int failed_files;
} PriceInput;

static void reject(PriceInput *input, const char *name, const Record *record) {
    if (++input->rejected <= REJECTIONS_SHOWN)
        print_note("%s:%" PRId64 ": %s", name, record->line, record->cause);
    else if (input->rejected == REJECTIONS_SHOWN + 1)
        print_note("More records are rejected: they are counted, but not shown.");
}

static bool read_file(PriceInput *input, const char *path, GError **error) {
    g_autoptr(FILE) file = file_open(path, error);
    if (!file)
        return false;
    const char *name = g_str_equal(path, "-") ? "standard input" : path;
    g_autoptr(Reader) reader =
        reader_new(fileno(file), &(ReaderOptions){.name = name, .fields = fields, .zone = input->zone});
    Record record;
    ReadResult result;
    while ((result = reader_next(reader, &record, error)) == READ_RUN || result == READ_REJECTED) {
        input->read += result == READ_RUN;
        if (result == READ_RUN)
            price_summary_add(input->summary, &record.run);
        else
            reject(input, name, &record);
    }
    return result == READ_END;
}

static void print_report(const json_t *report) {
    static const Column totals[] = {
        {"ACCOUNT", "account"}, {"RESOURCE", "resource"}, {"AMOUNT", "amount", CELL_EXACT}, {0}};
    static const Column counts[] = {{"Runs", "runs", CELL_COUNT},
                                    {"Held", "held", CELL_COUNT},
                                    {"Duplicates", "duplicates", CELL_COUNT},
                                    {"Rejected", "rejected", CELL_COUNT},
                                    {0}};
    if (table_print(totals, json_object_get(report, "totals")) > 0)
        putchar('\n');
    table_print_fields(counts, report);
    size_t i;
    const json_t *hold;
    json_array_foreach (json_object_get(report, "holds"), i, hold) {
        putchar('\n');
        print_line("%" JSON_INTEGER_FORMAT " held, such as job %s: %s", json_get_integer(hold, "runs"),
                   json_get_text(hold, "job"), json_get_text(hold, "hold_reason"));
        print_line("  %s", json_get_text(hold, "remedy"));
    }
}

/* One file that cannot be read does not stop the others. */
static void read_files(PriceInput *input, char **paths) {
    for (; *paths; paths++) {
        g_autoptr(GError) error = NULL;
        if (read_file(input, *paths, &error))
            continue;
        print_note("%s", error->message);
        input->failed_files++;
    }
}

static bool run(Call *call, GError **error) {
    call->status = STATUS_BAD_INPUT;
    g_autoptr(GTimeZone) zone = zone_name ? zone_new(zone_name, error) : g_time_zone_new_local();
    g_autoptr(Tariff) tariff = !zone         ? NULL
                               : tariff_path ? tariff_load(tariff_path, error)
                                             : tariff_default();
    if (!tariff)
        return false;
    g_autoptr(PriceSummary) summary = price_summary_new(tariff, zone);
    PriceInput input = {summary, zone};
    read_files(&input, call->arguments);
    if (input.failed_files == call->argument_count && input.read + input.rejected == 0)
        return true;

    g_autoptr(json_t) report = price_summary_json(summary);
    json_object_set_new(report, "rejected", json_integer(input.rejected));
    json_object_set_new(report, "unreadable_files", json_integer(input.failed_files));
    if (call->json)
        print_json(report);
    else
        print_report(report);
    call->status = input.rejected || input.failed_files ? STATUS_PROBLEM : STATUS_OK;
    return true;
}

const Command price_command = {
    .name = "price",
    .arguments = "FILE...",
    .summary = "Price job files with a tariff, with no daemon",
    .details =
        "Reads sacct text, Slurm JSON and PBS accounting logs, plain or gzipped; - is standard input.\n"
        "Exits 1 if a record or a file was rejected, and 2 if nothing could be read.",
    .example = "allot price --tariff rorqual.tariff --timezone America/Montreal march.sacct april.sacct.gz",
    .options = options,
    .run = run,
};
