#include "cli/script/options.h"
#include "lib/base/quantity.h"
#include "lib/base/resources.h"
#include "lib/base/text.h"

#include <inttypes.h>
#include <string.h>

enum {
    NOTES_MAX = 50,
    ARRAY_INDEX_MAX = 4 * 1000 * 1000, /* Slurm's highest */
};

void script_note(JobScript *script, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *note = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (script->notes->len < NOTES_MAX &&
        !g_ptr_array_find_with_equal_func(script->notes, note, g_str_equal, NULL))
        g_ptr_array_add(script->notes, g_steal_pointer(&note));
}

static const char *take_range(const char *text, int64_t *first, int64_t *last, int64_t *step) {
    *step = 1;
    text = digits_take(text, first);
    if (!text)
        return NULL;
    *last = *first;
    if (*text == '-' && (text = digits_take(text + 1, last)) && *text == ':')
        text = digits_take(text + 1, step);
    return text && *first <= *last && *last <= ARRAY_INDEX_MAX && *step > 0 ? text : NULL;
}

bool script_nodes_parse(const char *text, int64_t *least, int64_t *most) {
    *least = ARRAY_INDEX_MAX;
    *most = 0;
    for (int64_t first, last, step; (text = take_range(text, &first, &last, &step)); text++) {
        *least = MIN(*least, first);
        *most = MAX(*most, last - (last - first) % step);
        if (*text != ',')
            return !*text && *least > 0;
    }
    return false;
}

bool script_array_parse(const char *text, int64_t *count) {
    g_autofree bool *is_seen = count ? g_new0(bool, ARRAY_INDEX_MAX + 1) : NULL;
    int64_t listed = 0, distinct = 0, first, last, step;
    for (text += *text == '[';; text++) {
        text = take_range(text, &first, &last, &step);
        if (!text || (listed += (last - first) / step + 1) > ARRAY_INDEX_MAX + 1)
            return false;
        for (int64_t index = first; is_seen && index <= last; index += step) {
            distinct += !is_seen[index];
            is_seen[index] = true;
        }
        if (*text != ',')
            break;
    }
    if (count)
        *count = distinct;
    text += *text == ']';
    return !*text || (*text == '%' && (text = digits_take(text + 1, &step)) && !*text);
}

/* Cuts the count, which is 1 where there is none, off "gpu:h100:2" or "gpu:h100=2". */
static bool cut_count(char *item, int64_t *count) {
    char *colon = strrchr(item, strchr(item, '=') ? '=' : ':');
    Quantity quantity;
    const char *end = colon ? quantity_take(colon + 1, &quantity) : NULL;
    *count = 1;
    if (end && (!*end ||
                (quantity.unit != UNIT_UNSTATED && word_is_among(end, (const char *[]){"b", "ib", NULL})))) {
        *colon = '\0';
        if (quantity.divisor != 1 || !quantity_in(quantity, UNIT_ONE, UNIT_ONE, count))
            return false;
    }
    return g_regex_match_simple("^(\\w+/)?[\\w.+@-]+(:\\w[\\w.+-]*)?$", item, G_REGEX_RAW, 0);
}

char *script_tres_parse(const char *text, const char *prefix) {
    if (!*text || g_ascii_strcasecmp(text, "none") == 0)
        return g_strdup("");
    g_autoptr(GString) list = g_string_new(NULL);
    g_auto(GStrv) items = g_strsplit(text, ",", TRES_ITEMS_MAX);
    for (char **given = items; *given; given++) {
        if (!**given)
            continue;
        bool says_gres = g_str_has_prefix(*given, "gres:") || g_str_has_prefix(*given, "gres/");
        g_autofree char *item = g_strconcat(says_gres ? "gres/" : prefix, *given + (says_gres ? 5 : 0), NULL);
        int64_t count;
        if (!cut_count(item, &count))
            return NULL;
        g_string_append_printf(list, ",%s=%" PRId64, item, count);
    }
    return list->len ? g_strdup(list->str + 1) : NULL;
}
