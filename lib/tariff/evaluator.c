#include "lib/tariff/evaluator.h"

void register_init(Register *reg) {
    *reg = (Register){0};
    mpq_init(reg->number);
}

void register_clear(Register *reg) {
    mpq_clear(reg->number);
    if (reg->text)
        g_string_free(reg->text, TRUE);
}

GString *register_text(Register *reg) {
    if (!reg->text)
        reg->text = g_string_new(NULL);
    return g_string_truncate(reg->text, 0);
}

Evaluator *evaluator_new(const Tariff *tariff) {
    Evaluator *evaluator = g_new(Evaluator, 1);
    *evaluator = (Evaluator){.tariff = tariff,
                             .registers = g_new(Register, (size_t)tariff->register_count),
                             .register_count = tariff->register_count,
                             .stamp = 1,
                             .hold_reason = g_string_new(NULL)};
    for (int i = 0; i < evaluator->register_count; i++)
        register_init(&evaluator->registers[i]);
    mpq_init(evaluator->scratch);
    return evaluator;
}

void evaluator_free(Evaluator *evaluator) {
    if (!evaluator)
        return;
    for (int i = 0; i < evaluator->register_count; i++)
        register_clear(&evaluator->registers[i]);
    mpq_clear(evaluator->scratch);
    g_string_free(evaluator->hold_reason, TRUE);
    g_free(evaluator->registers);
    g_free(evaluator);
}

void evaluator_begin(Evaluator *evaluator, const Facts *facts) {
    evaluator->facts = *facts;
    evaluator->stamp++;
}

bool evaluator_hold(Evaluator *evaluator, const char *hold, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_string_vprintf(evaluator->hold_reason, format, arguments);
    va_end(arguments);
    evaluator->hold = hold;
    evaluator->lacks_reading = false;
    return false;
}

bool evaluate_into(Evaluator *evaluator, const Node *node, Register *out) {
    const Run *run = evaluator->facts.run;
    if (node->tests_for_reservation && !run->reservation && (run->flags & RUN_RESERVATION_UNNAMED)) {
        out->value.truth = g_str_equal(node->word->name, "!=");
        return true;
    }
    for (int i = 0; !(node->word->flags & IS_LAZY) && i < node->argument_count; i++)
        if (!evaluate(evaluator, node->arguments[i]))
            return false;
    out->value.number = out->number;
    if (!node->word->compute(evaluator, node, out))
        return false;
    if (node->type == TYPE_NUMBER && !number_is_bounded(out->value.number))
        return evaluator_hold(evaluator, "overflow", "line %d of the tariff makes a number of over %d bits",
                              node->line, NUMBER_BITS_MAX);
    return true;
}

const Value *evaluate(Evaluator *evaluator, const Node *node) {
    const Value *known = evaluated(evaluator, node);
    if (known)
        return known;
    Register *reg = &evaluator->registers[node->register_index];
    if (!evaluate_into(evaluator, node, reg))
        return NULL;
    reg->stamp = evaluator->stamp;
    return &reg->value;
}
