/* The runs that `allot price` has seen, with only what run_match reads: about 100 bytes each. */
#pragma once

#include "lib/pricing/identity.h"

typedef struct RunIndex RunIndex;

RunIndex *run_index_new(void);
void run_index_free(RunIndex *index);

/* Gives how the run matches those before it, and its number. With MATCH_SAME that is the earlier one's;
 * any other run is added. Runs that name different clusters never match. */
RunMatch run_index_add(RunIndex *index, const Run *run, guint *number);
