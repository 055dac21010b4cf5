/* One grant at a time: giving, amending, revoking, reading and transferring. */
#include "api/routes/awards.h"
#include "lib/ledger/pools/transfers.h"
#include "sql/api/awards.sql.h"

#define SLICES_FIELD                                                                                         \
    {                                                                                                        \
        "slices", FIELD_OBJECT, FIELD_NULLABLE,                                                              \
            .fields = FIELDS({"every", FIELD_CHOICE, FIELD_REQUIRED, CHOICES("month", "quarter")},           \
                             {"split", FIELD_CHOICE, CHOICES("days", "equal")},                              \
                             {"carry", FIELD_INTEGER, .most = GRANT_SLICES_MAX},                             \
                             {"borrow", FIELD_INTEGER, .most = GRANT_SLICES_MAX})                            \
    }

#define TERMS_FIELDS                                                                                         \
    {"amount", FIELD_AMOUNT}, {"rate", FIELD_AMOUNT}, {"ends", FIELD_DAY, FIELD_NULLABLE},                   \
        {"carry_debt", FIELD_BOOL}, SLICES_FIELD, {"reference", FIELD_NAME, FIELD_NULLABLE}, REASON_FIELD

static bool load_grant(Request *request, int64_t id, Award *award, GError **error) {
    return request_keep(request, award_load(request->db, id, award, error), db_rows_free);
}

/* Fails as "unknown_grant" also if the caller may not see it. */
static bool grant_find(Request *request, int64_t id, Award *award, GError **error) {
    g_autoptr(DbRows) seen = db_query(request->db, error, sql_sees_grant, DB_SCOPE(request), DB_INT(id));
    if (seen && db_count(seen) == 0)
        return not_found(error, "grant");
    return seen && load_grant(request, id, award, error);
}

/* Only once its account is locked can a grant no longer change. */
static bool grant_reload(Request *request, Award *award, GError **error) {
    int32_t locked = award->account;
    return load_grant(request, award->terms.id, award, error) &&
           (award->account == locked ||
            fail(error, ERROR_STALE, "stale", "the grant has just moved to another account: try again"));
}

static void read_slices(const json_t *slices, Grant *terms) {
    const char *every = field_text(slices, "every");
    terms->slice_months = !every ? 0 : g_str_equal(every, "month") ? 1 : 3;
    terms->slice_carry = (int)field_integer(slices, "carry", 0);
    terms->slice_borrow = (int)field_integer(slices, "borrow", 0);
    terms->has_equal_slices = g_strcmp0(field_text(slices, "split"), "equal") == 0;
}

/* Changes only what the body gives. */
static bool read_terms(const json_t *body, Award *award, GError **error) {
    Grant *terms = &award->terms;
    if (field_is_given(body, "amount") && field_is_given(body, "rate"))
        return fail(error, ERROR_INVALID, "bad_field", "give amount or rate, not both");
    terms->is_rate = field_is_given(body, "rate") || (terms->is_rate && !field_is_given(body, "amount"));
    terms->amount = field_amount(body, "amount", terms->amount);
    award->rate = field_amount(body, "rate", award->rate);
    terms->starts = field_day_or(body, "starts", terms->starts);
    if (field_is_given(body, "ends"))
        terms->ends = field_day(body, "ends");
    if (field_is_given(body, "carry_debt"))
        terms->carry_debt = field_bool(body, "carry_debt");
    if (field_is_given(body, "slices"))
        read_slices(json_object_get(body, "slices"), terms);
    if (field_is_given(body, "reference"))
        award->reference = field_text(body, "reference");
    return award_validate(award, error);
}

static json_t *write_change(Request *request, GrantChange *change, json_t *notices, GError **error) {
    Act act = request_act(request);
    if (!grants_write(request->db, change, 1, &act, error))
        return NULL;
    const Award *after = &change->after;
    json_t *reply = award_json(after);
    json_object_set_new(reply, "entry", json_integer(change->entry));
    json_object_set_new(reply, "notices", notices ? json_incref(notices) : json_array());
    if (change->before.revision)
        json_object_set_new(reply, "before", award_json(&change->before));
    reply_set_revision(request, change->after.revision);
    return reply;
}

