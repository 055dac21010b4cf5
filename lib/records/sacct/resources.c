#include "lib/records/sacct/run.h"

#include "lib/records/spelling.h"
#include "lib/records/tres.h"

#include <inttypes.h>
#include <string.h>

/* Slurm 17.11 printed some per-CPU amounts of MiB with their flag, the 32nd bit, still set. */
#define PER_CPU_FLAG_KIB (INT64_C(1) << 41)

static bool read_count(const Row *row, Field field, int64_t *count, GError **error) {
    if (*count != RUN_ABSENT || !row_has(row, field))
        return true;
    return count_parse(row->values[field], count) || row_refuse(row, field, "a count", error);
}

static bool read_list(RunMaker *maker, const Row *row, Field field, Run *run, GError **error) {
    if (row_is_cut_short(row, field))
        return row_refuse(row, field, "whole", error);
    return tres_read(row->values[field], run, maker->tres, error);
}

/* Before 21.08 ReqMem was for each CPU (4Gc) or node (4Gn). 0 means all of a node, whatever that is. */
static void read_requested_memory(const char *text, Run *run) {
    Quantity quantity;
    int64_t kib;
    const char *per = quantity_take(text, &quantity);
    if (!per || !quantity_in(quantity, UNIT_MEGA, UNIT_KILO, &kib) || kib == 0)
        return;
    int64_t times = strcmp(per, "c") == 0 ? run->cpus : strcmp(per, "n") == 0 ? run->nodes : *per ? 0 : 1;
    if (*per && kib >= PER_CPU_FLAG_KIB) {
        kib -= PER_CPU_FLAG_KIB;
        times = run->cpus;
    }
    if (times <= 0 || kib > QUANTITY_MAX / times)
        return;
    run->mem_kib = kib * times;
    if (quantity_is_rounded(quantity, UNIT_MEGA))
        run->flags |= RUN_MEMORY_ROUNDED;
}

/* Adds "gpu:tesla:2", "gpu:2" or "gpu" to a TRES list. 7696487 is Slurm's own number for the name gpu. */
static bool append_gres(GString *list, const char *item, int64_t times) {
    item += g_str_has_prefix(item, "PER_NODE:") ? strlen("PER_NODE:") : 0;
    const char *colon = strrchr(item, ':');
    int64_t count;
    if (!colon || !count_parse(colon + 1, &count)) {
        colon = strchr(item, '\0');
        count = 1;
    }
    if (g_str_has_prefix(item, "PER_") || times < 1 || count > QUANTITY_MAX / times)
        return false;
    if (g_str_has_prefix(item, "7696487:"))
        g_string_append(list, ",gres/gpu");
    else
        g_string_append_len(g_string_append(list, ",gres/"), item, colon - item);
    g_string_append_printf(list, "=%" PRId64, count * times);
    return true;
}

/* Exports from before TRES: AllocGRES is the job's, and ReqGRES each node's. */
static bool read_gres(RunMaker *maker, const Row *row, Run *run, GError **error) {
    Field field = row_has(row, FIELD_ALLOC_GRES) ? FIELD_ALLOC_GRES : FIELD_REQ_GRES;
    if (!row_has(row, field)) {
        if (!run->tres && row->values[FIELD_ALLOC_GRES]) {
            run->tres = "";
            run->gpus = 0;
        }
        return true;
    }
    g_auto(GStrv) items = g_strsplit(row->values[field], ",", TRES_ITEMS_MAX);
    g_string_truncate(maker->scratch, 0);
    for (char **item = items; *item; item++)
        if (row_is_cut_short(row, field) ||
            !append_gres(maker->scratch, *item, field == FIELD_REQ_GRES ? run->nodes : 1))
            return row_refuse(row, field, "a list such as gpu:2, of a job whose NNodes is known", error);
    return tres_read(maker->scratch->str, run, maker->tres, error);
}

static int64_t energy_of(const Row *row) {
    int64_t joules;
    Field field = row_has(row, FIELD_ENERGY_RAW) ? FIELD_ENERGY_RAW : FIELD_ENERGY;
    Quantity quantity;
    const char *end = row_has(row, field) ? quantity_take(row->values[field], &quantity) : NULL;
    if (!end || *end || quantity.digits == 0)
        return RUN_ABSENT;
    /* Energy alone is printed in powers of 1000. */
    joules = quantity.digits;
    for (int unit = UNIT_ONE; unit < quantity.unit; unit++)
        if (__builtin_mul_overflow(joules, 1000, &joules))
            return RUN_ABSENT;
    return joules / quantity.divisor;
}

bool sacct_resources_read(RunMaker *maker, const Row *row, Run *run, GError **error) {
    Field list = run->start || row_has(row, FIELD_ALLOC_TRES) ? FIELD_ALLOC_TRES : FIELD_REQ_TRES;
    if (row_has(row, list) && !read_list(maker, row, list, run, error))
        return false;
    if (!read_count(row, FIELD_CPUS, &run->cpus, error) || !read_count(row, FIELD_NODES, &run->nodes, error))
        return false;
    if (!run->tres && !read_gres(maker, row, run, error))
        return false;
    if (!run->tres && run->start != run->end && row_has(row, FIELD_REQ_TRES) &&
        strstr(row->values[FIELD_REQ_TRES], "gres/gpu"))
        return fail(error, ERROR_INVALID, "bad_row",
                    "the job asked for GPUs, but the row does not say what it got: export with AllocTRES");
    if (run->mem_kib == RUN_ABSENT && row_has(row, FIELD_REQ_MEM))
        read_requested_memory(row->values[FIELD_REQ_MEM], run);
    if (run->energy_j == RUN_ABSENT)
        run->energy_j = energy_of(row);
    return true;
}

/* sacct -X prints 0 for every job. */
int64_t sacct_cpu_used_s(const Row *row) {
    int64_t seconds;
    bool is_given = row_has(row, FIELD_TOTAL_CPU) && duration_parse(row->values[FIELD_TOTAL_CPU], &seconds);
    return is_given && seconds > 0 ? seconds : RUN_ABSENT;
}

/* The sum over a step's tasks where the file has it; else MaxRSS, which is the largest task's. */
int64_t sacct_mem_peak_kib(const Row *row) {
    const char *total =
        row_has(row, FIELD_USAGE_TOTAL) ? strstr(row->values[FIELD_USAGE_TOTAL], ",mem=") : NULL;
    const char *text = total ? total + strlen(",mem=") : row->values[FIELD_MAX_RSS];
    Quantity quantity;
    int64_t kib;
    const char *end = text ? quantity_take(text, &quantity) : NULL;
    return end && (!*end || *end == ',') && quantity_in(quantity, UNIT_ONE, UNIT_KILO, &kib) ? kib
                                                                                             : RUN_ABSENT;
}
