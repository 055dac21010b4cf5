/* A person's e-mail address, and their erasure. */
#include "api/routes/users.h"

#include "api/routes/notices.h"
#include "lib/base/text.h"
#include "lib/db/locks.h"
#include "lib/ledger/erasure.h"
#include "lib/ledger/names.h"
#include "sql/api/members.sql.h"

bool user_find(Request *request, const char *name, bool create, int32_t *user, GError **error) {
    *user = 0;
    if (!name)
        return true;
    lock_shared(request->db, LOCK_NAMES, 0);
    g_autoptr(DbRows) known = db_query(request->db, error, sql_find_person, DB_TEXT(name));
    if (!known)
        return false;
    if (db_count(known) == 0 && create)
        return name_id(request->db, NAME_USER, name, true, user, error);
    if (db_count(known) == 0 || db_bool(known, 0, 1))
        return fail(error, ERROR_NOT_FOUND, "unknown_user", "there is no user \"%s\"", name);
    *user = db_id(known, 0, 0);
    return true;
}

static json_t *edit_user(Request *request, GError **error) {
    const char *email = field_text(request->body, "email");
    int32_t user;
    if (email && !email_is_plain(email))
        return fail_null(error, ERROR_INVALID, "bad_field",
                         "email must be one address, such as ada@example.org");
    if (!user_find(request, request_path(request, "user"), false, &user, error))
        return NULL;
    db_queue(request->db, sql_set_email, DB_INT(user), DB_TEXT(email));
    return reply_with_entry(request, "email", json_pack("{si}", "user_id", user),
                            json_pack("{ss ss?}", "user", request_path(request, "user"), "email", email),
                            error);
}

/* The entry comes first, since its reason may name them too. */
static json_t *erase_user(Request *request, GError **error) {
    int32_t user;
    names_lock_for_change(request->db);
    if (!user_find(request, request_path(request, "user"), false, &user, error))
        return NULL;
    g_autoptr(json_t) reply =
        reply_with_entry(request, "erasure", json_pack("{si}", "user_id", user), json_object(), error);
    Erased erased;
    if (!reply || !person_erase(request->db, user, &erased, error))
        return NULL;
    json_t *notices = json_array();
    if (*erased.remains)
        notice_add(notices, "name_remains", "the name also appears in these, which are not erased: %s",
                   erased.remains);
    json_object_update_new(reply, json_pack("{ss sI so}", "user", erased.stand_in, "runs",
                                            (json_int_t)erased.runs, "notices", notices));
    return g_steal_pointer(&reply);
}

const Route user_routes[] = {
    {"PATCH", "/v1/users/{user}", FOR_ADMIN, edit_user,
     .body = FIELDS({"email", FIELD_NAME, FIELD_REQUIRED | FIELD_NULLABLE}, OPTIONAL_REASON)},
    {"POST", "/v1/users/{user}/erase", FOR_ADMIN, erase_user, ROUTE_BULK, .body = FIELDS(REASON_FIELD)},
    {0},
};
