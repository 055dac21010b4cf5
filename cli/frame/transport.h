/* How libcurl reaches allotd, and how a token or a MUNGE credential is kept from anyone else. Any user of a
 * login node can listen on allotd's port, while allotd is down or on another loopback address. See
 * docs/security.md. */
#pragma once

#include "cli/frame/settings.h"

#include <curl/curl.h>

/* An unencrypted token is never sent to another user's listener. `*stranger` is set if one was skipped. */
void transport_set(CURL *curl, const ClientSettings *settings, GError **stranger);

/* What allotd asks for in WWW-Authenticate. */
typedef struct {
    char ledger[65]; /* empty where it takes no MUNGE */
    unsigned uid;    /* that it runs as */
} MungeChallenge;

/* For CURLOPT_HEADERFUNCTION, whose data is a MungeChallenge. */
size_t munge_read_header(char *line, size_t size, size_t count, void *data);

/* Whether to trust the challenge that `curl` has just received. */
bool munge_check_challenger(CURL *curl, const ClientSettings *settings, const MungeChallenge *challenge,
                            GError **error);

/* A credential that only the challenger can decode, and that is good for this request alone. */
char *munge_credential(const ClientSettings *settings, const MungeChallenge *challenge, const char *method,
                       const char *target, const char *body, GError **error);
