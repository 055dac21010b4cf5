#include "lib/base/resources.h"

#include "lib/base/quantity.h"

#include <math.h>
#include <string.h>

bool tres_next(const char **list, TresItem *item) {
    const char *equals = *list ? strchr(*list, '=') : NULL;
    if (!equals)
        return false;
    int64_t count = equals[1] == '?' ? RUN_ABSENT : MAX(g_ascii_strtoll(equals + 1, NULL, 10), 0);
    *item = (TresItem){*list, (size_t)(equals - *list), count};
    const char *comma = strchr(equals, ',');
    *list = comma ? comma + 1 : NULL;
    return true;
}

int64_t tres_count(const char *list, const char *name) {
    int64_t count = 0;
    for (TresItem item; tres_next(&list, &item);)
        if (*item.name == '*' || (item.length == strlen(name) && g_str_has_prefix(item.name, name)))
            count = item.count; /* the * comes first */
    return count;
}

bool chunk_next(const char **at, Chunk *chunk) {
    if (!*at || !**at)
        return false;
    *chunk = (Chunk){*at, strchrnul(*at, '+')};
    const char *after = digits_take(*at, &chunk->times);
    if (!after || (after != chunk->to && *after != ':'))
        chunk->times = 1;
    *at = chunk->to + (*chunk->to != '\0');
    return true;
}

const char *chunk_find(Chunk chunk, const char *name) {
    size_t length = strlen(name);
    for (const char *at = chunk.from; at + length < chunk.to; at += strcspn(at, ":+") + 1)
        if (at[length] == '=' && g_ascii_strncasecmp(at, name, length) == 0)
            return at + length + 1;
    return NULL;
}

char *chunk_value(const char *value) {
    size_t length = strcspn(value, ":+");
    bool is_quoted = length >= 2 && strchr("\"'", *value) && value[length - 1] == *value;
    return is_quoted ? g_strndup(value + 1, length - 2) : g_strndup(value, length);
}

static const char *find_value(char **words, const char *name) {
    size_t length = strlen(name);
    for (; words && *words; words++)
        if (g_ascii_strncasecmp(*words, name, length) == 0 && (*words)[length] == '=')
            return *words + length + 1;
    return NULL;
}

typedef bool ValueVisitor(const char *value, int64_t chunks, void *result);

static bool visit_values(const char *list, const char *name, ValueVisitor *visit, void *result) {
    g_auto(GStrv) words = NULL;
    if (*list && !g_shell_parse_argv(list, NULL, &words, NULL))
        return false;
    const char *own = find_value(words, name), *chunks = find_value(words, "select");
    if (own)
        return !g_str_equal(own, "?") && visit(own, 1, result);
    if (!chunks)
        chunks = find_value(words, "nodes");
    if (g_strcmp0(chunks, "?") == 0)
        return false;
    for (Chunk chunk; chunk_next(&chunks, &chunk);) {
        const char *value = chunk_find(chunk, name);
        g_autofree char *text = value ? chunk_value(value) : NULL;
        if (text && !visit(text, chunk.times, result))
            return false;
    }
    return true;
}

static bool add_text(const char *value, int64_t chunks G_GNUC_UNUSED, void *result) {
    GString *text = result;
    const char *plus = strrchr(text->str, '+');
    if (!g_str_equal(plus ? plus + 1 : text->str, value))
        g_string_append(g_string_append(text, text->len ? "+" : ""), value);
    return true;
}

bool pbs_resource_text(const char *list, const char *name, GString *text) {
    return visit_values(list, name, add_text, text);
}

/* NAN for text that is no number. */
static double number_of(const char *text) {
    char *end;
    double decimal = g_ascii_strtod(text, &end);
    if (*text && !*end)
        return decimal;
    if (g_ascii_strcasecmp(text, "true") == 0 || g_ascii_strcasecmp(text, "false") == 0)
        return g_ascii_tolower(*text) == 't';
    int64_t whole;
    if (duration_parse(text, &whole))
        return (double)whole;
    const char *rest = size_take(text, &whole);
    return rest && !*rest ? (double)whole / KIB_PER_MIB : NAN;
}

static bool add_number(const char *value, int64_t chunks, void *result) {
    int64_t *sum = result, term;
    double scaled = number_of(value) * PBS_RESOURCE_ONE;
    if (!(fabs(scaled) < 0x1p63) || __builtin_mul_overflow(llround(scaled), chunks, &term))
        return false;
    return !__builtin_add_overflow(*sum, term, sum);
}

bool pbs_resource_sum(const char *list, const char *name, int64_t *sum) {
    *sum = 0;
    return visit_values(list, name, add_number, sum);
}
