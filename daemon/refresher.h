/* Keeps today's balances in memory, so that no reader of the whole centre waits for them to be worked out. */
#pragma once

#include "api/frame/service.h"

typedef struct Refresher Refresher;

Refresher *refresher_start(Service *service);

/* Call it once the service is stopping. */
void refresher_stop(Refresher *refresher);
