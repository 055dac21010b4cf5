/* Operators, and the functions that read only their arguments. */
#include "lib/tariff/words.h"

#include "lib/base/text.h"

#include <string.h>

/* Text whose only remaining differences of case are ASCII's. The caller frees `*copy`. */
static const char *fold_beyond_ascii(const char *text, char **copy) {
    *copy = g_str_is_ascii(text) ? NULL : name_fold(text);
    return *copy ? *copy : text;
}

static int caseless_compare(const char *a, const char *b) {
    g_autofree char *a_copy = NULL;
    g_autofree char *b_copy = NULL;
    return g_ascii_strcasecmp(fold_beyond_ascii(a, &a_copy), fold_beyond_ascii(b, &b_copy));
}

/* g_str_hash, ignoring the case bit of ASCII letters, so that a look-up need not copy its key. */
static guint hash_key(gconstpointer key) {
    guint hash = 5381;
    for (const unsigned char *at = key; *at; at++)
        hash = hash * 33 + (*at | 0x20U);
    return hash;
}

static gboolean same_key(gconstpointer a, gconstpointer b) {
    return !g_ascii_strcasecmp(a, b);
}

GHashTable *caseless_map_new(void) {
    return g_hash_table_new_full(hash_key, same_key, g_free, NULL);
}

bool caseless_add(GHashTable *map, const char *key, const void *value) {
    return !caseless_find(map, key) && g_hash_table_insert(map, name_fold(key), (void *)value);
}

const void *caseless_find(GHashTable *map, const char *key) {
    g_autofree char *copy = NULL;
    return g_hash_table_lookup(map, fold_beyond_ascii(key, &copy));
}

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

/* `detail` is the value of the left side that decides the result. */
static bool and_or(Evaluator *evaluator, const Node *node, Register *out) {
    const Value *side = evaluate(evaluator, node->arguments[0]);
    if (side && side->truth != node->word->detail)
        side = evaluate(evaluator, node->arguments[1]);
    out->value.truth = side && side->truth;
    return side != NULL;
}

static bool negate(Evaluator *evaluator, const Node *node, Register *out) {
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

static bool copy_value(Evaluator *evaluator, const Node *node, Register *out) {
    out->value = argument(evaluator, node, 0);
    return true;
}

const Word not_word = {"not", "c", 'c', negate, .level = LEVEL_NOT};
const Word minus_word = {"-", "n", 'n', change_sign, .level = LEVEL_SIGN};
const Word lookup_word = {"[]", "Tt", 'v', look_up};
const Word let_word = {"let", "a", 'a', copy_value};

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

/* `detail` is the direction, or 0 for the nearest. The denominator of its register is always 1. */
static bool make_whole(Evaluator *evaluator, const Node *node, Register *out) {
    mpq_srcptr number = argument(evaluator, node, 0).number;
    if (node->word->detail == ORDER_GREATER)
        mpz_cdiv_q(mpq_numref(out->number), mpq_numref(number), mpq_denref(number));
    else if (node->word->detail == ORDER_LESS)
        mpz_fdiv_q(mpq_numref(out->number), mpq_numref(number), mpq_denref(number));
    else
        number_round(mpq_numref(out->number), number, 1);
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
    {"ceil", "n", 'n', make_whole, 0, ORDER_GREATER},
    {"floor", "n", 'n', make_whole, 0, ORDER_LESS},
    {"round", "n", 'n', make_whole},
    {"strip_suffix", "tt+", 't', strip_suffix},
    {NULL},
};
