#include "lib/allocation/hostlist.h"

#include "lib/base/quantity.h"
#include "lib/base/text.h"

#include <inttypes.h>
#include <string.h>

enum {
    DIGITS_MAX = 18,
    BRACKETS_MAX = 8, /* in one name */
};

/* Adds the hosts that `name` expands to. `listed` counts repeats too, so that they cannot take unbounded
 * time. */
static bool add_names(GHashTable *names, const char *name, int *listed) {
    const char *open = strchr(name, '['), *close = strchr(name, ']');
    if (!open || !close || close < open) {
        g_hash_table_add(names, g_strdup(name));
        return !open && !close && ++*listed <= HOSTLIST_NAMES_MAX;
    }
    for (const char *at = open; at != close;) {
        int64_t first, last;
        const char *digits = at + 1;
        if (!(at = digits_take(digits, &first)))
            return false;
        int width = (int)(at - digits);
        last = first;
        if (*at == '-')
            at = digits_take(at + 1, &last);
        if (!at || width > DIGITS_MAX || last < first || (*at != ',' && at != close))
            return false;
        for (; first <= last; first++) {
            g_autofree char *one =
                g_strdup_printf("%.*s%0*" PRId64 "%s", (int)(open - name), name, width, first, close + 1);
            if (!add_names(names, one, listed))
                return false;
        }
    }
    return true;
}

GHashTable *hostlist_expand(const char *list) {
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    int listed = 0;
    for (const char *at = list; *at; at += *at != '\0') {
        const char *start = at;
        size_t bytes = 0; /* outside brackets */
        int brackets = 0;
        for (; *at && *at != ',' && *at != ' '; at++, bytes++)
            if (*at == '[' && (++brackets > BRACKETS_MAX || !(at = strchr(at, ']'))))
                return NULL;
        g_autofree char *name = g_strndup(start, (size_t)(at - start));
        if (bytes > NAME_BYTES_MAX || (*name && !add_names(names, name, &listed)))
            return NULL;
    }
    return g_steal_pointer(&names);
}
