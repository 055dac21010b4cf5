/* What the parts of the parser share: statements.c reads lines, expressions.c reads their expressions,
 * nodes.c types and folds those, and reach.c finds the lines that can never apply. */
#pragma once

#include "lib/tariff/lexer.h"
#include "lib/tariff/words.h"

enum {
    NESTING_MAX = 64, /* of brackets, calls and signs */
    DEPTH_MAX = 1000, /* of operations upon operations, through `let` too */
    RULES_MAX = 5000,
};

typedef struct {
    Tariff *tariff;
    const Token *first_token;
    const Token *token;   /* the next one */
    GHashTable *lets;     /* name to Node */
    Evaluator *evaluator; /* for what is constant */
    int nesting;
    const Token *tight_comma; /* the statement's last comma that stood right between two digits */
    GError **error;
} Parser;

/* Fills in a tariff from its text. */
bool parse_statements(Tariff *tariff, GError **error);

/* Each gives NULL, or false, once it has set the parser's error. */
const Node *parse_expression(Parser *parser);
bool parser_accept(Parser *parser, const char *text);
bool parser_expect(Parser *parser, const char *text);
bool parser_unexpected(Parser *parser, const char *expected);
#define parser_fail(parser, at, ...) tariff_fail((parser)->tariff, at, (parser)->error, __VA_ARGS__)

/* Advice for the end of a message, where the statement may hold a decimal comma; else "". */
const char *parser_comma_advice(const Parser *parser);

/* The tables of words that have a name, then NULL. */
extern const Word *const word_tables[];

/* The variable or function of this name, or NULL. */
const Word *word_find(const char *name);
bool is_keyword(const char *name);

/* A node spans from `first` through the last token that was taken. */
Node *node_literal(Parser *parser, const Token *first, Type type);
const Node *node_apply(Parser *parser, const Token *first, const Word *word, const Node *const *arguments,
                       int count);
bool node_expect(Parser *parser, const Node *node, Type type);

/* The index of the declared resource that `name` names, or -1 with the parser's error set. */
int parser_resource(Parser *parser, const char *at, const char *name);

bool check_reach(const Tariff *tariff, GError **error);
