/* One attempt to deliver one event, given as a row of the view told_events. Each stops soon after `stop` is
 * set. */
#pragma once

#include "daemon/alerts/section.h"
#include "lib/base/json.h"

#include <stdatomic.h>

bool send_mail(const AlertSettings *settings, const json_t *event, const char *address, atomic_bool *stop,
               GError **error);
bool send_webhook(const AlertSettings *settings, const json_t *event, atomic_bool *stop, GError **error);
