#include "daemon/enforce/kinds.h"

#include "lib/base/text.h"
#include "lib/pricing/pricing.h"
#include "sql/daemon/enforcer.sql.h"

#include <string.h>

enum {
    CLASSES_MAX = 200,
    HOUR_S = 3600,
    GIB_IN_KIB = 1 << 20,
};

typedef struct {
    const char *tres, *family; /* as in JobKind */
    const char *list;          /* as in Run */
    bool is_gpu;
} Shape;

struct Kinds {
    Tariff *tariff;
    Pricer *pricer;
    const char *cluster, *realm;
    DbRows *classes;
    GArray *shapes;
    GStringChunk *strings; /* equal texts are one pointer */
    GHashTable *by_account;
};

static const char *keep(Kinds *kinds, const char *text) {
    return g_string_chunk_insert_const(kinds->strings, text);
}

static void add_shape(Kinds *kinds, const char *tres, GPtrArray *tracked) {
    g_autofree char *family = g_strndup(tres, strcspn(tres, ":"));
    g_autofree char *list = g_strconcat(tres, "=1", NULL);
    Shape shape = {
        .tres = keep(kinds, tres),
        .family =
            keep(kinds, g_ptr_array_find_with_equal_func(tracked, family, g_str_equal, NULL) ? family : tres),
        .list = keep(kinds, g_str_equal(tres, "gres/gpu") ? "" : list),
        .is_gpu = g_str_equal(family, "gres/gpu")};
    g_array_append_val(kinds->shapes, shape);
}

Kinds *kinds_new(Db *db, Tariff *tariff, GTimeZone *zone, const ClusterSettings *cluster, GPtrArray *tracked,
                 GError **error) {
    DbRows *classes = db_query(db, error, sql_recent_classes, DB_INT(CLASSES_MAX));
    if (!classes)
        return NULL;
    Kinds *kinds = g_new(Kinds, 1);
    *kinds = (Kinds){.tariff = tariff_ref(tariff),
                     .pricer = pricer_new(tariff, zone),
                     .cluster = cluster->section.name,
                     .realm = cluster->realm,
                     .classes = classes,
                     .shapes = g_array_new(FALSE, FALSE, sizeof(Shape)),
                     .strings = g_string_chunk_new(4096),
                     .by_account =
                         g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_array_unref)};
    g_array_append_vals(kinds->shapes, &(Shape){.list = ""}, 1);
    for (guint i = 0; i < tracked->len; i++) {
        g_autofree char *tres = g_ascii_strdown(tracked->pdata[i], -1);
        if (g_str_has_prefix(tres, "gres/") || g_str_has_prefix(tres, "license/"))
            add_shape(kinds, tres, tracked);
    }
    return kinds;
}

void kinds_free(Kinds *kinds) {
    if (!kinds)
        return;
    pricer_free(kinds->pricer);
    tariff_unref(kinds->tariff);
    db_rows_free(kinds->classes);
    g_array_unref(kinds->shapes);
    g_hash_table_unref(kinds->by_account);
    g_string_chunk_free(kinds->strings);
    g_free(kinds);
}

static Run small_job(const Kinds *kinds, const char *account, int class, const Shape *shape) {
    Run run = run_blank();
    run.nodes = run.cpus = run.billing = 1;
    run.mem_kib = GIB_IN_KIB;
    run.limit_s = HOUR_S;
    run.energy_j = HOUR_S * 1000;
    run.gpus = shape->is_gpu;
    run.tres = shape->list;
    run.cluster = kinds->cluster;
    run.account = account;
    run.user = run.group = run.reservation = "";
    bool is_seen = class < db_count(kinds->classes);
    run.partition = is_seen ? db_text(kinds->classes, class, 0) : "";
    run.qos = is_seen ? db_text(kinds->classes, class, 1) : "normal";
    return run;
}

