/* Parses the statements of a tariff and their expressions. */
#include "lib/tariff/parser.h"

#include <string.h>

static const Word *const word_tables[] = {run_words, function_words, quote_words, NULL};

static const Word *word_find(const char *name) {
    for (const Word *const *table = word_tables; *table; table++)
        for (const Word *word = *table; word->name; word++)
            if (strcmp(word->name, name) == 0)
                return word;
    return NULL;
}

static bool is_keyword(const char *name) {
    static const char *const keywords[] = {"resource", "let", "bill", "free", "charge", "refuse",  "warn",
                                           "when",     "and", "or",   "not",  "in",     "matches", NULL};
    return g_strv_contains(keywords, name);
}

static void note_tight_comma(TariffParser *parser) {
    const Token *token = parser->token;
    if (token_is(token, ",") && token[1].kind == TOKEN_NUMBER && token[1].source == token->source_end &&
        token > parser->first_token && token[-1].kind == TOKEN_NUMBER &&
        token[-1].source_end == token->source)
        parser->tight_comma = token;
}

static bool parser_accept(TariffParser *parser, const char *text) {
    if (!token_is(parser->token, text))
        return false;
    note_tight_comma(parser);
    parser->token++;
    return true;
}

static bool parser_unexpected(TariffParser *parser, const char *expected) {
    const Token *token = parser->token;
    if (token->kind == TOKEN_END)
        return parser_fail(parser, token[-1].source_end, "expected %s, but the tariff ends here", expected);
    note_tight_comma(parser);
    const char *advice = token_is(token, "=")   ? "; compare with =="
                         : token_is(token, "|") ? "; join conditions with or"
                                                : parser_comma_advice(parser);
    const char *quote = token->kind == TOKEN_TEXT ? "" : "\"";
    return parser_fail(parser, token->source, "expected %s, but found %s%.*s%s%s", expected, quote,
                       (int)(token->source_end - token->source), token->source, quote, advice);
}

static bool parser_expect(TariffParser *parser, const char *text) {
    if (parser_accept(parser, text))
        return true;
    g_autofree char *quoted = g_strdup_printf("\"%s\"", text);
    return parser_unexpected(parser, quoted);
}

static const Node *parse_from_level(TariffParser *parser, Level least);

static const Node *parse_expression(TariffParser *parser) {
    return parse_from_level(parser, LEVEL_OR);
}

/* Reads "(a, b)", the arguments of a call or what follows `in`. `left` comes before them, unless it is NULL.
 */
static const Node *parse_list(TariffParser *parser, const Token *first, const Word *word, const Node *left) {
    g_autoptr(GPtrArray) list = g_ptr_array_new();
    const Token *tight = NULL;
    if (left)
        g_ptr_array_add(list, (void *)left);
    if (!parser_expect(parser, "("))
        return NULL;
    while (!parser_accept(parser, ")")) {
        const Node *item = parse_expression(parser);
        if (!item)
            return NULL;
        g_ptr_array_add(list, (void *)item);
        const Token *separator = parser->token;
        if (!token_is(separator, ")") && !parser_accept(parser, ",")) {
            parser_unexpected(parser, "\",\" or \")\"");
            return NULL;
        }
        if (parser->tight_comma == separator)
            tight = separator;
    }
    /* max(hours, 0,25) would be a valid call, and a hundred times too expensive. */
    if (tight && !left && list->len > 2 && g_str_has_suffix(word->takes, "+")) {
        parser_fail(
            parser, tight->source,
            "%s,%s may be one number or two: write a decimal comma as a point, or put a space after it",
            tight[-1].text, tight[1].text);
        return NULL;
    }
    return node_apply(parser, first, word, (const Node *const *)list->pdata, (int)list->len);
}

static bool is_defined_below(const Token *name) {
    for (const Token *token = name; token->kind != TOKEN_END; token++)
        if (token_is(token, "let") && token_is(token + 1, name->text))
            return true;
    return false;
}

