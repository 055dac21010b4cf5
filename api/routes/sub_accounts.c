#include "api/routes/sub_accounts.h"

#include "api/frame/managers.h"
#include "api/frame/payer.h"
#include "api/routes/awards.h"
#include "api/routes/members.h"
#include "api/routes/tree_changes.h"
#include "lib/base/text.h"
#include "lib/ledger/names.h"
#include "lib/ledger/tree.h"
#include "sql/api/managers.sql.h"
#include "sql/api/members.sql.h"

#include <string.h>

enum {
    SUB_ACCOUNTS_MAX = 1000
};

/* The name may become a Slurm account's. A realm stays at its end. */
static bool check_name(const char *name, const char *parent, GError **error) {
    const char *realm = strrchr(parent, '@');
    realm = realm ? realm : "";
    int length = (int)(strlen(parent) - strlen(realm));
    if (g_ascii_strncasecmp(name, parent, (size_t)length) == 0 && name[length] == '-') {
        const char *own = name + length + 1;
        size_t own_length = strspn(own, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_.");
        if (own_length > 0 && g_str_equal(own + own_length, realm))
            return true;
    }
    return fail(
        error, ERROR_FORBIDDEN, "bad_sub_account_name",
        "name the sub-account %.*s-NAME%s, where NAME has only letters, digits, \"-\", \"_\" and \".\"",
        length, parent, realm);
}

static bool check_parent(const Account *parent, const DbRows *facts, GError **error) {
    if (g_str_equal(db_text(facts, 0, "state"), "closed"))
        return fail(error, ERROR_CONFLICT, "closed_account", "%s is closed: it can have no new sub-accounts",
                    parent->name);
    if (db_bool(facts, 0, "is_taken"))
        return fail(error, ERROR_CONFLICT, "name_taken", "that name is already in use: choose another");
    if (!db_bool(facts, 0, "in_branch") && db_int(facts, 0, "children") > 0)
        return fail(
            error, ERROR_FORBIDDEN, "not_a_branch",
            "%s already has accounts below it that do not count in its hours: ask an admin to turn on "
            "includes_children",
            parent->name);
    if (db_int(facts, 0, "children") >= SUB_ACCOUNTS_MAX)
        return fail(error, ERROR_TOO_LARGE, "too_many_sub_accounts",
                    "%s already has %d sub-accounts: ask an admin", parent->name, SUB_ACCOUNTS_MAX);
    return true;
}

bool sub_account_make(Request *request, GError **error) {
    Db *db = request->db;
    const char *name = field_text(request->body, "account"),
               *parent_name = field_text(request->body, "parent");
    Account parent;
    if (!parent_name)
        return fail(error, ERROR_FORBIDDEN, "forbidden",
                    "a manager can make only sub-accounts: give a parent");
    if (!request_find_account(request, parent_name, false, &parent, error) ||
        !write_lock(request, parent.id, NULL, error) || !check_name(name, parent.name, error))
        return false;
    g_autoptr(DbRows) facts =
        db_query(db, error, sql_sub_account_facts, DB_INT(parent.id), DB_TEXT(request_folded(request, name)));
    if (!facts || !check_parent(&parent, facts, error) ||
        !payers_check_sub_account(request, name, parent.name, error))
        return false;
    if (!db_bool(facts, 0, "in_branch") && !begin_branch(request, parent.id, error))
        return false;
    request->account = (Account){.name = name, .sees_members = true, .is_new = true};
    if (!name_id(db, NAME_ACCOUNT, name, true, &request->account.id, error) ||
        !tree_move(db, (TreeMove){request->account.id, parent.id, DAY_NONE, request->today}, error))
        return false;
    db_queue(db, sql_mark_made_by_manager, DB_INT(request->account.id));
    return tree_relink_one(db, db_bool(facts, 0, "in_branch") ? request->account.id : parent.id, error);
}

static bool find_resource(Request *request, const json_t *budget, Resource *resource, json_t *notices,
                          GError **error) {
    const char *name = request_folded(request, field_text(budget, "resource"));
    if (name)
        return resource_want(request, name, resource, notices, error);
    if (!resource_of_account(request, request->account.id, resource, error))
        return false;
    return resource->id ||
           fail(error, ERROR_INVALID, "missing_field", "say which resource the budget is for");
}

/* With no dates it lasts for as long as there are hours above it. */
static bool add_budget(Request *request, const json_t *budget, json_t *reply, GError **error) {
    Resource resource;
    if (!find_resource(request, budget, &resource, json_object_get(reply, "notices"), error) ||
        !write_lock(request, request->account.id, resource.name, error))
        return false;
    Grant terms = {.amount = field_amount(budget, "amount", 0),
                   .starts = field_day_or(budget, "starts", request->today),
                   .ends = field_day(budget, "ends")};
    GrantChange change = {
        "grant", .after = {terms, request->account.id, resource.id, request->account.name, resource.name}};
    Act act = request_act(request);
    if (!award_validate(&change.after, error) || !grants_write(request->db, &change, 1, &act, error))
        return false;
    json_object_set_new(reply, "budget", award_json(&change.after));
    return true;
}

static bool add_members(Request *request, json_t *names, json_t *reply, GError **error) {
    g_autoptr(DbTable) pairs = db_table_new(2);
    g_autoptr(GHashTable) added = g_hash_table_new(NULL, NULL);
    size_t i;
    const json_t *name;
    json_array_foreach (names, i, name) {
        int32_t user;
        if (!member_find_user(request, json_string_value(name), &user, error))
            return false;
        if (!g_hash_table_add(added, GINT_TO_POINTER(user)))
            continue;
        db_queue(request->db, sql_put_member, DB_INT(request->account.id), DB_INT(user), DB_TEXT("member"));
        act_journal(request, "member",
                    json_pack("{si ss s{sn}}", "user_id", user, "role", "member", "before", "role"));
        db_table_add(pairs, DB_INT(request->account.id), DB_INT(user));
    }
    json_object_set(reply, "members", names);
    return notice_no_association(json_object_get(reply, "notices"), request, pairs, error);
}

bool sub_account_fill(Request *request, json_t *reply, GError **error) {
    const json_t *budget = json_object_get(request->body, "budget");
    json_t *members = json_object_get(request->body, "members");
    if (budget && !add_budget(request, budget, reply, error))
        return false;
    return !members || add_members(request, members, reply, error);
}

static json_t *delegate_limits(Request *request, GError **error) {
    Db *db = request->db;
    if (!write_lock(request, request->account.id, NULL, error))
        return NULL;
    g_autoptr(DbRows) below = db_query(db, error, sql_accounts_below, DB_INT(request->account.id));
    if (!below)
        return NULL;
    if (db_count(below) == 0)
        return fail_null(error, ERROR_CONFLICT, "not_a_branch",
                         "no account counts in the hours of %s, so there is nothing to delegate",
                         request->account.name);
    g_autoptr(DbTable) accounts = db_table_new(1);
    for (int row = 0; row < db_count(below); row++)
        db_table_add(accounts, DB_INT(db_id(below, row, 0)));
    db_queue(db, sql_note_admins_limits, DB_TABLE(accounts));
    int64_t count;
    if (!db_rows_take_int(
            db_query(db, error, sql_delegate_limits, DB_TABLE(accounts), DB_INT(request->account.id)),
            &count))
        return NULL;
    return reply_with_entry(
        request, "delegation", json_pack("{sI}", "limits", (json_int_t)count),
        json_pack("{ss sI}", "account", request->account.name, "limits", (json_int_t)count), error);
}

const Route sub_account_routes[] = {
    {"POST", "/v1/accounts/{account}/delegate", FOR_ADMIN, delegate_limits, .body = FIELDS(OPTIONAL_REASON)},
    {0},
};
