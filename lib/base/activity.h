/* What ran, as sums that can be added up over runs and days. */
#pragma once

#include <stdint.h>

typedef enum {
#define SUM(name, is_spread) SUM_##name,
#include "lib/base/activity.def"
#undef SUM
    ACTIVITY_SUMS
} ActivitySum;

typedef struct {
    int64_t of[ACTIVITY_SUMS];
} Activity;
