#include "lib/base/text.h"

#include <fnmatch.h>
#include <locale.h>
#include <pthread.h>
#include <string.h>

static bool is_unprintable(gunichar character) {
    bool reorders =
        (character >= 0x202a && character <= 0x202e) || (character >= 0x2066 && character <= 0x2069);
    return g_unichar_iscntrl(character) || reorders || character == 0x2028 || character == 0x2029;
}

bool text_is_blank(const char *text) {
    for (const char *at = text; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char_validated(at, -1);
        if (!g_unichar_isspace(character) && g_unichar_type(character) != G_UNICODE_FORMAT)
            return false;
    }
    return true;
}

bool name_check(const char *what, const char *name, GError **error) {
    size_t length = strlen(name);
    if (length == 0 || length > NAME_BYTES_MAX)
        return fail(error, ERROR_INVALID, "bad_name", "%s must have 1 to %d bytes", what, NAME_BYTES_MAX);
    if (text_is_blank(name))
        return fail(error, ERROR_INVALID, "bad_name", "%s is blank", what);
    if (name[0] == ' ' || name[length - 1] == ' ')
        return fail(error, ERROR_INVALID, "bad_name", "%s begins or ends with a space", what);
    if (!g_utf8_validate(name, -1, NULL))
        return fail(error, ERROR_INVALID, "bad_name", "%s is not UTF-8 text", what);
    for (const char *at = name; *at; at = g_utf8_next_char(at))
        if ((*at < ' ' || *at > '~') && is_unprintable(g_utf8_get_char(at)))
            return fail(error, ERROR_INVALID, "bad_name", "%s contains a control character", what);
    return true;
}

char *name_fold(const char *name) {
    if (g_str_is_ascii(name))
        return g_ascii_strdown(name, -1);
    /* An accent may come as a character of its own, and a letter at full width. Some, such as ™, only
     * become capitals by being normalised, and folding can in turn leave text that is not normal. */
    g_autofree char *plain = g_utf8_normalize(name, -1, G_NORMALIZE_NFKC);
    g_autofree char *folded = g_utf8_casefold(plain ? plain : name, -1);
    char *normal = g_utf8_normalize(folded, -1, G_NORMALIZE_NFKC);
    return normal ? normal : g_steal_pointer(&folded);
}

static locale_t utf8_locale;

static void load_utf8_locale(void) {
    utf8_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    g_assert_nonnull(utf8_locale);
}

bool name_matches(const char *name, const char *pattern) {
    if (g_str_is_ascii(name) && g_str_is_ascii(pattern))
        return fnmatch(pattern, name, FNM_CASEFOLD) == 0;
    g_autofree char *folded_name = name_fold(name), *folded_pattern = name_fold(pattern);
    /* Only in a UTF-8 locale does ? match a character, and even there glibc tries bytes next. The two
     * prefixes match as characters alone. */
    g_autofree char *guarded_name = g_strconcat("é/", folded_name, NULL);
    g_autofree char *guarded_pattern = g_strconcat("?/", folded_pattern, NULL);
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_utf8_locale);
    locale_t before = uselocale(utf8_locale);
    bool matches = fnmatch(guarded_pattern, guarded_name, 0) == 0;
    uselocale(before);
    return matches;
}

char *name_in_realm(const char *name, const char *realm) {
    return realm ? g_strconcat(name, "@", realm, NULL) : g_strdup(name);
}

char *name_out_of_realm(const char *name, const char *realm) {
    const char *at = strrchr(name, '@');
    return at && g_strcmp0(at + 1, realm) == 0 ? g_strndup(name, (size_t)(at - name)) : g_strdup(name);
}

bool email_is_plain(const char *text) {
    const char *at = strchr(text, '@');
    return name_check("email", text, NULL) && at && at != text && at[1] && !strchr(at + 1, '@') &&
           !strpbrk(text, " \"(),:;<>[\\]");
}

size_t edit_distance(const char *from, const char *to) {
    size_t length = strlen(to);
    g_autofree size_t *row = g_new(size_t, length + 1);
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (size_t i = 0; from[i]; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t replaced = diagonal + (g_ascii_tolower(from[i]) != g_ascii_tolower(to[j - 1]));
            diagonal = row[j];
            row[j] = MIN(replaced, MIN(row[j], row[j - 1]) + 1);
        }
    }
    return row[length];
}

const char *name_nearest(const char *name, const char *const *candidates) {
    size_t length = strlen(name);
    const char *nearest = NULL;
    size_t least = length / 3 + 2;
    for (; length <= NAME_BYTES_MAX && *candidates; candidates++) {
        size_t distance = edit_distance(name, *candidates);
        if (length >= 3 && g_str_has_prefix(*candidates, name))
            distance = MIN(distance, 2); /* a name cut short */
        if (distance < least) {
            least = distance;
            nearest = *candidates;
        }
    }
    return nearest;
}

bool word_is_among(const char *word, const char *const *words) {
    while (*words && g_ascii_strcasecmp(word, *words) != 0)
        words++;
    return *words;
}

const char *text_after_bom(const char *text) {
    return g_str_has_prefix(text, "\ufeff") ? g_utf8_next_char(text) : text;
}

char *text_printable(const char *text) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *line = g_string_new(NULL);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        g_string_append_unichar(line, is_unprintable(character) ? 0xfffd : character);
    }
    return g_string_free(line, FALSE);
}
