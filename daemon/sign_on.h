/* The settings of the ways to sign in that need no token. */
#pragma once

#include "api/options.h"
#include "daemon/settings.h"

/* Checks the proxy_ settings, and reads the secret. */
bool sign_on_finish_settings(DaemonSettings *settings, GError **error);
