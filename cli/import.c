/* Job files into the ledger. */
#include "cli/frame/command.h"
#include "cli/frame/table.h"
#include "cli/frame/write.h"

#include <sys/stat.h>

enum {
    BAR_WIDTH = 30
};

static char *cluster, *fields, *zone;
static gboolean dry_run;

static int64_t file_bytes; /* of the file that is being sent; 0 where it is not known */

static void draw_bar(const json_t *progress) {
    int64_t bytes_read = json_get_integer(progress, "bytes_read");
    int64_t filled = file_bytes ? MIN(bytes_read, file_bytes) * BAR_WIDTH / file_bytes : 0;
    g_autofree char *bar = g_strnfill((gsize)filled, '#');
    g_autofree char *size = g_format_size((guint64)bytes_read);
    print_progress("[%-*s] %s read", BAR_WIDTH, bar, size);
}

static json_t *send_file(Call *call, const GString *target, const char *path, GError **error) {
    struct stat about;
    file_bytes = stat(path, &about) == 0 ? about.st_size : 0;
    draw_bar(NULL);
    json_t *summary =
        write_send_file(call, (HttpRequest){"POST", target, .on_progress = draw_bar}, path, error);
    clear_progress();
    return summary;
}

static const char *const counts[] = {"charged", "duplicates", "held", "changed", "rejected", "unfinished"};

static void add_file(json_t *all, json_t *summary, const char *path) {
    json_object_set_new(summary, "file", json_text(path));
    json_array_append(json_object_get(all, "files"), summary);
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
        json_object_set_new(
            all, counts[i],
            json_integer(json_get_integer(all, counts[i]) + json_get_integer(summary, counts[i])));
    const json_t *rejections = json_object_get(summary, "rejections");
    for (size_t i = 0; i < json_array_size(rejections); i++) {
        const json_t *rejection = json_array_get(rejections, i);
        print_note("%s:%lld: %s", path, json_get_integer(rejection, "line"),
                   json_get_text(rejection, "cause"));
    }
    json_int_t unlisted = json_get_integer(summary, "rejected") - (json_int_t)json_array_size(rejections);
    if (unlisted > 0)
        print_note("%s: and %lld more rejected", path, unlisted);
}

static void report(const json_t *all) {
    static const Column columns[] = {{"FILE", "file"},
                                     {"CHARGED", "charged", CELL_COUNT},
                                     {"KNOWN ALREADY", "duplicates", CELL_COUNT},
                                     {"HELD", "held", CELL_COUNT},
                                     {"CHANGED", "changed", CELL_COUNT, true},
                                     {"REJECTED", "rejected", CELL_COUNT},
                                     {"UNFINISHED", "unfinished", CELL_COUNT, true},
                                     {0}};
    if (!table_print(columns, json_object_get(all, "files")))
        return;
    if (dry_run)
        puts("\nThis was a dry run: nothing has changed.");
    else if (json_get_integer(all, "held") || json_get_integer(all, "changed"))
        puts("\n`allot held` shows how to fix the held and changed runs.");
}

static bool import(Call *call, GError **error) {
    g_autofree char *name = cluster_choose(call, cluster, error);
    if (!name)
        return false;
    g_autoptr(GString) target = target_new("/v1/clusters/%s/runs", name);
    target_add(target, "progress", "true");
    target_add(target, "dry_run", dry_run ? "true" : NULL);
    target_add(target, "fields", fields);
    target_add(target, "timezone", zone);
    g_autoptr(json_t) all = json_pack("{s[] sb}", "files", "dry_run", dry_run);
    char **path = call->arguments;
    for (; *path; path++) {
        g_autoptr(json_t) summary = send_file(call, target, *path, error);
        if (!summary)
            break;
        add_file(all, summary, *path);
    }
    if (*path)
        g_prefix_error(error, "%s: ", *path);
    else if (json_get_integer(all, "rejected") > 0)
        call->status = STATUS_PROBLEM;
    if (!call->json)
        report(all);
    else if (!*path)
        print_json(all);
    return !*path;
}

const Command import_command = {
    .name = "import",
    .arguments = "FILE...",
    .summary = "Charge the runs in sacct text, Slurm JSON or PBS logs",
    .details = "No run is charged twice, so you can run an interrupted import again. Files may be gzipped;\n"
               "- is standard input. It exits with 1 if a record was rejected.",
    .example = "allot import --cluster rorqual --timezone America/Montreal history/*.sacct.gz",
    .options = OPTIONS(
        TEXT_OPTION("cluster", 'M', cluster, "The cluster that ran the jobs, if there are several", "NAME"),
        TEXT_OPTION("fields", 0, fields, "The columns of files that have no header", "LIST"),
        TEXT_OPTION("timezone", 0, zone, "The zone of the files' local times, if not the cluster's", "ZONE"),
        FLAG_OPTION("dry-run", 0, dry_run, "Show the effect and change nothing")),
    .run = import,
};
