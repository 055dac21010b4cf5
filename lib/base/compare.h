/* Orders for sorting and searching arrays. */
#pragma once

#include <stdint.h>

/* Also orders structs that begin with one. */
static inline int compare_int64(const void *left, const void *right) {
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}
