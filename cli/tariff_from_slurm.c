#include "cli/frame/command.h"
#include "cli/frame/output.h"
#include "cli/slurm_tools.h"
#include "lib/allocation/scontrol.h"
#include "lib/tariff/tariff.h"

#include <math.h>
#include <string.h>

enum {
    DECIMALS_MAX = 28
};

/* The shortest plain decimal that reads back as the same number. */
static void add_number(GString *text, double number) {
    g_autofree char *digits = NULL;
    for (int decimals = 0; decimals <= DECIMALS_MAX && (!digits || strtod(digits, NULL) != number);
         decimals++) {
        g_free(digits);
        digits = g_strdup_printf("%.*f", decimals, number);
    }
    g_string_append(text, digits);
}

/* How a tariff reads a TRES. */
static char *count_of(const char *tres) {
    static const char *const words[][2] = {
        {"cpu", "cpus"}, {"mem", "mem_gib"}, {"node", "nodes"}, {"gres/gpu", "gpus"}};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        if (g_str_equal(tres, words[i][0]))
            return g_strdup(words[i][1]);
    return g_strdup_printf("tres(\"%s\")", tres);
}

static char *term_of(BillingWeight weight) {
    g_autofree char *count = count_of(weight.tres);
    GString *term = g_string_new(count);
    if (weight.weight != 1)
        add_number(g_string_append(term, " * "), weight.weight);
    /* A tariff counts memory in GiB, and Slurm in MiB. */
    int power = weight.power - g_str_equal(weight.tres, "mem");
    if (power != 0)
        g_string_append_printf(term, " %c %.0f", power > 0 ? '/' : '*', pow(1024, abs(power)));
    return g_string_free(term, FALSE);
}

static char *join(GPtrArray *terms, const char *separator) {
    g_ptr_array_add(terms, NULL);
    return g_strjoinv(separator, (char **)terms->pdata);
}

static char *formula_of(const Partition *partition, bool is_whole) {
    g_autoptr(GArray) weights = billing_weights(partition);
    g_autoptr(GPtrArray) largest = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) added = g_ptr_array_new_with_free_func(g_free);
    bool has_negative = false;
    for (guint i = 0; i < weights->len; i++) {
        BillingWeight weight = g_array_index(weights, BillingWeight, i);
        g_ptr_array_add(weight.competes ? largest : added, term_of(weight));
        has_negative |= weight.weight < 0;
    }
    if (has_negative && largest->len > 0)
        g_ptr_array_add(largest, g_strdup("0"));
    guint rivals = largest->len;
    g_autofree char *candidates = join(largest, ", ");
    if (rivals > 0)
        g_ptr_array_insert(added, 0, g_strdup_printf(rivals > 1 ? "max(%s)" : "%s", candidates));
    guint count = added->len;
    g_autofree char *sum = join(added, " + ");
    g_autofree char *formula = g_strdup_printf(has_negative ? "max(%s, 0)" : "%s", count ? sum : "0");
    return g_strdup_printf(is_whole ? "floor(%s)" : count > 1 && !has_negative ? "(%s)" : "%s", formula);
}

/* Says whether any QOS has a UsageFactor other than 1. */
static bool add_usage_factors(GString *text, char **lines) {
    g_autoptr(GString) table = g_string_new(NULL);
    for (; *lines; lines++) {
        g_auto(GStrv) fields = g_strsplit(*lines, "|", 2);
        if (!fields[0] || !fields[1] || !*fields[1] || strtod(fields[1], NULL) == 1)
            continue;
        g_string_append_printf(table, "\"%s\": ", fields[0]);
        add_number(table, strtod(fields[1], NULL));
        g_string_append(table, ", ");
    }
    if (table->len > 0)
        g_string_append_printf(text, "\n# Each QOS's UsageFactor.\nlet usage_factor = {%s\"*\": 1}\n",
                               table->str);
    return table->len > 0;
}

