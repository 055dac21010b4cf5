#include "lib/base/text.h"
#include "lib/tariff/words.h"

#include <stddef.h>
#include <string.h>

typedef enum {
    SUM_JOBS,
    SUM_RUNNING,
    SUM_CPUS,
    SUM_MEMORY,
    SUM_GPUS,
} OpenJobsSum;

static bool read_job_count(Evaluator *evaluator, const Node *node G_GNUC_UNUSED, Register *out) {
    number_set_ratio(out->number, evaluator->facts.quote->count, 1);
    return true;
}

static bool read_cost(Evaluator *evaluator, const Node *node, Register *out) {
    const Amount *costs = evaluator->facts.quote->costs;
    if (!costs)
        return evaluator_hold(evaluator, "missing_value", "the job has no price");
    number_set_amount(out->number, costs[node->resource]);
    return true;
}

static bool read_pool(Evaluator *evaluator, const Node *node, Register *out) {
    if (evaluator->facts.quote->lacks_account)
        return evaluator_hold(evaluator, "missing_value", "the job names no account");
    const PoolFigures *pool = &evaluator->facts.quote->pools[node->resource];
    number_set_amount(out->number, G_STRUCT_MEMBER(Amount, pool, node->word->detail));
    return true;
}

static bool is_in_partition(const OpenJobs *job, const char *pattern, Register *scratch) {
    for (const char *at = job->partition; at && *at; at += *at == ',') {
        size_t length = strcspn(at, ",");
        if (name_matches(g_string_append_len(register_text(scratch), at, (gssize)length)->str, pattern))
            return true;
        at += length;
    }
    return false;
}

static bool sum_open_jobs(Evaluator *evaluator, const Node *node, Register *out) {
    const QuoteFacts *quote = evaluator->facts.quote;
    const char *pattern = node->argument_count ? argument(evaluator, node, 0).text : NULL;
    OpenJobsSum sum = (OpenJobsSum)node->word->detail;
    mpq_set_ui(out->number, 0, 1);
    for (size_t i = 0; i < quote->open_job_count; i++) {
        const OpenJobs *job = &quote->open_jobs[i];
        mp_limb_t limb = (mp_limb_t)job->count;
        const mpz_t count = MPZ_ROINIT_N(&limb, limb > 0);
        const int64_t shares[] = {[SUM_JOBS] = 1,
                                  [SUM_RUNNING] = job->is_running,
                                  [SUM_CPUS] = job->cpus,
                                  [SUM_MEMORY] = job->mem_kib,
                                  [SUM_GPUS] = job->gpus};
        if (shares[sum] > 0 && (!pattern || is_in_partition(job, pattern, out)))
            mpz_addmul_ui(mpq_numref(out->number), count, (unsigned long)shares[sum]);
    }
    mpz_set_ui(mpq_denref(out->number), sum == SUM_MEMORY ? KIB_PER_GIB : 1);
    mpq_canonicalize(out->number);
    return true;
}

#define POOL_WORD (READS_QUOTE | READS_POOLS | NAMES_RESOURCE)
#define JOBS_WORD (READS_QUOTE | READS_OPEN_JOBS)

const Word quote_words[] = {
    {"count", NULL, 'n', read_job_count, READS_QUOTE},
    {"cost", "t", 'n', read_cost, READS_QUOTE | NAMES_RESOURCE},
    {"granted", "t", 'n', read_pool, POOL_WORD, offsetof(PoolFigures, granted)},
    {"remaining", "t", 'n', read_pool, POOL_WORD, offsetof(PoolFigures, remaining)},
    {"available", "t", 'n', read_pool, POOL_WORD, offsetof(PoolFigures, available)},
    {"open_jobs", "t?", 'n', sum_open_jobs, JOBS_WORD, SUM_JOBS},
    {"running_jobs", "t?", 'n', sum_open_jobs, JOBS_WORD, SUM_RUNNING},
    {"open_cpus", "t?", 'n', sum_open_jobs, JOBS_WORD, SUM_CPUS},
    {"open_mem_gib", "t?", 'n', sum_open_jobs, JOBS_WORD, SUM_MEMORY},
    {"open_gpus", "t?", 'n', sum_open_jobs, JOBS_WORD, SUM_GPUS},
    {NULL},
};
