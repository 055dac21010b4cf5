/* A tariff's text as tokens. */
#pragma once

#include "lib/tariff/tree.h"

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
