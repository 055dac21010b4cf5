#include "daemon/source/sreport.h"

#include "lib/base/quantity.h"

#include <string.h>

/* A line is "ACCOUNT|USER|SECONDS", with a space before it for each account above. An account's own line has
 * no user, and includes all lines below it. What those leave over is its share of idle reservations. `path`
 * has the accounts above the line. */
static bool take_line(const char *line, GPtrArray *path, Comparison *comparison) {
    guint depth = (guint)strspn(line, " ");
    g_auto(GStrv) cells = g_strsplit(line + depth, "|", 0);
    int64_t core_s = 0;
    if (g_strv_length(cells) != 3 || !count_parse(cells[2], &core_s) || depth > path->len)
        return false;
    if (*cells[1]) {
        comparison_add(comparison, cells[0], COUNT_OF_RESERVATIONS, -core_s);
        return true;
    }
    static const CountKind kinds[] = {COUNT_OF_SREPORT, COUNT_OF_RESERVATIONS};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        comparison_add(comparison, cells[0], kinds[i], core_s);
        if (depth > 0)
            comparison_add(comparison, path->pdata[depth - 1], kinds[i], -core_s);
    }
    g_ptr_array_set_size(path, (int)depth);
    g_ptr_array_add(path, g_strdup(cells[0]));
    return true;
}

bool sreport_read(const ClusterSettings *cluster, Bounds bounds, int64_t from, int64_t to,
                  Comparison *comparison, GError **error) {
    g_autofree char *name = g_strconcat("clusters=", cluster->slurm_name, NULL);
    g_autofree char *start = g_strdup_printf("start=uts%" G_GINT64_FORMAT, from);
    g_autofree char *end = g_strdup_printf("end=uts%" G_GINT64_FORMAT, to);
    const char *const words[] = {"sreport",
                                 "-nP",
                                 "-tseconds",
                                 "-Tcpu",
                                 "cluster",
                                 "AccountUtilizationByUser",
                                 "tree",
                                 name,
                                 start,
                                 end,
                                 "format=account,login,used",
                                 NULL};
    g_autofree char *output = slurm_command(cluster, bounds, words, error);
    if (!output)
        return false;
    g_auto(GStrv) lines = g_strsplit(output, "\n", 0);
    g_autoptr(GPtrArray) path = g_ptr_array_new_with_free_func(g_free);
    for (char **line = lines; *line; line++)
        if (**line && !take_line(*line, path, comparison))
            return fail(error, ERROR_UNAVAILABLE, "bad_answer", "line %d of sreport's output cannot be read",
                        (int)(line - lines + 1));
    return true;
}
