#include "cli/frame/command.h"
#include "cli/frame/output.h"
#include "cli/script/billing.h"
#include "cli/slurm_tools.h"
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

static char *term_of(BillingWeight weight) {
    static const char *const words[][2] = {
        {"cpu", "cpus"}, {"mem", "mem_gib"}, {"node", "nodes"}, {"gres/gpu", "gpus"}};
    GString *term = g_string_new(NULL);
    g_string_printf(term, "tres(\"%s\")", weight.tres);
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        if (g_str_equal(weight.tres, words[i][0]))
            g_string_assign(term, words[i][1]);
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

static char *formula_of(const SlurmPartition *partition) {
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
    return g_strdup_printf(has_negative ? "max(%s, 0)" : count > 1 ? "(%s)" : "%s", count ? sum : "0");
}

/* `factor` is what follows "* hours". */
static void add_partition(GString *text, SlurmPartition partition, const char *factor) {
    if (!partition.facts.name)
        return;
    g_autofree char *formula = partition.weights ? formula_of(&partition) : g_strdup("cpus");
    g_string_append_printf(text, "\n# %s\ncharge billing = %s * hours%s when partition == \"%s\"\n",
                           partition.weights ? partition.weights : "No weights.", formula, factor,
                           partition.facts.name);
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

static char *draft(const char *config, char **partitions, char **factors) {
    GString *text = g_string_new(NULL);
    g_string_printf(text,
                    "# Drafted from the TRESBillingWeights of %s. Slurm cuts their result to a whole number\n"
                    "# and this does not: put floor() around a formula to do the same.\n"
                    "resource billing \"billing hours\"\n",
                    scontrol_value(config, "ClusterName"));
    const char *factor = add_usage_factors(text, factors) ? " * usage_factor[qos]" : "";
    for (; *partitions; partitions++)
        add_partition(text, scontrol_partition(config, *partitions), factor);
    g_string_append_printf(text,
                           "\n# Partitions that have gone, or come later: the billing that Slurm recorded.\n"
                           "charge billing = billing * hours%s",
                           factor);
    return g_string_free(text, FALSE);
}

static bool run(Call *call, GError **error) {
    static const char *const show_partitions[] = {"scontrol", "--all",     "--oneliner",
                                                  "show",     "partition", NULL};
    static const char *const show_factors[] = {"sacctmgr", "-nP", "show", "qos", "format=name,usagefactor",
                                               NULL};
    g_autofree char *config = slurm_config(error);
    g_auto(GStrv) partitions = config ? slurm_lines(show_partitions, error) : NULL;
    g_auto(GStrv) factors = partitions ? slurm_lines(show_factors, error) : NULL;
    if (!factors)
        return false;
    g_autofree char *text = draft(config, partitions, factors);
    if (call->json) {
        g_autoptr(json_t) reply =
            json_pack("{so so}", "cluster", json_text(scontrol_value(config, "ClusterName")), "tariff",
                      json_text(text));
        print_json(reply);
    } else {
        print_lines(stdout, "", "%s", text);
    }
    g_autoptr(Tariff) tariff = tariff_parse("the draft needs mending: line", text, error);
    return tariff;
}

const Command tariff_from_slurm_command = {
    .name = "tariff from-slurm",
    .summary = "Draft a tariff from the local Slurm's TRESBillingWeights",
    .details = "It runs scontrol and sacctmgr, and needs no daemon. SLURM_CONF chooses another cluster.\n"
               "The draft follows PriorityFlags=MAX_TRES and each QOS's UsageFactor.",
    .example = "allot tariff from-slurm > rorqual.tariff",
    .run = run,
};
