/* Job files, sent over HTTP. */
#include "api/frame/problem.h"
#include "api/frame/progress.h"
#include "api/routes/handler.h"
#include "lib/ingest/upload.h"

enum {
    UNPACKED_PER_SENT = 4, /* by default that is some 400 million rows of sacct's text */
};

/* It outlives the handler where progress is streamed, so it has a connection of its own. */
typedef struct {
    DbLoan loan;
    Reader *reader;
    Upload *upload;
    bool is_done;
} RunImport;

static void import_end(RunImport *import) {
    g_clear_pointer(&import->upload, upload_free);
    g_clear_pointer(&import->reader, reader_free);
    db_loan_end(&import->loan);
}

static void import_free(void *import) {
    import_end(import);
    g_free(import);
}

static RunImport *import_start(Request *request, GError **error) {
    g_autoptr(Cluster) cluster =
        cluster_find_configured(request->db, request_path(request, "cluster"), error);
    const char *zone_name = field_text(request->query, "timezone");
    g_autoptr(GTimeZone) zone = cluster ? zone_new(zone_name ? zone_name : cluster->timezone, error) : NULL;
    if (!zone)
        return NULL;
    request_borrow(request, NULL, NULL);
    RunImport *import = request_keep(request, g_new0(RunImport, 1), import_free);
    ReaderOptions options = {.name = "the file",
                             .fields = field_text(request->query, "fields"),
                             .zone = zone,
                             .bytes_max = UNPACKED_PER_SENT * request->service->options.upload_bytes_max};
    IngestOptions how = {.is_dry_run = request->is_dry_run, .stop = &request->service->is_stopping};
    import->reader = reader_new(fileno(request->upload), &options);
    import->loan = db_pool_borrow(request->service->bulk_pool, error);
    if (!import->loan.db)
        return NULL;
    import->upload = upload_new(import->loan.db, cluster->id, import->reader, how, error);
    return import->upload ? import : NULL;
}

static json_t *next_line(Request *request, RunImport *import) {
    g_autoptr(GError) error = NULL;
    if (!import->is_done && !upload_step(import->upload, &import->is_done, &error)) {
        import->is_done = true;
        return problem_json(request, error);
    }
    return import->is_done ? upload_summary(import->upload)
                           : json_pack("{sI}", "bytes_read", (json_int_t)reader_bytes_read(import->reader));
}

static bool produce_progress(Request *request, GString *chunk, G_GNUC_UNUSED GError **error) {
    RunImport *import = request->reply.state;
    if (!import->upload)
        return true;
    g_autoptr(json_t) line = next_line(request, import);
    json_append_line(chunk, line);
    if (import->is_done)
        import_end(import);
    return true;
}

static json_t *upload_runs(Request *request, GError **error) {
    RunImport *import = import_start(request, error);
    /* The first step comes before the reply begins, so that a file that cannot be read is still a problem. */
    if (!import || !upload_step(import->upload, &import->is_done, error))
        return NULL;
    if (field_bool(request->query, "progress"))
        return progress_stream(request, produce_progress, import);
    while (!import->is_done)
        if (!upload_step(import->upload, &import->is_done, error))
            return NULL;
    return upload_summary(import->upload);
}

const Route upload_routes[] = {
    {"POST", "/v1/clusters/{cluster}/runs", FOR_ADMIN | FOR_INGEST, upload_runs,
     ROUTE_UPLOAD | ROUTE_OWN_TRANSACTIONS,
     .query = FIELDS({"fields", FIELD_TEXT}, {"timezone", FIELD_NAME}, {"progress", FIELD_BOOL})},
    {0},
};
