#include "api/frame/write.h"

#include "api/frame/managers.h"
#include "lib/ledger/accounts.h"
#include "lib/ledger/names.h"
#include "lib/ledger/pools/openings.h"
#include "sql/api/frame.sql.h"

#include <string.h>

enum {
    KEY_BYTES_MAX = 255
};

const Field write_fields[] = {{"dry_run", FIELD_BOOL}, {0}};

Act request_act(const Request *request) {
    return (Act){request->caller.actor,
                 field_text(request->upload ? request->query : request->body, "reason")};
}

Entry act_entry(const Request *request, const char *kind, const json_t *detail) {
    Act act = request_act(request);
    return (Entry){kind, act.actor, request->account.id, .reason = act.reason, .detail = detail};
}

void act_journal(Request *request, const char *kind, json_t *detail) {
    Entry entry = act_entry(request, kind, detail);
    journal_queue(request->db, &entry);
    json_decref(detail);
}

json_t *reply_with_entry(Request *request, const char *kind, json_t *detail, json_t *reply, GError **error) {
    g_autoptr(json_t) owned_detail = detail;
    g_autoptr(json_t) owned = reply;
    Entry entry = act_entry(request, kind, owned_detail);
    int64_t id = owned ? journal_add(request->db, &entry, error) : 0;
    if (!id)
        return NULL;
    json_object_set_new(owned, "entry", json_integer(id));
    return g_steal_pointer(&owned);
}

typedef struct {
    AccountState *before;
    json_t *resources; /* as keys: those to report even if they do not change */
    bool is_named;     /* by the handler, and not only locked because it bounds a manager */
} LockedAccount;

typedef struct Write {
    Request *request;
    Account account; /* both as they were before any attempt */
    Actor actor;
    char *key, *fingerprint; /* digests; NULL without an Idempotency-Key */
    GString *text;           /* the reply */
    uint64_t effects_sum;    /* of a hash of each, so that their order does not matter */
    GPtrArray *locked;       /* of LockedAccount */
    GHashTable *by_id;       /* the same */
    GPtrArray *after;        /* of AccountState, in the same order */
    ManagerCheck *manager;   /* NULL unless a manager is writing */
} Write;

static void locked_account_free(void *pointer) {
    LockedAccount *account = pointer;
    account_state_unref(account->before);
    json_decref(account->resources);
    g_free(account);
}

static void write_clear(Write *write) {
    g_free(write->key);
    g_free(write->fingerprint);
    g_ptr_array_unref(write->locked);
    g_hash_table_unref(write->by_id);
    g_clear_pointer(&write->after, g_ptr_array_unref);
    g_clear_pointer(&write->manager, manager_check_free);
    write->request->write = NULL;
    if (write->text)
        g_string_free(write->text, TRUE);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Write, write_clear)

static LockedAccount *find_locked(const Request *request, int32_t account) {
    return g_hash_table_lookup(request->write->by_id, GINT_TO_POINTER(account));
}

/* The lock gives the versions that the accounts had, so their balances may come from the cache. */
static bool lock_and_read(Request *request, DbTable *ids, GError **error) {
    g_autoptr(DbRows) versions = accounts_lock_now(request->db, ids, error);
    if (!versions)
        return false;
    if ((size_t)db_count(versions) < db_table_rows(ids))
        return not_found(error, "account");
    g_autoptr(GPtrArray) states =
        account_states_of(request->service->accounts, request->db, versions, request->today, error);
    if (!states)
        return false;
    for (guint i = 0; i < states->len; i++) {
        const AccountState *state = states->pdata[i];
        /* Names were turned into ids before the lock was held, so a merge may have come in between. */
        if (state->is_merged)
            return fail(error, ERROR_CONFLICT, "account_merged",
                        "%s has been merged into another account: try again", state->name);
        find_locked(request, state->id)->before = g_steal_pointer(&states->pdata[i]);
    }
    return true;
}

/* Adds the account to `new_ids` unless it is locked already. */
static LockedAccount *want_locked(const Request *request, int32_t id, DbTable *new_ids) {
    LockedAccount *account = find_locked(request, id);
    if (account)
        return account;
    account = g_memdup2(&(LockedAccount){NULL, json_object()}, sizeof *account);
    g_ptr_array_add(request->write->locked, account);
    g_hash_table_insert(request->write->by_id, GINT_TO_POINTER(id), account);
    db_table_add(new_ids, DB_INT(id));
    return account;
}

