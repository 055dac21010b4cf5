#include "cli/script/options.h"
#include "lib/base/quantity.h"
#include "lib/records/tres.h"

#include <inttypes.h>
#include <string.h>

enum {
    NOTES_MAX = 50,
    COUNT_MAX = 1000 * 1000 * 1000,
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

/* Gives how many numbers there were, or 0. */
static int take_clock(const char *text, int64_t *total) {
    *total = 0;
    for (int parts = 1; parts <= 3; parts++, text++) {
        int64_t part;
        text = digits_take(text, &part);
        if (!text || part > COUNT_MAX)
            break;
        *total = *total * 60 + part;
        if (*text != ':')
            return *text ? 0 : parts;
    }
    return 0;
}

bool script_clock_parse(const char *text, int64_t *seconds) {
    return take_clock(text, seconds) > 0;
}

/* After days the first number is hours; a lone number is minutes. Slurm rounds up to a minute. */
bool script_time_parse(const char *text, int64_t *seconds) {
    int64_t days = *seconds = 0;
    if (!g_ascii_strcasecmp(text, "infinite") || !g_ascii_strcasecmp(text, "unlimited") ||
        !strcmp(text, "-1"))
        return true;
    const char *dash = strchr(text, '-');
    if (dash && (digits_take(text, &days) != dash || days > COUNT_MAX))
        return false;
    int parts = take_clock(dash ? dash + 1 : text, seconds);
    *seconds *= parts == 1 ? (dash ? 3600 : 60) : parts == 2 && dash ? 60 : 1;
    *seconds = (days * SECONDS_PER_DAY + *seconds + 59) / 60 * 60;
    return parts > 0;
}

bool script_count_parse(const char *text, int64_t *count) {
    const char *end = digits_take(text, count);
    return end && !*end && *count >= 1 && *count <= COUNT_MAX;
}

/* Slurm counts whole MiB, and takes no fraction. */
bool script_memory_parse(const char *text, int64_t *kib) {
    Quantity quantity;
    const char *end = strchr(text, '.') ? NULL : quantity_take(text, &quantity);
    if (!end || !quantity_in(quantity, UNIT_MEGA, UNIT_KILO, kib))
        return false;
    *kib = (*kib + KIB_PER_MIB - 1) / KIB_PER_MIB * KIB_PER_MIB;
    return !*end || (quantity.unit != UNIT_UNSTATED && g_ascii_strcasecmp(end, "b") == 0);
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
    if (end && !*end) {
        *colon = '\0';
        if (quantity.divisor != 1 || !quantity_in(quantity, UNIT_ONE, UNIT_ONE, count))
            return false;
    }
    return g_regex_match_simple("^(\\w+/)?[\\w.+@-]+(:\\w[\\w.+-]*)?$", item, G_REGEX_RAW, 0);
}

char *script_tres_parse(const char *text, const char *prefix) {
    if (g_ascii_strcasecmp(text, "none") == 0)
        return g_strdup("");
    g_autoptr(GString) list = g_string_new(NULL);
    g_auto(GStrv) items = g_strsplit(text, ",", TRES_ITEMS_MAX);
    for (char **given = items; *given; given++) {
        bool says_gres = g_str_has_prefix(*given, "gres:") || g_str_has_prefix(*given, "gres/");
        g_autofree char *item = g_strconcat(says_gres ? "gres/" : prefix, *given + (says_gres ? 5 : 0), NULL);
        int64_t count;
        if (!cut_count(item, &count))
            return NULL;
        g_string_append_printf(list, ",%s=%" PRId64, item, count);
    }
    return list->len ? g_strdup(list->str + 1) : NULL;
}
