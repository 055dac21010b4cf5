#include "lib/base/text.h"
#include "lib/tariff/caseless.h"
#include "lib/tariff/words.h"

static bool calculate(Evaluator *evaluator, const Node *node, Register *out) {
    mpq_srcptr left = argument(evaluator, node, 0).number;
    mpq_srcptr right = argument(evaluator, node, 1).number;
    char sign = node->word->name[0];
    if (sign == '/' && mpq_sgn(right) == 0)
        return evaluator_hold(evaluator, "division_by_zero", "line %d of the tariff divides by zero",
                              node->line);
    if (sign == '*')
        mpq_mul(out->number, left, right);
    else if (sign == '/')
        mpq_div(out->number, left, right);
    else if (sign == '+')
        mpq_add(out->number, left, right);
    else
        mpq_sub(out->number, left, right);
    return true;
}

static bool change_sign(Evaluator *evaluator, const Node *node, Register *out) {
    mpq_neg(out->number, argument(evaluator, node, 0).number);
    return true;
}

int value_order(Type type, Value a, Value b) {
    int order = type == TYPE_NUMBER ? mpq_cmp(a.number, b.number) : caseless_compare(a.text, b.text);
    return order < 0 ? ORDER_LESS : order > 0 ? ORDER_GREATER : ORDER_EQUAL;
}

static int order_against(const Evaluator *evaluator, const Node *node, int index) {
    return value_order(node->arguments[0]->type, argument(evaluator, node, 0),
                       argument(evaluator, node, index));
}

static bool compare(Evaluator *evaluator, const Node *node, Register *out) {
    out->value.truth = order_against(evaluator, node, 1) & node->word->detail;
    return true;
}

static bool is_in(Evaluator *evaluator, const Node *node, Register *out) {
    const Value *sought = evaluate(evaluator, node->arguments[0]);
    if (!sought)
        return false;
    out->value.truth = node->entries && caseless_find(node->entries, sought->text);
    for (int i = 1; !node->entries && !out->value.truth && i < node->argument_count; i++) {
        if (!evaluate(evaluator, node->arguments[i]))
            return false;
        out->value.truth = order_against(evaluator, node, i) == ORDER_EQUAL;
    }
    return true;
}

static bool matches(Evaluator *evaluator, const Node *node, Register *out) {
    out->value.truth = name_matches(argument(evaluator, node, 0).text, argument(evaluator, node, 1).text);
    return true;
}

/* `detail` is the truth that settles the matter without the right side. */
static bool and_or(Evaluator *evaluator, const Node *node, Register *out) {
    const Value *side = evaluate(evaluator, node->arguments[0]);
    if (side && side->truth != node->word->detail)
        side = evaluate(evaluator, node->arguments[1]);
    out->value.truth = side && side->truth;
    return side != NULL;
}

static bool deny(Evaluator *evaluator, const Node *node, Register *out) {
    out->value.truth = !argument(evaluator, node, 0).truth;
    return true;
}

const Value *table_find(const Node *table, const char *key) {
    const Node *entry = caseless_find(table->entries, key);
    if (!entry)
        entry = caseless_find(table->entries, "*");
    return entry ? &entry->constant->value : NULL;
}

static bool look_up(Evaluator *evaluator, const Node *node, Register *out) {
    const Node *table = argument(evaluator, node, 0).table;
    const char *key = argument(evaluator, node, 1).text;
    const Value *value = table_find(table, key);
    if (!value)
        return evaluator_hold(evaluator, "unknown_key",
                              "the table on line %d of the tariff has no key \"%s\"", table->line, key);
    out->value = *value;
    return true;
}

static bool pass_on(Evaluator *evaluator, const Node *node, Register *out) {
    out->value = argument(evaluator, node, 0);
    return true;
}

const Word not_word = {"not", "c", 'c', deny, .level = LEVEL_NOT};
const Word minus_word = {"-", "n", 'n', change_sign, .level = LEVEL_SIGN};
const Word lookup_word = {"[]", "Tt", 'v', look_up};
const Word let_word = {"let", "a", 'a', pass_on};

const Word operator_words[] = {
    {"or", "cc", 'c', and_or, IS_LAZY, true, LEVEL_OR},
    {"and", "cc", 'c', and_or, IS_LAZY, false, LEVEL_AND},
    {"==", "oo", 'c', compare, 0, ORDER_EQUAL, LEVEL_COMPARISON},
    {"!=", "oo", 'c', compare, 0, ORDER_LESS | ORDER_GREATER, LEVEL_COMPARISON},
    {"<", "oo", 'c', compare, 0, ORDER_LESS, LEVEL_COMPARISON},
    {"<=", "oo", 'c', compare, 0, ORDER_LESS | ORDER_EQUAL, LEVEL_COMPARISON},
    {">", "oo", 'c', compare, 0, ORDER_GREATER, LEVEL_COMPARISON},
    {">=", "oo", 'c', compare, 0, ORDER_GREATER | ORDER_EQUAL, LEVEL_COMPARISON},
    {"in", "oo+", 'c', is_in, IS_LAZY, ORDER_EQUAL, LEVEL_COMPARISON},
    {"matches", "tt", 'c', matches, 0, 0, LEVEL_COMPARISON},
    {"+", "nn", 'n', calculate, 0, 0, LEVEL_SUM},
    {"-", "nn", 'n', calculate, 0, 0, LEVEL_SUM},
    {"*", "nn", 'n', calculate, 0, 0, LEVEL_PRODUCT},
    {"/", "nn", 'n', calculate, 0, 0, LEVEL_PRODUCT},
    {NULL},
};