static json_t *create_grant(Request *request, GError **error) {
    const json_t *body = request->body;
    if (!field_is_given(body, "amount") && !field_is_given(body, "rate"))
        return fail_null(error, ERROR_INVALID, "missing_field", "amount is missing: give it, or a rate");
    if (!field_is_given(body, "ends") && !field_is_given(body, "rate"))
        return fail_null(error, ERROR_INVALID, "missing_field",
                         "ends is missing: give a date, or null for never");
    GrantChange change = {"grant",
                          .after = {.account = request->account.id, .account_name = request->account.name}};
    /* A rate with no end runs for a year. */
    change.after.terms.ends = MIN(day_add_months(field_day(body, "starts"), 12) - 1, DAY_MAX);
    g_autoptr(json_t) notices = json_array();
    Resource resource;
    if (!read_terms(body, &change.after, error) || !path_pool_lock(request, &resource, notices, error))
        return NULL;
    change.after.resource = resource.id;
    change.after.resource_name = resource.name;
    g_autoptr(json_t) reply = write_change(request, &change, notices, error);
    return reply && notice_new_grant(notices, request, &change.after, error) ? g_steal_pointer(&reply) : NULL;
}

static bool begin_change(Request *request, GrantChange *change, GError **error) {
    Award *award = &change->before;
    if (!grant_find(request, request_id(request), award, error) ||
        !write_lock(request, award->account, award->resource_name, error) ||
        !grant_reload(request, award, error) || !request_check_revision(request, award->revision, error))
        return false;
    change->after = *award;
    return !award->is_revoked || fail(error, ERROR_CONFLICT, "revoked",
                                      "the grant has been revoked: undo that entry to bring it back");
}

static json_t *amend_grant(Request *request, GError **error) {
    GrantChange change = {"amend"};
    if (!begin_change(request, &change, error) || !read_terms(request->body, &change.after, error))
        return NULL;
    if (!request_header(request, "if-match"))
        return fail_null(
            error, ERROR_INVALID, "missing_if_match",
            "If-Match is missing: send the grant's ETag, so that you do not overwrite another change");
    return write_change(request, &change, NULL, error);
}

static json_t *revoke_grant(Request *request, GError **error) {
    GrantChange change = {"revoke"};
    if (!begin_change(request, &change, error))
        return NULL;
    change.after.is_revoked = true;
    return write_change(request, &change, NULL, error);
}

static json_t *get_grant(Request *request, GError **error) {
    Award award;
    if (!grant_find(request, request_id(request), &award, error))
        return NULL;
    g_autoptr(json_t) reply = award_json(&award);
    /* Admins' names and reasons are for staff. */
    if (!request->caller.user &&
        json_object_set_new(reply, "history", grant_history(request->db, award.terms.id, error)) != 0)
        return NULL;
    reply_set_revision(request, award.revision);
    return g_steal_pointer(&reply);
}

static json_t *list_grants(Request *request, Page *page, GError **error) {
    const json_t *query = request->query;
    g_autoptr(DbRows) rows =
        db_query(request->db, error, sql_list_grants, DB_SCOPE(request), DB_ACCOUNT_FILTER(request),
                 DB_FIELD(query, "resource"), DB_FIELD(query, "on"), DB_FIELD(query, "reference"),
                 DB_BOOL(field_bool(query, "include_revoked")), DB_PAGE(page));
    if (!rows)
        return NULL;
    json_t *items = json_array();
    for (int row = 0, count = page_take(page, rows); row < count; row++) {
        Award award = award_from_row(rows, row);
        json_array_append_new(items, award_json(&award));
    }
    page->example = award_json(&(Award){0});
    return items;
}

