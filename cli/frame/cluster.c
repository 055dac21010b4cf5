#include "cli/frame/cluster.h"

char *cluster_choose(Call *call, const char *named, GError **error) {
    if (named)
        return g_strdup(named);
    g_autoptr(GString) target = target_new("/v1/clusters");
    g_autoptr(GError) failure = NULL;
    g_autoptr(json_t) reply = client_get(call->client, target, &failure);
    if (failure && error_kind(failure) != ERROR_FORBIDDEN) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return NULL;
    }
    const json_t *clusters = json_object_get(reply, "items");
    if (json_array_size(clusters) != 1)
        return fail_null(error, ERROR_INVALID, "missing_option", "say which cluster with --cluster");
    return g_strdup(json_get_text(json_array_get(clusters, 0), "cluster"));
}
