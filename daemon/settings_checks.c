#include "daemon/settings_checks.h"

#include "lib/db/conninfo.h"

#include <sys/stat.h>

bool check_database(const DaemonSettings *settings, GError **error) {
    if (!conninfo_is_sound(settings->database))
        return section_fail(
            &settings->section, "database", error,
            "database must look like postgresql://USER@HOST/NAME or host=HOST dbname=NAME. Keep "
            "a password in ~/.pgpass, or write its @, / and %% as %%40, %%2F and %%25");
    g_autofree char *missing = conninfo_missing_authority(settings->database);
    return !missing ||
           section_fail(&settings->section, "database", error,
                        "a database on another host is reached by TLS, and its certificate checked: put the "
                        "authority's certificate in %s, or name it in database with sslrootcert=FILE. On a "
                        "network that you trust, sslmode=prefer there does without",
                        missing);
}

static bool is_same_file(const char *one, const char *other) {
    struct stat a, b;
    return g_str_equal(one, other) ||
           (stat(one, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev && a.st_ino == b.st_ino);
}

/* The words before the program, such as "ssh login", which say on which host it runs. */
static char *way_to_slurm(const ClusterSettings *cluster) {
    char **words = cluster->source == SOURCE_SACCT ? cluster->sacct : cluster->helper;
    GString *way = g_string_new(NULL);
    for (; words && words[1]; words++)
        g_string_append_printf(way, "%s\n", *words);
    /* A script of the site's own could lead anywhere. */
    if (words && !g_regex_match_simple("(^|/)(sacct|allot-slurm)$", *words, G_REGEX_RAW, 0))
        g_string_append(way, *words);
    return g_string_free(way, FALSE);
}

static bool asks_slurm(const ClusterSettings *cluster) {
    return cluster->source == SOURCE_SLURMDBD || cluster->source == SOURCE_SACCT;
}

static bool have_one_source(const ClusterSettings *a, const ClusterSettings *b) {
    if (a->pbs_dir && b->pbs_dir)
        return is_same_file(a->pbs_dir, b->pbs_dir);
    if (!asks_slurm(a) || !asks_slurm(b) || g_ascii_strcasecmp(a->slurm_name, b->slurm_name) != 0)
        return false;
    g_autofree char *way_a = way_to_slurm(a), *way_b = way_to_slurm(b);
    return g_str_equal(way_a, way_b) && is_same_file(cluster_slurm_conf(a), cluster_slurm_conf(b));
}

static bool ends_before(const ClusterSettings *a, const ClusterSettings *b) {
    return b->since != DAY_NONE && a->until < b->since;
}

static bool check_pair(const ClusterSettings *earlier, const ClusterSettings *later, GError **error) {
    if (ends_before(earlier, later) || ends_before(later, earlier) || !have_one_source(earlier, later))
        return true;
    return section_fail(
        &later->section, NULL, error,
        "this cluster reads the same jobs as [cluster %s] on line %d, so each would be charged "
        "twice: remove one, correct its %s, or part the two with until and since",
        earlier->section.name, earlier->section.line, later->pbs_dir ? "pbs_dir" : "slurm_name");
}

bool check_clusters_differ(const GPtrArray *clusters, GError **error) {
    for (guint later = 1; later < clusters->len; later++)
        for (guint earlier = 0; earlier < later; earlier++)
            if (!check_pair(clusters->pdata[earlier], clusters->pdata[later], error))
                return false;
    return true;
}
