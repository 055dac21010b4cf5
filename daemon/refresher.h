/* Keeps today's balances in memory, so that no reader of the whole centre waits for them to be calculated. */
#pragma once

#include "api/frame/service.h"
#include "daemon/settings.h"

/* See daemon/loop.h. Stop the loop only once the service is stopping. */
void refresher_start(GPtrArray *loops, const Settings *settings, Service *service);