bool write_lock_pools(Request *request, const PoolToLock *pools, size_t count, GError **error) {
    g_autoptr(DbTable) ids = db_table_new(1);
    g_autoptr(DbTable) named = db_table_new(1);
    for (size_t i = 0; i < count; i++) {
        LockedAccount *account = want_locked(request, pools[i].account, ids);
        if (!account->is_named)
            db_table_add(named, DB_INT(pools[i].account));
        account->is_named = true;
        if (pools[i].resource)
            json_object_set_new(account->resources, pools[i].resource, json_null());
    }
    ManagerCheck *manager = db_table_rows(named) > 0 ? request->write->manager : NULL;
    g_autoptr(DbRows) bounding = manager ? manager_check_accounts(manager, named, error) : NULL;
    if (manager && !bounding)
        return false;
    for (int row = 0; bounding && row < db_count(bounding); row++)
        want_locked(request, db_id(bounding, row, 0), ids);
    if (db_table_rows(ids) > 0 && !lock_and_read(request, ids, error))
        return false;
    if (manager)
        manager_check_note_limits(manager, named);
    return true;
}

bool write_lock_accounts(const GArray *accounts, void *request, GError **error) {
    g_autofree PoolToLock *pools = g_new0(PoolToLock, accounts->len + 1);
    for (guint i = 0; i < accounts->len; i++)
        pools[i].account = g_array_index(accounts, int32_t, i);
    return write_lock_pools(request, pools, accounts->len, error);
}

bool write_lock(Request *request, int32_t account, const char *resource, GError **error) {
    return write_lock_pools(request, &(PoolToLock){account, resource}, 1, error);
}

static bool read_after(Write *write, GError **error) {
    const GPtrArray *locked = write->locked;
    g_autofree AccountVersion *accounts = g_new(AccountVersion, locked->len + 1);
    for (guint i = 0; i < locked->len; i++)
        accounts[i] =
            (AccountVersion){((LockedAccount *)locked->pdata[i])->before->id, ACCOUNT_VERSION_UNKNOWN};
    write->after =
        account_states_get(NULL, write->request->db, accounts, locked->len, write->request->today, error);
    for (guint i = 0; write->after && i < locked->len; i++)
        if (!openings_check_change(((LockedAccount *)locked->pdata[i])->before, write->after->pdata[i],
                                   error))
            return false;
    return write->after;
}

static bool check_manager(const Write *write, GError **error) {
    if (!write->manager)
        return true;
    if (!manager_check_limits(write->manager, error))
        return false;
    for (guint i = 0; i < write->locked->len; i++) {
        const LockedAccount *account = write->locked->pdata[i];
        if (!manager_check_pools(write->manager, account->before, write->after->pdata[i], error))
            return false;
    }
    return true;
}

/* Puts the members of `object` before the lists, which makes the whole reply. */
static GString *enclose(GString *lists, const json_t *object) {
    g_autoptr(GString) head = g_string_new(NULL);
    json_append(head, object);
    return g_string_append(g_string_prepend_len(lists, head->str, (gssize)head->len - 1), "}\n");
}

/* Takes `parts`. */
static char *digest(json_t *parts, FILE *file) {
    g_autoptr(json_t) owned = parts;
    g_autofree char *text = json_dumps(owned, JSON_SORT_KEYS);
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(sum, (const guchar *)text, -1);
    guchar block[1 << 14];
    for (size_t length; file && (length = fread(block, 1, sizeof block, file)) > 0;)
        g_checksum_update(sum, block, (gssize)length);
    return g_strdup(g_checksum_get_string(sum));
}

/* In thousandths, because the two figures are rounded. */
static json_int_t change_of(const json_t *effect, const char *figure) {
    Amount before = field_amount(json_object_get(effect, "before"), figure, 0);
    Amount after = field_amount(json_object_get(effect, "after"), figure, 0);
    return (json_int_t)amount_scale(after - before, 1000, AMOUNT_ONE);
}

