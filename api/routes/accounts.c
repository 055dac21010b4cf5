/* Accounts: their details, their state, their names, and merging two. */
#include "lib/ledger/accounts.h"

#include "api/frame/managers.h"
#include "api/routes/provisioning.h"
#include "api/routes/sub_accounts.h"
#include "api/routes/terms.h"
#include "api/routes/tree_changes.h"
#include "lib/db/locks.h"
#include "lib/ledger/billing/terms.h"
#include "lib/ledger/merge.h"
#include "lib/ledger/names.h"
#include "lib/ledger/tree.h"
#include "sql/api/accounts.sql.h"

static DbRows *find_accounts(Request *request, const Page *page, int32_t id, const json_t *filters,
                             GError **error) {
    return db_query(request->db, error, sql_list_accounts, DB_SCOPE(request), DB_PAGE(page), DB_ID(id),
                    DB_FIELD(filters, "search"), DB_FIELD(filters, "state"), DB_FIELD(filters, "tag"),
                    DB_ID(id && !request->caller.patterns ? request->caller.actor.user : 0));
}

static json_t *account_json(Request *request, int32_t id, GError **error) {
    json_t *account = row_or_not_found(find_accounts(request, &(Page){0}, id, NULL, error), error, "account");
    if (account)
        reply_set_revision(request, json_get_integer(account, "revision"));
    return account;
}

static json_t *get_account(Request *request, GError **error) {
    g_autoptr(json_t) account = account_json(request, request->account.id, error);
    if (!account ||
        json_object_set_new(account, "may", rights_json(request, request->account.id, error)) != 0)
        return NULL;
    return g_steal_pointer(&account);
}

static json_t *list_accounts(Request *request, Page *page, GError **error) {
    return page_of_rows(page, find_accounts(request, page, 0, request->query, error));
}

/* Locks the path's account, checks If-Match, and gives its revision, state and name. */
static DbRows *begin_change(Request *request, GError **error) {
    if (!write_lock(request, request->account.id, NULL, error))
        return NULL;
    g_autoptr(DbRows) row = db_query(request->db, error, sql_account_revision, DB_INT(request->account.id));
    return row && request_check_revision(request, db_int(row, 0, "revision"), error) ? g_steal_pointer(&row)
                                                                                     : NULL;
}

static json_t *end_change(Request *request, const char *kind, json_t *detail, GError **error) {
    return reply_with_entry(request, kind, detail, account_json(request, request->account.id, error), error);
}

/* A contact is a person, whom the journal must not name. */
static json_t *without_contact(json_t *details) {
    if (field_text(details, "contact"))
        json_object_set_new(details, "contact", json_true());
    return details;
}

/* Applies `changes` to the locked account, and journals them with the values that they replace. */
static json_t *write_details(Request *request, const char *kind, json_t *changes, GError **error) {
    g_autoptr(json_t) account = account_json(request, request->account.id, error);
    g_autoptr(json_t) notices = json_array();
    g_autoptr(json_t) detail = without_contact(json_copy(changes));
    if (!account || !change_tree(request, request->account.is_new ? NULL : detail, notices, error))
        return NULL;
    account_edit(request->db, request->account.id, changes);
    if (!request->account.is_new) {
        json_t *before = json_copy(changes);
        json_object_del(before, "parent_follows_slurm");
        json_object_update_existing(before, account);
        json_object_set_new(detail, "before", without_contact(before));
    }
    json_t *reply = end_change(request, kind, json_incref(detail), error);
    if (reply)
        json_object_set(reply, "notices", notices);
    return reply;
}

static json_t *changes_of(const Request *request) {
    json_t *changes = json_copy(request->body);
    json_object_del(changes, "reason");
    json_object_del(changes, "account");
    json_object_del(changes, "budget");
    json_object_del(changes, "members");
    return changes;
}

static bool make_account(Request *request, GError **error) {
    if (request_is_by_manager(request))
        return sub_account_make(request, error);
    if (!request_find_account(request, field_text(request->body, "account"), true, &request->account, error))
        return false;
    return request->account.is_new ||
           fail(error, ERROR_CONFLICT, "name_taken",
                "that name already belongs to the account %s: edit that account, or choose another name",
                request->account.name);
}

