/* The ways in which a request can say who sends it. To add one, add its row to the table in sign_in.c. */
#pragma once

#include "api/frame/request.h"

/* At least one of the two texts is set: with both, the token is narrowed to that person. They last as long as
 * the request. */
typedef struct Credential {
    const char *token_digest; /* see token_digest; still to be checked */
    const char *user;         /* a person, with any realm, whom this way has proved */
    const char *body_digest;  /* of the only body that it is good for, or NULL for any */
    bool is_from_browser;
} Credential;

/* Leaves `credential` empty where the request does not use this way. It is called once for a request, and may
 * use request->db. */
typedef bool SignIn(Request *request, Credential *credential, GError **error);

/* Tries each way in turn, and fails as "unauthenticated" where the request uses none. */
bool sign_in(Request *request, Credential *credential, GError **error);

/* What follows `scheme` in the Authorization header, or NULL. */
const char *sign_in_authorization(const Request *request, const char *scheme);
