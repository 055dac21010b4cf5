#include "daemon/provision/plan.h"

#include "lib/base/slurm_name.h"
#include "lib/base/text.h"
#include "sql/daemon/provision.sql.h"

#include <string.h>

typedef struct {
    int32_t id, parent;
    bool is_closed, made_in_allot, made_by_manager;
    json_t *names; /* the cluster's, the present one first */
    int first_member, member_count;
    bool is_planned;
} LedgerAccount;

typedef struct {
    ProvisionPlan *plan;
    const ClusterSettings *cluster;
    Kinds *kinds;
    GHashTable *accounts; /* LedgerAccount by id */
    char **suffixes;
    GHashTable *added; /* the names of the accounts that the plan adds */
} Planner;

static void ledger_account_free(void *pointer) {
    json_decref(((LedgerAccount *)pointer)->names);
    g_free(pointer);
}

static LedgerAccount *account_by_id(const Planner *planner, int32_t id) {
    return g_hash_table_lookup(planner->accounts, GINT_TO_POINTER(id));
}

static const Made *find_made(const ProvisionPlan *plan, const char *account, const char *user) {
    g_autofree char *key = association_key(account, user);
    return g_hash_table_lookup(plan->made, key);
}

const Made *provision_plan_made(const ProvisionPlan *plan, const Association *association) {
    const Made *made =
        *association->partition ? NULL : find_made(plan, association->account, association->user);
    bool is_same =
        made && made->stage != MADE_LOST && (made->stage == MADE_ADDING || made->slurm_id == association->id);
    return is_same ? made : NULL;
}

static void add_change(const Planner *planner, Change change) {
    g_array_append_val(planner->plan->changes, change);
}

static const char *with_suffix(const Planner *planner, const json_t *name, const char *suffix) {
    g_autofree char *joined = g_strconcat(json_string_value(name), suffix, NULL);
    return g_string_chunk_insert_const(planner->plan->strings, joined);
}

static const char *suffix_of(const Planner *planner, const char *slurm_account) {
    for (char **suffix = planner->suffixes; *suffix; suffix++)
        if (g_str_has_suffix(slurm_account, *suffix))
            return *suffix;
    return "";
}

/* The Slurm account that it has, or is about to get. After a rename, that keeps the old name. */
static const char *slurm_name_of(const Planner *planner, const LedgerAccount *account, const char *suffix) {
    for (size_t i = 0; i < json_array_size(account->names); i++) {
        const char *name = with_suffix(planner, json_array_get(account->names, i), suffix);
        if (g_hash_table_contains(planner->added, name) ||
            (!g_str_equal(name, "root") && slurm_tree_find(planner->plan->slurm, name, "")))
            return name;
    }
    return NULL;
}

/* The Slurm account that its children go under, or NULL. */
static const char *slurm_name_as_parent(const Planner *planner, const LedgerAccount *account,
                                        const char *suffix) {
    if (!account)
        return NULL;
    const char *name = slurm_name_of(planner, account, suffix);
    name = name ? name : slurm_name_of(planner, account, "");
    return name && !slurm_name_problem(name, false) ? name : NULL;
}

/* That of the nearest account above it that Slurm has. */
static const char *slurm_parent_of(const Planner *planner, const LedgerAccount *account, const char *suffix) {
    while ((account = account_by_id(planner, account->parent))) {
        const char *name = slurm_name_as_parent(planner, account, suffix);
        if (name)
            return name;
    }
    return "root";
}

static bool is_billed_to(const Planner *planner, const LedgerAccount *account, const char *slurm_account) {
    const char *payer = kinds_only_payer(planner->kinds, slurm_account);
    bool is_billed = !payer;
    for (size_t i = 0; !is_billed && i < json_array_size(account->names); i++) {
        g_autofree char *name =
            name_in_realm(json_string_value(json_array_get(account->names, i)), planner->cluster->realm);
        is_billed = g_ascii_strcasecmp(name, payer) == 0;
    }
    return is_billed;
}

