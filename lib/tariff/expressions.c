#include "lib/tariff/caseless.h"
#include "lib/tariff/parser.h"

static const Node *parse_from_level(Parser *parser, Level least);

static const Node *apply_to_list(Parser *parser, const Token *first, const Word *word,
                                 const GPtrArray *list) {
    return node_apply(parser, first, word, (const Node *const *)list->pdata, (int)list->len);
}

/* Reads "(a, b)". `*tight` is a comma of this list that stands right between two digits, if any does. */
static bool parse_list(Parser *parser, GPtrArray *list, const Token **tight) {
    if (!parser_expect(parser, "("))
        return false;
    while (!parser_accept(parser, ")")) {
        const Node *item = parse_expression(parser);
        if (!item)
            return false;
        g_ptr_array_add(list, (void *)item);
        const Token *separator = parser->token;
        if (!token_is(separator, ")") && !parser_accept(parser, ","))
            return parser_unexpected(parser, "\",\" or \")\"");
        if (parser->tight_comma == separator)
            *tight = separator;
    }
    return true;
}

static const Node *parse_call(Parser *parser, const Token *name, const Word *word) {
    g_autoptr(GPtrArray) list = g_ptr_array_new();
    const Token *tight = NULL;
    if (!parse_list(parser, list, &tight))
        return NULL;
    /* max(hours, 0,25) would be a valid call, and a hundred times too dear. */
    if (tight && list->len > 2 && g_str_has_suffix(word->takes, "+")) {
        parser_fail(
            parser, tight->source,
            "%s,%s may be one number or two: write a decimal comma as a point, or put a space after it",
            tight[-1].text, tight[1].text);
        return NULL;
    }
    return apply_to_list(parser, name, word, list);
}

static bool is_defined_below(const Token *name) {
    for (const Token *token = name; token->kind != TOKEN_END; token++)
        if (token_is(token, "let") && token_is(token + 1, name->text))
            return true;
    return false;
}

static void refuse_name(Parser *parser, const Token *name) {
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    for (const Word *const *table = word_tables; *table; table++)
        for (const Word *word = *table; word->name; word++)
            g_ptr_array_add(known, (void *)word->name);
    for (const Token *token = parser->first_token; token < name; token++)
        if (token_is(token, "let") && g_hash_table_contains(parser->lets, token[1].text))
            g_ptr_array_add(known, (void *)token[1].text);
    g_ptr_array_add(known, NULL);
    g_autofree char *suggestion = suggestion_for(name->text, (const char *const *)known->pdata);
    parser_fail(parser, name->source, "unknown name \"%s\"%s", name->text,
                is_defined_below(name) ? ": move its let above this line"
                : *suggestion          ? suggestion
                                       : "; if it is text, write it between double quotes");
}

static const Node *parse_name(Parser *parser) {
    const Token *name = parser->token++;
    const Node *meaning = g_hash_table_lookup(parser->lets, name->text);
    if (meaning)
        return node_apply(parser, name, &let_word, &meaning, 1);
    const Word *word = word_find(name->text);
    if (!word) {
        refuse_name(parser, name);
        return NULL;
    }
    return word->takes ? parse_call(parser, name, word) : node_apply(parser, name, word, NULL, 0);
}

/* Reads `"a" | "b": value`. */
static bool parse_entry(Parser *parser, Node *table) {
    const Token *keys = parser->token;
    do {
        if (parser->token->kind != TOKEN_TEXT)
            return parser_unexpected(parser, "a key between double quotes");
        parser->token++;
    } while (parser_accept(parser, "|"));
    const Token *colon = parser->token;
    const Node *value = parser_expect(parser, ":") ? parse_expression(parser) : NULL;
    if (!value)
        return false;
    if (!table->entry_type)
        table->entry_type = value->type == TYPE_TABLE ? TYPE_NUMBER : value->type;
    if (!node_expect(parser, value, table->entry_type))
        return false;
    if (!value->constant)
        return parser_fail(parser, value->source, "a table's values are constant: they cannot read the job");
    for (const Token *key = keys; key < colon; key += 2)
        if (!caseless_add(table->entries, key->text, value))
            return parser_fail(parser, key->source, "the key \"%s\" is in this table twice", key->text);
    return true;
}

