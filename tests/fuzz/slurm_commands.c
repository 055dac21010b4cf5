/* What sacctmgr, scontrol and getent print. This takes the place of daemon/source/command.c, so that every
 * command prints the input. */
#include "daemon/provision/slurm_tree.h"
#include "daemon/source/adapter.h"
#include "daemon/tasks/reservation_facts.h"
#include "tests/fuzz/target.h"

static const char *printed;

char *slurm_command(G_GNUC_UNUSED const ClusterSettings *cluster, G_GNUC_UNUSED Bounds bounds,
                    G_GNUC_UNUSED const char *const *words, G_GNUC_UNUSED GError **error) {
    return g_strdup(printed);
}

char *sacct_host_script(const ClusterSettings *cluster, Bounds bounds, G_GNUC_UNUSED const char *name,
                        G_GNUC_UNUSED const char *script, GError **error) {
    return slurm_command(cluster, bounds, NULL, error);
}

bool slurm_name_check(G_GNUC_UNUSED const char *what, G_GNUC_UNUSED const char *name,
                      G_GNUC_UNUSED GError **error) {
    return true;
}

/* As sacctmgr prints a line's cells for a `format` such as "format=ID%-12,User%-32". */
static void add_row(GString *table, const char *line, const char *format) {
    for (const char *at = format; (at = strstr(at, "%-")); at++) {
        int width = (int)g_ascii_strtoll(at + 2, NULL, 10), length = (int)strcspn(line, "|");
        g_string_append_printf(table, "%-*.*s ", width, MIN(length, width), line);
        if (length > width)
            table->str[table->len - 2] = '+';
        line += length + (line[length] == '|');
    }
    g_string_append_c(table, '\n');
}

/* A line that starts with "!" is printed as it is. */
bool slurm_command_read(G_GNUC_UNUSED const ClusterSettings *cluster, G_GNUC_UNUSED Bounds bounds,
                        const char *const *words, ProcessReader *read, void *context, GError **error) {
    g_auto(GStrv) lines = g_strsplit(printed, "\n", 20);
    g_autoptr(GString) table = g_string_new(NULL);
    for (char **line = lines; *line; line++)
        if (**line == '!')
            g_string_append(table, *line + 1);
        else
            add_row(table, *line, words[g_strv_length((char **)words) - 1]);
    int fd = file_of(table->str, (const uint8_t *)"", 0);
    bool is_read = !read || read(fd, context, error);
    close(fd);
    return is_read;
}

static bool take_row(const HelperRow *row, G_GNUC_UNUSED void *context, G_GNUC_UNUSED GError **error) {
    for (int i = 0; i < HELPER_FIELDS_MAX; i++)
        g_assert(!row->fields[i] || strlen(row->fields[i]) <= 10 * strlen(printed) + 1000);
    return true;
}

static void read_reservation(const ClusterSettings *cluster) {
    g_auto(GStrv) cells = g_strsplit_set(printed, "|\n", 5);
    if (g_strv_length(cells) < 5)
        return;
    ListedReservation listed = {
        .associations = cells[0], .tres = cells[1], .nodes = cells[2], .name = cells[3]};
    g_autoptr(ClusterLayout) layout = cluster_layout_read(cluster, (Bounds){0}, NULL);
    g_assert(reservation_facts(layout, &listed).tres);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    g_autofree char *text = text_of(bytes, size);
    printed = text;
    const ClusterSettings cluster = {.section.name = "rig", .slurm_name = "rig"};
    const SlurmCall call = {&cluster, .handler = take_row};
    commands_adapter.check_access(&call, NULL);
    commands_adapter.list_accounts(&call, &(AccountsQuery){NULL, true, true, true, true, true, true}, NULL);
    commands_adapter.look_up_users(&call, NULL, NULL);
    slurm_tree_free(slurm_tree_read(&cluster, (Bounds){0}, NULL));
    g_autoptr(GHashTable) additions = sacctmgr_additions(&cluster, (Bounds){0}, 0, NULL);
    read_reservation(&cluster);
    return 0;
}
