/* How another thread follows long work, and stops it. */
#pragma once

#include <stdatomic.h>

typedef struct {
    const atomic_bool *stop; /* once it is set, the work fails soon */
    atomic_llong done;       /* runs so far */
} Watch;
