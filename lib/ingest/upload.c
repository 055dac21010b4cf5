#include "lib/ingest/upload.h"

#include "lib/ingest/tally.h"

typedef struct {
    const Cluster *cluster;
    const DbRows *others;
    json_t *rejections;
    int64_t rejected, unfinished;
} Upload;

static void tally_charged(IngestOutcome outcome, const StoredRun *run, G_GNUC_UNUSED const StoredRun *stored,
                          void *tally) {
    if (outcome == INGEST_CHARGED && run->bill_to)
        tally_add(tally, run->bill_to, run, 1);
}

static void reject(Upload *upload, int64_t line, const char *cause) {
    if (upload->rejected++ < UPLOAD_REJECTIONS_LISTED)
        json_array_append_new(upload->rejections,
                              json_pack("{sI so}", "line", (json_int_t)line, "cause", json_text(cause)));
}

/* A name that no cluster here has is let through: an old export may carry a former one. */
static const char *other_cluster(const Upload *upload, const char *named) {
    if (!named || g_ascii_strcasecmp(named, upload->cluster->name) == 0 ||
        g_ascii_strcasecmp(named, upload->cluster->slurm_name) == 0)
        return NULL;
    for (int row = 0; row < db_count(upload->others); row++)
        for (int column = 0; column < 2; column++)
            if (g_ascii_strcasecmp(named, db_text(upload->others, row, column)) == 0)
                return db_text(upload->others, row, 0);
    return NULL;
}

static bool take(Upload *upload, Ingest *ingest, const Record *record, GError **error) {
    const char *other = other_cluster(upload, record->run.cluster);
    if (other) {
        g_autofree char *cause = g_strdup_printf("the job ran on cluster %s: import it there", other);
        reject(upload, record->line, cause);
        return true;
    }
    upload->unfinished += !run_is_finished(&record->run);
    return ingest_add(ingest, &record->run, error);
}

static bool take_all(Upload *upload, Ingest *ingest, Reader *reader, GError **error) {
    Record record;
    for (ReadResult result; (result = reader_next(reader, &record, error)) != READ_END;) {
        if (result == READ_REJECTED)
            reject(upload, record.line, record.cause);
        else if (result == READ_FAILED || !take(upload, ingest, &record, error))
            return false;
    }
    return ingest_flush(ingest, error);
}

json_t *ingest_file(Db *db, const Cluster *cluster, Reader *reader, IngestOptions options, GError **error) {
    g_autoptr(Tally) tally = tally_new();
    options.observer = tally_charged;
    options.context = tally;
    g_autoptr(DbRows) others = clusters_names(db, error);
    g_autoptr(Ingest) ingest = others ? ingest_new(db, cluster->id, &options, error) : NULL;
    if (!ingest)
        return NULL;
    g_autoptr(json_t) rejections = json_array();
    Upload upload = {cluster, others, rejections};
    bool is_done = take_all(&upload, ingest, reader, error);
    IngestCounts counts = ingest_counts(ingest);
    if (!is_done) {
        if (counts.of[INGEST_CHARGED] > 0 && !options.is_dry_run)
            g_prefix_error(error,
                           "after %" G_GINT64_FORMAT " runs were charged (sending them again is safe): ",
                           counts.of[INGEST_CHARGED]);
        return NULL;
    }
    return json_pack("{sI sI sI sI sI sI sO so}", "charged", (json_int_t)counts.of[INGEST_CHARGED],
                     "duplicates", (json_int_t)counts.of[INGEST_DUPLICATE], "held",
                     (json_int_t)counts.of[INGEST_HELD], "changed", (json_int_t)counts.of[INGEST_CHANGED],
                     "rejected", (json_int_t)upload.rejected, "unfinished", (json_int_t)upload.unfinished,
                     "rejections", rejections, "totals", tally_json(tally));
}
