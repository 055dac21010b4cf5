/* The last word of the setting sacct is the program. Any words before it lead to its host: "ssh head sacct".
 * ssh would split the arguments again and drop the environment, so both are sent as a script to a shell.
 * allot-slurm is asked to run the command instead, since its ssh key may allow no shell. */
#include "daemon/source/command.h"

#include "daemon/source/helper.h"
#include "lib/base/text.h"

#include <string.h>
#include <unistd.h>

#define CONF_ADVICE "Set slurm_conf to the cluster's slurm.conf"

enum {
    OUTPUT_MIB_MAX = 256,
    OUTPUT_BYTES_SHOWN = 300,
};

bool slurm_name_check(const char *what, const char *name, GError **error) {
    if (!name_check(what, name, error))
        return false;
    const char *special = strpbrk(name, ",\"'[]\\");
    return !special || fail(error, ERROR_INVALID, "bad_name",
                            "Slurm's commands cannot take the %s %s, since it has a %c. Use another name",
                            what, name, *special);
}

static bool read_all(int fd, void *context, GError **error) {
    GString *output = context;
    char block[1 << 14];
    for (ssize_t got; (got = TEMP_FAILURE_RETRY(read(fd, block, sizeof block))) > 0;) {
        g_string_append_len(output, block, got);
        if (output->len >> 20 >= OUTPUT_MIB_MAX)
            return fail(error, ERROR_TOO_LARGE, "too_large", "a command of Slurm printed over %d MiB",
                        OUTPUT_MIB_MAX);
    }
    return true;
}

static void append_quoted(GString *script, const char *before, const char *word) {
    g_autofree char *quoted = g_shell_quote(word);
    g_string_append_printf(script, "%s%s", before, quoted);
}

static bool run_on_sacct_host(const ClusterSettings *cluster, Process process, GError **error) {
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (char **word = cluster->sacct; word[1]; word++)
        g_strv_builder_add(builder, *word);
    g_strv_builder_add(builder, "sh");
    g_auto(GStrv) words = g_strv_builder_end(builder);
    process.words = words;
    return process_run(&process, error);
}

/* Slurm's other programs are beside sacct, or else on the PATH. */
static char *script_for(const ClusterSettings *cluster, const char *const *words, GError **error) {
    const char *sacct = cluster->sacct[g_strv_length(cluster->sacct) - 1], *slash = strrchr(sacct, '/');
    const char *file = slash ? slash + 1 : sacct;
    if (!strstr(file, "sacct"))
        return fail_null(error, ERROR_INVALID, "bad_setting",
                         "the last word of the setting sacct must be the program, as in \"ssh head sacct\"");
    GString *script = g_string_new("export");
    for (const char *const *variable = slurm_command_environment; *variable; variable++)
        append_quoted(script, " ", *variable);
    if (cluster->slurm_conf) {
        append_quoted(script, " SLURM_CONF=", cluster->slurm_conf);
        /* Slurm's programs would wait a minute for the file to appear. */
        g_string_append(script, "\n[ -r \"$SLURM_CONF\" ] || { echo \"cannot read $SLURM_CONF. " CONF_ADVICE
                                "\" >&2; exit 1; }");
    }
    if (g_str_equal(words[0], "sacct")) {
        append_quoted(script, "\nexec ", sacct);
    } else {
        g_autofree char *beside = g_strdup_printf("%.*s%s", (int)(file - sacct), sacct, words[0]);
        append_quoted(script, "\nexec \"$(command -v ", beside);
        append_quoted(script, " || echo ", words[0]);
        g_string_append(script, ")\"");
    }
    for (words++; *words; words++)
        append_quoted(script, " ", *words);
    return g_string_free(g_string_append(script, " </dev/null\n"), FALSE);
}

static bool run_command(const ClusterSettings *cluster, const char *const *words, Process process,
                        GError **error) {
    if (cluster->source == SOURCE_SACCT) {
        g_autofree char *script = script_for(cluster, words, error);
        process.input = script;
        return script && run_on_sacct_host(cluster, process, error);
    }
    json_t *list = json_array();
    for (; *words; words++)
        json_array_append_new(list, json_text(*words));
    return helper_run(cluster, "command", json_pack("{so}", "words", list), process, error);
}

