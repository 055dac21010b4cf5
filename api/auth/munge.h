/* Signing in with a MUNGE credential, whose payload ties it to one request: see docs/sign-in.md. */
#pragma once

#include "api/auth/sign_in.h"

SignIn sign_in_by_munge;

/* Once the body has come: whether it is the one that the credential, if any, was made for. */
bool munge_check_body(const Request *request, GError **error);

/* The value of WWW-Authenticate, which tells a client what to make a credential for. */
char *munge_challenge(const Service *service);