/* One that an admin has deleted is not added again. */
static bool may_add(const Planner *planner, const char *account, const char *user) {
    const Made *made = find_made(planner->plan, account, user);
    return !slurm_tree_find(planner->plan->slurm, account, user) && (!made || made->stage == MADE_ADDING);
}

static void plan_addition(const Planner *planner, Made made, const char *problem) {
    made.max_submit = -1;
    add_change(planner,
               (Change){problem ? CHANGE_BLOCKED : CHANGE_ADD, made, .parent = made.parent, .note = problem});
}

static void plan_new_account(const Planner *planner, const LedgerAccount *account, const char *suffix) {
    const char *name = with_suffix(planner, json_array_get(account->names, 0), suffix);
    if (!may_add(planner, name, ""))
        return;
    const char *problem = slurm_name_problem(name, false);
    if (!problem && !is_billed_to(planner, account, name))
        problem = "the tariff would bill its jobs to another account. Rename it, or check provision_suffixes";
    /* Or a manager could reach a cluster that her own account may not use, or escape its limits there. */
    if (!problem && account->made_by_manager &&
        !slurm_name_as_parent(planner, account_by_id(planner, account->parent), suffix))
        problem = "a manager made it, and this cluster has no account for its parent. If it should run here, "
                  "add the parent with sacctmgr";
    plan_addition(planner, (Made){name, "", account->id, .parent = slurm_parent_of(planner, account, suffix)},
                  problem);
    if (!problem)
        g_hash_table_add(planner->added, (char *)name);
}

/* Whether a manager chose a name that Slurm already has, in another part of its tree. */
static bool is_name_clash(const Planner *planner, const LedgerAccount *account, const char *slurm_account) {
    const Association *found = slurm_tree_find(planner->plan->slurm, slurm_account, "");
    return account->made_by_manager && found && !provision_plan_made(planner->plan, found) &&
           g_strcmp0(found->parent, slurm_name_as_parent(planner, account_by_id(planner, account->parent),
                                                         suffix_of(planner, slurm_account))) != 0;
}

static void plan_members(const Planner *planner, const LedgerAccount *account, const char *slurm_account) {
    const ProvisionPlan *plan = planner->plan;
    if (is_name_clash(planner, account, slurm_account)) {
        plan_addition(
            planner, (Made){slurm_account, "", account->id, .parent = ""},
            "a manager made it, and Slurm has an account of this name under another parent. If it is "
            "the same project, move it there with sacctmgr");
        return;
    }
    for (int row = account->first_member; row < account->first_member + account->member_count; row++) {
        const char *user = db_text(plan->members, row, "name");
        if (!may_add(planner, slurm_account, user))
            continue;
        const char *problem = slurm_name_problem(slurm_account, false);
        plan_addition(
            planner,
            (Made){slurm_account, user, account->id, db_id(plan->members, row, "user_id"), .parent = ""},
            problem ? problem : slurm_name_problem(user, plan->slurm->keeps_capitals));
    }
}

static void plan_account(const Planner *planner, LedgerAccount *account) {
    if (!account || account->is_planned)
        return;
    account->is_planned = true;
    plan_account(planner, account_by_id(planner, account->parent));
    if (account->is_closed || json_array_size(account->names) == 0)
        return;
    /* An account that the site made under the plain name gets no others beside it. */
    const char *plain = slurm_name_of(planner, account, "");
    bool is_in_slurm = false;
    for (char **suffix = planner->suffixes; *suffix; suffix++) {
        if (account->made_in_allot && !plain && !slurm_name_of(planner, account, *suffix))
            plan_new_account(planner, account, *suffix);
        const char *name = slurm_name_of(planner, account, *suffix);
        if (name)
            plan_members(planner, account, name);
        is_in_slurm |= name != NULL;
    }
    if (!is_in_slurm && plain)
        plan_members(planner, account, plain);
    else if (!is_in_slurm && !account->made_in_allot && account->member_count > 0)
        plan_addition(
            planner, (Made){NULL, "", account->id, .parent = ""},
            "the account came from a cluster's jobs, and this cluster has none of its name. If its members "
            "should run here, add the account with sacctmgr");
}

