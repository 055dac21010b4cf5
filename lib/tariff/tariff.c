#include "lib/base/text.h"
#include "lib/tariff/parser.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static const char default_text[] = "resource cpu \"CPU hours\"\n"
                                   "resource gpu \"GPU hours\"\n"
                                   "charge cpu = cpus * hours\n"
                                   "charge gpu = gpus * hours\n";

static void node_free(void *data) {
    Node *node = data;
    if (node->constant)
        register_clear(node->constant);
    g_clear_pointer(&node->entries, g_hash_table_unref);
    g_free(node->constant);
    g_free(node->arguments);
    g_free(node);
}

static void tariff_clear(void *data) {
    Tariff *tariff = data;
    g_ptr_array_unref(tariff->nodes);
    g_array_unref(tariff->rules);
    g_clear_pointer(&tariff->account_rules, g_hash_table_unref);
    g_clear_pointer(&tariff->general_rules, g_ptr_array_unref);
    g_string_chunk_free(tariff->strings);
    g_free(tariff->file);
    g_free(tariff->text);
}

/* `length` counts any NUL bytes in the text, as a file in UTF-16 has. */
static Tariff *parse_bytes(const char *file, const char *text, size_t length, GError **error) {
    if (length > TARIFF_BYTES_MAX)
        return fail_null(error, ERROR_TOO_LARGE, "bad_tariff", "%s:1:1: a tariff has at most %d bytes", file,
                         TARIFF_BYTES_MAX);
    g_autoptr(Tariff) tariff = g_atomic_rc_box_new0(Tariff);
    *tariff = (Tariff){.file = g_strdup(file),
                       .text = g_strndup(text, length),
                       .rules = g_array_new(FALSE, FALSE, sizeof(Rule)),
                       .nodes = g_ptr_array_new_with_free_func(node_free),
                       .strings = g_string_chunk_new(1024)};
    const char *invalid;
    if (!g_utf8_validate_len(tariff->text, length, &invalid)) {
        tariff_fail(tariff, invalid, error, "this is not UTF-8 text%s: save the tariff as UTF-8",
                    memchr(text, 0, length) ? " (it may be UTF-16)" : "");
        return NULL;
    }
    if (!parse_statements(tariff, error))
        return NULL;
    rules_index(tariff);
    return g_steal_pointer(&tariff);
}

Tariff *tariff_parse(const char *file, const char *text, GError **error) {
    return parse_bytes(file, text, strnlen(text, TARIFF_BYTES_MAX + 1), error);
}

/* Not g_file_get_contents, which has no limit. */
Tariff *tariff_load(const char *path, GError **error) {
    g_autofree char *text = g_malloc(TARIFF_BYTES_MAX + 1);
    FILE *file = fopen(path, "rbe");
    size_t length = file ? fread(text, 1, TARIFF_BYTES_MAX + 1, file) : 0;
    int cause = !file || ferror(file) ? errno : 0;
    if (file)
        (void)fclose(file);
    if (cause)
        return fail_null(error, ERROR_INVALID, "bad_tariff", "cannot read the tariff %s: %s", path,
                         g_strerror(cause));
    return parse_bytes(path, text, length, error);
}

Tariff *tariff_default(void) {
    Tariff *tariff = tariff_parse("the default tariff", default_text, NULL);
    tariff->is_default = true;
    return tariff;
}

Tariff *tariff_ref(Tariff *tariff) {
    return g_atomic_rc_box_acquire(tariff);
}

void tariff_unref(Tariff *tariff) {
    if (tariff)
        g_atomic_rc_box_release_full(tariff, tariff_clear);
}

const char *tariff_text(const Tariff *tariff) {
    return tariff->text;
}

bool tariff_is_default(const Tariff *tariff) {
    return tariff->is_default;
}

int tariff_resource_count(const Tariff *tariff) {
    return tariff->resource_count;
}

const char *tariff_resource_name(const Tariff *tariff, int index) {
    return tariff->resources[index].name;
}

const char *tariff_resource_unit(const Tariff *tariff, int index) {
    return tariff->resources[index].unit;
}

bool tariff_reads_open_jobs(const Tariff *tariff) {
    return tariff->reads & READS_OPEN_JOBS;
}

bool tariff_reads_pools(const Tariff *tariff) {
    return tariff->reads & READS_POOLS;
}

static bool is_tracked(const char *name, const char *const *tracked) {
    /* Some sites track only the typed GPUs, which add up to the whole. */
    bool is_gpu = strcmp(name, "gres/gpu") == 0;
    for (; *tracked; tracked++)
        if (g_ascii_strcasecmp(*tracked, name) == 0 || (is_gpu && g_str_has_prefix(*tracked, "gres/gpu:")))
            return true;
    return false;
}

bool tariff_check_tres(const Tariff *tariff, const char *const *tracked, GError **error) {
    for (guint i = 0; !tariff->is_default && i < tariff->nodes->len; i++) {
        const Node *node = tariff->nodes->pdata[i];
        unsigned flags = node->word ? node->word->flags : 0;
        const char *name = flags & READS_GPUS ? "gres/gpu" : flags & NAMES_TRES ? node->fixed_name : NULL;
        if (!name || is_tracked(name, tracked))
            continue;
        g_autofree char *suggestion = suggestion_for(name, tracked);
        return tariff_fail(tariff, node->source, error,
                           "slurmdbd does not track %s, so it would always count 0: add it to "
                           "AccountingStorageTRES in slurm.conf%s",
                           name, suggestion);
    }
    return true;
}
