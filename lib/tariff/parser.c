#include "lib/tariff/parser.h"

#include <string.h>

const Word *const word_tables[] = {run_words, function_words, quote_words, NULL};

const Word *word_find(const char *name) {
    for (const Word *const *table = word_tables; *table; table++)
        for (const Word *word = *table; word->name; word++)
            if (strcmp(word->name, name) == 0)
                return word;
    return NULL;
}

bool is_keyword(const char *name) {
    static const char *const keywords[] = {"resource", "let", "bill", "free", "charge", "refuse",  "warn",
                                           "when",     "and", "or",   "not",  "in",     "matches", NULL};
    return g_strv_contains(keywords, name);
}

static void note_tight_comma(Parser *parser) {
    const Token *token = parser->token;
    if (token_is(token, ",") && token[1].kind == TOKEN_NUMBER && token[1].source == token->source_end &&
        token > parser->first_token && token[-1].kind == TOKEN_NUMBER &&
        token[-1].source_end == token->source)
        parser->tight_comma = token;
}

bool parser_accept(Parser *parser, const char *text) {
    if (!token_is(parser->token, text))
        return false;
    note_tight_comma(parser);
    parser->token++;
    return true;
}

bool parser_expect(Parser *parser, const char *text) {
    if (parser_accept(parser, text))
        return true;
    g_autofree char *quoted = g_strdup_printf("\"%s\"", text);
    return parser_unexpected(parser, quoted);
}

const char *parser_comma_advice(const Parser *parser) {
    return parser->tight_comma
               ? "; a number has no comma in it: write a decimal comma as a point (12.2), and "
                 "thousands with nothing between them"
               : "";
}

bool parser_unexpected(Parser *parser, const char *expected) {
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
