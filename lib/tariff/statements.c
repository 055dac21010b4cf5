#include "lib/tariff/parser.h"

#include <string.h>

static const Node *parse_typed(Parser *parser, Type type) {
    const Node *node = parse_expression(parser);
    if (node && type == TYPE_CONDITION && token_is(parser->token, "=")) {
        parser_unexpected(parser, "a comparison");
        return NULL;
    }
    return node && node_expect(parser, node, type) ? node : NULL;
}

static const Node *first_quote_word(const Node *node) {
    for (int i = 0; !(node->word->flags & READS_QUOTE) && i < node->argument_count; i++)
        if (node->arguments[i]->reads & READS_QUOTE)
            return first_quote_word(node->arguments[i]);
    return node;
}

/* A price depends on the run alone, or it could be neither repeated nor explained. */
static const Node *parse_for_price(Parser *parser, Type type) {
    const Node *node = parse_typed(parser, type);
    if (!node || !(node->reads & READS_QUOTE))
        return node;
    const Node *culprit = first_quote_word(node);
    parser_fail(parser, MAX(culprit->source, node->source),
                "only refuse and warn lines may read %s (line %d)", culprit->word->name, culprit->line);
    return NULL;
}

static const Token *take_name(Parser *parser, const char *what) {
    if (parser->token->kind == TOKEN_NAME && !is_keyword(parser->token->text))
        return parser->token++;
    parser_unexpected(parser, what);
    return NULL;
}

static bool parse_resource(Parser *parser) {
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
    tariff->resources[tariff->resource_count++] = (Resource){name->text, parser->token++->text};
    return true;
}

static bool parse_let(Parser *parser) {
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

static bool parse_bill_to(Parser *parser) {
    if (parser->tariff->bill_to)
        return parser_fail(parser, parser->token[-1].source, "line %d already says whom to bill",
                           parser->tariff->bill_to->line);
    parser->tariff->bill_to = parser_expect(parser, "to") ? parse_for_price(parser, TYPE_TEXT) : NULL;
    return parser->tariff->bill_to != NULL;
}

/* Reads the `when` that may close a line, and adds the line. */
static bool finish_rule(Parser *parser, const Token *keyword, Rule rule) {
    Tariff *tariff = parser->tariff;
    if (parser_accept(parser, "when")) {
        bool is_price = rule.kind == RULE_CHARGE || rule.kind == RULE_FREE;
        rule.condition = (is_price ? parse_for_price : parse_typed)(parser, TYPE_CONDITION);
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

static bool parse_charge(Parser *parser) {
    const Token *keyword = parser->token - 1;
    const Token *name = take_name(parser, "a resource's name");
    int resource = name ? parser_resource(parser, name->source, name->text) : -1;
    const Node *amount =
        resource >= 0 && parser_expect(parser, "=") ? parse_for_price(parser, TYPE_NUMBER) : NULL;
    if (amount && amount->constant && mpq_sgn(amount->constant->value.number) < 0)
        return parser_fail(parser, amount->source, "a charge cannot be negative");
    return amount && finish_rule(parser, keyword, (Rule){RULE_CHARGE, resource, amount});
}

static bool parse_free(Parser *parser) {
    return finish_rule(parser, parser->token - 1, (Rule){RULE_FREE});
}

static bool parse_limit(Parser *parser) {
    const Token *keyword = parser->token - 1;
    if (parser->token->kind != TOKEN_TEXT)
        return parser_unexpected(parser, "a message between double quotes");
    const Node *message = node_literal(parser, parser->token++, TYPE_TEXT);
    RuleKind kind = token_is(keyword, "refuse") ? RULE_REFUSE : RULE_WARN;
    return finish_rule(parser, keyword, (Rule){kind, .value = message});
}

static const struct {
    const char *keyword;
    bool (*parse)(Parser *parser);
} statements[] = {
    {"resource", parse_resource}, {"let", parse_let},      {"bill", parse_bill_to}, {"charge", parse_charge},
    {"free", parse_free},         {"refuse", parse_limit}, {"warn", parse_limit},
};

static bool parse_statement(Parser *parser) {
    const char *known[G_N_ELEMENTS(statements) + 2] = {"when"};
    parser->tight_comma = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(statements); i++) {
        if (parser_accept(parser, statements[i].keyword))
            return statements[i].parse(parser);
        known[i + 1] = statements[i].keyword;
    }
    const Token *token = parser->token;
    if (token->kind != TOKEN_NAME || is_keyword(token->text))
        return parser_unexpected(parser, "resource, let, bill to, charge, free, refuse or warn");
    g_autofree char *suggestion = suggestion_for(token->text, known);
    return parser_fail(parser, token->source, "\"%s\" begins no statement%s", token->text,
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
    Parser parser = {tariff, first, first, lets, evaluator, .error = error};
    while (parser.token->kind != TOKEN_END)
        if (!parse_statement(&parser))
            return false;
    return check_prices_something(tariff, error) && check_reach(tariff, error);
}
