/* One grant at a time: giving, amending, revoking and reading it. */
#include "api/routes/awards.h"
#include "sql/api/awards.sql.h"

#define SLICES_FIELD                                                                                         \
    {                                                                                                        \
        "slices", FIELD_OBJECT, FIELD_NULLABLE,                                                              \
            .fields = FIELDS({"every", FIELD_CHOICE, FIELD_REQUIRED, CHOICES("month", "quarter")},           \
                             {"carry", FIELD_INTEGER, .most = GRANT_SLICES_MAX},                             \
                             {"borrow", FIELD_INTEGER, .most = GRANT_SLICES_MAX})                            \
    }

#define TERMS_FIELDS                                                                                         \
    {"amount", FIELD_AMOUNT}, {"rate", FIELD_AMOUNT}, {"ends", FIELD_DAY, FIELD_NULLABLE},                   \
        {"carry_debt", FIELD_BOOL}, SLICES_FIELD, {"reference", FIELD_NAME, FIELD_NULLABLE}, REASON_FIELD

static void read_slices(const json_t *slices, Grant *terms) {
    const char *every = field_text(slices, "every");
    terms->slice_months = !every ? 0 : g_str_equal(every, "month") ? 1 : 3;
    terms->slice_carry = (int)field_integer(slices, "carry", 0);
    terms->slice_borrow = (int)field_integer(slices, "borrow", 0);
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
    return award_settle(award, error);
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
    if (!read_terms(body, &change.after, error) || !path_pool_touch(request, &resource, notices, error))
        return NULL;
    change.after.resource = resource.id;
    change.after.resource_name = resource.name;
    g_autoptr(json_t) reply = write_change(request, &change, notices, error);
    return reply && notice_new_grant(notices, request, &change.after, error) ? g_steal_pointer(&reply) : NULL;
}

static bool begin_change(Request *request, GrantChange *change, GError **error) {
    Award *award = &change->before;
    if (!grant_find(request, request_id(request), award, error) ||
        !write_touch(request, award->account, award->resource_name, error) ||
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
        return fail_null(error, ERROR_INVALID, "missing_if_match",
                         "send the grant's ETag as If-Match, so that you overwrite nobody's change unawares");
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
        Award award = award_from_row(rows, row, 0);
        json_array_append_new(items, award_json(&award));
    }
    page->example = award_json(&(Award){0});
    return items;
}

const Route grant_routes[] = {
    {"POST", "/v1/accounts/{account}/pools/{resource}/grants", FOR_ADMIN | FOR_LIMITED, create_grant,
     ROUTE_MAKES_ACCOUNT, .body = FIELDS({"starts", FIELD_DAY, FIELD_REQUIRED}, TERMS_FIELDS), .status = 201},
    {"GET", "/v1/grants", FOR_VIEWERS, .list = list_grants,
     .query = FIELDS({"account", FIELD_NAME}, {"resource", FIELD_NAME}, {"on", FIELD_DAY},
                     {"reference", FIELD_NAME}, {"include_revoked", FIELD_BOOL})},
    {"GET", "/v1/grants/{id}", FOR_VIEWERS, get_grant},
    {"PATCH", "/v1/grants/{id}", FOR_ADMIN | FOR_LIMITED, amend_grant,
     .body = FIELDS({"starts", FIELD_DAY}, TERMS_FIELDS)},
    {"POST", "/v1/grants/{id}/revoke", FOR_ADMIN | FOR_LIMITED, revoke_grant, .body = FIELDS(REASON_FIELD)},
    {0},
};
