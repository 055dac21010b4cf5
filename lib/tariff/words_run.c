/* The variables and functions that read a run. */
#include "lib/base/resources.h"
#include "lib/tariff/words.h"

#include <stddef.h>
#include <string.h>

#define GPU_TYPE_PREFIX "gres/gpu:"
#define FIELD(name) offsetof(Run, name)

enum {
    JOULES_PER_KWH = 3600000,
};

static bool lacks(Evaluator *evaluator, const char *what) {
    return evaluator_hold(evaluator, "missing_value", "the tariff reads %s, which the job does not give",
                          what);
}

static bool cannot_read(Evaluator *evaluator, const char *what) {
    return evaluator_hold(evaluator, "missing_value",
                          "the tariff reads %s, but the job's record has no valid value for it", what);
}

static bool read_text(Evaluator *evaluator, const Node *node, Register *out) {
    out->value.text = G_STRUCT_MEMBER(const char *, evaluator->facts.run, node->word->detail);
    return out->value.text || lacks(evaluator, node->word->name);
}

static bool set_measure(Evaluator *evaluator, const Node *node, int64_t count, Register *out) {
    number_set_ratio(out->number, count, MAX(node->word->per_unit, 1));
    return count >= 0 || lacks(evaluator, node->word->name);
}

static bool read_count(Evaluator *evaluator, const Node *node, Register *out) {
    return set_measure(evaluator, node, G_STRUCT_MEMBER(int64_t, evaluator->facts.run, node->word->detail),
                       out);
}

static bool read_time(Evaluator *evaluator, const Node *node, Register *out) {
    return set_measure(evaluator, node, evaluator->facts.seconds, out);
}

static bool read_energy(Evaluator *evaluator, const Node *node, Register *out) {
    if (run_has_invalid_energy(evaluator->facts.run))
        return cannot_read(evaluator, "energy_kwh");
    if (evaluator->facts.run->energy_j >= 0)
        return set_measure(evaluator, node, evaluator->facts.run->energy_j, out);
    mpq_set_ui(out->number, 0, 1);
    if (evaluator->facts.counts_no_reading_as_zero)
        return true;
    lacks(evaluator, "energy_kwh");
    evaluator->lacks_reading = true;
    return false;
}

/* `detail` is true for the end. */
static bool read_date(Evaluator *evaluator, const Node *node, Register *out) {
    const Facts *facts = &evaluator->facts;
    TimeText date = day_text(zone_day(facts->zone, node->word->detail ? facts->run->end : facts->from));
    out->value.text = g_string_append(register_text(out), date.s)->str;
    return true;
}

/* A Slurm record with no list may still have had GPUs. PBS names whatever a job had. */
static bool knows_tres(Evaluator *evaluator) {
    const Run *run = evaluator->facts.run;
    return run->tres || (run->flags & RUN_PBS) || evaluator->tariff->is_default ||
           lacks(evaluator, "GPUs or another TRES from AllocTRES");
}

static bool read_gpus(Evaluator *evaluator, const Node *node G_GNUC_UNUSED, Register *out) {
    const Run *run = evaluator->facts.run;
    if (run->gpus < 0 && run->tres && strchr(run->tres, '?'))
        return cannot_read(evaluator, "GPUs");
    number_set_ratio(out->number, MAX(run->gpus, 0), 1);
    return knows_tres(evaluator);
}

/* With or without Slurm's gres/ or license/, so that one tariff serves both schedulers. */
static bool read_pbs_number(Evaluator *evaluator, const char *name, Register *out) {
    const char *resource = strchr(name, '/') ? strchr(name, '/') + 1 : name;
    int64_t sum;
    if (!pbs_resource_sum(evaluator->facts.run->pbs_resources, resource, &sum))
        return evaluator_hold(evaluator, "missing_value",
                              "the tariff reads %s as a number, but it is not one", name);
    number_set_ratio(out->number, sum, PBS_RESOURCE_ONE);
    return true;
}

/* The TRES that a run keeps outside its list, in Slurm's units. */
static const struct {
    const char *name;
    int64_t field, per_unit;
} own_fields[] = {
    {"cpu", FIELD(cpus), 1},
    {"mem", FIELD(mem_kib), KIB_PER_MIB},
    {"node", FIELD(nodes), 1},
    {"billing", FIELD(billing), 1},
};

static bool read_tres(Evaluator *evaluator, const Node *node, Register *out) {
    const Run *run = evaluator->facts.run;
    const char *name = node->fixed_name;
    if (g_str_equal(name, "gres/gpu"))
        return read_gpus(evaluator, node, out);
    if (g_str_equal(name, "energy") &&
        (run->energy_j >= 0 || evaluator->facts.is_projected || run_has_invalid_energy(run)))
        return read_energy(evaluator, node, out);
    for (size_t i = 0; i < G_N_ELEMENTS(own_fields); i++) {
        int64_t count = G_STRUCT_MEMBER(int64_t, run, own_fields[i].field);
        if (count >= 0 && g_str_equal(name, own_fields[i].name)) {
            number_set_ratio(out->number, count, own_fields[i].per_unit);
            return true;
        }
    }
    int64_t count = tres_count(run->tres, name);
    if (count < 0 || (g_str_equal(name, "cpu") && run->tres && strchr(run->tres, '?')))
        return cannot_read(evaluator, name);
    number_set_ratio(out->number, count, 1);
    if (count == 0 && run->pbs_resources)
        return read_pbs_number(evaluator, name, out);
    return knows_tres(evaluator);
}

