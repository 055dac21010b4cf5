#include "daemon/poll/pollers.h"

#include "daemon/poll/poll.h"
#include "lib/ledger/polling.h"

void pollers_start(GPtrArray *loops, const Settings *settings) {
    for (guint i = 0; i < settings->clusters->len; i++) {
        ClusterSettings *cluster = settings->clusters->pdata[i];
        loop_start(loops, poll_cluster, settings, cluster, "%s: polling", cluster->section.name);
    }
}

/* NULL if the source does not answer at once, or is retired. */
static json_t *ask_tracked(const ClusterSettings *cluster) {
    if (cluster->source == SOURCE_PUSH || source_is_retired(cluster))
        return NULL;
    ClusterSettings quick = cluster_with_short_timeout(cluster);
    g_autoptr(Answer) answer = source_probe(&quick, (Bounds){0}, NULL);
    return answer ? answer_tracked(answer) : NULL;
}

bool pollers_check_tariff(Db *db, const ClusterSettings *cluster, const Tariff *tariff, GError **error) {
    bool reads_no_tres = tariff_check_tres(tariff, (const char *[]){NULL}, NULL);
    if (reads_no_tres)
        return true;
    g_autoptr(json_t) tracked = ask_tracked(cluster);
    if (tracked || !db)
        return tariff_suits(tariff, tracked, error);
    g_autoptr(json_t) cursor = NULL;
    g_autoptr(json_t) status = NULL;
    return polling_load(db, cluster->id, &cursor, &status, error) &&
           tariff_suits(tariff, json_object_get(status, "tracked_tres"), error);
}
