/* Shows how the evaluator came to a value. The node is one that it has computed for the present run. */
#pragma once

#include "lib/base/json.h"
#include "lib/tariff/evaluator.h"

/* With values in the place of names, and only the chosen side of an `if`: "max(2, 10 / 4) * 1". */
char *describe_arithmetic(const Evaluator *evaluator, const Node *node);

/* Adds to `values` the text of each variable, let, table entry and the like that was read, by its name. Adds
 * to `steps` the arithmetic of each let that has any. */
void describe_values(const Evaluator *evaluator, const Node *node, json_t *values, json_t *steps);

/* A piece of the tariff's text, without its carriage returns. */
char *describe_source(const char *source, int length);
