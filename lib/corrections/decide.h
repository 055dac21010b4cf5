/* An admin's decision on held and changed runs. */
#pragma once

#include "lib/corrections/correct.h"
#include "lib/ingest/ingest.h"

/* Used like a hold's code, to mean the changed runs. */
#define HOLD_CHANGED "changed"

typedef struct {
    /* To accept a changed run is to charge it by its new facts; a held one, to charge it now, which suits a
     * likely twin, or one that was dismissed by mistake. To dismiss is to leave the charge as it is. */
    bool accepts;
    const RunKey *run; /* one run, or else */
    const char *hold;  /* all of the cluster's that are held for this */
    int64_t entry;
    AccountWatch watch;
    int64_t decided; /* filled in */
} Decision;

/* Inside the caller's transaction. */
bool ingest_decide(Ingest *ingest, Decision *decision, GError **error);
