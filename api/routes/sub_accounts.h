/* What POST /v1/accounts does for a manager, and for a budget and members that come with the account. */
#pragma once

#include "api/routes/notices.h"

#define SUB_ACCOUNT_FIELDS                                                                                   \
    {"budget", FIELD_OBJECT,                                                                                 \
     .fields = FIELDS({"amount", FIELD_AMOUNT, FIELD_REQUIRED}, {"resource", FIELD_NAME},                    \
                      {"starts", FIELD_DAY}, {"ends", FIELD_DAY, FIELD_NULLABLE})},                          \
    {                                                                                                        \
        "members", FIELD_NAME, FIELD_LIST                                                                    \
    }

/* Makes request->account below the body's parent, if a manager may. Hold LOCK_TREE. */
bool sub_account_make(Request *request, GError **error);

/* Gives the locked, new account the body's budget and members, and adds them to the reply. */
bool sub_account_fill(Request *request, json_t *reply, GError **error);
