#include "cli/frame/command.h"
#include "cli/frame/table.h"
#include "cli/price/tally.h"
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
    Tally *tally;
    GTimeZone *zone;
    int64_t read, rejected; /* records */
    int failed_files;
} Reading;

static void reject(Reading *reading, const char *name, const Record *record) {
    if (++reading->rejected <= REJECTIONS_SHOWN)
        print_note("%s:%" PRId64 ": %s", name, record->line, record->cause);
    else if (reading->rejected == REJECTIONS_SHOWN + 1)
        print_note("More records are rejected: they are counted, but not shown.");
}

static bool read_file(Reading *reading, const char *path, GError **error) {
    g_autoptr(FILE) file = file_open(path, error);
    if (!file)
        return false;
    const char *name = g_str_equal(path, "-") ? "standard input" : path;
    g_autoptr(Reader) reader =
        reader_new(fileno(file), &(ReaderOptions){.name = name, .fields = fields, .zone = reading->zone});
    Record record;
    ReadResult result;
    while ((result = reader_next(reader, &record, error)) == READ_RUN || result == READ_REJECTED) {
        reading->read += result == READ_RUN;
        if (result == READ_RUN)
            tally_add(reading->tally, &record.run);
        else
            reject(reading, name, &record);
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
static void read_files(Reading *reading, char **paths) {
    for (; *paths; paths++) {
        g_autoptr(GError) error = NULL;
        if (read_file(reading, *paths, &error))
            continue;
        print_note("%s", error->message);
        reading->failed_files++;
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
    g_autoptr(Tally) tally = tally_new(tariff, zone);
    Reading reading = {tally, zone};
    read_files(&reading, call->arguments);
    if (reading.failed_files == call->argument_count && reading.read + reading.rejected == 0)
        return true;

    g_autoptr(json_t) report = tally_report(tally);
    json_object_set_new(report, "rejected", json_integer(reading.rejected));
    json_object_set_new(report, "unreadable_files", json_integer(reading.failed_files));
    if (call->json)
        print_json(report);
    else
        print_report(report);
    call->status = reading.rejected || reading.failed_files ? STATUS_PROBLEM : STATUS_OK;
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
