#include "lib/tariff/caseless.h"
#include "lib/tariff/words.h"

#include <string.h>

static bool choose(Evaluator *evaluator, const Node *node, Register *out) {
    const Value *condition = evaluate(evaluator, node->arguments[0]);
    const Value *chosen = condition ? evaluate(evaluator, node->arguments[condition->truth ? 1 : 2]) : NULL;
    if (chosen)
        out->value = *chosen;
    return chosen != NULL;
}

static bool extreme(Evaluator *evaluator, const Node *node, Register *out) {
    out->value = argument(evaluator, node, 0);
    for (int i = 1; i < node->argument_count; i++)
        if (value_order(TYPE_NUMBER, argument(evaluator, node, i), out->value) == node->word->detail)
            out->value = argument(evaluator, node, i);
    return true;
}

/* These three set only the numerator: the denominator of their register is always 1. */
static bool round_up(Evaluator *evaluator, const Node *node, Register *out) {
    mpq_srcptr number = argument(evaluator, node, 0).number;
    mpz_cdiv_q(mpq_numref(out->number), mpq_numref(number), mpq_denref(number));
    return true;
}

static bool round_down(Evaluator *evaluator, const Node *node, Register *out) {
    mpq_srcptr number = argument(evaluator, node, 0).number;
    mpz_fdiv_q(mpq_numref(out->number), mpq_numref(number), mpq_denref(number));
    return true;
}

static bool round_nearest(Evaluator *evaluator, const Node *node, Register *out) {
    number_round(mpq_numref(out->number), argument(evaluator, node, 0).number, 1);
    return true;
}

static bool ends_with(const char *text, size_t length, const char *suffix) {
    if (strlen(suffix) > length)
        return false;
    const char *tail = text + length - strlen(suffix);
    bool splits_character = (*tail & 0xc0) == 0x80;
    return !splits_character && caseless_compare(tail, suffix) == 0;
}

static bool strip_suffix(Evaluator *evaluator, const Node *node, Register *out) {
    out->value = argument(evaluator, node, 0);
    const char *text = out->value.text;
    size_t length = strlen(text);
    for (int i = 1; i < node->argument_count; i++) {
        const char *suffix = argument(evaluator, node, i).text;
        if (ends_with(text, length, suffix)) {
            out->value.text =
                g_string_append_len(register_text(out), text, (gssize)(length - strlen(suffix)))->str;
            break;
        }
    }
    return true;
}

const Word function_words[] = {
    {"if", "caa", 'a', choose, IS_LAZY},
    {"max", "nn+", 'n', extreme, 0, ORDER_GREATER},
    {"min", "nn+", 'n', extreme, 0, ORDER_LESS},
    {"ceil", "n", 'n', round_up},
    {"floor", "n", 'n', round_down},
    {"round", "n", 'n', round_nearest},
    {"strip_suffix", "tt+", 't', strip_suffix},
    {NULL},
};