static void fail_not_operator(const ClusterSettings *cluster, Bounds bounds, GError **error) {
    g_autofree char *remote =
        cluster->source == SOURCE_SACCT ? sacct_host_script(cluster, bounds, "id", "id -un\n", NULL) : NULL;
    g_autofree char *user = text_printable(remote ? g_strchomp(remote) : g_get_user_name());
    error_set(error, ERROR_FORBIDDEN, "not_operator", NOT_OPERATOR_MESSAGE, user, user);
}

/* sacctmgr prints some reasons to its standard output, which is `printed`. */
static void explain(const ClusterSettings *cluster, Bounds bounds, const char *program, const GError *cause,
                    const char *printed, GError **error) {
    g_autofree char *output = g_strstrip(g_strdelimit(g_strdup(printed), "\t\r\n", ' '));
    g_autofree char *shown = text_printable(output);
    g_autofree char *what = g_strjoin(": ", cause->message, *shown ? shown : NULL, NULL);
    if (!error_is(cause, "command_failed"))
        g_propagate_error(error, g_error_copy(cause));
    else if (strstr(what, "Access/permission denied"))
        fail_not_operator(cluster, bounds, error);
    else if (strstr(what, CONF_ADVICE))
        error_set(error, ERROR_UNAVAILABLE, "slurm_unavailable", "cannot read %s. " CONF_ADVICE,
                  cluster_slurm_conf(cluster));
    else if (strstr(what, "Incompatible versions"))
        error_set(error, ERROR_UNAVAILABLE, "slurm_unavailable",
                  "%s. Set sacct to the program of the cluster's current Slurm", what);
    else
        error_set(error, ERROR_UNAVAILABLE, "slurm_unavailable",
                  "%s. Check that %s running, and that %s works for allotd's user", what,
                  g_str_has_prefix(program, "sacct") || g_str_equal(program, "sreport")
                      ? "slurmdbd is"
                      : "slurmctld and slurmdbd are",
                  program);
}

static bool call(const ClusterSettings *cluster, Bounds bounds, const char *const *words, ProcessReader *read,
                 void *context, GError **cause) {
    /* Old releases of sacct can fail with status 0. */
    Process process = {.timeout_s = cluster->timeout_seconds,
                       .bounds = bounds,
                       .read = read,
                       .context = context,
                       .failure_mark = g_str_equal(words[0], "sacct") ? "error:" : NULL,
                       .name = words[0]};
    return run_command(cluster, words, process, cause);
}

bool slurm_command_read(const ClusterSettings *cluster, Bounds bounds, const char *const *words,
                        ProcessReader *read, void *context, GError **error) {
    g_autoptr(GError) cause = NULL;
    if (call(cluster, bounds, words, read, context, &cause))
        return true;
    explain(cluster, bounds, words[0], cause, "", error);
    return false;
}

char *slurm_command(const ClusterSettings *cluster, Bounds bounds, const char *const *words, GError **error) {
    g_autoptr(GString) output = g_string_new(NULL);
    g_autoptr(GError) cause = NULL;
    if (call(cluster, bounds, words, read_all, output, &cause))
        return g_string_free(g_steal_pointer(&output), FALSE);
    explain(cluster, bounds, words[0], cause, output->len <= OUTPUT_BYTES_SHOWN ? output->str : "", error);
    return NULL;
}

char *sacct_host_script(const ClusterSettings *cluster, Bounds bounds, const char *name, const char *script,
                        GError **error) {
    g_autoptr(GString) output = g_string_new(NULL);
    Process process = {NULL, script, cluster->timeout_seconds, bounds, read_all, output, .name = name};
    return run_on_sacct_host(cluster, process, error) ? g_string_free(g_steal_pointer(&output), FALSE) : NULL;
}
