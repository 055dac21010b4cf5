/* Values as job scripts and scontrol write them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Each of these says whether the text is well formed. A time or a memory with no limit is 0. */
bool slurm_time_parse(const char *text, int64_t *seconds);
bool slurm_count_parse(const char *text, int64_t *count);
bool slurm_memory_parse(const char *text, int64_t *kib);
