#include "cli/frame/cluster.h"

char *cluster_guess(Call *call, const char *named, const char *likely, GError **error) {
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
    for (size_t i = 0; i < json_array_size(clusters); i++) {
        const char *name = json_get_text(json_array_get(clusters, i), "cluster");
        if (json_array_size(clusters) == 1 || (likely && g_ascii_strcasecmp(name, likely) == 0))
            return g_strdup(name);
    }
    return fail_null(error, ERROR_INVALID, "missing_option", "say which cluster with --cluster");
}

char *cluster_choose(Call *call, const char *named, GError **error) {
    return cluster_guess(call, named, NULL, error);
}
