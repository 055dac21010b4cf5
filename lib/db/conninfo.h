/* libpq's connection strings. */
#pragma once

#include <stdbool.h>

/* False where libpq cannot read it, or would take part of a password for a host, a port or a database's name.
 * It quotes all of those in its errors. */
bool conninfo_is_sound(const char *conninfo);

/* Where the certificate of a server on another host is to be checked and nothing says against what, the file
 * in which libpq would look. Else NULL. */
char *conninfo_missing_authority(const char *conninfo);
