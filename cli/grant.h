/* What the commands for grants share. */
#pragma once

#include "cli/frame/command.h"

/* "1,000 cpu from 2027-04-01 through 2028-03-31, by quarter". */
char *grant_words(const json_t *grant);
