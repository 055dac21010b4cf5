/* The daemon's life: the API and the pollers, signals, and what systemd is told. */
#pragma once

#include "daemon/settings.h"

/* Returns after SIGTERM or SIGINT, or fails where it cannot start. Call it before any other thread. */
bool serve(const Settings *settings, GError **error);
