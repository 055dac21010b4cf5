#include "lib/allocation/partition.h"

#include "lib/base/json.h"
#include "lib/base/quantity.h"
#include "lib/base/text.h"

#include <math.h>
#include <string.h>

/* Of a TRES that is named twice, Slurm keeps the last weight. */
static json_t *weights_by_tres(const char *list) {
    g_autofree char *lower = g_ascii_strdown(list, -1);
    g_auto(GStrv) items = g_strsplit(lower, ",", 0);
    json_t *weights = json_object();
    for (char **item = items; *item; item++) {
        g_auto(GStrv) pair = g_strsplit(*item, "=", 2);
        if (pair[0] && pair[1])
            json_object_set_new(weights, pair[0], json_text(pair[1]));
    }
    return weights;
}

/* Slurm ignores a suffix that is no larger than the unit in which it counts. */
static int power_of(const char *tres, char suffix) {
    Unit counted_in = g_str_equal(tres, "mem") || g_str_has_prefix(tres, "bb/") ? UNIT_MEGA : UNIT_ONE;
    return MAX(unit_of_suffix(suffix) - counted_in, 0);
}

static bool competes(const char *tres, const char *flags) {
    if (!strstr(flags, "MAX_TRES"))
        return false;
    return word_is_among(tres, (const char *[]){"cpu", "mem", "node", NULL}) ||
           (g_str_has_prefix(tres, "gres/") && !strstr(flags, "MAX_TRES_GRES"));
}

GArray *billing_weights(const Partition *partition) {
    g_autoptr(json_t) texts = weights_by_tres(partition->billing_weights);
    GArray *weights = g_array_new(FALSE, FALSE, sizeof(BillingWeight));
    const char *tres;
    json_t *text;
    json_object_foreach (texts, tres, text) {
        char *suffix;
        double number = g_ascii_strtod(json_string_value(text), &suffix);
        BillingWeight weight = {"", number, power_of(tres, *suffix),
                                competes(tres, partition->priority_flags)};
        g_strlcpy(weight.tres, tres, sizeof weight.tres);
        /* Neither of these two has a count when Slurm weighs a job. */
        if (number != 0 && !g_str_equal(tres, "billing") && !g_str_equal(tres, "energy"))
            g_array_append_val(weights, weight);
    }
    return weights;
}

static double count_of(const Run *job, const char *tres) {
    if (g_str_equal(tres, "cpu"))
        return (double)job->cpus;
    if (g_str_equal(tres, "node"))
        return (double)job->nodes;
    if (g_str_equal(tres, "mem"))
        return (double)job->mem_kib / KIB_PER_MIB;
    g_autofree char *list = g_strconcat(",", job->tres, NULL), *key = g_strconcat(",", tres, "=", NULL);
    const char *found = strcasestr(list, key);
    return found ? g_ascii_strtod(found + strlen(key), NULL) : 0;
}

/* Slurm works in binary floats and drops the fraction, so this does too. */
int64_t billing_of(const Partition *partition, const Run *job) {
    if (!partition->billing_weights)
        return job->cpus;
    g_autoptr(GArray) weights = billing_weights(partition);
    double added = 0, largest = 0;
    for (guint i = 0; i < weights->len; i++) {
        BillingWeight each = g_array_index(weights, BillingWeight, i);
        double share = count_of(job, each.tres) * each.weight / pow(1024, each.power);
        if (each.competes)
            largest = MAX(largest, share);
        else
            added += share;
    }
    return (int64_t)CLAMP(largest + added, 0, (double)QUANTITY_MAX);
}
