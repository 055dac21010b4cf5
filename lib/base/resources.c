#include "lib/base/resources.h"

#include "lib/base/quantity.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    TresItem items[TRES_ITEMS_MAX + 1];
    size_t count;
    int64_t untyped_gpus, typed_gpus;
    bool may_lack_items, may_lack_gpus;
} TresList;

static bool begins(const TresItem *item, const char *prefix) {
    return item->length >= strlen(prefix) && g_ascii_strncasecmp(item->name, prefix, strlen(prefix)) == 0;
}

static inline bool is_named(const TresItem *item, const char *name) {
    return item->length == strlen(name) && begins(item, name);
}

/* NO_VAL64 and INFINITE64, unsigned as libslurm gives them, signed as JSON does, or as sacct's word. */
static bool is_absent(const char *value, size_t length) {
    if (length == 4)
        return memcmp(value, "NONE", 4) == 0;
    if (length == 2)
        return value[0] == '-' && (value[1] == '1' || value[1] == '2');
    if (length == 10) /* 32 bits, from before Slurm 17.02 */
        return memcmp(value, "4294967294", 10) == 0;
    return length == 20 && memcmp(value, "1844674407370955161", 19) == 0;
}

static bool has_plain_name(const TresItem *item) {
    for (size_t i = 0; i < item->length; i++)
        if (!g_ascii_isgraph(item->name[i]))
            return false;
    return item->length > 0;
}

static int64_t count_of(const TresItem *item, const char *value, const char *end, Run *run) {
    Quantity quantity;
    if (quantity_take(value, &quantity) != end)
        return RUN_ABSENT;
    bool is_memory = is_named(item, "mem");
    if (is_memory && quantity_is_rounded(quantity, UNIT_MEGA))
        run->flags |= RUN_MEMORY_ROUNDED;
    Unit unit = is_memory || is_named(item, "gres/gpumem") || begins(item, "bb/") ? UNIT_MEGA : UNIT_ONE;
    int64_t count;
    return quantity_in(quantity, unit, is_memory ? UNIT_KILO : unit, &count) ? count : RUN_ABSENT;
}

/* False if the item cannot be stored under its name. */
static bool store(TresItem item, Run *run, TresList *others) {
    int64_t *field = is_named(&item, "cpu")        ? &run->cpus
                     : is_named(&item, "mem")      ? &run->mem_kib
                     : is_named(&item, "node")     ? &run->nodes
                     : is_named(&item, "billing")  ? &run->billing
                     : is_named(&item, "energy")   ? &run->energy_j
                     : is_named(&item, "gres/gpu") ? &others->untyped_gpus
                                                   : NULL;
    if (field && item.count >= 0) {
        *field = item.count;
        return true;
    }
    if (field == &run->energy_j) {
        run->flags |= RUN_ENERGY_INVALID;
        return true;
    }
    if (others->count == TRES_ITEMS_MAX || !has_plain_name(&item))
        return false;
    if (field == &others->untyped_gpus || begins(&item, "gres/gpu:")) {
        others->typed_gpus += MAX(item.count, 0);
        others->may_lack_gpus |= item.count < 0;
    }
    if (item.count != 0)
        others->items[others->count++] = item;
    return true;
}

static int compare_items(const void *left, const void *right) {
    const TresItem *a = left, *b = right;
    int order = g_ascii_strncasecmp(a->name, b->name, MIN(a->length, b->length));
    return order ? order : (a->length > b->length) - (a->length < b->length);
}

/* g_string_append_printf would allocate twice for each. */
static void append_count(GString *buffer, int64_t count) {
    if (count >= 10)
        append_count(buffer, count / 10);
    g_string_append_c(buffer, (char)('0' + count % 10));
}

/* False if a name comes twice. Its count is then unknown. */
static bool write_list(TresList *others, GString *buffer) {
    if (others->may_lack_items)
        others->items[others->count++] = (TresItem){"*", 1, RUN_ABSENT};
    if (others->count > 1)
        qsort(others->items, others->count, sizeof(TresItem), compare_items);
    g_string_truncate(buffer, 0);
    bool has_repeat = false;
    for (TresItem *item = others->items, *end = item + others->count; item < end; item++) {
        if (item + 1 < end && compare_items(item, item + 1) == 0) {
            item[1].count = RUN_ABSENT;
            others->may_lack_gpus |= begins(item, "gres/gpu:");
            has_repeat = true;
            continue;
        }
        if (buffer->len)
            g_string_append_c(buffer, ',');
        for (size_t i = 0; i < item->length; i++)
            g_string_append_c(buffer, g_ascii_tolower(item->name[i]));
        g_string_append_c(buffer, '=');
        if (item->count < 0)
            g_string_append_c(buffer, '?');
        else
            append_count(buffer, item->count);
    }
    return !has_repeat;
}

