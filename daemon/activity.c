#include "daemon/activity.h"

#include "lib/base/text.h"
#include "lib/ledger/clusters.h"

static bool check_decimal(const Section *section, const char *key, const char *text, int least, int most,
                          GError **error) {
    if (!text)
        return true;
    double value = g_ascii_strtod(text, NULL);
    if (g_regex_match_simple("^[0-9]{1,9}(\\.[0-9]{1,9})?$", text, G_REGEX_RAW, 0) && value >= least &&
        value <= most)
        return true;
    return section_fail(section, key, error, "%s must be a number from %d to %d, such as 1.5", key, least,
                        most);
}

/* From each partition to its account's folded name. NULL where the text is wrong. */
static json_t *parse_owners(const ClusterSettings *cluster) {
    g_autoptr(json_t) owners = json_object();
    g_auto(GStrv) pairs = g_strsplit(cluster->partition_owners ? cluster->partition_owners : "", ",", 0);
    for (char **pair = pairs; *pair; pair++) {
        g_auto(GStrv) names = g_strsplit(*pair, ":", 0);
        if (g_strv_length(names) != 2 || !*g_strstrip(names[0]) || !*g_strstrip(names[1]) ||
            json_object_get(owners, names[0]))
            return NULL;
        g_autofree char *account = name_in_realm(names[1], cluster->realm);
        g_autofree char *folded = name_fold(account);
        json_object_set_new(owners, names[0], json_string(folded));
    }
    return g_steal_pointer(&owners);
}

bool activity_check_settings(const ClusterSettings *cluster, GError **error) {
    const Section *section = &cluster->section;
    if (!check_decimal(section, "co2_grams_per_kwh", cluster->co2_grams_per_kwh, 0, 5000, error) ||
        !check_decimal(section, "pue", cluster->pue, 1, 10, error))
        return false;
    g_autoptr(json_t) owners = parse_owners(cluster);
    return owners ||
           section_fail(section, "partition_owners", error,
                        "partition_owners must look like condo1:physics, condo2:chemistry, with one "
                        "account for each partition");
}

void activity_declare(Db *db, const ClusterSettings *cluster) {
    g_autoptr(json_t) owners = parse_owners(cluster);
    cluster_set_activity_settings(db, cluster->id, cluster->co2_grams_per_kwh, cluster->pue, owners);
}
