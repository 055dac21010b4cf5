#include "daemon/tasks/associations.h"

#include "daemon/enforce/kinds.h"
#include "daemon/enforce/obstacles.h"
#include "daemon/log.h"
#include "daemon/provision/provision.h"
#include "daemon/provision/slurm_tree.h"
#include "daemon/source/slurm.h"
#include "lib/db/locks.h"
#include "lib/db/migrate.h"
#include "lib/ingest/ingest.h"
#include "lib/ledger/clusters.h"
#include "lib/ledger/names.h"
#include "lib/ledger/tree.h"
#include "sql/daemon/associations.sql.h"

/* A user's link to a ledger account or, with no user, an account's link to its parent. */
typedef struct {
    const Name *account, *user, *parent;
    const SlurmAssociation *association; /* NULL for a coordinator */
} AccountLink;

typedef struct {
    const ClusterSettings *cluster;
    const SlurmAccounts *slurm;
    Kinds *kinds;
    Day today;
    GHashTable *provisioned; /* see provision_list_users */
    int64_t written, removed;
} Sync;

bool associations_are_followed(const ClusterSettings *cluster) {
    return cluster_is_slurm(cluster) && cluster->sync_members;
}

bool associations_declare(Db *db, const ClusterSettings *cluster, GError **error) {
    return db_exec(db, error, sql_declare_people, DB_INT(cluster->id),
                   DB_BOOL(associations_are_followed(cluster)), DB_BOOL(cluster->allow_set_default));
}

/* Slurm's root is in every cluster and above everything, and is not a project. */
static bool is_project(const char *account) {
    return account && !g_str_equal(account, "root");
}

static const Name *own_account(const Sync *sync, Names *names, const char *slurm_account) {
    const char *payer = is_project(slurm_account) ? kinds_own_payer(sync->kinds, slurm_account) : NULL;
    return payer ? names_want(names, NAME_ACCOUNT, payer) : NULL;
}

static bool link_user(const Sync *sync, Db *db, Names *names, const SlurmAssociation *own, GArray *links,
                      GError **error) {
    AccountLink link = {.association = own};
    if (!names_want_listed_user(names, db, own->user, sync->cluster->realm, &link.user, error))
        return false;
    g_autoptr(GPtrArray) payers = link.user ? kinds_payers(sync->kinds, own->account, own->user) : NULL;
    for (guint i = 0; payers && i < payers->len; i++) {
        link.account = names_want(names, NAME_ACCOUNT, payers->pdata[i]);
        g_array_append_val(links, link);
    }
    return true;
}

static bool link_associations(const Sync *sync, Db *db, Names *names, GArray *links, GError **error) {
    for (guint i = 0; i < sync->slurm->associations->len; i++) {
        const SlurmAssociation *own = &g_array_index(sync->slurm->associations, SlurmAssociation, i);
        if (own->user && is_project(own->account) && !link_user(sync, db, names, own, links, error))
            return false;
        AccountLink link = {.account = own->user ? NULL : own_account(sync, names, own->account)};
        if (link.account && (link.parent = own_account(sync, names, own->parent)))
            g_array_append_val(links, link);
    }
    return true;
}

/* Slurm's coordinators belong to no cluster, so those of accounts that this one lacks are left out. */
static bool link_coordinators(const Sync *sync, Db *db, Names *names, GArray *links, GError **error) {
    g_autoptr(GHashTable) here = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < sync->slurm->associations->len; i++)
        g_hash_table_add(here, (char *)g_array_index(sync->slurm->associations, SlurmAssociation, i).account);
    for (guint i = 0; i < sync->slurm->coordinators->len; i++) {
        const SlurmCoordinator *own = &g_array_index(sync->slurm->coordinators, SlurmCoordinator, i);
        AccountLink link = {.account = g_hash_table_contains(here, own->account)
                                           ? own_account(sync, names, own->account)
                                           : NULL};
        if (link.account &&
            !names_want_listed_user(names, db, own->user, sync->cluster->realm, &link.user, error))
            return false;
        if (link.user)
            g_array_append_val(links, link);
    }
    return true;
}

/* If it counted as Slurm's own, its user would stay a member after being removed in allot. */
static bool is_provisioned(const Sync *sync, const SlurmAssociation *own) {
    g_autofree char *key = own && !own->partition ? association_key(own->account, own->user) : NULL;
    return key && g_hash_table_contains(sync->provisioned, key);
}

static bool write_members(Sync *sync, Db *db, const GArray *links, GError **error) {
    g_autoptr(DbTable) members = db_table_new(3);
    g_autoptr(DbTable) associations = db_table_new(6);
    for (guint i = 0; i < links->len; i++) {
        const AccountLink *link = &g_array_index(links, AccountLink, i);
        const SlurmAssociation *own = link->association;
        if (link->user && !is_provisioned(sync, own))
            db_table_add(members, DB_INT(link->account->id), DB_INT(link->user->id),
                         DB_TEXT(own ? "member" : "manager"));
        if (link->user && own)
            db_table_add(associations, DB_INT(link->account->id), DB_INT(link->user->id),
                         DB_TEXT(own->account), DB_BOOL(own->is_default), DB_TEXT(own->qos),
                         DB_TEXT(own->default_qos));
    }
    db_queue(db, sql_sync_associations, DB_INT(sync->cluster->id), DB_TABLE(associations));
    g_autoptr(DbRows) counts =
        db_query(db, error, sql_sync_members, DB_INT(sync->cluster->id), DB_TABLE(members));
    sync->written = counts ? db_int(counts, 0, 0) : 0;
    sync->removed = counts ? db_int(counts, 0, 1) : 0;
    return counts;
}