/* `factor` is what follows "* hours". */
static void add_billing(GString *text, const char *config, char **partitions, const char *factor,
                        bool is_limited) {
    g_string_append_printf(
        text, "\n# From TRESBillingWeights. %s\nresource billing \"billing hours\"\n",
        is_limited ? "GrpTRESMins counts the result as a whole number, and so does floor()."
                   : "Slurm rounds the result down to a whole number: add floor() to do the same.");
    for (; *partitions; partitions++) {
        Partition partition = scontrol_partition(config, *partitions);
        if (!partition.name)
            continue;
        const char *weights = partition.billing_weights;
        g_autofree char *formula = weights ? formula_of(&partition, is_limited) : g_strdup("cpus");
        g_string_append_printf(text, "\n# %s\ncharge billing = %s * hours%s when partition == \"%s\"\n",
                               weights ? weights : "No weights.", formula, factor, partition.name);
    }
    g_string_append_printf(text,
                           "\n# Partitions that have gone, or come later: the billing that Slurm recorded.\n"
                           "charge billing = billing * hours%s\n",
                           factor);
}

/* A grant that replaces a limit must be debited by what the limit counted, so each limited TRES is a
 * resource. */
static char *draft(const char *config, char **partitions, char **factors, const GArray *limits) {
    GString *text = g_string_new(NULL);
    g_string_printf(text, "# Drafted from the Slurm settings of %s.\n",
                    scontrol_value(config, "ClusterName"));
    const char *factor = add_usage_factors(text, factors) ? " * usage_factor[qos]" : "";
    g_autoptr(GHashTable) limited = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < limits->len; i++) {
        const SlurmLimit *limit = &g_array_index(limits, SlurmLimit, i);
        if (!slurm_limit_is_award(limit) || !g_hash_table_add(limited, (char *)limit->resource) ||
            g_str_equal(limit->tres, "billing"))
            continue;
        g_autofree char *count = count_of(limit->tres);
        g_string_append_printf(text,
                               "\n# What GrpTRESMins counts for %s.\nresource %s \"%s hours\"\n"
                               "charge %s = %s * hours%s\n",
                               limit->tres, limit->resource, limit->resource, limit->resource, count, factor);
    }
    bool is_limited = g_hash_table_contains(limited, "billing");
    if (is_limited || g_hash_table_size(limited) == 0)
        add_billing(text, config, partitions, factor, is_limited);
    return g_strchomp(g_string_free(text, FALSE));
}

static bool run(Call *call, GError **error) {
    static const char *const show_partitions[] = {"scontrol", "--all",     "--oneliner",
                                                  "show",     "partition", NULL};
    static const char *const show_factors[] = {"sacctmgr", "-nP", "show", "qos", "format=name,usagefactor",
                                               NULL};
    g_autofree char *config = slurm_config(error);
    g_auto(GStrv) partitions = config ? slurm_lines(show_partitions, error) : NULL;
    g_auto(GStrv) factors = partitions ? slurm_lines(show_factors, error) : NULL;
    g_autoptr(GArray) limits = factors ? slurm_limits(scontrol_value(config, "ClusterName"), error) : NULL;
    if (!limits)
        return false;
    g_autofree char *text = draft(config, partitions, factors, limits);
    if (call->json) {
        g_autoptr(json_t) reply =
            json_pack("{so so}", "cluster", json_text(scontrol_value(config, "ClusterName")), "tariff",
                      json_text(text));
        print_json(reply);
    } else {
        print_lines(stdout, "", "%s", text);
    }
    g_autoptr(Tariff) tariff = tariff_parse("fix the draft before you use it: line", text, error);
    return tariff;
}

const Command tariff_from_slurm_command = {
    .name = "tariff from-slurm",
    .summary = "Draft a tariff from the local Slurm's limits and billing weights",
    .details = "It runs scontrol and sacctmgr, and needs no daemon. SLURM_CONF chooses another cluster.\n"
               "The draft charges each TRES that an account's GrpTRESMins limits, or else billing.\n"
               "It follows PriorityFlags=MAX_TRES and each QOS's UsageFactor.",
    .example = "allot tariff from-slurm > rorqual.tariff",
    .run = run,
};
