/* All that a file of handlers needs. To add a route: write its handler and its row in an array of Route, name
 * that array in routes.def, and describe the route in openapi.json. tokens.c is a short example.
 *
 * By the time a handler runs, the caller is known and allowed, {account} is resolved and visible, and the
 * query and the body hold only declared fields of the right types. A write runs in a transaction. */
#pragma once

#include "api/frame/fields.h"
#include "api/frame/list.h"
#include "api/frame/request.h"
#include "api/frame/route.h"
#include "api/frame/write.h"