/* Whether all that is below a Slurm account is allot's, and is to be removed too. */
static bool will_be_empty(const ProvisionPlan *plan, const char *account) {
    const GPtrArray *below = g_hash_table_lookup(plan->slurm->below, account);
    for (guint i = 0; below && i < below->len; i++) {
        const Association *association = below->pdata[i];
        const Made *made = provision_plan_made(plan, association);
        if (!made || made->is_wanted || (!*association->user && !will_be_empty(plan, association->account)))
            return false;
    }
    return true;
}

static void plan_removal(const Planner *planner, Change change) {
    const char *account = change.made.slurm_account;
    if (*change.made.user || !g_hash_table_contains(planner->plan->slurm->below, account))
        change.kind = CHANGE_REMOVE;
    else if (will_be_empty(planner->plan, account))
        change.kind = CHANGE_REMOVE_LATER;
    else
        change =
            (Change){CHANGE_KEPT, change.made,
                     .note = "it has an open sub-account, or associations that allot did not make. It is "
                             "removed once they are gone"};
    add_change(planner, change);
}

static bool is_at_or_below(const SlurmTree *slurm, const char *account, const char *top) {
    for (const Association *at = slurm_tree_find(slurm, account, ""); at;
         at = slurm_tree_find(slurm, at->parent, ""))
        if (g_str_equal(at->account, top))
            return true;
    return false;
}

/* An account that an admin has moved in Slurm stays there. */
static void plan_move(const Planner *planner, Change change) {
    const Made *made = &change.made;
    const char *actual = change.association->parent;
    change.parent = slurm_parent_of(planner, account_by_id(planner, made->account),
                                    suffix_of(planner, made->slurm_account));
    bool is_right = g_str_equal(actual, change.parent), is_as_left = g_str_equal(actual, made->parent);
    change.kind = is_right ? CHANGE_CONFIRM_MOVE : CHANGE_MOVE;
    if (is_right != is_as_left && !is_at_or_below(planner->plan->slurm, change.parent, made->slurm_account))
        add_change(planner, change);
}

static void plan_absent(const Planner *planner, const Made *made) {
    if (made->stage == MADE_REMOVING)
        add_change(planner, (Change){CHANGE_CONFIRM_REMOVAL, *made});
    else if (!made->is_wanted)
        add_change(planner, (Change){CHANGE_FORGET, *made});
    else if (made->stage != MADE_ADDING)
        add_change(planner,
                   (Change){made->stage == MADE_LOST ? CHANGE_LOST : CHANGE_NOTE_LOSS, *made,
                            .note = "someone deleted it in Slurm, so allot does not add it again. Remove "
                                    "the member or close the account in allot too"});
}

static void plan_made(const Planner *planner, const Made *made) {
    Association *association = slurm_tree_find(planner->plan->slurm, made->slurm_account, made->user);
    if (!association || *association->partition)
        plan_absent(planner, made);
    else if (!provision_plan_made(planner->plan, association))
        add_change(planner, (Change){CHANGE_FORGET, *made});
    else if (made->stage == MADE_ADDING)
        add_change(planner, (Change){CHANGE_CONFIRM, *made, association});
    else if (!made->is_wanted)
        plan_removal(planner, (Change){.made = *made, .association = association});
    else if (made->stage == MADE_REMOVING)
        add_change(planner, (Change){CHANGE_RESUME, *made, association});
    else if (!*made->user)
        plan_move(planner, (Change){.made = *made, .association = association});
}

static bool read_ledger(Db *db, void *context, GError **error) {
    const Planner *planner = context;
    ProvisionPlan *plan = planner->plan;
    plan->accounts = db_query(db, error, sql_provision_accounts, DB_TEXT(planner->cluster->realm));
    if (plan->accounts)
        plan->members = db_query(db, error, sql_provision_members, DB_TEXT(planner->cluster->realm));
    if (plan->members)
        plan->made_rows = db_query(db, error, sql_provisioned, DB_INT(planner->cluster->id));
    return plan->made_rows;
}

