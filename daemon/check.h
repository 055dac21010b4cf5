/* allotd --check: whether a start with these settings would work, for the user who runs it. */
#pragma once

#include "daemon/settings.h"

/* Prints a line for each thing that it tries, and goes on after a failure. It changes nothing. */
bool check_settings(const Settings *settings, GError **error);
