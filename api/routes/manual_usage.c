#include "lib/ledger/pools/manual_usage.h"
#include "api/routes/awards.h"
#include "lib/ledger/names.h"

typedef int64_t UsageWriter(Db *db, const ManualUsage *usage, const Act *act, GError **error);

static json_t *record_usage(Request *request, UsageWriter *write, const char *day_field, GError **error) {
    const json_t *body = request->body;
    const char *user = field_text(body, "user");
    ManualUsage usage = {.account = request->account.id,
                         .day = field_day_or(body, day_field, request->today),
                         .amount = field_amount(body, "amount", 0),
                         .is_debt = field_bool(body, "debt")};
    g_autoptr(json_t) notices = json_array();
    Resource resource;
    if ((user && !name_id(request->db, NAME_USER, user, true, &usage.user, error)) ||
        !path_pool_lock(request, &resource, notices, error))
        return NULL;
    usage.resource = resource.id;
    Act act = request_act(request);
    int64_t entry = write(request->db, &usage, &act, error);
    if (!entry)
        return NULL;
    return json_pack("{sI ss ss so so sO}", "entry", (json_int_t)entry, "account", request->account.name,
                     "resource", resource.name, "amount", json_amount(usage.amount), day_field,
                     json_day(usage.day), "notices", notices);
}

static json_t *add_charge(Request *request, GError **error) {
    return record_usage(request, manual_charge_add, "on", error);
}

static json_t *set_opening(Request *request, GError **error) {
    if (field_day(request->body, "through") > request->today)
        return fail_null(
            error, ERROR_INVALID, "bad_field",
            "through is in the future, so jobs until then would cost nothing: give today or an earlier day");
    return record_usage(request, opening_set, "through", error);
}

const Route manual_usage_routes[] = {
    {"POST", "/v1/accounts/{account}/pools/{resource}/charges", FOR_ADMIN | FOR_LIMITED, add_charge,
     ROUTE_MAKES_ACCOUNT,
     .body = FIELDS({"amount", FIELD_AMOUNT, FIELD_REQUIRED | FIELD_POSITIVE}, {"on", FIELD_DAY},
                    {"user", FIELD_NAME}, REASON_FIELD),
     .status = 201},
    {"POST", "/v1/accounts/{account}/pools/{resource}/opening", FOR_ADMIN | FOR_LIMITED, set_opening,
     ROUTE_MAKES_ACCOUNT,
     .body = FIELDS({"amount", FIELD_AMOUNT, FIELD_REQUIRED}, {"through", FIELD_DAY, FIELD_REQUIRED},
                    {"debt", FIELD_BOOL}, REASON_FIELD),
     .status = 201},
    {0},
};
