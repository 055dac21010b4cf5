#include "lib/records/tres.h"

#include "lib/records/spelling.h"

#include <stdlib.h>
#include <string.h>

/* Borrows its name from the list. */
typedef struct {
    const char *name;
    size_t length;
    int64_t count;
} Item;

typedef struct {
    Item items[TRES_ITEMS_MAX];
    size_t count;
    int64_t untyped_gpus, typed_gpus;
} Others;

static bool begins(const Item *item, const char *prefix) {
    return item->length >= strlen(prefix) && g_ascii_strncasecmp(item->name, prefix, strlen(prefix)) == 0;
}

static inline bool is_named(const Item *item, const char *name) {
    return item->length == strlen(name) && begins(item, name);
}

/* NO_VAL64 and INFINITE64, unsigned as libslurm gives them, signed as JSON does, or as sacct's word. */
static bool is_absent(const char *value, size_t length) {
    if (length == 4)
        return memcmp(value, "NONE", 4) == 0;
    if (length == 2)
        return value[0] == '-' && (value[1] == '1' || value[1] == '2');
    return length == 20 && memcmp(value, "1844674407370955161", 19) == 0;
}

static bool has_plain_name(const Item *item) {
    for (size_t i = 0; i < item->length; i++)
        if (!g_ascii_isgraph(item->name[i]))
            return false;
    return item->length > 0;
}

static bool read_count(Item *item, const char *value, const char *end, Run *run) {
    Quantity quantity;
    if (quantity_take(value, &quantity) != end)
        return false;
    if (is_named(item, "mem")) {
        if (quantity_is_rounded(quantity, UNIT_MEGA))
            run->flags |= RUN_MEMORY_ROUNDED;
        return quantity_in(quantity, UNIT_MEGA, UNIT_KILO, &item->count);
    }
    Unit unit = is_named(item, "gres/gpumem") || begins(item, "bb/") ? UNIT_MEGA : UNIT_ONE;
    return quantity_in(quantity, unit, unit, &item->count);
}

static bool store(Item item, Run *run, Others *others) {
    int64_t *field = is_named(&item, "cpu")        ? &run->cpus
                     : is_named(&item, "mem")      ? &run->mem_kib
                     : is_named(&item, "node")     ? &run->nodes
                     : is_named(&item, "billing")  ? &run->billing
                     : is_named(&item, "energy")   ? &run->energy_j
                     : is_named(&item, "gres/gpu") ? &others->untyped_gpus
                                                   : NULL;
    if (field) {
        *field = item.count;
        return true;
    }
    if (others->count == TRES_ITEMS_MAX || !has_plain_name(&item))
        return false;
    if (begins(&item, "gres/gpu:"))
        others->typed_gpus += item.count;
    if (item.count > 0)
        others->items[others->count++] = item;
    return true;
}

static int compare_items(const void *left, const void *right) {
    const Item *a = left, *b = right;
    int order = g_ascii_strncasecmp(a->name, b->name, MIN(a->length, b->length));
    return order ? order : (a->length > b->length) - (a->length < b->length);
}

/* g_string_append_printf would allocate twice for each. */
static void append_count(GString *buffer, int64_t count) {
    if (count >= 10)
        append_count(buffer, count / 10);
    g_string_append_c(buffer, (char)('0' + count % 10));
}

static bool write_others(Others *others, GString *buffer) {
    if (others->count > 1)
        qsort(others->items, others->count, sizeof(Item), compare_items);
    g_string_truncate(buffer, 0);
    for (const Item *item = others->items; item < others->items + others->count; item++) {
        if (item > others->items && compare_items(item - 1, item) == 0)
            return false;
        if (buffer->len)
            g_string_append_c(buffer, ',');
        for (size_t i = 0; i < item->length; i++)
            g_string_append_c(buffer, g_ascii_tolower(item->name[i]));
        g_string_append_c(buffer, '=');
        append_count(buffer, item->count);
    }
    return true;
}

bool tres_read(const char *list, Run *run, GString *buffer, GError **error) {
    if (!*list)
        return true;
    Others others; /* its items are too many to clear for each run */
    others.count = 0;
    others.untyped_gpus = others.typed_gpus = 0;
    for (const char *at = list, *end; *at; at = *end ? end + 1 : end) {
        end = strchrnul(at, ',');
        const char *equals = memchr(at, '=', (size_t)(end - at));
        if (end == at || (equals && is_absent(equals + 1, (size_t)(end - equals - 1))))
            continue;
        Item item = {at, equals ? (size_t)(equals - at) : 0};
        if (!equals || !read_count(&item, equals + 1, end, run) || !store(item, run, &others))
            return fail(error, ERROR_INVALID, "bad_tres",
                        "\"%.*s\" is not a TRES such as cpu=4, or is one more than a list may hold",
                        (int)MIN(end - at, 60), at);
    }
    if (!write_others(&others, buffer))
        return fail(error, ERROR_INVALID, "bad_tres", "\"%.60s\" names a TRES twice", list);
    run->tres = buffer->str;
    run->gpus = MAX(others.untyped_gpus, others.typed_gpus);
    return true;
}
