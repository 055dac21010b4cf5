/* libpq's connection strings. */
#pragma once

#include <stdbool.h>

/* False where libpq cannot read it, or would take part of a password for a host, a port or a database's name.
 * It quotes all of those in its errors. */
bool conninfo_is_sound(const char *conninfo);
