/* Job files into the ledger. */
#include "cli/frame/cluster.h"
#include "cli/frame/table.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    BAR_WIDTH = 30
};

static char *cluster, *fields, *zone;

/* allotd answers with a line for each step, and last the summary. */
typedef struct {
    int64_t file_bytes; /* 0 where it is not known */
    GString *line;
    json_t *last;
} Progress;

static void draw_bar(const Progress *progress, int64_t bytes_read) {
    int filled = progress->file_bytes
                     ? (int)(MIN(bytes_read, progress->file_bytes) * BAR_WIDTH / progress->file_bytes)
                     : 0;
    g_autofree char *bar = g_strnfill((gsize)filled, '#');
    g_autofree char *size = g_format_size((guint64)bytes_read);
    fprintf(stderr, "\r[%-*s] %s read\033[K", BAR_WIDTH, bar, size);
}

static ssize_t receive(void *cookie, const char *bytes, size_t count) {
    Progress *progress = cookie;
    g_string_append_len(progress->line, bytes, (gssize)count);
    for (const char *end; (end = strchr(progress->line->str, '\n'));) {
        json_decref(progress->last);
        progress->last = json_loadb(progress->line->str, (size_t)(end - progress->line->str), 0, NULL);
        g_string_erase(progress->line, 0, end + 1 - progress->line->str);
        const json_t *bytes_read = json_object_get(progress->last, "bytes_read");
        if (bytes_read && isatty(STDERR_FILENO))
            draw_bar(progress, json_integer_value(bytes_read));
    }
    return (ssize_t)count;
}

static json_t *send_file(Call *call, const GString *target, const char *path, GError **error) {
    struct stat about;
    g_autoptr(GString) line = g_string_new(NULL);
    Progress progress = {stat(path, &about) == 0 ? about.st_size : 0, line};
    FILE *lines = fopencookie(&progress, "w", (cookie_io_functions_t){.write = receive});
    setbuf(lines, NULL);
    if (isatty(STDERR_FILENO))
        draw_bar(&progress, 0);
    g_autoptr(json_t) sent =
        client_send_file(call->client, (HttpRequest){"POST", target, .download = lines}, path, error);
    fclose(lines);
    if (isatty(STDERR_FILENO))
        fputs("\r\033[K", stderr);
    g_autoptr(json_t) last = progress.last;
    if (sent && !json_object_get(last, "charged"))
        return fail_null(error, ERROR_CONFLICT, "import_failed", "%s",
                         json_get_text(last, "detail") ? json_get_text(last, "detail")
                                                       : "allotd gave no summary");
    return sent ? g_steal_pointer(&last) : NULL;
}

static const char *const counts[] = {"charged", "duplicates", "held", "changed", "rejected", "unfinished"};

static int64_t count_of(const json_t *summary, const char *key) {
    return json_integer_value(json_object_get(summary, key));
}

static void add_file(json_t *all, json_t *summary, const char *path) {
    json_object_set_new(summary, "file", json_text(path));
    json_array_append(json_object_get(all, "files"), summary);
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
        json_object_set_new(all, counts[i],
                            json_integer(count_of(all, counts[i]) + count_of(summary, counts[i])));
    const json_t *rejections = json_object_get(summary, "rejections");
    for (size_t i = 0; i < json_array_size(rejections); i++) {
        const json_t *rejection = json_array_get(rejections, i);
        print_note("%s:%" G_GINT64_FORMAT ": %s", path, count_of(rejection, "line"),
                   json_get_text(rejection, "cause"));
    }
    int64_t unlisted = count_of(summary, "rejected") - (int64_t)json_array_size(rejections);
    if (unlisted > 0)
        print_note("%s: and %" G_GINT64_FORMAT " more rejected", path, unlisted);
}

static void report(const Call *call, const json_t *all) {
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
    if (call->dry_run)
        print_line("\nThis was a dry run: nothing has changed.");
    else if (count_of(all, "held") || count_of(all, "changed"))
        print_line("\n`allot held` says what the held and changed runs are waiting for.");
}

static bool import(Call *call, GError **error) {
    g_autofree char *name = cluster_choose(call, cluster, error);
    if (!name)
        return false;
    g_autoptr(GString) target = target_new("/v1/clusters/%s/runs", name);
    target_add(target, "progress", "true");
    target_add(target, "dry_run", call->dry_run ? "true" : NULL);
    target_add(target, "fields", fields);
    target_add(target, "timezone", zone);
    g_autoptr(json_t) all = json_pack("{s[] sb}", "files", "dry_run", call->dry_run);
    char **path = call->arguments;
    for (; *path; path++) {
        g_autoptr(json_t) summary = send_file(call, target, *path, error);
        if (!summary)
            break;
        add_file(all, summary, *path);
    }
    if (*path)
        g_prefix_error(error, "%s: ", *path);
    else if (count_of(all, "rejected") > 0)
        call->status = STATUS_PROBLEM;
    if (!call->json)
        report(call, all);
    else if (!*path)
        print_json(all);
    return !*path;
}

const Command import_command = {
    .name = "import",
    .arguments = "FILE...",
    .arguments_min = 1,
    .arguments_max = ARGUMENTS_ANY,
    .summary = "Charge the runs in sacct text, Slurm JSON or PBS logs",
    .details =
        "No run is charged twice, so an import that was cut off is simply run again. Files may be gzipped;\n"
        "- is standard input. It exits with 1 if a record was rejected.",
    .example = "allot import --cluster rorqual --timezone America/Montreal history/*.sacct.gz",
    .options = (const GOptionEntry[]){{"cluster", 'M', 0, G_OPTION_ARG_STRING, &cluster,
                                       "The cluster that ran them, where there are several", "NAME"},
                                      {"fields", 0, 0, G_OPTION_ARG_STRING, &fields,
                                       "The columns of files that have no header", "LIST"},
                                      {"timezone", 0, 0, G_OPTION_ARG_STRING, &zone,
                                       "The zone of the files' local times, if not the cluster's", "ZONE"},
                                      {0}},
    .writes = true,
    .run = import,
};
