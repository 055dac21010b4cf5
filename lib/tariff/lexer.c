/* Splits a tariff into tokens, and writes errors that name a place in it. */
#include "lib/base/text.h"
#include "lib/tariff/parser.h"

#include <string.h>

enum {
    IDENTIFIER_BYTES_MAX = 63,
    BYTE_ORDER_MARK = 0xfeff
};

typedef struct {
    Tariff *tariff;
    const char *at;
    int line;
    GError **error;
} Lexer;

/* Characters that word processors and other languages use instead of ours. */
static const struct {
    const char *characters, *advice;
} typos[] = {
    {"“”„‘’«»", "is a curly quote: write text between straight double quotes (\")"},
    {"'`", "cannot quote text: write it between double quotes (\")"},
    {"×·", "is not an operator: multiply with *"},
    {"÷", "is not an operator: divide with /"},
    {"−–—", "is a dash: subtract with a plain -"},
    {"≤≥≠", "is not an operator: write <=, >= or !="},
    {"&", "is not an operator: write and"},
    {"!", "is not an operator: write not, or !="},
    {"%", "is not an operator: write 50% as 0.5"},
    {";", "is not needed: a statement ends where the next begins, and a comma separates arguments"},
};

bool tariff_fail(const Tariff *tariff, const char *at, GError **error, const char *format, ...) {
    int line = 1;
    int column = 1;
    for (const char *before = text_after_bom(tariff->text); before < at; before = g_utf8_next_char(before)) {
        line += ends_line(before);
        column = ends_line(before) ? 1 : column + 1;
    }
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *printable = text_printable(g_strdelimit(message, "\r\n\t", ' '));
    return fail(error, ERROR_INVALID, "bad_tariff", "%s:%d:%d: %s", tariff->file, line, column, printable);
}

char *suggestion_for(const char *name, const char *const *known) {
    const char *nearest = name_nearest(name, known);
    return nearest ? g_strdup_printf("; did you mean \"%s\"?", nearest) : g_strdup("");
}

bool token_is(const Token *token, const char *text) {
    return token->kind != TOKEN_TEXT && strcmp(token->text, text) == 0;
}

static void skip_space(Lexer *lexer) {
    for (;;) {
        if (*lexer->at == '#')
            lexer->at += strcspn(lexer->at, "\r\n");
        gunichar character = g_utf8_get_char(lexer->at);
        if (!g_unichar_isspace(character) && character != BYTE_ORDER_MARK)
            return;
        lexer->line += ends_line(lexer->at);
        lexer->at = g_utf8_next_char(lexer->at);
    }
}

static bool take(Lexer *lexer, TokenKind kind, size_t length, Token *token) {
    token->kind = kind;
    token->text = g_string_chunk_insert_len(lexer->tariff->strings, lexer->at, (gssize)length);
    lexer->at += length;
    return true;
}

static bool is_name_part(char c) {
    return g_ascii_isalnum(c) || c == '_';
}

static bool read_name(Lexer *lexer, Token *token) {
    size_t length = strspn(lexer->at, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_");
    if (length > IDENTIFIER_BYTES_MAX)
        return tariff_fail(lexer->tariff, lexer->at, lexer->error, "a name has at most %d characters",
                           IDENTIFIER_BYTES_MAX);
    g_autofree char *name = g_ascii_strdown(lexer->at, (gssize)length);
    token->kind = TOKEN_NAME;
    token->text = g_string_chunk_insert_const(lexer->tariff->strings, name);
    lexer->at += length;
    return true;
}

static bool looks_like_date(const char *at) {
    for (const char *shape = "0000-00-00"; *shape; shape++, at++)
        if (*shape == '-' ? *at != '-' : !g_ascii_isdigit(*at))
            return false;
    return true;
}

static bool read_number(Lexer *lexer, Token *token) {
    const char *digits = "0123456789";
    size_t whole = strspn(lexer->at, digits);
    size_t places = lexer->at[whole] == '.' ? strspn(lexer->at + whole + 1, digits) : 0;
    size_t length = whole + (places ? places + 1 : 0);
    if (is_name_part(lexer->at[length]) || lexer->at[length] == '.')
        return tariff_fail(lexer->tariff, lexer->at, lexer->error,
                           "write a number as plain digits, such as 1500 or 12.2, with no unit or exponent");
    if (whole + places > NUMBER_DIGITS_MAX)
        return tariff_fail(lexer->tariff, lexer->at, lexer->error, "a number has at most %d digits",
                           NUMBER_DIGITS_MAX);
    if (looks_like_date(lexer->at))
        return tariff_fail(lexer->tariff, lexer->at, lexer->error, "a date is text: write \"%.10s\"",
                           lexer->at);
    return take(lexer, TOKEN_NUMBER, length, token);
}

static bool read_text(Lexer *lexer, Token *token) {
    const char *opening = lexer->at++;
    size_t length = strcspn(lexer->at, "\"\r\n");
    if (lexer->at[length] != '"')
        return tariff_fail(lexer->tariff, opening, lexer->error,
                           "this text is not closed on its line: end it with a straight double quote (\")");
    if (length > NAME_BYTES_MAX)
        return tariff_fail(lexer->tariff, opening, lexer->error, "a text has at most %d bytes",
                           NAME_BYTES_MAX);
    take(lexer, TOKEN_TEXT, length, token);
    lexer->at++;
    g_autofree char *printable = text_printable(token->text);
    return strcmp(printable, token->text) == 0 ||
           tariff_fail(lexer->tariff, opening, lexer->error, "this text contains a control character");
}

static bool read_symbol(Lexer *lexer, Token *token) {
    const char *at = lexer->at;
    if (strchr("=!<>", at[0]) && at[1] == '=')
        return take(lexer, TOKEN_SYMBOL, 2, token);
    if (strchr("+-*/<>=()[]{},:|", at[0]))
        return take(lexer, TOKEN_SYMBOL, 1, token);
    gunichar character = g_utf8_get_char(at);
    int length = (int)(g_utf8_next_char(at) - at);
    for (size_t i = 0; i < G_N_ELEMENTS(typos); i++)
        if (g_utf8_strchr(typos[i].characters, -1, character))
            return tariff_fail(lexer->tariff, at, lexer->error, "%.*s %s", length, at, typos[i].advice);
    return tariff_fail(lexer->tariff, at, lexer->error,
                       "the character %.*s (U+%04X) has no meaning here: remove it", length, at, character);
}

static bool read_token(Lexer *lexer, Token *token) {
    const char *at = lexer->at;
    if (!*at)
        return take(lexer, TOKEN_END, 0, token);
    if (g_ascii_isdigit(*at) || (*at == '.' && g_ascii_isdigit(at[1])))
        return read_number(lexer, token);
    if (is_name_part(*at))
        return read_name(lexer, token);
    if (*at == '"')
        return read_text(lexer, token);
    return read_symbol(lexer, token);
}

GArray *tokenize(Tariff *tariff, GError **error) {
    Lexer lexer = {tariff, tariff->text, 1, error};
    g_autoptr(GArray) tokens = g_array_new(FALSE, FALSE, sizeof(Token));
    Token token;
    do {
        skip_space(&lexer);
        token = (Token){.source = lexer.at, .line = lexer.line};
        if (!read_token(&lexer, &token))
            return NULL;
        token.source_end = lexer.at;
        g_array_append_val(tokens, token);
    } while (token.kind != TOKEN_END);
    return g_steal_pointer(&tokens);
}
