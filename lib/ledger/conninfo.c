#include "lib/ledger/conninfo.h"

#include <glib.h>
#include <libpq-fe.h>

static bool matches(const char *pattern, const char *text) {
    return g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
}

bool conninfo_is_sound(const char *conninfo) {
    if (matches("^[\\w.-]+$", conninfo)) /* a database's bare name */
        return true;
    /* libpq ends a URI's password at the first @ or /, wherever the host was meant to begin. */
    if (matches("^postgres(ql)?://[^@/?]*:[^@/]*[@/][^?]*@", conninfo))
        return false;
    PQconninfoOption *options = PQconninfoParse(conninfo, NULL);
    bool is_read = options;
    PQconninfoFree(options);
    return is_read;
}
