#include "lib/ledger/erasure.h"

#include "lib/ledger/accounts.h"
#include "sql/ledger/erasure.sql.h"

/* Their address and names as whole words. */
static char *pattern_of(const DbRows *person) {
    const char *words[] = {db_text(person, 0, "name"), db_text(person, 0, "email"),
                           db_bool(person, 0, "is_login_unshared") ? db_text(person, 0, "login") : NULL};
    g_autoptr(GString) choices = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        g_autofree char *literal = words[i] ? g_regex_escape_string(words[i], -1) : NULL;
        if (literal)
            g_string_append_printf(choices, "%s%s", choices->len ? "|" : "", literal);
    }
    /* Followed by "@", it begins someone else's name or address. */
    return g_strdup_printf("(?<![[:alnum:]])(?:%s)(?![[:alnum:]@])", choices->str);
}

static bool erase_runs(Db *db, int32_t user, const char *login, Erased *erasure, GError **error) {
    db_queue(db, sql_make_nameless_source_accounts, DB_TEXT(login), DB_TEXT(ERASED_GROUP));
    DbRows *count = db_query(db, error, sql_erase_runs, DB_TEXT(login), DB_TEXT(ERASED_GROUP), DB_INT(user));
    if (!db_rows_take_int(count, &erasure->runs))
        return false;
    return db_exec(db, error, sql_drop_named_source_accounts, DB_TEXT(login));
}

bool person_erase(Db *db, int32_t user, Erased *erasure, GError **error) {
    g_autoptr(DbRows) person = db_query(db, error, sql_person_to_erase, DB_INT(user));
    if (!person || !accounts_lock_found(db, db_query(db, error, sql_capped_accounts, DB_INT(user))) ||
        !erase_runs(db, user, db_text(person, 0, "login"), erasure, error))
        return false;
    g_snprintf(erasure->stand_in, sizeof erasure->stand_in, "(erased %d)", user);
    g_autofree char *pattern = pattern_of(person);
    db_queue(db, sql_erase_person, DB_INT(user), DB_TEXT(erasure->stand_in));
    db_queue(db, sql_allow_redaction);
    db_queue(db, sql_redact_texts, DB_TEXT(pattern), DB_TEXT(erasure->stand_in));
    g_autoptr(DbRows) remains = db_query(db, error, sql_name_remains, DB_TEXT(pattern));
    if (remains)
        g_strlcpy(erasure->remains, db_text(remains, 0, 0), sizeof erasure->remains);
    return remains;
}