static const Node *parse_table(Parser *parser) {
    Node *table = node_literal(parser, parser->token++, TYPE_TABLE);
    table->entries = caseless_map_new();
    do {
        if (!parse_entry(parser, table))
            return NULL;
    } while (parser_accept(parser, ",") && !token_is(parser->token, "}"));
    if (!parser_accept(parser, "}")) {
        parser_unexpected(parser, "\",\" or \"}\"");
        return NULL;
    }
    table->source_length = (int)(parser->token[-1].source_end - table->source);
    return table;
}

static const Node *parse_primary(Parser *parser) {
    const Token *token = parser->token;
    if (token->kind == TOKEN_NUMBER || token->kind == TOKEN_TEXT)
        return node_literal(parser, parser->token++, token->kind == TOKEN_NUMBER ? TYPE_NUMBER : TYPE_TEXT);
    if (token->kind == TOKEN_NAME && !is_keyword(token->text))
        return parse_name(parser);
    if (token_is(token, "{"))
        return parse_table(parser);
    if (parser_accept(parser, "(")) {
        const Node *inner = parse_expression(parser);
        return inner && parser_expect(parser, ")") ? inner : NULL;
    }
    parser_unexpected(parser, "a number, a text or a name");
    return NULL;
}

static const Node *parse_operand(Parser *parser) {
    const Token *first = parser->token;
    const Word *prefix = parser_accept(parser, "not") ? &not_word
                         : parser_accept(parser, "-") ? &minus_word
                                                      : NULL;
    const Node *node = prefix ? parse_from_level(parser, prefix->level) : parse_primary(parser);
    if (node && prefix)
        return node_apply(parser, first, prefix, &node, 1);
    if (!node || !parser_accept(parser, "["))
        return node;
    const Node *pair[] = {node, parse_expression(parser)};
    return pair[1] && parser_expect(parser, "]") ? node_apply(parser, first, &lookup_word, pair, 2) : NULL;
}

/* The operator at the parser's place, where `not` may stand before `in` and `matches`. */
static const Word *peek_operator(const Parser *parser) {
    const Token *token = parser->token;
    if (token_is(token, "not") && (token_is(token + 1, "in") || token_is(token + 1, "matches")))
        token++;
    for (const Word *word = operator_words; word->name; word++)
        if (token_is(token, word->name))
            return word;
    return NULL;
}

static const Node *parse_right_side(Parser *parser, const Token *first, const Node *left, const Word *word) {
    if (parser_accept(parser, "in")) {
        g_autoptr(GPtrArray) list = g_ptr_array_new();
        const Token *tight = NULL;
        g_ptr_array_add(list, (void *)left);
        return parse_list(parser, list, &tight) ? apply_to_list(parser, first, word, list) : NULL;
    }
    parser->token++;
    const Node *pair[] = {left, parse_from_level(parser, word->level + 1)};
    return pair[1] ? node_apply(parser, first, word, pair, 2) : NULL;
}

static const Node *parse_from_level(Parser *parser, Level least) {
    const Token *first = parser->token;
    /* Only brackets, calls and signs count: operators by themselves recurse at most once for each Level. */
    int step = least == LEVEL_OR || token_is(first, "not") || token_is(first, "-");
    if (parser->nesting + step > NESTING_MAX) {
        parser_fail(parser, first->source, "expressions nest at most %d deep: name a part with let",
                    NESTING_MAX);
        return NULL;
    }
    parser->nesting += step;
    const Node *node = parse_operand(parser);
    for (const Word *word; node && (word = peek_operator(parser)) && word->level >= least;) {
        bool is_denied = parser_accept(parser, "not");
        node = parse_right_side(parser, first, node, word);
        if (node && is_denied)
            node = node_apply(parser, first, &not_word, &node, 1);
    }
    parser->nesting -= step;
    return node;
}

const Node *parse_expression(Parser *parser) {
    return parse_from_level(parser, LEVEL_OR);
}
