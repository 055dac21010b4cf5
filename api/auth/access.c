#include "api/auth/access.h"

#include "api/auth/sign_in.h"
#include "api/auth/staff.h"
#include "api/frame/managers.h"
#include "api/frame/payer.h"
#include "lib/base/text.h"
#include "lib/ledger/names.h"
#include "sql/api/access.sql.h"

#define SCOPE_OF_EVERYTHING "(,,,)"
#define SCOPE_OF_NOTHING "({},{},,{})"

static const Audience audience_of[] = {[ROLE_ADMIN] = FOR_ADMIN,
                                       [ROLE_READER] = FOR_READER,
                                       [ROLE_INGEST] = FOR_INGEST,
                                       [ROLE_PORTAL] = FOR_MEMBER | FOR_MANAGER,
                                       [ROLE_USER] = FOR_MEMBER | FOR_MANAGER};

static Role role_named(const char *name) {
    for (Role role = ROLE_ADMIN; role <= ROLE_USER; role++)
        if (g_str_equal(name, role_names[role - 1]))
            return role;
    return ROLE_NONE;
}

/* Allot-User narrows a token that sees more to that person's view, so that a portal which was given the wrong
 * kind of token shows nobody too much. */
static bool take_view(Caller *caller, const char *asked, GError **error) {
    if (!asked)
        return caller->role != ROLE_PORTAL || fail(error, ERROR_INVALID, "missing_user",
                                                   "a portal's token needs the header \"Allot-User: NAME\"");
    if (caller->role == ROLE_INGEST || (caller->role == ROLE_USER && !g_str_equal(asked, caller->user)))
        return fail(error, ERROR_FORBIDDEN, "forbidden",
                    "you cannot act for another user: leave out Allot-User");
    if (caller->role != ROLE_USER) {
        caller->role = ROLE_PORTAL;
        caller->user = asked;
    }
    return true;
}

/* For a person who signed in with no token. Staff are also users, on a route that is only for users. */
static Role role_of_person(const Request *request, const char *asked) {
    const Credential *credential = request->credential;
    Role role = staff_role(&request->service->options.staff, credential->user, credential->groups);
    if (role == ROLE_NONE || g_strcmp0(asked, credential->user) == 0)
        return ROLE_USER;
    Audience audience = request->route->audience;
    return !asked && !(audience & audience_of[role]) && audience & audience_of[ROLE_USER] ? ROLE_USER : role;
}

/* ROLE_NONE where the token's own role counts. */
static Role role_of_credential(const Request *request, const char *asked) {
    if (!request->credential->user)
        return ROLE_NONE;
    return request->credential->token_digest ? ROLE_USER : role_of_person(request, asked);
}

static DbRows *keep_rows(Request *request, DbRows *rows) {
    return request_keep(request, rows, db_rows_free);
}

static bool read_caller(Request *request, Role role, const DbRows *row, GError **error) {
    const Credential *credential = request->credential;
    if (credential->token_digest && db_is_null(row, 0, "token"))
        return fail(error, ERROR_UNAUTHENTICATED, "bad_token",
                    "this token is not known, or has been revoked");
    if (db_bool(row, 0, "has_expired"))
        return fail(error, ERROR_UNAUTHENTICATED, "expired_token",
                    "this token has expired: ask for a new one");
    request->caller = (Caller){
        .role = role ? role : role_named(db_text(row, 0, "role")),
        .actor = {db_id(row, 0, "token"), db_id(row, 0, "user_id")},
        .user = role == ROLE_USER ? credential->user : db_text(row, 0, "token_user"),
        .cluster = db_text(row, 0, "cluster"),
        .patterns = db_text(row, 0, "patterns"),
        .scope = SCOPE_OF_NOTHING,
        .is_read_only = g_strcmp0(db_text(row, 0, "role"), "reader") == 0,
    };
    Caller *caller = &request->caller;
    if (!take_view(caller, request_header(request, "allot-user"), error))
        return false;
    caller->person = caller->user ? caller->user : credential->user;
    /* With no token to name beside that user, the journal would not say who acted. */
    if (role && caller->role == ROLE_PORTAL && route_changes_things(request->route))
        return fail(error, ERROR_FORBIDDEN, "forbidden",
                    "you can read as another user, but only a token can act for one");
    return true;
}

