/* Who sends a request: by token, MUNGE, session cookie or sign-on proxy. A new method is a row in sign_in.c.
 */
#pragma once

#include "api/frame/request.h"

/* At least one of the two texts is set: with both, the token is narrowed to that person. They last as long as
 * the request. */
typedef struct Credential {
    const char *token_digest; /* see token_digest; still to be checked */
    const char *user;         /* a person, with any realm, whom this method has proved */
    const char *body_digest;  /* of the only body that it is good for, or NULL for any */
    const char *groups;       /* the person's, with their realm and with commas between; or NULL */
    bool is_from_browser;

    /* Where the groups are a cluster's, so that a session can look them up again. */
    uint32_t uid;
    const char *uid_clusters; /* their ids, as a SQL array; NULL for none */
} Credential;

#define SESSION_COOKIE "allot_session"

/* Tries each method in turn, and fails as "unauthenticated" where the request uses none. Call it once for a
 * request. It may use request->db. */
bool sign_in(Request *request, Credential *credential, GError **error);

/* The digest of the session's cookie, or NULL where none was sent. */
const char *browser_session_digest(Request *request);

/* Fails as "cross_site" where a browser says that another site's page made the request. */
bool browser_check_origin(const Request *request, GError **error);
