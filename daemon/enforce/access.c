#include "daemon/enforce/access.h"

#include <string.h>

struct SlurmAccess {
    SlurmAccounts *slurm;
    GHashTable *parents; /* by account */
    GHashTable *qos;     /* a GPtrArray of names by account */
    GHashTable *uses;    /* of use_key */
    GChecksum *digest;
};

static char *use_key(const char *qos, const char *account, const char *user) {
    return g_strjoin("\n", qos, account, user, NULL);
}

static void add_qos(SlurmAccess *access, const SlurmAssociation *association) {
    GPtrArray *own = g_hash_table_lookup(access->qos, association->account);
    if (!own) {
        own = g_ptr_array_new_with_free_func(g_free);
        g_hash_table_insert(access->qos, (char *)association->account, own);
    }
    g_auto(GStrv) names = g_strsplit(association->qos ? association->qos : "", ",", -1);
    for (char **qos = names; *qos; qos++) {
        if (!g_ptr_array_find_with_equal_func(own, *qos, g_str_equal, NULL))
            g_ptr_array_add(own, g_strdup(*qos));
        if (!association->user)
            continue;
        g_hash_table_add(access->uses, use_key(*qos, association->account, association->user));
        const char *account = association->account;
        while (account && g_hash_table_add(access->uses, use_key(*qos, account, "")))
            account = g_hash_table_lookup(access->parents, account);
    }
}

static void add_to_digest(SlurmAccess *access, const char *const *texts, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const char *text = texts[i] ? texts[i] : "";
        g_checksum_update(access->digest, (const guchar *)text, (gssize)strlen(text) + 1);
    }
}

SlurmAccess *access_new(SlurmAccounts *slurm) {
    SlurmAccess *access = g_new(SlurmAccess, 1);
    *access = (SlurmAccess){
        .slurm = g_rc_box_acquire(slurm),
        .parents = g_hash_table_new(g_str_hash, g_str_equal),
        .qos = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref),
        .uses = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .digest = g_checksum_new(G_CHECKSUM_SHA256)};
    const SlurmAssociation *all = (const SlurmAssociation *)slurm->associations->data;
    for (guint i = 0; i < slurm->associations->len; i++)
        if (!all[i].user)
            g_hash_table_insert(access->parents, (char *)all[i].account, (char *)all[i].parent);
    for (guint i = 0; i < slurm->associations->len; i++) {
        add_qos(access, &all[i]);
        const char *texts[] = {all[i].account, all[i].user, all[i].parent, all[i].qos};
        add_to_digest(access, texts, G_N_ELEMENTS(texts));
    }
    for (guint i = 0; i < slurm->partitions->len; i++) {
        const SlurmPartition *each = &g_array_index(slurm->partitions, SlurmPartition, i);
        const char *texts[] = {each->name,      each->qos,      each->allow_accounts, each->deny_accounts,
                               each->allow_qos, each->deny_qos, each->tres,           each->billing_weights};
        add_to_digest(access, texts, G_N_ELEMENTS(texts));
    }
    add_to_digest(access, (const char *const *)slurm->tres->pdata, slurm->tres->len);
    add_to_digest(access, (const char *[]){slurm->ignores_qos_lists ? "any QOS" : NULL}, 1);
    return access;
}

void access_free(SlurmAccess *access) {
    if (!access)
        return;
    g_hash_table_unref(access->parents);
    g_hash_table_unref(access->qos);
    g_hash_table_unref(access->uses);
    g_checksum_free(access->digest);
    slurm_accounts_free(access->slurm);
    g_free(access);
}

const char *access_digest(const SlurmAccess *access) {
    return g_checksum_get_string(access->digest);
}

const GPtrArray *access_qos_of(const SlurmAccess *access, const char *account) {
    return g_hash_table_lookup(access->qos, account);
}

static bool is_listed(const char *list, const char *name) {
    size_t length = strlen(name);
    for (const char *item = list; item; item = strchr(item, ',') ? strchr(item, ',') + 1 : NULL)
        if (g_ascii_strncasecmp(item, name, length) == 0 && (item[length] == ',' || !item[length]))
            return true;
    return false;
}

/* Newer releases of Slurm let an allowed account's sub-accounts in as well. */
static bool is_open_to(const SlurmAccess *access, const SlurmPartition *partition, const char *account) {
    if (!partition->allow_accounts || is_listed(partition->allow_accounts, "ALL"))
        return !is_listed(partition->deny_accounts, account);
    while (account && !is_listed(partition->allow_accounts, account))
        account = g_hash_table_lookup(access->parents, account);
    return account;
}

bool access_allows(const SlurmAccess *access, const SlurmPartition *partition, const char *account,
                   const char *qos) {
    if (!is_open_to(access, partition, account))
        return false;
    if (!partition->allow_qos || is_listed(partition->allow_qos, "ALL"))
        return !is_listed(partition->deny_qos, qos);
    return is_listed(partition->allow_qos, qos);
}

bool access_reaches_qos(const SlurmAccess *access, const char *account, const char *user, const char *qos) {
    for (guint i = 0; i < access->slurm->partitions->len; i++) {
        const SlurmPartition *partition = &g_array_index(access->slurm->partitions, SlurmPartition, i);
        if (g_strcmp0(partition->qos, qos) == 0 && is_open_to(access, partition, account))
            return true;
    }
    g_autofree char *key = use_key(qos, account, user);
    return access->slurm->ignores_qos_lists || g_hash_table_contains(access->uses, key);
}
