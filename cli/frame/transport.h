/* How libcurl reaches allotd. */
#pragma once

#include "cli/frame/settings.h"

#include <curl/curl.h>

/* A token goes in the clear to no other user's listener. Where one is passed over, `*stranger` says so. */
void transport_set(CURL *curl, const ClientSettings *settings, GError **stranger);
