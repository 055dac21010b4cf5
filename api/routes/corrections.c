/* Refunding runs, and moving them to another account. */
#include "api/routes/runs.h"
#include "lib/corrections/correct.h"
#include "lib/db/locks.h"
#include "lib/ledger/pools/manual_usage.h"

static const Field filter_fields[] = {
    {"cluster", FIELD_NAME},
    {"job", FIELD_NAME},
    {"partition", FIELD_NAME},
    {"account", FIELD_NAME},
    {"user", FIELD_NAME},
    {"state", FIELD_NAME},
    {"from", FIELD_DAY},
    {"to", FIELD_DAY},
    {"running_from", FIELD_INSTANT},
    {"running_to", FIELD_INSTANT},
    {0},
};

#define CORRECTION_FIELDS {"run", FIELD_TEXT}, {"filter", FIELD_OBJECT, .fields = filter_fields}, REASON_FIELD

static bool read_names(Request *request, const json_t *given, RunFilter *filter, GError **error) {
    const char *user = field_text(given, "user");
    if (user && !name_id(request->db, NAME_USER, user, false, &filter->user, error))
        return false;
    if (user && !filter->user)
        return fail(error, ERROR_NOT_FOUND, "unknown_user", "there is no user \"%s\"", user);
    Account account = {0};
    const char *name = field_text(given, "account");
    if (name && !request_find_account(request, name, false, &account, error))
        return false;
    filter->account = account.id;
    return cluster_find_id(request->db, field_text(given, "cluster"), &filter->cluster, error);
}

static bool read_filter(Request *request, const json_t *given, RunFilter *filter, GError **error) {
    const char *job = field_text(given, "job");
    *filter = (RunFilter){.job = job ? job_id_parse(job) : 0,
                          .partition = field_text(given, "partition"),
                          .state = field_text(given, "state"),
                          .running_from = field_instant(given, "running_from"),
                          .running_to = field_instant(given, "running_to"),
                          .from = field_day(given, "from"),
                          .to = field_day(given, "to")};
    if (job && !filter->job)
        return fail(error, ERROR_INVALID, "bad_filter", "\"%s\" is no job id, such as 4711 or 4711_2", job);
    if (job && !field_text(given, "cluster"))
        return fail(error, ERROR_INVALID, "bad_filter",
                    "a job id means nothing without its cluster: name it");
    if ((field_text(given, "running_from") || field_text(given, "running_to")) &&
        !(field_text(given, "running_from") && filter->running_from < filter->running_to))
        return fail(error, ERROR_INVALID, "bad_filter",
                    "give both running_from and running_to, the first earlier than the second");
    return read_names(request, given, filter, error);
}

static bool read_run(const char *id, RunFilter *filter, GError **error) {
    RunKey key;
    if (!run_id_parse(id, &key, error))
        return false;
    filter->cluster = key.cluster;
    filter->job = key.job;
    filter->key_time = key.time;
    /* In a filter, 0 would stand for any. */
    return (key.job && key.time) || fail(error, ERROR_NOT_FOUND, "unknown_run", "there is no such run");
}

static bool read_correction(Request *request, Correction *correction, GError **error) {
    json_t *given = json_object_get(request->body, "filter");
    const char *run = field_text(request->body, "run");
    *correction = (Correction){.filter = RUN_FILTER_ALL,
                               .actor = request->caller.actor,
                               .reason = field_text(request->body, "reason"),
                               .detail = request_keep(request, json_object(), json_decref),
                               .watch = {write_touch_accounts, request}};
    /* Before names become ids, or a merge could take the runs away from under the filter. */
    lock_shared(request->db, LOCK_NAMES, 0);
    if (!run == (json_object_size(given) == 0))
        return fail(error, ERROR_INVALID, "bad_filter",
                    "say which runs: give either a run's id, or a filter with at least one condition");
    if (run) {
        json_object_set_new(correction->detail, "run", json_text(run));
        return read_run(run, &correction->filter, error);
    }
    if (!read_filter(request, given, &correction->filter, error))
        return false;
    /* The journal names people by id, so that they can be erased. */
    json_object_update(correction->detail, given);
    if (json_object_del(correction->detail, "user") == 0)
        json_object_set_new(correction->detail, "user_id", json_integer(correction->filter.user));
    return true;
}

/* Jobs that an outage caught and that are still running have no charge to correct yet. Takes `outcome`. */
static json_t *answer(Request *request, const RunFilter *filter, json_t *outcome, GError **error) {
    g_autoptr(json_t) reply = outcome;
    int64_t open = 0;
    if (!reply || (filter->running_to && !run_filter_count_open(request->db, filter, &open, error)))
        return NULL;
    json_object_set_new(reply, "still_running", json_integer(open));
    return g_steal_pointer(&reply);
}

static json_t *refund(Request *request, GError **error) {
    Correction correction;
    if (!read_correction(request, &correction, error))
        return NULL;
    int64_t share = (int64_t)field_amount(request->body, "share", AMOUNT_ONE);
    return answer(request, &correction.filter, runs_refund(request->db, &correction, share, error), error);
}

static json_t *move(Request *request, GError **error) {
    Correction correction;
    Account receiver;
    if (!read_correction(request, &correction, error) ||
        !request_find_account(request, field_text(request->body, "to_account"), false, &receiver, error))
        return NULL;
    g_autoptr(json_t) outcome = runs_move(request->db, &correction, receiver.id, error);
    if (!outcome ||
        !openings_check_move(request->db, json_get_integer(outcome, "entry"), request->service->zone, error))
        return NULL;
    return answer(request, &correction.filter, g_steal_pointer(&outcome), error);
}

const Route correction_routes[] = {
    {"POST", "/v1/refunds", FOR_ADMIN, refund, ROUTE_BULK, .status = 201,
     .body = FIELDS(CORRECTION_FIELDS, {"share", FIELD_AMOUNT})},
    {"POST", "/v1/moves", FOR_ADMIN, move, ROUTE_BULK, .status = 201,
     .body = FIELDS(CORRECTION_FIELDS, {"to_account", FIELD_NAME, FIELD_REQUIRED})},
    {0},
};