static json_t *create_account(Request *request, GError **error) {
    g_autoptr(json_t) changes = changes_of(request);
    /* With these, only one of two requests for the same name finds it free. */
    lock_shared(request->db, LOCK_NAMES, 0);
    lock_exclusive(request->db, LOCK_TREE, 0);
    if (!make_account(request, error) || !write_lock(request, request->account.id, NULL, error))
        return NULL;
    g_autoptr(json_t) reply = write_details(request, "account_created", changes, error);
    if (!reply || !notice_bad_slurm_name(json_object_get(reply, "notices"), request, error))
        return NULL;
    return sub_account_fill(request, reply, error) ? g_steal_pointer(&reply) : NULL;
}

/* Terms have an entry of their own, which can be undone. */
static bool write_terms(Request *request, json_t *terms, json_t *reply, GError **error) {
    int64_t entry = terms_write(request, terms, error);
    json_t *account = entry ? account_json(request, request->account.id, error) : NULL;
    if (!account)
        return false;
    json_object_update_new(reply, account);
    json_object_set_new(reply, "entry", json_integer(entry));
    return true;
}

static json_t *edit_account(Request *request, GError **error) {
    g_autoptr(json_t) changes = changes_of(request);
    g_autoptr(json_t) terms = terms_take(request, changes, error);
    if (!terms)
        return NULL;
    if (json_object_size(changes) + json_object_size(terms) == 0)
        return fail_null(error, ERROR_INVALID, "missing_field",
                         "nothing to change: give title, contact, tags, outside_id, parent, "
                         "includes_children or price_list");
    if (changes_tree(changes))
        lock_exclusive(request->db, LOCK_TREE, 0);
    g_autoptr(DbRows) before = begin_change(request, error);
    if (!before)
        return NULL;
    g_autoptr(json_t) reply =
        json_object_size(changes) > 0 ? write_details(request, "account", changes, error) : json_object();
    if (!reply || (json_object_size(terms) > 0 && !write_terms(request, terms, reply, error)))
        return NULL;
    if (changes_tree(changes) && !terms_check_branch(request->db, request->account.id, request->today, error))
        return NULL;
    return g_steal_pointer(&reply);
}

static json_t *set_state(Request *request, const char *kind, const char *state, GError **error) {
    g_autoptr(DbRows) before = begin_change(request, error);
    if (!before)
        return NULL;
    const char *was = db_text(before, 0, "state");
    if (g_str_equal(was, state))
        return fail_null(error, ERROR_CONFLICT, "same_state", "%s is already %s", request->account.name,
                         state);
    account_set_state(request->db, request->account.id, state);
    return end_change(request, kind, json_pack("{ss ss}", "state", state, "was", was), error);
}

static json_t *suspend_account(Request *request, GError **error) {
    return set_state(request, "suspend", "suspended", error);
}

static json_t *close_account(Request *request, GError **error) {
    g_autoptr(json_t) reply = set_state(request, "close", "closed", error);
    if (!reply)
        return NULL;
    json_t *notices = json_array();
    json_object_set_new(reply, "notices", notices);
    return notice_removed_associations(notices, request, error) ? g_steal_pointer(&reply) : NULL;
}

static json_t *reopen_account(Request *request, GError **error) {
    return set_state(request, "reopen", "open", error);
}

static json_t *rename_account(Request *request, GError **error) {
    const char *name = field_text(request->body, "name");
    names_lock_for_change(request->db);
    g_autoptr(DbRows) before = begin_change(request, error);
    if (!before || !account_rename(request->db, request->account.id, name, error))
        return NULL;
    return end_change(request, "rename",
                      json_pack("{ss ss}", "name", name, "was", db_text(before, 0, "name")), error);
}

