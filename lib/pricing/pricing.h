/* What a run costs and who pays. Pure: ingest, quotes, the audit and `allot price` all call it. */
#pragma once

#include "lib/base/json.h"
#include "lib/base/run.h"
#include "lib/tariff/tariff.h"

/* Prices runs under one tariff. It has scratch space, so each thread makes its own. */
typedef struct Pricer Pricer;

/* Keeps a reference to both. `zone` is the ledger's, and decides `start_date` and `end_date`. */
Pricer *pricer_new(Tariff *tariff, GTimeZone *zone);
void pricer_free(Pricer *pricer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pricer, pricer_free)

/* The strings last until the pricer's next call. */
typedef struct {
    const char *account;     /* after `bill to`, with no realm; NULL where there is nobody to bill */
    const char *hold;        /* NULL, or a stable code: no_rule, unknown_gpu, missing_value, no_account,
                              * impossible_times, overflow, ... */
    const char *hold_reason; /* for people, and the same for runs that are held for the same cause */
    int charge_count;        /* charges of 0 are left out; a held run has none */
    Charge charges[CHARGES_MAX];
} Price;

/* False for a run that was cancelled in the queue and the like: it costs nothing and is not stored. */
bool run_has_started(const Run *run);

/* The billable time lasts from this instant to the run's end. */
int64_t run_billed_from(const Run *run);

/* Slurm's elapsed less any part before the submit time, or PBS's walltime; 0 where the times are impossible.
 */
int64_t run_billed_seconds(const Run *run);

/* Prices a finished run that has started. `run->cluster` is the tariff's `cluster`. A run that ends more than
 * a day after `now` has impossible times. */
void pricer_price(Pricer *pricer, const Run *run, int64_t now, Price *price);

/* Whether a finished run lasted over 1.5 times its time limit, plus an hour, plus `overtime_s`. If the limit
 * or `overtime_s` is RUN_UNLIMITED, whether it was cancelled after more than 30 days. */
bool run_is_far_past_limit(const Run *run, int64_t overtime_s);

/* Turns the price into a hold if the run's times are possible but unlikely. Call it only for a run that is
 * not charged yet, so that the hold ends when an admin accepts the run. */
void price_hold_if_in_doubt(Price *price, const Run *run);

/* Whom `bill to` names for this run, or NULL. Only what that line reads need be known. */
const char *pricer_account(Pricer *pricer, const Run *run);

/* What a running or waiting job will have cost after `seconds`, had it begun at `from`. It is taken to end
 * COMPLETED, and to run in the first of its partitions. Its energy is left out. Negative `seconds` are a
 * missing value. */
void pricer_project(Pricer *pricer, const Run *run, int64_t from, int64_t seconds, Price *price);

/* For each resource: the tariff line that applied, the values that it read, and the arithmetic.
 *
 *   {"billed_seconds": 3600,            null where the times are impossible
 *    "account": "physics",              or null
 *    "hold": null, "hold_reason": null,
 *    "free": null,                      or {"line": 4, "text": "free when ..."}
 *    "charges": [{"resource": "cpu", "unit": "core hours", "amount": "2.5", "line": 7,
 *                 "rule": "charge cpu = max(cpus, cores) * hours",
 *                 "values": {"cpus": "2", "cores": "2.5", "mem_gib": "10", "hours": "1"},
 *                 "steps": {"cores": "10 / 4 = 2.5"},          the arithmetic of each `let`
 *                 "arithmetic": "max(2, 2.5) * 1 = 2.5"}]}
 *
 * Values are exact, so three seconds are "1/1200" hours. Charges of 0 are listed too; a held run has none. */
json_t *pricer_explain(Pricer *pricer, const Run *run);

/* What an admin can do about a hold, by its code. */
const char *hold_remedy(const char *hold);

/* Whether every condition, number and look-up in the tariff is the same for the jobs of both accounts. */
bool tariff_treats_alike(const Tariff *tariff, GTimeZone *zone, const char *account, const char *other);
