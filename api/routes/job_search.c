#include "api/routes/job_search.h"

#include <string.h>

bool job_search_id(const Request *request, JobId *job, GError **error) {
    const char *text = field_text(request->query, "job");
    *job = text ? job_id_parse_filter(text) : 0;
    if (text && !*job)
        return fail(error, ERROR_INVALID, "bad_field",
                    "job must be an id such as 12, 5_1, 13+1 or 301[2], not \"%s\"", text);
    return true;
}

static void append_like_literal(GString *pattern, gunichar letter) {
    if (letter == '%' || letter == '_' || letter == '\\')
        g_string_append_c(pattern, '\\');
    g_string_append_unichar(pattern, letter);
}

/* The "]" that ends the set at `at`, or NULL. As in a shell, a "]" that comes first is a member. */
static const gunichar *set_end(const gunichar *at) {
    if (*at++ != '[')
        return NULL;
    at += *at == '!' || *at == '^';
    for (const gunichar *end = at; *end; end++)
        if (*end == ']' && end > at)
            return end;
    return NULL;
}

/* Characters go in by number, so that none has a meaning in the regular expression. */
static void append_set(GString *regex, const gunichar *at, const gunichar *end) {
    bool is_negated = at[1] == '!' || at[1] == '^';
    g_string_append(regex, is_negated ? "[^" : "[");
    for (at += 1 + is_negated; at < end; at++) {
        g_string_append_printf(regex, "\\U%08x", *at);
        if (at + 2 < end && at[1] == '-' && at[0] <= at[2]) {
            at += 2;
            g_string_append_printf(regex, "-\\U%08x", *at);
        }
    }
    g_string_append_c(regex, ']');
}

/* Gives whether the glob has a set. */
static bool translate_glob(const gunichar *at, GString *like, GString *regex) {
    bool has_set = false;
    for (; *at; at++) {
        const gunichar *end = set_end(at);
        if (end) {
            g_string_append_c(like, '_');
            append_set(regex, at, end);
            has_set = true;
            at = end;
        } else if (*at == '*' || *at == '?') {
            g_string_append_c(like, *at == '*' ? '%' : '_');
            g_string_append(regex, *at == '*' ? ".*" : ".");
        } else {
            append_like_literal(like, *at);
            g_string_append_printf(regex, "\\U%08x", *at);
        }
    }
    return has_set;
}

static const char *kept_text(Request *request, GString *text) {
    return request_keep(request, g_string_free(text, FALSE), g_free);
}

NameSearch job_search_name(Request *request) {
    const char *text = field_text(request->query, "search");
    if (!text)
        return (NameSearch){0};
    g_autofree gunichar *letters = g_utf8_to_ucs4_fast(text, -1, NULL);
    GString *part = g_string_new("%"), *like = g_string_new(NULL), *regex = g_string_new("^");
    for (gunichar *at = letters; *at; at++) {
        *at = g_unichar_tolower(*at);
        append_like_literal(part, *at);
    }
    bool has_set = translate_glob(letters, like, regex);
    NameSearch search = {kept_text(request, g_string_append_c(part, '%')), kept_text(request, like),
                         kept_text(request, g_string_append_c(regex, '$'))};
    if (!has_set)
        search.regex = NULL;
    if (!has_set && !strpbrk(text, "*?"))
        search.glob = NULL;
    return search;
}
