/* Rehearsing a tariff on a cluster's history, and repricing by it. */
#include "api/frame/progress.h"
#include "api/routes/tasks.h"
#include "lib/corrections/reprice.h"
#include "lib/ingest/ingest.h"

enum {
    BODY_BYTES_MAX = 4 * TARIFF_BYTES_MAX, /* as JSON */
};

static bool read_repricing(Request *request, Repricing *repricing, GError **error) {
    g_autoptr(Cluster) cluster = cluster_find(request->db, field_text(request->body, "cluster"), error);
    if (!cluster)
        return false;
    const char *text = field_text(request->body, "tariff");
    Tariff *tariff =
        text ? tariff_parse("tariff", text, error) : ingest_load_tariff(request->db, cluster->tariff, error);
    if (!tariff)
        return false;
    *repricing = (Repricing){cluster->id, field_day_or(request->body, "from", DAY_MIN),
                             field_day_or(request->body, "to", request->today),
                             request_keep(request, tariff, tariff_unref), request->service->zone};
    return true;
}

typedef struct {
    Repricing repricing;
    Day on;
    Watch *watch;
    json_t *reply;
} Rehearsing;

static void rehearsing_free(void *pointer) {
    tariff_unref(((Rehearsing *)pointer)->repricing.tariff);
    g_free(pointer);
}

static bool rehearse_snapshot(Db *db, void *context, GError **error) {
    Rehearsing *rehearsing = context;
    rehearsing->reply =
        repricing_rehearse(db, &rehearsing->repricing, rehearsing->on, rehearsing->watch, error);
    return rehearsing->reply;
}

static json_t *run_rehearsal(Db *db, void *context, Watch *watch, GError **error) {
    Rehearsing *rehearsing = context;
    rehearsing->watch = watch;
    if (!db_transact(db, DB_SNAPSHOT, rehearse_snapshot, rehearsing, error))
        g_clear_pointer(&rehearsing->reply, json_decref);
    return rehearsing->reply;
}

/* Today's balances would say nothing of a year whose grants have ended. */
static json_t *rehearse(Request *request, GError **error) {
    Rehearsing rehearsing = {0};
    if (!read_repricing(request, &rehearsing.repricing, error))
        return NULL;
    rehearsing.on = MIN(rehearsing.repricing.to, request->today);
    tariff_ref(rehearsing.repricing.tariff);
    LongWork work = {run_rehearsal, g_memdup2(&rehearsing, sizeof rehearsing), rehearsing_free, .total = -1};
    return progress_run(request, work, error);
}

/* Nothing is written, so the frame would find no effects. */
static json_t *preview(Request *request, const Repricing *repricing, GError **error) {
    json_t *reply = repricing_rehearse(request->db, repricing, request->today,
                                       &(Watch){&request->service->is_stopping}, error);
    json_t *effects = json_array();
    size_t i = 0;
    json_t *pool = NULL;
    json_array_foreach (json_object_get(reply, "pools"), i, pool) {
        json_t *before = json_object_get(pool, "before");
        json_t *after = json_object_get(pool, "after");
        if (!json_equal(before, after))
            json_array_append_new(
                effects, json_pack("{ss ss sO sO}", "account", json_get_text(pool, "account"), "resource",
                                   json_get_text(pool, "resource"), "before", before, "after", after));
    }
    json_object_set_new(reply, "effects", effects);
    request->reply.status = 200;
    return reply;
}

static json_t *reprice(Request *request, GError **error) {
    Repricing repricing;
    if (!read_repricing(request, &repricing, error))
        return NULL;
    if (request->is_dry_run)
        return preview(request, &repricing, error);
    g_autoptr(json_t) started = repricing_start(request->db, &repricing, request->caller.actor,
                                                field_text(request->body, "reason"), error);
    json_t *task = started ? task_json(request, json_get_integer(started, "id"), error) : NULL;
    json_object_update(task, started);
    return task;
}

const Route repricing_routes[] = {
    {"POST", "/v1/rehearsals", FOR_STAFF, rehearse, ROUTE_READ_ONLY | ROUTE_BULK, .query = PROGRESS_QUERY,
     .body = FIELDS({"cluster", FIELD_NAME, FIELD_REQUIRED}, {"tariff", FIELD_TEXT, .most = TARIFF_BYTES_MAX},
                    {"from", FIELD_DAY}, {"to", FIELD_DAY}),
     .body_bytes_max = BODY_BYTES_MAX},
    {"POST", "/v1/repricings", FOR_ADMIN, reprice, ROUTE_BULK, .status = 202,
     .body = FIELDS({"cluster", FIELD_NAME, FIELD_REQUIRED}, {"tariff", FIELD_TEXT, .most = TARIFF_BYTES_MAX},
                    {"from", FIELD_DAY, FIELD_REQUIRED}, {"to", FIELD_DAY}, REASON_FIELD),
     .body_bytes_max = BODY_BYTES_MAX},
    {0},
};
