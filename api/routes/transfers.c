/* Moving unspent hours to another account. */
#include "lib/ledger/pools/transfers.h"

#include "api/routes/awards.h"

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
                    "grant is of %s's %s, which from_account and resource do not name", source->account_name,
                    source->resource_name);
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
    Touch touches[] = {{source->account, source->resource_name}, {to.id, source->resource_name}};
    Act act = request_act(request);
    if (!write_touch_all(request, touches, G_N_ELEMENTS(touches), error) ||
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

const Route transfer_routes[] = {
    {"POST", "/v1/transfers", FOR_ADMIN | FOR_LIMITED, create_transfer,
     .body = FIELDS({"grant", FIELD_INTEGER, .least = 1}, {"from_account", FIELD_NAME},
                    {"resource", FIELD_NAME}, {"to_account", FIELD_NAME, FIELD_REQUIRED},
                    {"amount", FIELD_AMOUNT, FIELD_REQUIRED | FIELD_POSITIVE}, REASON_FIELD),
     .status = 201},
    {0},
};
