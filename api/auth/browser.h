/* The ways in which a browser signs in. It sends them by itself, whichever site makes it ask, so a write must
 * also show that it comes from the dashboard. */
#pragma once

#include "api/auth/sign_in.h"

#define SESSION_COOKIE "allot_session"

SignIn sign_in_by_cookie, sign_in_by_proxy;

/* The digest of the session's cookie, or NULL where none was sent. */
const char *browser_session_digest(Request *request);

/* Fails as "cross_site" where a browser says that another site's page made the request. */
bool browser_check_origin(const Request *request, GError **error);
