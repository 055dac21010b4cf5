/* Matches a sheet's rows with the stored grants, so that loading it again amends and never grants twice. */
#pragma once

#include "lib/ledger/pools/grants.h"

typedef enum {
    IMPORT_CREATED,
    IMPORT_AMENDED,
    IMPORT_UNCHANGED,
    IMPORT_LEFT_REVOKED,
    IMPORT_OUTCOMES,
} ImportOutcome;

typedef struct {
    int number;
    /* `after` comes with what the row says. Only an exported row has an id, a source, `transferred` or
     * `is_revoked`. The rest is filled in. */
    GrantChange change;
    ImportOutcome outcome;
} ImportRow;

typedef struct {
    ImportRow *rows;
    size_t count;
    bool keeps_carry_debt, keeps_slices; /* the sheet has no such column, so stored values stay */
} Import;

/* Decides each row's outcome and writes nothing. The result holds the stored grants' strings. */
DbRows *import_match(Db *db, const Import *import, GError **error);
