#include "cli/frame/target.h"

#include <string.h>

GString *target_new(const char *path, ...) {
    GString *target = g_string_new(NULL);
    va_list values;
    va_start(values, path);
    for (const char *slot; (slot = strstr(path, "%s")); path = slot + 2) {
        g_string_append_len(target, path, slot - path);
        g_string_append_uri_escaped(target, va_arg(values, const char *), NULL, FALSE);
    }
    va_end(values);
    return g_string_append(target, path);
}

void target_add(GString *target, const char *name, const char *value) {
    if (!value)
        return;
    g_string_append_printf(target, "%c%s=", strchr(target->str, '?') ? '&' : '?', name);
    g_string_append_uri_escaped(target, value, NULL, FALSE);
}