static void refuse_name(TariffParser *parser, const Token *name) {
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

static const Node *parse_name(TariffParser *parser) {
    const Token *name = parser->token++;
    const Node *meaning = g_hash_table_lookup(parser->lets, name->text);
    if (meaning)
        return node_apply(parser, name, &let_word, &meaning, 1);
    const Word *word = word_find(name->text);
    if (!word) {
        refuse_name(parser, name);
        return NULL;
    }
    if (word->takes)
        return parse_list(parser, name, word, NULL);
    return node_apply(parser, name, word, NULL, 0);
}

/* Reads `"a" | "b": value`. */
static bool parse_entry(TariffParser *parser, Node *table) {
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

static const Node *parse_table(TariffParser *parser) {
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

static const Node *parse_primary(TariffParser *parser) {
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

static const Node *parse_operand(TariffParser *parser) {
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
static const Word *peek_operator(const TariffParser *parser) {
    const Token *token = parser->token;
    if (token_is(token, "not") && (token_is(token + 1, "in") || token_is(token + 1, "matches")))
        token++;
    for (const Word *word = operator_words; word->name; word++)
        if (token_is(token, word->name))
            return word;
    return NULL;
}

static const Node *parse_right_side(TariffParser *parser, const Token *first, const Node *left,
                                    const Word *word) {
    if (parser_accept(parser, "in"))
        return parse_list(parser, first, word, left);
    parser->token++;
    const Node *pair[] = {left, parse_from_level(parser, word->level + 1)};
    return pair[1] ? node_apply(parser, first, word, pair, 2) : NULL;
}

static const Node *parse_from_level(TariffParser *parser, Level least) {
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
        bool is_negated = parser_accept(parser, "not");
        node = parse_right_side(parser, first, node, word);
        if (node && is_negated)
            node = node_apply(parser, first, &not_word, &node, 1);
    }
    parser->nesting -= step;
    return node;
}

static const Node *first_quote_word(const Node *node) {
    for (int i = 0; !(node->word->flags & READS_QUOTE) && i < node->argument_count; i++)
        if (node->arguments[i]->reads & READS_QUOTE)
            return first_quote_word(node->arguments[i]);
    return node;
}

/* A price depends on the run alone, or it could be neither repeated nor explained. */
static const Node *parse_typed(TariffParser *parser, Type type, bool is_price) {
    const Node *node = parse_expression(parser);
    if (node && type == TYPE_CONDITION && token_is(parser->token, "=")) {
        parser_unexpected(parser, "a comparison");
        return NULL;
    }
    if (!node || !node_expect(parser, node, type))
        return NULL;
    if (!is_price || !(node->reads & READS_QUOTE))
        return node;
    const Node *word_use = first_quote_word(node);
    parser_fail(parser, MAX(word_use->source, node->source),
                "only refuse and warn lines may read %s (line %d)", word_use->word->name, word_use->line);
    return NULL;
}

static const Token *take_name(TariffParser *parser, const char *what) {
    if (parser->token->kind == TOKEN_NAME && !is_keyword(parser->token->text))
        return parser->token++;
    parser_unexpected(parser, what);
    return NULL;
}

static bool parse_resource(TariffParser *parser) {
    Tariff *tariff = parser->tariff;
    const Token *name = take_name(parser, "the resource's name");
    if (!name)
        return false;
    if (tariff_find_resource(tariff, name->text) >= 0)
        return parser_fail(parser, name->source, "the resource %s is declared twice", name->text);
    if (tariff->resource_count == CHARGES_MAX)
        return parser_fail(parser, name->source, "a tariff has at most %d resources", CHARGES_MAX);
    if (parser->token->kind != TOKEN_TEXT)
        return parser_unexpected(parser, "the resource's unit, such as \"core hours\"");
    tariff->resources[tariff->resource_count++] = (TariffResource){name->text, parser->token++->text};
    return true;
}

static bool parse_let(TariffParser *parser) {
    const Token *name = take_name(parser, "a name");
    if (!name)
        return false;
    /* The words of quotes are everyday ones, such as `cost`, so a tariff may take them for its own. */
    const Word *word = word_find(name->text);
    if ((word && !(word->flags & READS_QUOTE)) || g_hash_table_contains(parser->lets, name->text))
        return parser_fail(parser, name->source, "the name %s is taken: choose another", name->text);
    const Node *meaning = parser_expect(parser, "=") ? parse_expression(parser) : NULL;
    return meaning && g_hash_table_insert(parser->lets, (void *)name->text, (void *)meaning);
}

static bool parse_bill_to(TariffParser *parser) {
    if (parser->tariff->bill_to)
        return parser_fail(parser, parser->token[-1].source,
                           "line %d is a bill to line already: keep one of the two",
                           parser->tariff->bill_to->line);
    parser->tariff->bill_to = parser_expect(parser, "to") ? parse_typed(parser, TYPE_TEXT, true) : NULL;
    return parser->tariff->bill_to != NULL;
}

/* Reads the `when` that may close a line, and adds the line. */
static bool finish_rule(TariffParser *parser, const Token *keyword, Rule rule) {
    Tariff *tariff = parser->tariff;
    if (parser_accept(parser, "when")) {
        bool is_price = rule.kind == RULE_CHARGE || rule.kind == RULE_FREE;
        rule.condition = parse_typed(parser, TYPE_CONDITION, is_price);
        if (!rule.condition)
            return false;
        tariff->reads |= rule.condition->reads;
    }
    if (tariff->rules->len == RULES_MAX)
        return parser_fail(parser, keyword->source, "a tariff has at most %d rules: put rates in a table",
                           RULES_MAX);
    rule.source = keyword->source;
    rule.source_length = (int)(parser->token[-1].source_end - keyword->source);
    rule.line = keyword->line;
    g_array_append_val(tariff->rules, rule);
    return true;
}

static bool parse_charge(TariffParser *parser) {
    const Token *keyword = parser->token - 1;
    const Token *name = take_name(parser, "a resource's name");
    int resource = name ? parser_resource(parser, name->source, name->text) : -1;
    const Node *amount =
        resource >= 0 && parser_expect(parser, "=") ? parse_typed(parser, TYPE_NUMBER, true) : NULL;
    if (amount && amount->constant && mpq_sgn(amount->constant->value.number) < 0)
        return parser_fail(parser, amount->source, "a charge cannot be negative");
    return amount && finish_rule(parser, keyword, (Rule){RULE_CHARGE, resource, amount});
}

static bool parse_limit(TariffParser *parser, RuleKind kind) {
    const Token *keyword = parser->token - 1;
    if (parser->token->kind != TOKEN_TEXT)
        return parser_unexpected(parser, "a message between double quotes");
    return finish_rule(parser, keyword,
                       (Rule){kind, .value = node_literal(parser, parser->token++, TYPE_TEXT)});
}

static bool parse_statement(TariffParser *parser) {
    static const char *const known[] = {"when", "resource", "let",  "bill", "charge",
                                        "free", "refuse",   "warn", NULL};
    const Token *token = parser->token;
    parser->tight_comma = NULL;
    if (parser_accept(parser, "resource"))
        return parse_resource(parser);
    if (parser_accept(parser, "let"))
        return parse_let(parser);
    if (parser_accept(parser, "bill"))
        return parse_bill_to(parser);
    if (parser_accept(parser, "charge"))
        return parse_charge(parser);
    if (parser_accept(parser, "free"))
        return finish_rule(parser, token, (Rule){RULE_FREE});
    if (parser_accept(parser, "refuse") || parser_accept(parser, "warn"))
        return parse_limit(parser, token_is(token, "refuse") ? RULE_REFUSE : RULE_WARN);
    if (token->kind != TOKEN_NAME || is_keyword(token->text))
        return parser_unexpected(parser, "resource, let, bill to, charge, free, refuse or warn");
    g_autofree char *suggestion = suggestion_for(token->text, known);
    return parser_fail(parser, token->source, "\"%s\" does not begin a statement%s", token->text,
                       token_is(token, "x")    ? "; multiply with *"
                       : token_is(token, "if") ? "; did you mean \"when\"?"
                       : *suggestion           ? suggestion
                                               : "; begin a comment with #");
}

static bool check_prices_something(const Tariff *tariff, GError **error) {
    for (guint i = 0; i < tariff->rules->len; i++)
        if (tariff_rule(tariff, i)->kind == RULE_CHARGE || tariff_rule(tariff, i)->kind == RULE_FREE)
            return true;
    return tariff_fail(tariff, tariff->text, error,
                       "the tariff has no charge line, so every run would be held: add one, such as "
                       "charge cpu = cpus * hours");
}

bool parse_statements(Tariff *tariff, GError **error) {
    g_autoptr(GArray) tokens = tokenize(tariff, error);
    if (!tokens)
        return false;
    g_autoptr(GHashTable) lets = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(Evaluator) evaluator = evaluator_new(tariff);
    const Token *first = &g_array_index(tokens, Token, 0);
    TariffParser parser = {tariff, first, first, lets, evaluator, .error = error};
    while (parser.token->kind != TOKEN_END)
        if (!parse_statement(&parser))
            return false;
    return check_prices_something(tariff, error) && check_reach(tariff, error);
}
