#include "lib/base/error.h"

#include <string.h>

/* Keeps our kinds above GLib's own error numbers. */
enum {
    KIND_BASE = 86200
};

void error_set(GError **error, ErrorKind kind, const char *code, const char *format, ...) {
    if (!error)
        return;
    va_list arguments;
    va_start(arguments, format);
    GError *made =
        g_error_new_valist(g_quark_from_static_string(code), KIND_BASE + (int)kind, format, arguments);
    va_end(arguments);
    g_propagate_error(error, made);
}

ErrorKind error_kind(const GError *error) {
    return error->code > KIND_BASE ? (ErrorKind)(error->code - KIND_BASE) : ERROR_INTERNAL;
}

const char *error_code(const GError *error) {
    return error->code > KIND_BASE ? g_quark_to_string(error->domain) : "internal";
}

bool error_is(const GError *error, const char *code) {
    return error && strcmp(error_code(error), code) == 0;
}
