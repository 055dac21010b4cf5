/* Which limits, on which associations, give effect to the wants. Only for plan.c. */
#pragma once

#include "lib/policy/plan.h"

/* Appends a STEP_SET with the `actual` limit, a STEP_BLOCKED or a STEP_UNMATCHED. Places can repeat. */
void aim_at_associations(const Scene *scene, GArray *steps);