static void index_accounts(const Planner *planner) {
    const DbRows *rows = planner->plan->accounts, *members = planner->plan->members;
    for (int row = 0; row < db_count(rows); row++) {
        LedgerAccount account = {db_id(rows, row, "id"),
                                 db_id(rows, row, "parent"),
                                 db_bool(rows, row, "is_closed"),
                                 db_bool(rows, row, "made_in_allot"),
                                 db_bool(rows, row, "made_by_manager"),
                                 db_json(rows, row, "names")};
        g_hash_table_insert(planner->accounts, GINT_TO_POINTER(account.id),
                            g_memdup2(&account, sizeof account));
    }
    for (int row = 0; row < db_count(members); row++) {
        LedgerAccount *account = account_by_id(planner, db_id(members, row, "account"));
        if (account && account->member_count++ == 0)
            account->first_member = row;
    }
}

static void index_made(ProvisionPlan *plan) {
    const DbRows *rows = plan->made_rows;
    for (int row = 0; row < db_count(rows); row++) {
        Made made = {.slurm_account = db_text(rows, row, "slurm_account"),
                     .user = db_text(rows, row, "user_name"),
                     .account = db_id(rows, row, "account"),
                     .user_id = db_id(rows, row, "user_id"),
                     .stage = (MadeStage)db_int(rows, row, "stage"),
                     .begun_at = db_instant(rows, row, "begun_at"),
                     .parent = db_text(rows, row, "parent"),
                     .slurm_id = db_int(rows, row, "slurm_id"),
                     .transaction = db_int(rows, row, "transaction"),
                     .max_submit = db_int(rows, row, "max_submit"),
                     .is_wanted = db_bool(rows, row, "is_wanted")};
        g_hash_table_insert(plan->made, association_key(made.slurm_account, made.user),
                            g_memdup2(&made, sizeof made));
    }
}

static int compare_kinds(const void *left, const void *right) {
    return (int)((const Change *)left)->kind - (int)((const Change *)right)->kind;
}

/* One that is "" where the setting is absent. */
static char **split_suffixes(const char *setting) {
    g_autofree char *lower = g_strstrip(g_ascii_strdown(setting ? setting : "", -1));
    return *lower ? g_regex_split_simple("[\\s,]+", lower, 0, 0) : g_strdupv((char *[]){"", NULL});
}

ProvisionPlan *provision_plan_new(Db *db, const ClusterSettings *cluster, Bounds bounds, Kinds *kinds,
                                  GError **error) {
    g_autoptr(ProvisionPlan) plan = g_new(ProvisionPlan, 1);
    *plan = (ProvisionPlan){.slurm = slurm_tree_read(cluster, bounds, error),
                            .changes = g_array_new(FALSE, FALSE, sizeof(Change)),
                            .made = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                            .strings = g_string_chunk_new(4096)};
    g_autoptr(GHashTable) accounts = g_hash_table_new_full(NULL, NULL, NULL, ledger_account_free);
    g_autoptr(GHashTable) added = g_hash_table_new(g_str_hash, g_str_equal);
    g_auto(GStrv) suffixes = split_suffixes(cluster->provision_suffixes);
    Planner planner = {plan, cluster, kinds, accounts, suffixes, added};
    if (!plan->slurm || !db_transact(db, DB_SNAPSHOT, read_ledger, &planner, error))
        return NULL;
    index_accounts(&planner);
    index_made(plan);
    for (int row = 0; row < db_count(plan->accounts); row++)
        plan_account(&planner, account_by_id(&planner, db_id(plan->accounts, row, "id")));
    for (int row = 0; row < db_count(plan->made_rows); row++)
        plan_made(&planner, find_made(plan, db_text(plan->made_rows, row, "slurm_account"),
                                      db_text(plan->made_rows, row, "user_name")));
    /* The sort is stable. */
    g_array_sort(plan->changes, compare_kinds);
    return g_steal_pointer(&plan);
}

void provision_plan_free(ProvisionPlan *plan) {
    if (!plan)
        return;
    slurm_tree_free(plan->slurm);
    g_array_unref(plan->changes);
    g_hash_table_unref(plan->made);
    db_rows_free(plan->accounts);
    db_rows_free(plan->members);
    db_rows_free(plan->made_rows);
    g_string_chunk_free(plan->strings);
    g_free(plan);
}
