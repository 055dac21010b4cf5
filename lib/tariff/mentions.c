/* The names that a tariff mentions, for a client that offers a choice. */
#include "lib/tariff/tree.h"

#include <string.h>

#define GPU_TYPE "gres/gpu:"

static bool is_word(const Node *node, const char *name) {
    return node->meaning->word && g_str_equal(node->meaning->word->name, name);
}

static void add_keys(GPtrArray *names, const Node *table) {
    GHashTableIter each;
    g_hash_table_iter_init(&each, table->meaning->entries);
    for (void *key; g_hash_table_iter_next(&each, &key, NULL);)
        if (!g_str_equal(key, "*"))
            g_ptr_array_add(names, key);
}

/* From `variable == "a"`, `variable in ("a", "b")` and `{"a": 1}[variable]`. */
static void add_values(GPtrArray *names, const Node *node, const char *variable) {
    const Node *const *arguments = node->arguments;
    if (is_word(node, "[]") && is_word(arguments[1], variable))
        add_keys(names, arguments[0]);
    bool is_comparison = is_word(node, "==") || is_word(node, "!=") || is_word(node, "in");
    if (!is_comparison || !(is_word(arguments[0], variable) || is_word(arguments[1], variable)))
        return;
    for (int i = 0; i < node->argument_count; i++)
        if (arguments[i]->constant && *arguments[i]->constant->value.text)
            g_ptr_array_add(names, (char *)arguments[i]->constant->value.text);
}

GPtrArray *tariff_mentions(const Tariff *tariff, TariffMention kind) {
    GPtrArray *names = g_ptr_array_new();
    for (guint i = 0; i < tariff->nodes->len; i++) {
        const Node *node = tariff->nodes->pdata[i];
        if (node->meaning != node || !node->word)
            continue;
        const char *tres = node->word->flags & NAMES_TRES ? node->fixed_name : NULL;
        if (kind == MENTION_PARTITION || kind == MENTION_QOS)
            add_values(names, node, kind == MENTION_QOS ? "qos" : "partition");
        else if (kind == MENTION_GPU_TYPE && is_word(node, "gpu_sum"))
            add_keys(names, node->arguments[0]);
        else if (kind == MENTION_GPU_TYPE && tres && g_str_has_prefix(tres, GPU_TYPE))
            g_ptr_array_add(names, (char *)tres + strlen(GPU_TYPE));
        else if (kind == MENTION_TRES && (tres || is_word(node, "billing")))
            g_ptr_array_add(names, (char *)(tres ? tres : "billing"));
    }
    return names;
}
