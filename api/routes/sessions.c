/* Who the caller is, sign-in links and the sessions that they open. */
#include "api/auth/sign_in.h"
#include "api/routes/handler.h"
#include "lib/ledger/tokens.h"
#include "sql/api/sessions.sql.h"

enum {
    LINK_LIFE_S = 10 * 60,
    SESSION_LIFE_S = 12 * 60 * 60,
};

static json_t *get_me(Request *request, GError **error) {
    const Caller *caller = &request->caller;
    g_autoptr(DbRows) token = NULL;
    if (!caller->person &&
        !(token = db_query(request->db, error, sql_token_name, DB_INT(caller->actor.token))))
        return NULL;
    return json_pack("{ss? ss ss so ss}", "user", caller->person, "role", role_names[caller->role - 1],
                     "name", token ? db_text(token, 0, 0) : caller->person, "today", json_day(request->today),
                     "timezone", g_time_zone_get_identifier(request->service->zone));
}

static json_t *create_link(Request *request, GError **error) {
    /* Otherwise a stolen session could renew itself for ever. */
    if (request->credential->is_from_browser)
        return fail_null(error, ERROR_FORBIDDEN, "forbidden", "a browser cannot make links: run allot login");
    g_autofree char *code = token_new_secret(error);
    if (!code)
        return NULL;
    const Caller *caller = &request->caller;
    g_autofree char *digest = token_digest(code);
    const Credential *credential = request->credential;
    g_autoptr(DbRows) link =
        db_query(request->db, error, sql_create_link, DB_TEXT(digest), DB_ID(caller->actor.token),
                 DB_ID(caller->actor.user), DB_INT(LINK_LIFE_S), DB_INT(credential->uid),
                 DB_TEXT(credential->groups ? credential->uid_clusters : NULL));
    return link ? json_pack("{ss ss? so}", "code", code, "user", caller->person, "expires_at",
                            db_json(link, 0, 0))
                : NULL;
}

/* With no Path, the browser keeps the cookie for the .../v1 that it asked, whatever prefix a proxy adds. */
static void set_cookie(Request *request, const char *secret) {
    const ApiOptions *options = &request->service->options;
    g_autofree char *cookie =
        g_strconcat(SESSION_COOKIE "=", secret, "; HttpOnly; SameSite=Strict",
                    options->tls_key || options->is_behind_tls_proxy ? "; Secure" : "", NULL);
    reply_set_header(request, "Set-Cookie", cookie);
}

static json_t *open_session(Request *request, GError **error) {
    g_autofree char *secret = browser_check_origin(request, error) ? token_new_secret(error) : NULL;
    if (!secret)
        return NULL;
    g_autofree char *link = token_digest(field_text(request->body, "code")), *digest = token_digest(secret);
    g_autoptr(DbRows) opened = db_query(request->db, error, sql_open_session, DB_TEXT(link), DB_TEXT(digest),
                                        DB_INT(SESSION_LIFE_S));
    if (!opened)
        return NULL;
    if (db_count(opened) == 0)
        return fail_null(error, ERROR_UNAUTHENTICATED, "bad_link",
                         "this link has been used or has expired: run allot login for a new one");
    if (request->is_dry_run)
        return db_row_json(opened, 0);
    /* The new cookie replaces the old, whose session nobody could then end. */
    db_queue(request->db, sql_end_session, DB_TEXT(browser_session_digest(request)));
    set_cookie(request, secret);
    return db_row_json(opened, 0);
}

static json_t *end_session(Request *request, G_GNUC_UNUSED GError **error) {
    db_queue(request->db, sql_end_session, DB_TEXT(browser_session_digest(request)));
    return json_object();
}

const Route session_routes[] = {
    {"GET", "/v1/me", FOR_VIEWERS | FOR_INGEST, get_me},
    {"POST", "/v1/sign-in-links", FOR_VIEWERS, create_link, .status = 201, .secret = "code"},
    {"POST", "/v1/sessions", FOR_ANYONE, open_session, .body = FIELDS({"code", FIELD_TEXT, FIELD_REQUIRED}),
     .status = 201},
    {"DELETE", "/v1/sessions/current", FOR_VIEWERS, end_session},
    {0},
};
