#pragma once

#include <stdbool.h>

/* Whether its host is localhost or a loopback address. No name is looked up. */
bool url_is_loopback(const char *url);