/* Usage counts only by its change, so that jobs which end meanwhile do not make a preview stale. */
static uint64_t hash_effect(const json_t *effect) {
    const json_t *before = json_object_get(effect, "before"), *after = json_object_get(effect, "after");
    g_autofree char *text = digest(
        json_pack("[sssssII]", json_get_text(effect, "account"), json_get_text(effect, "resource"),
                  json_get_text(before, "granted"), json_get_text(after, "granted"),
                  json_get_text(after, "state"), change_of(effect, "used"), change_of(effect, "remaining")),
        NULL);
    text[2 * sizeof(uint64_t)] = '\0';
    return g_ascii_strtoull(text, NULL, 16);
}

void write_list_begin(Request *request, const char *name) {
    g_string_append_printf(request->write->text, ",\"%s\":[]", name);
}

void write_list_add(Request *request, json_t *item) {
    GString *text = g_string_truncate(request->write->text, request->write->text->len - 1);
    if (text->str[text->len - 1] != '[')
        g_string_append_c(text, ',');
    json_append(text, item);
    g_string_append_c(text, ']');
    json_decref(item);
}

static bool read_key(Write *write, GError **error) {
    Request *request = write->request;
    const char *key = request_header(request, "idempotency-key");
    if (!key || request->is_dry_run || request->caller.role == ROLE_NONE)
        return true;
    if (!*key || strlen(key) > KEY_BYTES_MAX)
        return fail(error, ERROR_INVALID, "bad_header", "Idempotency-Key must have 1 to %d bytes",
                    KEY_BYTES_MAX);
    json_object_del(request->query, "dry_run");
    write->key = digest(json_pack("[is?s]", request->caller.actor.token, request->caller.person, key), NULL);
    write->fingerprint = digest(json_pack("[ssOOO?]", request->route->method, request->route->path,
                                          request->path, request->query, request->body),
                                request->upload);
    return true;
}

static void hide_secret(const Request *request, json_t *reply) {
    if (request->route->secret)
        json_object_set_new(reply, request->route->secret, json_null());
}

static void store_reply(const Write *write, const GString *text) {
    const Request *request = write->request;
    if (write->key)
        db_queue(request->db, sql_store_reply, DB_TEXT(write->key), DB_TEXT(write->fingerprint),
                 DB_INT(request->reply.status), DB_FIELD(request->reply.headers, "ETag"), DB_TEXT(text->str));
}

static void finish_reply(const Write *write, json_t *reply) {
    const Request *request = write->request;
    json_object_set_new(reply, "dry_run", json_boolean(request->is_dry_run));
    if (request->is_dry_run)
        hide_secret(request, reply);
    g_autoptr(GString) secretless = request->route->secret ? g_string_new(write->text->str) : NULL;
    enclose(write->text, reply);
    hide_secret(request, reply);
    store_reply(write, secretless ? enclose(secretless, reply) : write->text);
}

/* After a rollback, drop the account and the user that the attempt created. */
static bool prepare(Write *write, GError **error) {
    Request *request = write->request;
    request->account = write->account;
    request->caller.actor = write->actor;
    g_string_truncate(write->text, 0);
    g_ptr_array_set_size(write->locked, 0);
    g_hash_table_remove_all(write->by_id);
    g_clear_pointer(&write->after, g_ptr_array_unref);
    g_clear_pointer(&write->manager, manager_check_free);
    if (request_is_by_manager(request) && !(write->manager = manager_check_new(request, error)))
        return false;
    if (request->upload)
        rewind(request->upload);
    if (request->caller.person && !write->actor.user &&
        !name_id(request->db, NAME_USER, request->caller.person, true, &request->caller.actor.user, error))
        return false;
    return !(request->route->flags & ROUTE_MAKES_ACCOUNT) || request->account.id ||
           request_find_account(request, request_path(request, "account"), true, &request->account, error);
}

static void add_effect(Write *write, const LockedAccount *account, const AccountState *state,
                       const char *resource) {
    Request *request = write->request;
    GTimeZone *zone = request->service->zone;
    g_autoptr(json_t) before =
        pool_summary(account_state_pool(account->before, resource), request->now, zone);
    g_autoptr(json_t) after = pool_summary(account_state_pool(state, resource), request->now, zone);
    if (!json_object_get(account->resources, resource) && json_equal(before, after))
        return;
    json_t *effect = json_pack("{ssss sOsO}", "account", state->name, "resource", resource, "before", before,
                               "after", after);
    write->effects_sum += hash_effect(effect);
    write_list_add(request, effect);
}

