/* The daemon's main loop: the API and the pollers, signals, and notifications to systemd. */
#pragma once

#include "daemon/settings.h"

/* Returns after SIGTERM or SIGINT, or fails where it cannot start. Call it before any other thread. */
bool serve(const Settings *settings, GError **error);
