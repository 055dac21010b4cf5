#include "lib/ledger/listed_users.h"

#include "lib/base/text.h"

bool names_want_listed_user(Names *names, Db *db, const char *name, const char *realm, const Name **user,
                            GError **error) {
    *user = names_want_user(names, name, realm, 0);
    if (!*user || !names_is_erased(names, (*user)->id))
        return true;
    g_autofree char *in_realm = name_in_realm(name, realm);
    int32_t namesake;
    if (!names_find(names, db, NAME_USER, in_realm, &namesake, error))
        return false;
    *user = namesake ? names_want(names, NAME_USER, in_realm) : NULL;
    return true;
}