static bool check_audience(const Request *request, GError **error) {
    const Caller *caller = &request->caller;
    Audience audience = request->route->audience;
    if (!(audience & audience_of[caller->role]))
        return fail(error, ERROR_FORBIDDEN, "forbidden", "the role %s may not do this",
                    role_names[caller->role - 1]);
    if (caller->is_read_only && route_changes_things(request->route) && !(audience & FOR_READER))
        return fail(error, ERROR_FORBIDDEN, "forbidden", "the role reader may not do this");
    if (request_is_by_manager(request) && !request->service->options.managers_can_edit)
        return fail(error, ERROR_FORBIDDEN, "forbidden",
                    "the role %s may not do this, because managers_can_edit is off: ask an admin",
                    role_names[caller->role - 1]);
    if (caller->patterns && !caller->user && !(audience & FOR_LIMITED))
        return fail(error, ERROR_FORBIDDEN, "forbidden",
                    "a token that is limited to some accounts may not do this");
    const char *cluster = request_path(request, "cluster");
    if (caller->role == ROLE_INGEST && cluster && g_strcmp0(cluster, caller->cluster) != 0)
        return fail(error, ERROR_NOT_FOUND, "unknown_cluster",
                    "there is no such cluster, or this token is for another");
    return true;
}

/* With `may_be_new`, an account that does not exist yet passes, with an id of 0. */
static bool read_account(const Caller *caller, const DbRows *row, const char *name, bool may_be_new,
                         Account *account, GError **error) {
    bool exists = !db_is_null(row, 0, "id");
    bool is_outsider = caller->role == ROLE_INGEST || (caller->user && db_is_null(row, 0, "is_manager"));
    if (!(exists || may_be_new) || !db_bool(row, 0, "is_covered") || is_outsider)
        return fail(error, ERROR_NOT_FOUND, "unknown_account", "there is no account \"%s\"", name);
    *account = (Account){.id = db_id(row, 0, "id"),
                         .version = db_int(row, 0, "version"),
                         .name = db_text(row, 0, "name"),
                         .sees_members = !caller->user || db_bool(row, 0, "is_manager")};
    return true;
}

bool request_find_account(Request *request, const char *name, bool create, Account *account, GError **error) {
    const Caller *caller = &request->caller;
    const DbRows *row = keep_rows(request, db_query(request->db, error, sql_find_account,
                                                    DB_TEXT(request_folded(request, name)),
                                                    DB_TEXT(caller->patterns), DB_ID(caller->actor.user)));
    if (!row || !read_account(caller, row, name, create, account, error))
        return false;
    if (account->id)
        return true;
    account->name = request_keep(request, g_strdup(name), g_free);
    account->is_new = true;
    return name_id(request->db, NAME_ACCOUNT, name, true, &account->id, error);
}

/* Names only a payer that the caller may see. */
static void suggest_payer(Request *request, const char *name, GError **error) {
    g_autoptr(GPtrArray) payers = payers_of(request, name);
    Account payer;
    for (guint i = 0; payers && i < payers->len; i++)
        if (!g_str_equal(payers->pdata[i], name) &&
            request_find_account(request, payers->pdata[i], false, &payer, NULL)) {
            g_clear_error(error);
            error_set(error, ERROR_NOT_FOUND, "unknown_account",
                      "there is no account \"%s\": jobs under that name are billed to \"%s\"", name,
                      payer.name);
            return;
        }
}

