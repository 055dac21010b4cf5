#pragma once

#include <stdbool.h>

/* Whether web/languages has this code. */
bool dashboard_has_language(const char *code);