static json_t *merge_account(Request *request, GError **error) {
    Account gone = request->account, taker;
    names_lock_for_change(request->db);
    lock_exclusive(request->db, LOCK_TREE, 0);
    if (!request_find_account(request, field_text(request->body, "to_account"), false, &taker, error))
        return NULL;
    if (taker.id == gone.id)
        return fail_null(error, ERROR_CONFLICT, "same_account", "both names already belong to the account %s",
                         taker.name);
    Merge merge = {gone.id, taker.id, request_act(request), request->today};
    if (!write_lock_pools(request, (PoolToLock[]){{gone.id}, {taker.id}}, 2, error) ||
        !lock_paths(request, gone.id, taker.id, error) || !db_rows_drop(begin_change(request, error)))
        return NULL;
    g_autoptr(DbTable) real = tree_real_grants(request->db, gone.id, taker.id, request->today, error);
    g_autoptr(json_t) notices = json_array();
    if (!real || !accounts_merge(request->db, &merge, error) ||
        !notice_new_budgets(notices, request, real, error))
        return NULL;
    if (merge.dropped_budgets > 0)
        notice_add(notices, "budgets_dropped",
                   "the budgets of %s are revoked, so that they add no hours to %s", gone.name, taker.name);
    if (merge.has_dropped_rights)
        notice_add(notices, "rights_dropped",
                   "the caps of %s are removed, and its managers become only members of %s", gone.name,
                   taker.name);
    if (merge.has_terms)
        notice_add(notices, "terms_apply",
                   "one set of billing terms now applies to both accounts, and their grants are one "
                   "allowance, so the next "
                   "invoice may have adjustments. See allot terms %s and allot bill %s",
                   taker.name, taker.name);
    request->account = taker;
    g_autoptr(json_t) detail = json_pack("{ss sI}", "merged", gone.name, "runs", (json_int_t)merge.runs);
    json_t *reply = end_change(request, "merge", json_incref(detail), error);
    if (!reply)
        return NULL;
    json_object_update(reply, detail);
    json_object_set(reply, "notices", notices);
    return reply;
}

static const Field filters[] = {
    {"search", FIELD_TEXT},
    {"state", FIELD_CHOICE, CHOICES("open", "suspended", "closed")},
    {"tag", FIELD_NAME},
    {0},
};

#define DETAIL_FIELDS                                                                                        \
    {"title", FIELD_TEXT, FIELD_NULLABLE}, {"contact", FIELD_TEXT, FIELD_NULLABLE},                          \
        {"tags", FIELD_NAME, FIELD_LIST}, {"outside_id", FIELD_NAME, FIELD_NULLABLE},                        \
        {"parent", FIELD_NAME, FIELD_NULLABLE}, {"parent_from", FIELD_DAY},                                  \
        {"includes_children", FIELD_BOOL}, OPTIONAL_REASON

static const Field reason[] = {OPTIONAL_REASON, {0}};

const Route account_routes[] = {
    {"GET", "/v1/accounts", FOR_VIEWERS, .list = list_accounts, .query = filters},
    {"POST", "/v1/accounts", FOR_ADMIN | FOR_LIMITED | FOR_MANAGER, create_account, .status = 201,
     .body = FIELDS({"account", FIELD_NAME, FIELD_REQUIRED}, SUB_ACCOUNT_FIELDS, DETAIL_FIELDS)},
    {"GET", "/v1/accounts/{account}", FOR_VIEWERS, get_account},
    {"PATCH", "/v1/accounts/{account}", FOR_ADMIN | FOR_LIMITED | FOR_MANAGER, edit_account, ROUTE_BULK,
     .body = FIELDS(DETAIL_FIELDS, {"parent_follows_slurm", FIELD_BOOL}, TERMS_FIELDS)},
    {"POST", "/v1/accounts/{account}/suspend", FOR_ADMIN | FOR_LIMITED | FOR_MANAGER, suspend_account,
     .body = reason},
    {"POST", "/v1/accounts/{account}/close", FOR_ADMIN | FOR_LIMITED | FOR_MANAGER, close_account,
     .body = reason},
    {"POST", "/v1/accounts/{account}/reopen", FOR_ADMIN | FOR_LIMITED | FOR_MANAGER, reopen_account,
     .body = reason},
    /* A new name could take an account out of a limited token's globs, or into another's. */
    {"POST", "/v1/accounts/{account}/rename", FOR_ADMIN, rename_account, ROUTE_BULK,
     .body = FIELDS({"name", FIELD_NAME, FIELD_REQUIRED}, OPTIONAL_REASON)},
    {"POST", "/v1/accounts/{account}/merge", FOR_ADMIN, merge_account, ROUTE_BULK,
     .body = FIELDS({"to_account", FIELD_NAME, FIELD_REQUIRED}, REASON_FIELD)},
    {0},
};
