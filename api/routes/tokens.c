/* Making, listing and revoking tokens. */
#include "lib/ledger/tokens.h"

#include "api/routes/users.h"
#include "lib/ledger/clusters.h"
#include "sql/api/tokens.sql.h"

static json_t *token_json(Request *request, int64_t id, GError **error) {
    DbRows *rows = db_query(request->db, error, sql_list_tokens, DB_INT(id), DB_PAGE(&(Page){0}));
    return row_or_not_found(rows, error, "token");
}

static json_t *list_tokens(Request *request, Page *page, GError **error) {
    return page_of_rows(page, db_query(request->db, error, sql_list_tokens, DB_NULL, DB_PAGE(page)));
}

static bool check_goes_with_role(const json_t *body, const char *field, const char *role, GError **error) {
    if (g_str_equal(field_text(body, "role"), role) == (field_text(body, field) != NULL))
        return true;
    return fail(error, ERROR_INVALID, "bad_field", "%s is needed with the role %s, and only with that role",
                field, role);
}

static bool check_token(const Request *request, const TokenRequest *token, GError **error) {
    if (token->accounts && (json_array_size(token->accounts) == 0 || g_str_equal(token->role, "ingest")))
        return fail(error, ERROR_INVALID, "bad_field",
                    "accounts needs at least one pattern, and cannot be used with the role ingest");
    if (field_text(request->body, "expires_at") && token->expires_at <= request->now)
        return fail(error, ERROR_INVALID, "bad_field", "expires_at has already passed");
    return check_goes_with_role(request->body, "user", "user", error) &&
           check_goes_with_role(request->body, "cluster", "ingest", error);
}

/* Or a token that expires could renew itself for ever. */
static bool limit_life(Request *request, TokenRequest *token, GError **error) {
    g_autoptr(DbRows) own =
        db_query(request->db, error, sql_token_expiry, DB_INT(request->caller.actor.token));
    if (!own || db_count(own) == 0)
        return own;
    if (token->expires_at > db_int(own, 0, 0))
        return fail(error, ERROR_FORBIDDEN, "forbidden",
                    "a token cannot make a token that outlives it: give an earlier expires_at, or none");
    if (!token->expires_at)
        token->expires_at = db_int(own, 0, 0);
    return true;
}

static json_t *create_token(Request *request, GError **error) {
    const json_t *body = request->body, *accounts = json_object_get(body, "accounts");
    TokenRequest token = {.name = field_text(body, "name"),
                          .role = field_text(body, "role"),
                          .reason = field_text(body, "reason"),
                          .accounts = json_is_array(accounts) ? accounts : NULL,
                          .expires_at = field_instant(body, "expires_at")};
    if (!check_token(request, &token, error) || !limit_life(request, &token, error) ||
        !user_find(request, field_text(body, "user"), true, &token.user, error) ||
        !cluster_find_id(request->db, field_text(body, "cluster"), &token.cluster, error))
        return NULL;
    int32_t id;
    g_autofree char *secret = token_create(request->db, &token, request->caller.actor, &id, error);
    json_t *reply = secret ? token_json(request, id, error) : NULL;
    if (reply)
        json_object_set_new(reply, "token", json_string(secret));
    return reply;
}

static json_t *revoke_token(Request *request, GError **error) {
    Act act = request_act(request);
    if (!token_revoke(request->db, request_id(request), &act, error))
        return NULL;
    return token_json(request, request_id(request), error);
}

static const Field token_fields[] = {
    {"name", FIELD_NAME, FIELD_REQUIRED},
    {"role", FIELD_CHOICE, FIELD_REQUIRED, .choices = role_names},
    {"user", FIELD_NAME, FIELD_NULLABLE},
    {"cluster", FIELD_NAME, FIELD_NULLABLE},
    {"accounts", FIELD_NAME, FIELD_LIST | FIELD_NULLABLE},
    {"expires_at", FIELD_INSTANT, FIELD_NULLABLE},
    OPTIONAL_REASON,
    {0},
};

const Route token_routes[] = {
    {"GET", "/v1/tokens", FOR_ADMIN, .list = list_tokens},
    {"POST", "/v1/tokens", FOR_ADMIN, create_token, .body = token_fields, .status = 201, .secret = "token"},
    {"DELETE", "/v1/tokens/{id}", FOR_ADMIN, revoke_token, .body = FIELDS(OPTIONAL_REASON)},
    {0},
};
