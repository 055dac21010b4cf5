#pragma once

#include <stdbool.h>

/* Whether it is localhost or a loopback address. No name is looked up. */
bool host_is_loopback(const char *host);
bool url_is_loopback(const char *url);
