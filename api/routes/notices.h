/* A reply's `notices`: what a write did that may be a mistake. */
#pragma once

#include "api/routes/handler.h"
#include "lib/ledger/pools/grants.h"

void notice_add(json_t *notices, const char *code, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Where this request has made the path's {account}. */
void notice_new_account(json_t *notices, const Request *request);

/* Where any of these accounts (one column of ids) is closed or suspended. */
bool notice_closed_accounts(json_t *notices, const Request *request, DbTable *accounts, GError **error);

/* For a grant that has just been written: a closed account, an identical grant, an end today or earlier. */
bool notice_new_grant(json_t *notices, const Request *request, const Award *grant, GError **error);

/* Names those of a sheet's accounts (one column of ids) that this request has made. Call it before any of
 * them is locked. */
bool notice_new_accounts(json_t *notices, const Request *request, DbTable *accounts, GError **error);