static bool read_pbs_text(Evaluator *evaluator, const Node *node, Register *out) {
    const Run *run = evaluator->facts.run;
    if (!run->pbs_resources && (run->flags & RUN_PBS))
        return lacks(evaluator, node->fixed_name); /* allot 1.0 did not store them */
    GString *text = register_text(out);
    if (run->pbs_resources && !pbs_resource_text(run->pbs_resources, node->fixed_name, text))
        return cannot_read(evaluator, node->fixed_name);
    out->value.text = text->str;
    return true;
}

/* `type` is NULL for GPUs of no type. */
static bool add_gpus(Evaluator *evaluator, const Node *table, const char *type, int64_t count, mpq_ptr sum) {
    if (count <= 0)
        return true;
    const Value *rate = table_find(table, type ? type : "*");
    if (!rate && type)
        return evaluator_hold(evaluator, "unknown_gpu",
                              "the table on line %d of the tariff has no GPU type \"%s\"", table->line, type);
    if (!rate)
        return evaluator_hold(
            evaluator, "unknown_gpu",
            "the job's GPUs have no type, and the table on line %d of the tariff has no \"*\"", table->line);
    number_set_ratio(evaluator->scratch, count, 1);
    mpq_mul(evaluator->scratch, evaluator->scratch, rate->number);
    mpq_add(sum, sum, evaluator->scratch);
    return true;
}

static bool sum_gpus(Evaluator *evaluator, const Node *node, Register *out) {
    const Node *table = argument(evaluator, node, 0).table;
    const size_t skipped = strlen(GPU_TYPE_PREFIX);
    if (!read_gpus(evaluator, node, out))
        return false;
    int64_t untyped = MAX(evaluator->facts.run->gpus, 0);
    mpq_set_ui(out->number, 0, 1);
    TresItem item;
    for (const char *list = evaluator->facts.run->tres; tres_next(&list, &item);) {
        bool is_typed = g_str_has_prefix(item.name, GPU_TYPE_PREFIX);
        if (item.count < 0 && (is_typed || *item.name == '*'))
            return cannot_read(evaluator, "GPU types");
        if (!is_typed)
            continue;
        GString *type =
            g_string_append_len(register_text(out), item.name + skipped, (gssize)(item.length - skipped));
        if (!add_gpus(evaluator, table, type->str, item.count, out->number))
            return false;
        untyped -= MIN(item.count, untyped);
    }
    return add_gpus(evaluator, table, NULL, untyped, out->number);
}

const Word run_words[] = {
    {"hours", NULL, 'n', read_time, READS_RUN, .per_unit = SECONDS_PER_HOUR},
    {"seconds", NULL, 'n', read_time, READS_RUN},
    {"nodes", NULL, 'n', read_count, READS_RUN, FIELD(nodes)},
    {"cpus", NULL, 'n', read_count, READS_RUN, FIELD(cpus)},
    {"billing", NULL, 'n', read_count, READS_RUN, FIELD(billing)},
    {"mem_gib", NULL, 'n', read_count, READS_RUN, FIELD(mem_kib), .per_unit = KIB_PER_GIB},
    {"energy_kwh", NULL, 'n', read_energy, READS_RUN, .per_unit = JOULES_PER_KWH},
    {"limit_hours", NULL, 'n', read_count, READS_RUN, FIELD(limit_s), .per_unit = SECONDS_PER_HOUR},
    {"gpus", NULL, 'n', read_gpus, READS_RUN | READS_GPUS},
    {"gpu_sum", "T", 'n', sum_gpus, READS_RUN | READS_GPUS},
    {"tres", "t", 'n', read_tres, READS_RUN | NAMES_TRES},
    {"pbs_resource", "t", 't', read_pbs_text, READS_RUN | NAMES_PBS_RESOURCE},
    {"cluster", NULL, 't', read_text, READS_RUN, FIELD(cluster)},
    {"account", NULL, 't', read_text, READS_RUN, FIELD(account)},
    {"user", NULL, 't', read_text, READS_RUN, FIELD(user)},
    {"group", NULL, 't', read_text, READS_RUN, FIELD(group)},
    {"partition", NULL, 't', read_text, READS_RUN, FIELD(partition)},
    {"qos", NULL, 't', read_text, READS_RUN, FIELD(qos)},
    {"reservation", NULL, 't', read_text, READS_RUN | IS_RESERVATION, FIELD(reservation)},
    {"state", NULL, 't', read_text, READS_RUN | IS_STATE, FIELD(state)},
    {"start_date", NULL, 't', read_date, READS_RUN | IS_DATE, false},
    {"end_date", NULL, 't', read_date, READS_RUN | IS_DATE, true},
    {NULL},
};
