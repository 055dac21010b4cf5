/* What the steps of loading share. lexer.c makes tokens, parser.c reads statements and expressions, nodes.c
 * checks and builds their nodes, and reach.c finds lines that can never apply. */
#pragma once

#include "lib/tariff/words.h"

enum {
    NESTING_MAX = 64, /* of brackets, calls and signs */
    DEPTH_MAX = 1000, /* of operations upon operations, through `let` too */
    RULES_MAX = 5000,
};

typedef enum {
    TOKEN_END,
    TOKEN_NAME,
    TOKEN_NUMBER,
    TOKEN_TEXT,
    TOKEN_SYMBOL,
} TokenKind;

typedef struct {
    TokenKind kind;
    const char *text; /* a name in lower case, a text without its quotes */
    const char *source, *source_end;
    int line;
} Token;

/* An array of Token, of which the last is TOKEN_END. Their texts live in the tariff's strings. */
GArray *tokenize(Tariff *tariff, GError **error);

/* Whether it is this name or symbol. */
bool token_is(const Token *token, const char *text);

typedef struct {
    Tariff *tariff;
    const Token *first_token;
    const Token *token;   /* the next one */
    GHashTable *lets;     /* name to Node */
    Evaluator *evaluator; /* for what is constant */
    int nesting;
    const Token *tight_comma; /* the statement's last comma that stood right between two digits */
    GError **error;
} TariffParser;

/* Fills in a tariff from its text. */
bool parse_statements(Tariff *tariff, GError **error);

/* The functions below return NULL or false after they have set the parser's error. */
#define parser_fail(parser, at, ...) tariff_fail((parser)->tariff, at, (parser)->error, __VA_ARGS__)

/* Advice to end a message with if the statement may have a decimal comma, or else "". */
const char *parser_comma_advice(const TariffParser *parser);

/* A node spans from `first` through the last token that was taken. */
Node *node_literal(TariffParser *parser, const Token *first, Type type);
const Node *node_apply(TariffParser *parser, const Token *first, const Word *word,
                       const Node *const *arguments, int count);
bool node_expect(TariffParser *parser, const Node *node, Type type);

/* The index of the declared resource that `name` names, or -1 with the parser's error set. */
int parser_resource(TariffParser *parser, const char *at, const char *name);

bool check_reach(const Tariff *tariff, GError **error);
