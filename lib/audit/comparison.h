/* The ledger's core-hours beside sreport's, for each Slurm account of a cluster: see docs/go-live.md. */
#pragma once

#include "lib/base/watch.h"
#include "lib/ledger/runs/runs.h"

typedef enum {
    COUNT_OF_LEDGER,
    COUNT_OF_FREE, /* a part of the ledger's, like the next */
    COUNT_OF_HELD,
    COUNT_OF_SREPORT,
    COUNT_OF_RESERVATIONS, /* the part of sreport's that is no user's */
    COUNT_OF_RECORDS,      /* the source's records of runs that the ledger should have */
    COUNT_OF_RUNNING,      /* those of runs that had not ended at the last poll */
    COUNT_KINDS,
} CountKind;

typedef struct Comparison Comparison;

/* For the instants from `from` up to `to`. The cluster has been polled through `polled`. */
Comparison *comparison_new(int64_t from, int64_t to, int64_t polled);
void comparison_free(Comparison *comparison);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Comparison, comparison_free)

void comparison_add(Comparison *comparison, const char *account, CountKind kind, int64_t core_s);

/* One of the source's runs, finished or not. Give each once. */
void comparison_add_record(Comparison *comparison, const Run *run);

/* Sets `*last_end` to the latest end among the runs that it counted, if that is later. */
bool comparison_add_ledger(Comparison *comparison, Db *db, int32_t cluster, Watch *watch, int64_t *last_end,
                           GError **error);

/* ComparisonResult of api/openapi.json. */
json_t *comparison_json(const Comparison *comparison);