/* The grant that the body names, or the account and resource in which to look for one. */
static bool find_giver(Request *request, Award *source, GError **error) {
    const json_t *body = request->body;
    bool has_from = field_is_given(body, "from_account"), has_resource = field_is_given(body, "resource");
    if (!field_is_given(body, "grant") && !(has_from && has_resource))
        return fail(error, ERROR_INVALID, "missing_field",
                    "grant is missing: give it, or from_account and resource");
    Account from = {0};
    if (has_from && !request_find_account(request, field_text(body, "from_account"), false, &from, error))
        return false;
    *source = (Award){.account = from.id, .resource_name = field_text(body, "resource")};
    if (!field_is_given(body, "grant"))
        return true;
    if (!grant_find(request, field_integer(body, "grant", 0), source, error))
        return false;
    if ((has_from && source->account != from.id) ||
        (has_resource && !g_str_equal(source->resource_name, field_text(body, "resource"))))
        return fail(error, ERROR_INVALID, "bad_field",
                    "that grant belongs to %s and is for %s: fix from_account or resource",
                    source->account_name, source->resource_name);
    return true;
}

static json_t *create_transfer(Request *request, GError **error) {
    Transfer transfer = {.amount = field_amount(request->body, "amount", 0)};
    Award *source = &transfer.out.before;
    Account to;
    if (!find_giver(request, source, error) ||
        !request_find_account(request, field_text(request->body, "to_account"), false, &to, error))
        return NULL;
    transfer.in.after = (Award){.account = to.id, .account_name = to.name};
    PoolToLock pools[] = {{source->account, source->resource_name}, {to.id, source->resource_name}};
    Act act = request_act(request);
    if (!write_lock_pools(request, pools, G_N_ELEMENTS(pools), error) ||
        (!source->terms.id && !transfer_find_source(request->db, source->account, source->resource_name,
                                                    request->today, &source->terms.id, error)) ||
        !grant_reload(request, source, error) ||
        !transfer_make(request->db, &transfer, &act, request->service->zone, error))
        return NULL;
    g_autoptr(json_t) notices = json_array();
    if (!notice_new_grant(notices, request, &transfer.in.after, error))
        return NULL;
    return json_pack("{sI so so so sO}", "entry", (json_int_t)transfer.out.entry, "amount",
                     json_amount(transfer.amount), "source", award_json(&transfer.out.after), "received",
                     award_json(&transfer.in.after), "notices", notices);
}

const Route grant_routes[] = {
    {"POST", "/v1/accounts/{account}/pools/{resource}/grants", FOR_ADMIN | FOR_LIMITED | FOR_MANAGER,
     create_grant, ROUTE_MAKES_ACCOUNT, .body = FIELDS({"starts", FIELD_DAY, FIELD_REQUIRED}, TERMS_FIELDS),
     .status = 201},
    {"GET", "/v1/grants", FOR_VIEWERS, .list = list_grants,
     .query = FIELDS({"account", FIELD_NAME}, {"resource", FIELD_NAME}, {"on", FIELD_DAY},
                     {"reference", FIELD_NAME}, {"include_revoked", FIELD_BOOL})},
    {"GET", "/v1/grants/{id}", FOR_VIEWERS, get_grant},
    {"PATCH", "/v1/grants/{id}", FOR_ADMIN | FOR_LIMITED | FOR_MANAGER, amend_grant,
     .body = FIELDS({"starts", FIELD_DAY}, TERMS_FIELDS)},
    {"POST", "/v1/grants/{id}/revoke", FOR_ADMIN | FOR_LIMITED | FOR_MANAGER, revoke_grant,
     .body = FIELDS(REASON_FIELD)},
    {"POST", "/v1/transfers", FOR_ADMIN | FOR_LIMITED, create_transfer,
     .body = FIELDS({"grant", FIELD_INTEGER, .least = 1}, {"from_account", FIELD_NAME},
                    {"resource", FIELD_NAME}, {"to_account", FIELD_NAME, FIELD_REQUIRED},
                    {"amount", FIELD_AMOUNT, FIELD_REQUIRED | FIELD_POSITIVE}, REASON_FIELD),
     .status = 201},
    {0},
};