/* One at a time, so that each is checked for a cycle against those before it. */
static bool write_parents(const Sync *sync, Db *db, const GArray *links, GError **error) {
    g_autoptr(DbTable) parents = db_table_new(2);
    for (guint i = 0; i < links->len; i++) {
        const AccountLink *link = &g_array_index(links, AccountLink, i);
        if (link->parent)
            db_table_add(parents, DB_INT(link->account->id), DB_INT(link->parent->id));
    }
    lock_exclusive(db, LOCK_TREE, 0);
    g_autoptr(DbRows) rows =
        db_query(db, error, sql_parents_to_sync, DB_INT(sync->cluster->id), DB_TABLE(parents));
    if (!rows || db_count(rows) == 0)
        return rows;
    g_autoptr(DbTable) moved = db_table_new(1);
    for (int row = 0; row < db_count(rows); row++) {
        TreeMove move = {db_id(rows, row, "id"), db_id(rows, row, "parent"), DAY_NONE, sync->today,
                         sync->cluster->id};
        g_autoptr(GError) refusal = NULL;
        if (tree_move(db, move, &refusal)) {
            db_table_add(moved, DB_INT(move.account));
        } else if (!tree_is_refusal(refusal)) {
            g_propagate_error(error, g_steal_pointer(&refusal));
            return false;
        } else if (!error_is(refusal, "parent_cycle")) {
            log_info("%s: %s does not get its parent from Slurm: %s", sync->cluster->section.name,
                     db_text(rows, row, "name"), refusal->message);
        }
    }
    return tree_relink(db, moved, error);
}

static bool write_all(Db *db, void *context, GError **error) {
    Sync *sync = context;
    g_autoptr(Names) names = names_new();
    g_autoptr(GArray) links = g_array_new(FALSE, FALSE, sizeof(AccountLink));
    if (!names_lock(names, db, error) || !link_associations(sync, db, names, links, error))
        return false;
    if (!link_coordinators(sync, db, names, links, error) || !names_sync(names, db, true, error))
        return false;
    if (!write_members(sync, db, links, error))
        return false;
    return write_parents(sync, db, links, error);
}

/* A slurmdbd that has lost its database, or is being filled, knows only root. */
static bool has_projects(const SlurmAccounts *slurm) {
    for (guint i = 0; i < slurm->associations->len; i++)
        if (is_project(g_array_index(slurm->associations, SlurmAssociation, i).account))
            return true;
    return false;
}

static Kinds *load_kinds(const TaskContext *context, SlurmAccounts *slurm, GTimeZone *zone, GError **error) {
    g_autoptr(Cluster) cluster = cluster_get(context->db, context->cluster->id, error);
    g_autoptr(Tariff) tariff = cluster ? ingest_load_tariff(context->db, cluster->tariff, error) : NULL;
    g_autoptr(Kinds) kinds = tariff ? kinds_new(tariff, zone, context->cluster) : NULL;
    return kinds && kinds_use_slurm(kinds, context->db, slurm, error) ? g_steal_pointer(&kinds) : NULL;
}

bool associations_sync(const TaskContext *context, GError **error) {
    /* They are listed before and after Slurm is read, since one may be removed or added meanwhile. */
    g_autoptr(GHashTable) provisioned = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    if (!provision_list_users(context->db, context->cluster->id, provisioned, error))
        return false;
    g_autoptr(SlurmAccounts) slurm =
        slurm_get_accounts(context->cluster, (Bounds){context->stop},
                           (SlurmAccountsWanted){.with_users = true, .with_qos = true}, error);
    if (!slurm || !has_projects(slurm))
        return slurm;
    if (!minute_limits_store(context->db, context->cluster->id, slurm, error))
        return false;
    g_autoptr(GTimeZone) zone = ledger_zone(context->db, error);
    if (!zone || !provision_list_users(context->db, context->cluster->id, provisioned, error))
        return false;
    Sync sync = {context->cluster, slurm, load_kinds(context, slurm, zone, error),
                 zone_day(zone, instant_now()), provisioned};
    bool is_done = sync.kinds && db_transact(context->db, DB_COMMIT, write_all, &sync, error);
    kinds_free(sync.kinds);
    if (is_done && sync.written + sync.removed > 0)
        log_info("%s: members follow Slurm: %" G_GINT64_FORMAT " added or changed, %" G_GINT64_FORMAT
                 " removed",
                 context->cluster->section.name, sync.written, sync.removed);
    return is_done;
}

json_t *set_default_task(const TaskContext *context, const Task *task, GError **error) {
    const char *account = json_get_text(task->parameters, "slurm_account");
    if (!context->cluster->allow_set_default)
        return fail_null(error, ERROR_FORBIDDEN, "not_allowed", "the cluster's allow_set_default is off");
    g_autoptr(DbRows) login = db_query(context->db, error, sql_login_on_cluster, DB_INT(task->cluster),
                                       DB_INT(task->actor.user), DB_TEXT(account));
    if (login && db_count(login) == 0)
        return fail_null(error, ERROR_CONFLICT, "no_association", "you no longer belong to %s", account);
    if (!login ||
        !slurm_set_default_account(context->cluster, (Bounds){context->stop}, db_text(login, 0, 0), account,
                                   error) ||
        !db_exec(context->db, error, sql_note_default_account, DB_INT(task->cluster),
                 DB_INT(task->actor.user), DB_TEXT(account)))
        return NULL;
    return json_pack("{ss}", "slurm_account", account);
}
