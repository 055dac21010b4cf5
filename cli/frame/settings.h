/* Where allotd is, and who is calling: see docs/researchers.md. */
#pragma once

#include "lib/base/error.h"

typedef struct {
    const char *url;          /* with no slash at its end */
    const char *token;        /* or NULL */
    const char *ca_file;      /* or NULL, for the system's authorities */
    const char *munge_socket; /* or NULL, for the one that slurm.conf names */
    bool is_token_exposed;    /* it is sent unencrypted, and the network is not marked as private */
} ClientSettings;

/* ALLOT_URL and ALLOT_TOKEN come first, then the first file that exists of $ALLOT_CONFIG,
 * ~/.config/allot/client.conf and /etc/allot/client.conf. The strings are interned. */
bool client_settings_load(ClientSettings *settings, GError **error);
