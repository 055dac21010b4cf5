#include "lib/db/conninfo.h"

#include "lib/db/options.h"

#include <unistd.h>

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

char *conninfo_missing_authority(const char *conninfo) {
    DbOptions options = db_options(conninfo, (DbHosts){0}, NULL);
    g_autoptr(PQconninfoOption) resolved = db_options_resolve(options);
    if (!options.leaves_host || !resolved || !g_str_has_prefix(db_option(resolved, "sslmode"), "verify") ||
        *db_option(resolved, "sslrootcert"))
        return NULL;
    g_autofree char *usual = g_build_filename(g_get_home_dir(), ".postgresql", "root.crt", NULL);
    return access(usual, R_OK) == 0 ? NULL : g_steal_pointer(&usual);
}