static const char *account_of(Kinds *kinds, const Run *run) {
    const char *billed = pricer_account(kinds->pricer, run);
    g_autofree char *name = billed ? name_in_realm(billed, kinds->realm) : NULL;
    return name ? keep(kinds, name) : NULL;
}

static const char *payer_of(Kinds *kinds, const char *billed) {
    g_autofree char *name = name_in_realm(billed, kinds->realm);
    g_autofree char *folded = name_fold(name);
    return keep(kinds, folded);
}

/* Sites that hold a project twice, as NAME_cpu and NAME_gpu, send each job to the one that fits. */
static bool runs_under(const char *account, const char *billed, const Shape *shape) {
    return g_ascii_strcasecmp(account, billed) == 0 ||
           !g_str_has_suffix(account, shape->is_gpu ? "_cpu" : "_gpu");
}

static void add_kind(GArray *found, JobKind kind) {
    for (guint i = 0; i < found->len; i++) {
        const JobKind *known = &g_array_index(found, JobKind, i);
        if (known->tres == kind.tres && known->payer == kind.payer && known->resources == kind.resources)
            return;
    }
    g_array_append_val(found, kind);
}

static void try_job(Kinds *kinds, const Run *run, const Shape *shape, GArray *found) {
    Price price;
    pricer_project(kinds->pricer, run, instant_now(), HOUR_S, &price);
    if (price.hold || !price.account || !runs_under(run->account, price.account, shape))
        return;
    JobKind kind = {shape->tres, payer_of(kinds, price.account), .family = shape->family};
    for (int i = 0; i < price.charge_count; i++)
        kind.resources |= 1u << tariff_find_resource(kinds->tariff, price.charges[i].resource);
    add_kind(found, kind);
}

/* No job that was tried has a price. With one resource there is still no doubt what the account's jobs pay.
 */
static void assume_kind(Kinds *kinds, const char *account, GArray *found) {
    Run run = small_job(kinds, account, CLASSES_MAX, &(Shape){.list = ""});
    const char *billed = pricer_account(kinds->pricer, &run);
    if (billed)
        add_kind(found, (JobKind){.payer = payer_of(kinds, billed),
                                  .resources = tariff_resource_count(kinds->tariff) == 1});
}

const GArray *kinds_of(Kinds *kinds, const char *slurm_account) {
    GArray *found = g_hash_table_lookup(kinds->by_account, slurm_account);
    if (found)
        return found;
    found = g_array_new(FALSE, FALSE, sizeof(JobKind));
    for (int class = 0; class < MAX(db_count(kinds->classes), 1); class ++) {
        for (guint i = 0; i < kinds->shapes->len; i++) {
            const Shape *shape = &g_array_index(kinds->shapes, Shape, i);
            Run run = small_job(kinds, slurm_account, class, shape);
            try_job(kinds, &run, shape, found);
        }
    }
    if (found->len == 0)
        assume_kind(kinds, slurm_account, found);
    g_hash_table_insert(kinds->by_account, (char *)keep(kinds, slurm_account), found);
    return found;
}

const char *kinds_own_payer(Kinds *kinds, const char *slurm_account) {
    Run run = small_job(kinds, slurm_account, CLASSES_MAX, &(Shape){.list = ""});
    return account_of(kinds, &run);
}

GPtrArray *kinds_payers(Kinds *kinds, const char *slurm_account, const char *user) {
    Run run = run_blank();
    run.cluster = kinds->cluster;
    run.account = slurm_account;
    run.user = user;
    /* Most tariffs need no more than this to tell, and then no job need be tried. */
    const char *only = account_of(kinds, &run);
    const GArray *tried = only ? NULL : kinds_of(kinds, slurm_account);
    GPtrArray *payers = g_ptr_array_new();
    if (only)
        g_ptr_array_add(payers, (char *)only);
    for (guint i = 0; tried && i < tried->len; i++)
        g_ptr_array_add(payers, (char *)g_array_index(tried, JobKind, i).payer);
    return payers;
}
