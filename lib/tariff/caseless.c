#include "lib/tariff/caseless.h"

#include "lib/base/text.h"

/* Text whose only remaining differences of case are ASCII's. The caller frees `*copy`. */
static const char *fold_beyond_ascii(const char *text, char **copy) {
    *copy = g_str_is_ascii(text) ? NULL : name_fold(text);
    return *copy ? *copy : text;
}

int caseless_compare(const char *a, const char *b) {
    g_autofree char *a_copy = NULL;
    g_autofree char *b_copy = NULL;
    return g_ascii_strcasecmp(fold_beyond_ascii(a, &a_copy), fold_beyond_ascii(b, &b_copy));
}

/* g_str_hash, blind to the bit that tells an ASCII capital, so that a look-up need not copy its key. */
static guint hash_key(gconstpointer key) {
    guint hash = 5381;
    for (const unsigned char *at = key; *at; at++)
        hash = hash * 33 + (*at | 0x20U);
    return hash;
}

static gboolean same_key(gconstpointer a, gconstpointer b) {
    return !g_ascii_strcasecmp(a, b);
}

GHashTable *caseless_map_new(void) {
    return g_hash_table_new_full(hash_key, same_key, g_free, NULL);
}

bool caseless_add(GHashTable *map, const char *key, const void *value) {
    return !caseless_find(map, key) && g_hash_table_insert(map, name_fold(key), (void *)value);
}

const void *caseless_find(GHashTable *map, const char *key) {
    g_autofree char *copy = NULL;
    return g_hash_table_lookup(map, fold_beyond_ascii(key, &copy));
}