static void list_effects(Write *write) {
    write->effects_sum = 0;
    write_list_begin(write->request, "effects");
    for (guint i = 0; i < write->locked->len; i++) {
        const LockedAccount *account = write->locked->pdata[i];
        const AccountState *before = account->before, *after = write->after->pdata[i];
        if (!account->is_named)
            continue;
        for (size_t j = 0; j < after->pool_count; j++)
            add_effect(write, account, after, after->pools[j].name);
        for (size_t j = 0; j < before->pool_count; j++)
            if (!account_state_pool(after, before->pools[j].name))
                add_effect(write, account, after, before->pools[j].name);
    }
}

/* A dry run gives a digest of the request and its outcome. A write that sends it back must have the same. */
static bool list_and_check_effects(Write *write, const json_t *reply, GError **error) {
    Request *request = write->request;
    const char *expected = request_header(request, "allot-preview");
    list_effects(write);
    if (!expected && !request->is_dry_run)
        return true;
    json_t *parts =
        json_pack("[ssO?I]", request->method, request->target, request->body, (json_int_t)write->effects_sum);
    static const char *const members[] = {"runs", "totals",  "jobs",    "notices",   "before",
                                          "rows", "created", "amended", "confirmed", "invoices"};
    for (size_t i = 0; i < G_N_ELEMENTS(members); i++)
        json_array_append_new(parts, json_pack("[O*]", json_object_get(reply, members[i])));
    g_autofree char *actual = digest(parts, NULL);
    if (request->is_dry_run)
        reply_set_header(request, "Allot-Preview", actual);
    else if (!g_str_equal(actual, expected))
        return fail(error, ERROR_STALE, "preview_changed",
                    "nothing was done, because the effect has changed since the preview: preview it again");
    return true;
}

static bool attempt(G_GNUC_UNUSED Db *db, void *context, GError **error) {
    Write *write = context;
    Request *request = write->request;
    g_autoptr(json_t) reply = prepare(write, error) ? request->route->handle(request, error) : NULL;
    if (!reply || !read_after(write, error) || !check_manager(write, error))
        return false;
    if (!json_object_get(reply, "effects") && !list_and_check_effects(write, reply, error))
        return false;
    finish_reply(write, reply);
    return true;
}

static json_t *answer(Write *write) {
    return reply_bytes(write->request, "application/json",
                       g_string_free_to_bytes(g_steal_pointer(&write->text)));
}

static json_t *replay(Write *write, const DbRows *stored, GError **error) {
    Request *request = write->request;
    if (!g_str_equal(db_text(stored, 0, "fingerprint"), write->fingerprint))
        return fail_null(
            error, ERROR_CONFLICT, "idempotency_key_reused",
            "this Idempotency-Key was used for another request: send a new key with each new request");
    db_confirm_earlier_commits(request->db);
    json_object_clear(request->reply.headers);
    request->reply.status = db_id(stored, 0, "status");
    if (!db_is_null(stored, 0, "etag"))
        reply_set_header(request, "ETag", db_text(stored, 0, "etag"));
    reply_set_header(request, "Idempotent-Replayed", "true");
    g_string_assign(write->text, db_text(stored, 0, "body"));
    return answer(write);
}

/* A key is not looked up first, which would cost every write a round trip. A repeat, even a concurrent one,
 * fails on the key's uniqueness if not before, is rolled back, and only then finds the first reply. */
json_t *write_run(Request *request, GError **error) {
    g_auto(Write) write = {request,
                           request->account,
                           request->caller.actor,
                           .text = g_string_new(NULL),
                           .locked = g_ptr_array_new_with_free_func(locked_account_free),
                           .by_id = g_hash_table_new(NULL, NULL)};
    request->write = &write;
    if (!read_key(&write, error))
        return NULL;
    g_autoptr(GError) failure = NULL;
    if (db_transact(request->db, request->is_dry_run ? DB_ROLL_BACK : DB_COMMIT, attempt, &write, &failure)) {
        if (!request->is_dry_run)
            account_cache_add(request->service->accounts, write.after);
        return answer(&write);
    }
    if (write.key && error_kind(failure) != ERROR_UNAVAILABLE) {
        g_autoptr(DbRows) stored = db_query(request->db, error, sql_find_reply, DB_TEXT(write.key));
        if (!stored || db_count(stored) > 0)
            return stored ? replay(&write, stored, error) : NULL;
    }
    g_propagate_error(error, g_steal_pointer(&failure));
    return NULL;
}
