/* Evaluates a tariff's expressions for one run after another. Each thread has its own. */
#pragma once

#include "lib/tariff/facts.h"
#include "lib/tariff/tree.h"

struct Evaluator {
    const Tariff *tariff;
    Facts facts;
    Register *registers;
    int register_count;
    uint64_t stamp;
    mpq_t scratch;

    /* Why the last evaluation failed. */
    const char *hold;
    GString *hold_reason;
    bool lacks_reading; /* the cause is only that the run has no reading of its energy */
};

void register_init(Register *reg);
void register_clear(Register *reg);

/* The register's own text, emptied. */
GString *register_text(Register *reg);

Evaluator *evaluator_new(const Tariff *tariff);
void evaluator_free(Evaluator *evaluator);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Evaluator, evaluator_free)

/* Begins a new run, and drops the values of the last one. */
void evaluator_begin(Evaluator *evaluator, const Facts *facts);

/* NULL where the run must be held. Each node is computed at most once a run. */
const Value *evaluate(Evaluator *evaluator, const Node *node);

/* Evaluates a node into the caller's register. */
bool evaluate_into(Evaluator *evaluator, const Node *node, Register *out);

/* The value of a node that is constant or has been computed for this run, else NULL. */
static inline const Value *evaluated(const Evaluator *evaluator, const Node *node) {
    if (node->constant)
        return &node->constant->value;
    const Register *reg = &evaluator->registers[node->register_index];
    return reg->stamp == evaluator->stamp ? &reg->value : NULL;
}

/* For a word that is not lazy. */
static inline Value argument(const Evaluator *evaluator, const Node *node, int index) {
    return *evaluated(evaluator, node->arguments[index]);
}

/* Records why the run is held, and gives false. */
bool evaluator_hold(Evaluator *evaluator, const char *hold, const char *format, ...) G_GNUC_PRINTF(3, 4);
