#include "daemon/enforce/enforcer.h"
#include "daemon/source/source.h"
#include "daemon/thread.h"

#include <string.h>

static bool learn_kinds(Enforcer *enforcer, GError **error) {
    g_autoptr(Answer) probe = source_probe(enforcer->cluster, enforcer->bounds, error);
    if (probe)
        enforcer->kinds = kinds_new(enforcer->db, enforcer->tariff, enforcer->zone, enforcer->cluster,
                                    probe->tracked, error);
    return enforcer->kinds;
}

static bool read_slurm(Enforcer *enforcer, GError **error) {
    enforcer->slurm = slurm_get_accounts(
        enforcer->cluster, enforcer->bounds,
        (SlurmAccountsWanted){.with_users = enforcer->needs_users, .with_qos_limits = true}, error);
    g_clear_pointer(&enforcer->qos_uses, g_hash_table_unref);
    enforcer->slurm_read_at_ms = steady_ms();
    return enforcer->slurm;
}

static const char *or_empty(const char *text) {
    return text ? text : "";
}

static int compare_associations(const void *left, const void *right) {
    const PlanAssociation *a = left, *b = right;
    int order = strcmp(a->account, b->account);
    return order ? order : strcmp(a->user, b->user);
}

GArray *limits_associations(Enforcer *enforcer, GError **error) {
    if ((!enforcer->kinds && !learn_kinds(enforcer, error)) ||
        (!enforcer->slurm && !read_slurm(enforcer, error)))
        return NULL;
    GArray *associations = g_array_new(FALSE, FALSE, sizeof(PlanAssociation));
    for (guint i = 0; i < enforcer->slurm->associations->len; i++) {
        const SlurmAssociation *own = &g_array_index(enforcer->slurm->associations, SlurmAssociation, i);
        PlanAssociation association = {.account = own->account,
                                       .user = or_empty(own->user),
                                       .partition = or_empty(own->partition),
                                       .parent = or_empty(own->parent),
                                       .kinds = own->user ? NULL : kinds_of(enforcer->kinds, own->account),
                                       .limits = own};
        g_array_append_val(associations, association);
    }
    g_array_sort(associations, compare_associations);
    return associations;
}

int64_t limits_read(const void *association, const char *limit) {
    const SlurmAssociation *own = association;
    if (g_str_equal(limit, LIMIT_JOBS))
        return own->grp_jobs;
    if (g_str_equal(limit, "Fairshare"))
        return own->fairshare;
    if (g_str_equal(limit, "Priority"))
        return own->priority;
    g_autofree char *list = g_strconcat(",", own->grp_tres, NULL),
                    *sought = g_strconcat(",", limit, "=", NULL);
    const char *found = strcasestr(list, sought);
    return found ? g_ascii_strtoll(found + strlen(sought), NULL, 10) : LIMIT_UNSET;
}

bool limits_write(Enforcer *enforcer, const Place *place, const char *const *accounts, int64_t value,
                  GError **error) {
    G_STATIC_ASSERT(LIMIT_UNSET == SLURM_NO_LIMIT);
    g_autoptr(json_t) tres = json_pack("{sI}", place->limit, (json_int_t)value);
    SlurmLimits limits = SLURM_LIMITS_KEPT;
    limits.partition = *place->user ? place->partition : NULL;
    if (g_str_equal(place->limit, LIMIT_JOBS))
        limits.grp_jobs = value;
    else if (g_str_equal(place->limit, "Fairshare"))
        limits.fairshare = value;
    else if (g_str_equal(place->limit, "Priority"))
        limits.priority = value;
    else
        limits.grp_tres = tres;
    return slurm_set_limits(enforcer->cluster, enforcer->bounds, accounts, *place->user ? place->user : NULL,
                            limits, error);
}
