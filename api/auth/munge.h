/* Signing in with a MUNGE credential, whose payload ties it to one request: see docs/security.md. */
#pragma once

#include "api/auth/sign_in.h"

/* `text` is the credential. Leaves `credential` empty where no cluster uses MUNGE. */
bool munge_sign_in(Request *request, const char *text, Credential *credential, GError **error);

/* Fills in the groups that the credential's uid has now, unless the uid has become someone else's. */
bool munge_find_groups(Request *request, Credential *credential, GError **error);

/* Once the body has come: whether it is the one that the credential, if any, was made for. */
bool munge_check_body(const Request *request, GError **error);

/* The value of WWW-Authenticate, which tells a client what to make a credential for. */
char *munge_challenge(const Service *service);
