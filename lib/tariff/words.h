/* The language's vocabulary. A new variable or function is one row in one of these tables, and its function.
 * Each table ends with a row that has no name. */
#pragma once

#include "lib/tariff/evaluator.h"

extern const Word operator_words[]; /* words.c: binary operators */
extern const Word function_words[]; /* words.c: functions of their arguments alone */
extern const Word run_words[];      /* words_run.c: what reads the run */
extern const Word quote_words[];    /* words_quote.c: what only `refuse` and `warn` may read */

/* These have a syntax of their own. `let_word` is each use of a name that `let` defined. */
extern const Word not_word, minus_word, lookup_word, let_word;

/* The value of a key, or else of "*", or else NULL. */
const Value *table_find(const Node *table, const char *key);

/* A comparison's `detail` has a bit for each order in which it holds. */
enum {
    ORDER_LESS = 1,
    ORDER_EQUAL = 2,
    ORDER_GREATER = 4,
};

/* Of two numbers or two texts. */
int value_order(Type type, Value a, Value b);

/* A map that owns its keys, in any letter case. Adding a key that is there already changes nothing, and
 * returns false. */
GHashTable *caseless_map_new(void);
bool caseless_add(GHashTable *map, const char *key, const void *value);
const void *caseless_find(GHashTable *map, const char *key);
