/* The names that allot gives to accounts and users in Slurm. */
#pragma once

#include <stdbool.h>

/* Why Slurm cannot take this name as it is, or NULL. */
const char *slurm_name_problem(const char *name, bool allows_capitals);
