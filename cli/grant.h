/* What the commands for grants share. */
#pragma once

#include "cli/frame/command.h"

/* "1,000 cpu from 2027-04-01 through 2028-03-31, by quarter". */
char *grant_words(const json_t *grant);

/* " (grant 3, entry 12)", by which a write can be undone; nothing for a dry run, whose entry was not kept. */
typedef struct {
    char s[64];
} EntryWords;

EntryWords entry_words(const Call *call, const json_t *reply);
