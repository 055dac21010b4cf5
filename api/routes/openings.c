/* Opening balances. */
#include "lib/ledger/pools/openings.h"
#include "api/routes/awards.h"

static json_t *set_opening(Request *request, GError **error) {
    const json_t *body = request->body;
    OpeningBalance opening = {.account = request->account.id,
                              .day = field_day(body, "through"),
                              .amount = field_amount(body, "amount", 0),
                              .is_debt = field_bool(body, "debt")};
    if (opening.day > request->today)
        return fail_null(
            error, ERROR_INVALID, "bad_field",
            "through is in the future, so jobs until then would cost nothing: give today or an earlier day");
    g_autoptr(json_t) notices = json_array();
    Resource resource;
    if (!path_pool_lock(request, &resource, notices, error))
        return NULL;
    opening.resource = resource.id;
    Act act = request_act(request);
    int64_t entry = opening_set(request->db, &opening, &act, error);
    if (!entry)
        return NULL;
    return json_pack("{sI ss ss so so sO}", "entry", (json_int_t)entry, "account", request->account.name,
                     "resource", resource.name, "amount", json_amount(opening.amount), "through",
                     json_day(opening.day), "notices", notices);
}

const Route opening_routes[] = {
    {"POST", "/v1/accounts/{account}/pools/{resource}/opening", FOR_ADMIN | FOR_LIMITED, set_opening,
     ROUTE_MAKES_ACCOUNT,
     .body = FIELDS({"amount", FIELD_AMOUNT, FIELD_REQUIRED}, {"through", FIELD_DAY, FIELD_REQUIRED},
                    {"debt", FIELD_BOOL}, REASON_FIELD),
     .status = 201},
    {0},
};
