/* A file that the command line names. */
#pragma once

#include "lib/base/error.h"

#include <stdio.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

/* For reading. "-" is standard input. */
FILE *file_open(const char *path, GError **error);
