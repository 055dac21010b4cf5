/* Refunding runs, and moving them to another account. */
#include "api/frame/managers.h"
#include "api/routes/entries.h"
#include "api/routes/notices.h"
#include "lib/corrections/correct.h"
#include "lib/db/locks.h"
#include "sql/api/corrections.sql.h"
#include "sql/api/managers.sql.h"

static const Field filter_fields[] = {
    {"cluster", FIELD_NAME},         {"duplicate_of", FIELD_NAME},  {"job", FIELD_NAME},
    {"partition", FIELD_NAME},       {"account", FIELD_NAME},       {"user", FIELD_NAME},
    {"state", FIELD_NAME},           {"from", FIELD_DAY},           {"to", FIELD_DAY},
    {"running_from", FIELD_INSTANT}, {"running_to", FIELD_INSTANT}, {0},
};

#define CORRECTION_FIELDS {"run", FIELD_TEXT}, {"filter", FIELD_OBJECT, .fields = filter_fields}, REASON_FIELD

static bool read_names(Request *request, const json_t *given, RunFilter *filter, GError **error) {
    const char *user = field_text(given, "user");
    if (user && !name_id(request->db, NAME_USER, user, false, &filter->user, error))
        return false;
    /* A manager must not learn whom the ledger knows. */
    if (user && !filter->user && request_is_by_manager(request))
        filter->user = -1;
    if (user && !filter->user)
        return fail(error, ERROR_NOT_FOUND, "unknown_user", "there is no user \"%s\"", user);
    Account account = {0};
    const char *name = field_text(given, "account");
    if (name && !request_find_account(request, name, false, &account, error))
        return false;
    if (name && !account.sees_members)
        return manager_refuse_account(account.name, error);
    filter->account = account.id;
    return cluster_find_id(request->db, field_text(given, "cluster"), &filter->cluster, error) &&
           cluster_find_id(request->db, field_text(given, "duplicate_of"), &filter->duplicate_of, error);
}

static bool read_filter(Request *request, const json_t *given, RunFilter *filter, GError **error) {
    const char *job = field_text(given, "job");
    *filter = (RunFilter){.job = job ? job_id_parse_filter(job) : 0,
                          .partition = field_text(given, "partition"),
                          .state = field_text(given, "state"),
                          .running_from = field_instant(given, "running_from"),
                          .running_to = field_instant(given, "running_to"),
                          .from = field_day(given, "from"),
                          .to = field_day(given, "to")};
    if (job && !filter->job)
        return fail(error, ERROR_INVALID, "bad_filter",
                    "\"%s\" is not a job id: give one such as 4711 or 4711_2", job);
    if (job && !field_text(given, "cluster"))
        return fail(error, ERROR_INVALID, "bad_filter", "a job id needs its cluster: give cluster too");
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
    /* In a filter, 0 means any. */
    return (key.job && key.time) || fail(error, ERROR_NOT_FOUND, "unknown_run", "there is no such run");
}

