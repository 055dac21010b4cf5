#include "lib/tariff/describe.h"

#include "lib/tariff/words.h"

#include <string.h>

char *describe_source(const char *source, int length) {
    GString *text = g_string_sized_new((gsize)length);
    for (const char *at = source; at < source + length; at++)
        if (*at != '\r' || ends_line(at))
            g_string_append_c(text, *at == '\r' ? '\n' : *at);
    return g_string_free(text, FALSE);
}

static char *value_text(const Evaluator *evaluator, const Node *node) {
    const Value *value = evaluated(evaluator, node);
    if (node->type == TYPE_NUMBER)
        return number_text(value->number);
    return g_strdup(node->type == TYPE_TEXT ? value->text : value->truth ? "true" : "false");
}

static bool is_shown_as_value(const Node *node) {
    return !node->word || node->word == &let_word || node->word == &lookup_word ||
           (node->word->flags & READS_ANY);
}

static void write_arithmetic(const Evaluator *evaluator, const Node *node, Level context, GString *out);

static void write_operation(const Evaluator *evaluator, const Node *node, Level context, GString *out) {
    const Word *word = node->word;
    bool needs_brackets = word->level < context;
    g_string_append(out, needs_brackets ? "(" : "");
    if (node->argument_count == 2) {
        write_arithmetic(evaluator, node->arguments[0], word->level, out);
        g_string_append_printf(out, " %s ", word->name);
    } else {
        g_string_append(out, word->name);
    }
    write_arithmetic(evaluator, node->arguments[node->argument_count - 1], word->level + 1, out);
    g_string_append(out, needs_brackets ? ")" : "");
}

static void write_arithmetic(const Evaluator *evaluator, const Node *node, Level context, GString *out) {
    if (is_shown_as_value(node)) {
        g_autofree char *text = value_text(evaluator, node);
        bool needs_brackets = context != LEVEL_NONE && strpbrk(text, "/-");
        g_string_append_printf(out, needs_brackets ? "(%s)" : "%s", text);
    } else if (node->word->level != LEVEL_NONE) {
        write_operation(evaluator, node, context, out);
    } else if (node->word->flags & IS_LAZY) {
        write_arithmetic(evaluator, node->arguments[argument(evaluator, node, 0).truth ? 1 : 2], context,
                         out);
    } else {
        g_string_append(out, node->word->name);
        for (int i = 0; i < node->argument_count; i++) {
            g_string_append(out, i ? ", " : "(");
            write_arithmetic(evaluator, node->arguments[i], LEVEL_NONE, out);
        }
        g_string_append_c(out, ')');
    }
}

char *describe_arithmetic(const Evaluator *evaluator, const Node *node) {
    GString *out = g_string_new(NULL);
    write_arithmetic(evaluator, node, LEVEL_NONE, out);
    return g_string_free(out, FALSE);
}

void describe_values(const Evaluator *evaluator, const Node *node, json_t *values, json_t *steps) {
    if (!node->word || node->type == TYPE_TABLE || !evaluated(evaluator, node))
        return;
    if (is_shown_as_value(node)) {
        g_autofree char *name = describe_source(node->source, node->source_length);
        if (json_object_get(values, name))
            return;
        g_autofree char *text = value_text(evaluator, node);
        json_object_set_new(values, name, json_text(text));
        if (node->word == &let_word && node->type == TYPE_NUMBER && !is_shown_as_value(node->arguments[0])) {
            g_autofree char *arithmetic = describe_arithmetic(evaluator, node->arguments[0]);
            json_object_set_new(steps, name, json_sprintf("%s = %s", arithmetic, text));
        }
    }
    for (int i = 0; i < node->argument_count; i++)
        describe_values(evaluator, node->arguments[i], values, steps);
}
