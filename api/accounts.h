/* Accounts, as the API shows them. */
#pragma once

#include "api/handler.h"

json_t *account_json(Request *request, int32_t id, GError **error);
