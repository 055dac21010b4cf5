/* sacctmgr escapes nothing and has no choice of delimiter, and a coordinator can put "|" or a line break into
 * the name of an account. So lists are read in columns of fixed width, which no value can leave. */
#include "daemon/source/sacctmgr.h"

#include "lib/records/helper_rows.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    WIDTH_GROWTH = 8,
    WIDTH_MAX = 1 << 20,
    CELLS_MAX = 1 << 24,
};

typedef struct {
    SacctmgrTable *table;
    int *widths;
    bool *is_cut; /* for each column */
} TableReader;

void sacctmgr_table_free(SacctmgrTable *table) {
    if (!table)
        return;
    g_ptr_array_unref(table->cells);
    g_string_chunk_free(table->strings);
    g_free(table);
}

/* Each cell is followed by a space. A value that was cut ends with "+". */
static void take_row(const TableReader *reader, char *cell) {
    for (size_t i = 0; i < reader->table->column_count; i++) {
        int length = reader->widths[i];
        reader->is_cut[i] |= cell[length - 1] == '+';
        while (length > 0 && cell[length - 1] == ' ')
            length--;
        cell[length] = '\0';
        g_ptr_array_add(reader->table->cells, g_string_chunk_insert_const(reader->table->strings, cell));
        cell += reader->widths[i] + 1;
    }
    reader->table->row_count++;
}

static bool read_rows(int fd, void *context, GError **error) {
    const TableReader *reader = context;
    size_t size = 1, got = 0;
    for (size_t i = 0; i < reader->table->column_count; i++)
        size += (size_t)reader->widths[i] + 1;
    FILE *output = fdopen(dup(fd), "r");
    if (!output)
        return fail(error, ERROR_UNAVAILABLE, "command_failed", "there are too many open files");
    g_autofree char *row = g_malloc(size);
    while ((got = fread(row, 1, size, output)) == size && row[size - 1] == '\n' &&
           reader->table->cells->len < CELLS_MAX)
        take_row(reader, row);
    fclose(output);
    if (reader->table->cells->len >= CELLS_MAX)
        return fail(error, ERROR_TOO_LARGE, "too_large", "sacctmgr listed over %d values", CELLS_MAX);
    return got == 0 || fail(error, ERROR_UNAVAILABLE, "bad_answer",
                            "sacctmgr printed something that is not the list that was asked for. Check that "
                            "no login script or other program prints to its output");
}

static GStrv list_command(const char *const *words, const SacctmgrColumn *columns, const int *widths) {
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (const char *const *word = (const char *[]){"sacctmgr", "--noheader", "list", NULL}; *word; word++)
        g_strv_builder_add(builder, *word);
    for (; *words; words++)
        g_strv_builder_add(builder, *words);
    g_autoptr(GString) format = g_string_new("format=");
    for (size_t i = 0; columns[i].name; i++)
        g_string_append_printf(format, "%s%s%%-%d", i ? "," : "", columns[i].name, widths[i]);
    g_strv_builder_add(builder, format->str);
    return g_strv_builder_end(builder);
}

SacctmgrTable *sacctmgr_list(const ClusterSettings *cluster, Bounds bounds, const char *const *words,
                             const SacctmgrColumn *columns, GError **error) {
    size_t count = 0;
    while (columns[count].name)
        count++;
    g_autofree int *widths = g_new(int, count);
    for (size_t i = 0; i < count; i++)
        widths[i] = columns[i].width;
    for (;;) {
        SacctmgrTable empty = {0, count, g_ptr_array_new(), g_string_chunk_new(1 << 14)};
        g_autoptr(SacctmgrTable) table = g_memdup2(&empty, sizeof empty);
        g_autofree bool *is_cut = g_new0(bool, count);
        g_auto(GStrv) command = list_command(words, columns, widths);
        if (!slurm_command_read(cluster, bounds, (const char *const *)command, read_rows,
                                &(TableReader){table, widths, is_cut}, error))
            return NULL;
        if (!memchr(is_cut, true, count))
            return g_steal_pointer(&table);
        for (size_t i = 0; i < count; i++)
            if (is_cut[i] && (widths[i] *= WIDTH_GROWTH) > WIDTH_MAX)
                return fail_null(error, ERROR_TOO_LARGE, "too_large", "a value of %s in sacctmgr is too long",
                                 columns[i].name);
    }
}

static bool check_cluster(const ClusterSettings *cluster, Bounds bounds, GError **error) {
    static const SacctmgrColumn columns[] = {{"Cluster", 64}, {NULL}};
    g_autoptr(SacctmgrTable) table =
        sacctmgr_list(cluster, bounds, (const char *[]){"cluster", NULL}, columns, error);
    if (!table)
        return false;
    g_ptr_array_add(table->cells, NULL);
    if (g_strv_contains(sacctmgr_row(table, 0), cluster->slurm_name))
        return true;
    g_autofree char *known = g_strjoinv(", ", (char **)table->cells->pdata);
    return fail(error, ERROR_UNAVAILABLE, "unknown_cluster", UNKNOWN_CLUSTER_MESSAGE, cluster->slurm_name,
                known);
}

/* slurmdbd grants rights by uid, and the user may have another uid on slurmdbd's host. So this tries "list
 * problems", which slurmdbd refuses to exactly those users from whom it hides jobs. */
bool sacctmgr_check_access(const ClusterSettings *cluster, Bounds bounds, GError **error) {
    if (!check_cluster(cluster, bounds, error))
        return false;
    g_autofree char *name = g_strconcat("cluster=", cluster->slurm_name, NULL);
    const char *words[] = {"sacctmgr", "-nP", "list", "problems", name, "account=root", "user=root", NULL};
    return slurm_command_read(cluster, bounds, words, NULL, NULL, error);
}

GStrv sacctmgr_list_tres(const ClusterSettings *cluster, Bounds bounds, GError **error) {
    static const SacctmgrColumn columns[] = {{"Type", 32}, {"Name", 128}, {NULL}};
    g_autoptr(SacctmgrTable) table =
        sacctmgr_list(cluster, bounds, (const char *[]){"tres", NULL}, columns, error);
    GStrv names = table ? g_new0(char *, table->row_count + 1) : NULL;
    for (size_t i = 0; table && i < table->row_count; i++) {
        const char *const *row = sacctmgr_row(table, i);
        names[i] = g_strjoin("/", row[0], *row[1] ? row[1] : NULL, NULL);
    }
    return names;
}