static bool read_correction(Request *request, Correction *correction, GError **error) {
    json_t *given = json_object_get(request->body, "filter");
    const char *run = field_text(request->body, "run");
    *correction = (Correction){.filter = RUN_FILTER_ALL,
                               .actor = request->caller.actor,
                               .reason = field_text(request->body, "reason"),
                               .detail = request_keep(request, json_object(), json_decref),
                               .watch = {write_lock_accounts, request}};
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

/* Adds the jobs that were changed, and those of an outage that are still running and so have no charge yet.
 */
static bool describe_runs(Request *request, const RunFilter *filter, json_t *reply, GError **error) {
    int64_t open = 0;
    if (filter->running_to) {
        DbRows *count = db_query(request->db, error, sql_count_open_matching, DB_ID(filter->cluster),
                                 DB_ID(filter->account), DB_ID(filter->user), DB_TEXT(filter->partition),
                                 DB_INT(filter->running_to));
        if (!db_rows_take_int(count, &open))
            return false;
    }
    json_t *jobs = entry_jobs(request, json_get_integer(reply, "entry"), ENTRY_JOBS_MAX, error);
    if (!jobs)
        return false;
    json_t *notices = json_array();
    if (!filter->job && !filter->duplicate_of && !filter->running_to && filter->from == DAY_NONE &&
        filter->to == DAY_NONE)
        notice_add(notices, "whole_history",
                   "no job or date was given, so this covers runs of any age: %lld in all",
                   json_get_integer(reply, "runs"));
    json_object_update_new(
        reply, json_pack("{sI so so}", "still_running", (json_int_t)open, "jobs", jobs, "notices", notices));
    return true;
}

/* Adds what a refund does besides giving back its totals. */
static bool describe_refund(Request *request, json_t *reply, GError **error) {
    DbParam entry = DB_INT(json_get_integer(reply, "entry"));
    g_autoptr(DbRows) counts = db_query(request->db, error, sql_count_runs_of_entry, entry);
    g_autoptr(DbRows) payers = counts ? db_query(request->db, error, sql_payers_of_entry, entry) : NULL;
    if (!payers)
        return false;
    json_t *notices = json_object_get(reply, "notices");
    json_int_t held = db_int(counts, 0, "held");
    json_int_t refunded = db_int(counts, 0, "refunded");
    json_object_set_new(reply, "held", json_integer(held));
    if (held > 0)
        notice_add(notices, "held_runs", "held runs, which get the refund when they are charged: %lld", held);
    if (refunded > 0)
        notice_add(notices, "refunded_before", "runs with an earlier refund, to which this one adds: %lld",
                   refunded);
    if (db_int(counts, 0, "covered") > 0)
        notice_add(
            notices, "before_opening",
            "runs that an opening balance covers: %s. To give their hours back, lower the opening balance",
            db_text(counts, 0, "covered"));
    g_autoptr(DbTable) accounts = db_table_new(1);
    for (int row = 0; row < db_count(payers); row++)
        db_table_add(accounts, DB_INT(db_id(payers, row, 0)));
    return notice_closed_accounts(notices, request, accounts, error);
}

static json_t *refund(Request *request, GError **error) {
    Correction correction;
    if (!read_correction(request, &correction, error))
        return NULL;
    int64_t share = (int64_t)field_amount(request->body, "share", AMOUNT_ONE);
    g_autoptr(json_t) reply = runs_refund(request->db, &correction, share, error);
    if (!reply || !describe_runs(request, &correction.filter, reply, error) ||
        !describe_refund(request, reply, error))
        return NULL;
    return g_steal_pointer(&reply);
}

/* A manager's filter must match only runs that she may see. */
static bool narrow_to_managed(Request *request, RunFilter *filter, GError **error) {
    if (!request_is_by_manager(request) || filter->account)
        return true;
    if (!filter->job)
        return fail(error, ERROR_INVALID, "bad_filter", "say which runs: give a job or an account");
    g_autoptr(DbRows) payers =
        db_query(request->db, error, sql_managed_payers_of_job, DB_SCOPE(request), DB_INT(filter->cluster),
                 DB_INT(filter->job), DB_ID(filter->key_time));
    if (!payers)
        return false;
    if (db_count(payers) == 0)
        return fail(error, ERROR_NOT_FOUND, "no_runs",
                    "no finished run of your accounts matches: see `allot runs`");
    if (db_count(payers) > 1)
        return fail(error, ERROR_INVALID, "bad_filter",
                    "several of your accounts pay for this job: give the account too");
    filter->account = db_id(payers, 0, 0);
    return true;
}

static json_t *move(Request *request, GError **error) {
    Correction correction;
    Account receiver;
    if (!read_correction(request, &correction, error) ||
        !narrow_to_managed(request, &correction.filter, error) ||
        !request_find_account(request, field_text(request->body, "to_account"), false, &receiver, error))
        return NULL;
    int32_t payer = correction.filter.account;
    if (request_is_by_manager(request) &&
        (!write_lock_pools(request, (PoolToLock[]){{payer}, {receiver.id}}, 2, error) ||
         !manager_check_move(request, payer, receiver.id, error)))
        return NULL;
    g_autoptr(json_t) reply = runs_move(request->db, &correction, receiver.id, error);
    if (!reply)
        return NULL;
    g_autoptr(DbTable) accounts = db_table_new(1);
    db_table_add(accounts, DB_INT(receiver.id));
    if (!describe_runs(request, &correction.filter, reply, error) ||
        !notice_closed_accounts(json_object_get(reply, "notices"), request, accounts, error))
        return NULL;
    return g_steal_pointer(&reply);
}

const Route correction_routes[] = {
    {"POST", "/v1/refunds", FOR_ADMIN, refund, ROUTE_BULK, .status = 201,
     .body = FIELDS(CORRECTION_FIELDS, {"share", FIELD_AMOUNT})},
    {"POST", "/v1/moves", FOR_ADMIN | FOR_MANAGER, move, ROUTE_BULK, .status = 201,
     .body = FIELDS(CORRECTION_FIELDS, {"to_account", FIELD_NAME, FIELD_REQUIRED})},
    {0},
};