static bool check_path_account(Request *request, const DbRows *row, GError **error) {
    const char *name = request_path(request, "account");
    if (!name)
        return true;
    if (read_account(&request->caller, row, name, request->route->flags & ROUTE_MAKES_ACCOUNT,
                     &request->account, error))
        return request->account.sees_members || !request_is_by_manager(request) ||
               manager_refuse_account(request->account.name, error);
    suggest_payer(request, name, error);
    return false;
}

static char *scope_of_account(const Account *account, int32_t user) {
    g_autofree char *ids = g_strdup_printf("{%d}", account->id);
    return account->sees_members ? g_strdup_printf("(%s,%s,,%s)", ids, ids, ids)
                                 : g_strdup_printf("(%s,{},%d,%s)", ids, user, ids);
}

static bool find_scope(Request *request, GError **error) {
    Caller *caller = &request->caller;
    if (caller->role == ROLE_INGEST || request->route->flags & ROUTE_NO_SCOPE)
        return true;
    if (caller_sees_everything(caller)) {
        caller->scope = SCOPE_OF_EVERYTHING;
    } else if (request_path(request, "account")) {
        caller->scope =
            request_keep(request, scope_of_account(&request->account, caller->actor.user), g_free);
    } else if (!caller->user || caller->actor.user) {
        const DbRows *row =
            keep_rows(request, db_query(request->db, error, sql_find_scope, DB_TEXT(caller->patterns),
                                        DB_ID(caller->actor.user)));
        if (!row)
            return false;
        caller->scope = db_text(row, 0, 0);
    }
    return true;
}

/* Signs in once for each request, since some credentials are valid only once. */
static bool find_credential(Request *request, GError **error) {
    if (!request->credential) {
        request->credential = request_keep(request, g_new0(Credential, 1), g_free);
        if (!sign_in(request, request->credential, error))
            return false;
    }
    const char *asked = request_header(request, "allot-user");
    return !asked || name_check("Allot-User", asked, error);
}

static const DbRows *identify(Request *request, const char *user, GError **error) {
    const char *account = request_folded(request, request_path(request, "account"));
    return keep_rows(request,
                     db_query(request->db, error, sql_identify, DB_TEXT(request->credential->token_digest),
                              DB_TEXT(user), DB_TEXT(account)));
}

/* Gives `row`, or a newer one: an account's version must not be older than the clusters' progress, or a reply
 * could claim to include runs that its balance lacks. */
static const DbRows *find_clusters(Request *request, const DbRows *row, const char *user, GError **error) {
    const char *stamp = db_text(row, 0, "clusters_stamp");
    cluster_statuses_unref(request->clusters);
    request->clusters = cluster_statuses_cached(request->service->statuses, stamp);
    if (request->clusters)
        return row;
    request->clusters = cluster_statuses_load(request->service->statuses, request->db, stamp, error);
    return request->clusters ? identify(request, user, error) : NULL;
}

bool access_check(Request *request, GError **error) {
    request->caller.scope = SCOPE_OF_NOTHING;
    if (request->route->audience & FOR_ANYONE)
        return true;
    if (!request_borrow(request, request->service->pool, error) || !find_credential(request, error))
        return false;
    const Credential *credential = request->credential;
    const char *asked = request_header(request, "allot-user");
    Role role = role_of_credential(request, asked);
    const char *user = asked && role != ROLE_USER ? asked : credential->user;
    const DbRows *row = identify(request, user, error);
    if (row && request->route->flags & ROUTE_FRESHNESS)
        row = find_clusters(request, row, user, error);
    if (!row || !read_caller(request, role, row, error))
        return false;
    /* Reads still work where the token's last use cannot be recorded, as on a full disk. */
    if (db_bool(row, 0, "needs_stamp"))
        db_exec(request->db, NULL, sql_stamp_token, DB_INT(request->caller.actor.token));
    return check_audience(request, error) && check_path_account(request, row, error) &&
           find_scope(request, error);
}