bool tres_read(const char *list, Run *run, GString *buffer, GError **error) {
    if (!*list)
        return true;
    TresList others; /* its items are too many to clear for each run */
    others.count = 0;
    others.untyped_gpus = RUN_ABSENT;
    others.typed_gpus = 0;
    others.may_lack_items = others.may_lack_gpus = false;
    const char *bad = NULL;
    for (const char *at = list, *end; *at; at = *end ? end + 1 : end) {
        end = strchrnul(at, ',');
        const char *equals = memchr(at, '=', (size_t)(end - at));
        if (end == at || (equals && is_absent(equals + 1, (size_t)(end - equals - 1))))
            continue;
        TresItem item = {at, equals ? (size_t)(equals - at) : 0};
        item.count = equals ? count_of(&item, equals + 1, end, run) : RUN_ABSENT;
        bool is_stored = store(item, run, &others);
        others.may_lack_items |= !is_stored || end[-1] == '+'; /* sacct ends text with + where it cuts it */
        if (!bad && (!is_stored || item.count < 0))
            bad = at;
    }
    bool has_no_repeat = write_list(&others, buffer);
    run->tres = buffer->str;
    bool is_sum_whole = !others.may_lack_gpus && !others.may_lack_items;
    run->gpus = is_sum_whole ? MAX(others.untyped_gpus, others.typed_gpus) : others.untyped_gpus;
    if (bad)
        return fail(error, ERROR_INVALID, "bad_tres",
                    "\"%.*s\" is not a TRES such as cpu=4, or the list has too many items",
                    (int)MIN(strcspn(bad, ","), 60), bad);
    return has_no_repeat || fail(error, ERROR_INVALID, "bad_tres", "\"%.60s\" names a TRES twice", list);
}

bool tres_next(const char **list, TresItem *item) {
    const char *equals = *list ? strchr(*list, '=') : NULL;
    if (!equals)
        return false;
    int64_t count = equals[1] == '?' ? RUN_ABSENT : MAX(g_ascii_strtoll(equals + 1, NULL, 10), 0);
    *item = (TresItem){*list, (size_t)(equals - *list), count};
    const char *comma = strchr(equals, ',');
    *list = comma ? comma + 1 : NULL;
    return true;
}

int64_t tres_count(const char *list, const char *name) {
    int64_t count = 0;
    for (TresItem item; tres_next(&list, &item);)
        if (*item.name == '*' || (item.length == strlen(name) && g_str_has_prefix(item.name, name)))
            count = item.count; /* the * comes first */
    return count;
}

bool chunk_next(const char **at, Chunk *chunk) {
    if (!*at || !**at)
        return false;
    *chunk = (Chunk){*at, strchrnul(*at, '+')};
    const char *after = digits_take(*at, &chunk->times);
    if (!after || (after != chunk->to && *after != ':'))
        chunk->times = 1;
    *at = chunk->to + (*chunk->to != '\0');
    return true;
}

const char *chunk_find(Chunk chunk, const char *name) {
    size_t length = strlen(name);
    for (const char *at = chunk.from; at + length < chunk.to; at += strcspn(at, ":+") + 1)
        if (at[length] == '=' && g_ascii_strncasecmp(at, name, length) == 0)
            return at + length + 1;
    return NULL;
}

char *chunk_value(const char *value) {
    size_t length = strcspn(value, ":+");
    bool is_quoted = length >= 2 && strchr("\"'", *value) && value[length - 1] == *value;
    return is_quoted ? g_strndup(value + 1, length - 2) : g_strndup(value, length);
}

static const char *find_value(char **words, const char *name) {
    size_t length = strlen(name);
    for (; words && *words; words++)
        if (g_ascii_strncasecmp(*words, name, length) == 0 && (*words)[length] == '=')
            return *words + length + 1;
    return NULL;
}

typedef bool ValueVisitor(const char *value, int64_t chunks, void *result);

static bool visit_values(const char *list, const char *name, ValueVisitor *visit, void *result) {
    g_auto(GStrv) words = NULL;
    if (*list && !g_shell_parse_argv(list, NULL, &words, NULL))
        return false;
    const char *own = find_value(words, name), *chunks = find_value(words, "select");
    if (own)
        return !g_str_equal(own, "?") && visit(own, 1, result);
    if (!chunks)
        chunks = find_value(words, "nodes");
    if (g_strcmp0(chunks, "?") == 0)
        return false;
    for (Chunk chunk; chunk_next(&chunks, &chunk);) {
        const char *value = chunk_find(chunk, name);
        g_autofree char *text = value ? chunk_value(value) : NULL;
        if (text && !visit(text, chunk.times, result))
            return false;
    }
    return true;
}

static bool add_text(const char *value, int64_t chunks G_GNUC_UNUSED, void *result) {
    GString *text = result;
    const char *plus = strrchr(text->str, '+');
    if (!g_str_equal(plus ? plus + 1 : text->str, value))
        g_string_append(g_string_append(text, text->len ? "+" : ""), value);
    return true;
}

bool pbs_resource_text(const char *list, const char *name, GString *text) {
    return visit_values(list, name, add_text, text);
}

/* NAN for text that is no number. */
static double number_of(const char *text) {
    char *end;
    double decimal = g_ascii_strtod(text, &end);
    if (*text && !*end)
        return decimal;
    if (g_ascii_strcasecmp(text, "true") == 0 || g_ascii_strcasecmp(text, "false") == 0)
        return g_ascii_tolower(*text) == 't';
    int64_t whole;
    if (duration_parse(text, &whole))
        return (double)whole;
    const char *rest = size_take(text, &whole);
    return rest && !*rest ? (double)whole / KIB_PER_MIB : NAN;
}

static bool add_number(const char *value, int64_t chunks, void *result) {
    int64_t *sum = result, term;
    double scaled = number_of(value) * PBS_RESOURCE_ONE;
    if (!(fabs(scaled) < 0x1p63) || __builtin_mul_overflow(llround(scaled), chunks, &term))
        return false;
    return !__builtin_add_overflow(*sum, term, sum);
}

bool pbs_resource_sum(const char *list, const char *name, int64_t *sum) {
    *sum = 0;
    return visit_values(list, name, add_number, sum);
}
