#include "api/auth/sign_in.h"

#include "api/auth/munge.h"
#include "lib/base/text.h"
#include "lib/ledger/tokens.h"
#include "sql/api/sessions.sql.h"

#include <string.h>

/* Leaves `credential` empty where the request does not use this method. */
typedef bool SignIn(Request *request, Credential *credential, GError **error);

static const char *authorization(const Request *request, const char *scheme) {
    const char *header = request_header(request, "authorization");
    size_t length = strlen(scheme);
    if (!header || g_ascii_strncasecmp(header, scheme, length) != 0 || header[length] != ' ')
        return NULL;
    return header + length + strspn(header + length, " ");
}

static bool by_bearer_token(Request *request, Credential *credential, G_GNUC_UNUSED GError **error) {
    const char *token = authorization(request, "Bearer");
    if (token)
        credential->token_digest = request_keep(request, token_digest(token), g_free);
    return true;
}

static bool by_munge(Request *request, Credential *credential, GError **error) {
    const char *text = authorization(request, "Munge");
    return !text || munge_sign_in(request, text, credential, error);
}

/* A browser sends its cookie or its proxy's header whichever site made the request. So a write must also show
 * that it comes from the dashboard. */
static bool is_from_own_page(const Request *request) {
    const char *site = request_header(request, "sec-fetch-site"), *origin = request_header(request, "origin");
    if (site)
        return g_str_equal(site, "same-origin");
    if (!origin)
        return true;
    const char *scheme_end = strstr(origin, "://"), *host = request_header(request, "host");
    return scheme_end && host && g_ascii_strcasecmp(scheme_end + strlen("://"), host) == 0;
}

bool browser_check_origin(const Request *request, GError **error) {
    return is_from_own_page(request) ||
           fail(error, ERROR_FORBIDDEN, "cross_site", "a page of another site may not do this");
}

/* Another site's page cannot add a header without a preflight, which allotd never grants. */
static bool admit(const Request *request, Credential *credential, GError **error) {
    credential->is_from_browser = true;
    if (!route_changes_things(request->route))
        return true;
    if (g_strcmp0(request_header(request, "allot-request"), "1") != 0)
        return fail(error, ERROR_FORBIDDEN, "cross_site",
                    "a write from a browser needs the header \"Allot-Request: 1\"");
    return browser_check_origin(request, error);
}

const char *browser_session_digest(Request *request) {
    const char *header = request_header(request, "cookie");
    g_auto(GStrv) cookies = g_strsplit_set(header ? header : "", ";, ", -1);
    for (char **cookie = cookies; *cookie; cookie++)
        if (g_str_has_prefix(*cookie, SESSION_COOKIE "="))
            return request_keep(request, token_digest(*cookie + strlen(SESSION_COOKIE "=")), g_free);
    return NULL;
}

/* A session that has ended counts as no cookie, so that a sign-on proxy can take over. */
static bool by_cookie(Request *request, Credential *credential, GError **error) {
    const char *digest = browser_session_digest(request);
    if (!digest)
        return true;
    DbRows *session = db_query(request->db, error, sql_find_session, DB_TEXT(digest));
    if (!request_keep(request, session, db_rows_free) || db_count(session) == 0)
        return session;
    credential->token_digest = db_text(session, 0, "digest");
    credential->user = db_text(session, 0, "name");
    credential->uid = (uint32_t)db_int(session, 0, "uid");
    credential->uid_clusters = db_text(session, 0, "uid_clusters");
    return admit(request, credential, error) &&
           (!credential->uid_clusters || munge_find_groups(request, credential, error));
}

static char *groups_in_realm(const char *header, const char *realm) {
    g_auto(GStrv) groups = g_strsplit(header, ",", -1);
    for (char **group = groups; *group; group++) {
        g_autofree char *bare = g_strstrip(*group);
        *group = name_in_realm(bare, realm);
    }
    return g_strjoinv(",", groups);
}

static bool by_proxy(Request *request, Credential *credential, GError **error) {
    const SignOnProxy *proxy = &request->service->options.proxy;
    const char *user = proxy->user_header ? request_header(request, proxy->user_header) : NULL;
    if (!user || !*user)
        return true;
    const char *secret = request_header(request, "allot-proxy-secret");
    /* The time that comparing digests takes says nothing of the secret. */
    g_autofree char *digest = token_digest(secret ? secret : "");
    if (!g_str_equal(digest, proxy->secret_digest))
        return fail(error, ERROR_UNAUTHENTICATED, "bad_proxy_secret",
                    "a header names a user, but Allot-Proxy-Secret is missing or wrong");
    /* A header that was sent twice arrives joined by a comma: one of the two is the client's own. */
    if (strchr(user, ','))
        return fail(error, ERROR_UNAUTHENTICATED, "bad_proxy_user",
                    "the proxy names several users: it must replace the client's %s, and not add to it",
                    proxy->user_header);
    credential->user = request_keep(request, name_in_realm(user, proxy->realm), g_free);
    const char *groups = proxy->groups_header ? request_header(request, proxy->groups_header) : NULL;
    if (groups)
        credential->groups = request_keep(request, groups_in_realm(groups, proxy->realm), g_free);
    return name_check("the proxy's user", credential->user, error) && admit(request, credential, error);
}

static SignIn *const methods[] = {by_bearer_token, by_munge, by_cookie, by_proxy};

bool sign_in(Request *request, Credential *credential, GError **error) {
    for (size_t i = 0; i < G_N_ELEMENTS(methods); i++) {
        if (!methods[i](request, credential, error))
            return false;
        if (credential->token_digest || credential->user)
            return true;
    }
    return fail(error, ERROR_UNAUTHENTICATED, "unauthenticated",
                "send a token, as \"Authorization: Bearer TOKEN\"");
}
