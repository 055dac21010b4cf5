#include "api/auth/staff.h"

#include "lib/base/text.h"

#include <string.h>

static bool add_entries(GString *list, const char *part, GError **error) {
    g_auto(GStrv) words = NULL;
    if (!g_shell_parse_argv(part, NULL, &words, NULL))
        return fail(error, ERROR_INVALID, "bad_setting", "a quote is not closed in %s", part);
    for (char **word = words; *word; word++) {
        /* The second word of a group's name must not make a user of that name an admin. */
        if (word > words && word[-1][0] == '@' && **word != '@')
            return fail(error, ERROR_INVALID, "bad_setting",
                        "put a comma between %s and %s, or quotes around them if they are one group's name",
                        word[-1], *word);
        if (!name_check("a user or group", *word + (**word == '@'), error))
            return false;
        g_string_append_printf(list, "%s,", *word);
    }
    return true;
}

const char *staff_parse(const char *text, GError **error) {
    g_autoptr(GString) list = g_string_new(",");
    g_auto(GStrv) parts = g_strsplit_set(text ? text : "", ",;", -1);
    for (char **part = parts; *part; part++)
        if (!text_is_blank(*part) && !add_entries(list, *part, error))
            return NULL;
    return g_intern_string(list->str);
}

static bool lists(const char *list, const char *mark, const char *name) {
    g_autofree char *entry = g_strconcat(",", mark, name, ",", NULL);
    return !strchr(name, ',') && strstr(list, entry);
}

bool staff_names_group(const Staff *staff, const char *group) {
    return lists(staff->admins, "@", group) || lists(staff->readers, "@", group);
}

static bool lists_person(const char *list, const char *user, char **groups) {
    for (char **group = groups; *group; group++)
        if (lists(list, "@", *group))
            return true;
    return *user != '@' && lists(list, "", user);
}

Role staff_role(const Staff *staff, const char *user, const char *groups) {
    g_auto(GStrv) names = g_strsplit(groups ? groups : "", ",", -1);
    if (lists_person(staff->admins, user, names))
        return ROLE_ADMIN;
    return lists_person(staff->readers, user, names) ? ROLE_READER : ROLE_NONE;
}
