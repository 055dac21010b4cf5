/* Follows assoc_mgr_tres_weighted in Slurm's source. */
#include "cli/frame/command.h"
#include "cli/frame/output.h"
#include "cli/slurm_tools.h"
#include "lib/tariff/tariff.h"

#include <math.h>
#include <string.h>

enum {
    DECIMALS_MAX = 28
};

typedef struct {
    bool takes_largest; /* MAX_TRES or MAX_TRES_GRES */
    bool adds_gres;     /* MAX_TRES_GRES */
    const char *factor; /* what follows "* hours" */
} Rules;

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

/* A suffix gives the weight for each K, M, G, T or P. Memory and burst buffers are counted in M. */
static char *term_of(const char *tres, const char *weight) {
    static const char suffixes[] = "kmgtp";
    static const char *const words[][2] = {
        {"cpu", "cpus"}, {"mem", "mem_gib"}, {"node", "nodes"}, {"gres/gpu", "gpus"}};
    char *suffix;
    double number = strtod(weight, &suffix);
    if (number == 0 || g_str_equal(tres, "billing") || g_str_equal(tres, "energy"))
        return NULL; /* neither has a count when Slurm weighs a job */
    bool is_memory = g_str_equal(tres, "mem");
    const char *unit = *suffix ? strchr(suffixes, *suffix) : NULL;
    int power = unit ? (int)(unit - suffixes) + 1 : 0;
    power = MAX(power - (is_memory || g_str_has_prefix(tres, "bb/") ? 2 : 0), 0) - is_memory;
    GString *term = g_string_new(NULL);
    g_string_printf(term, "tres(\"%s\")", tres);
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        if (g_str_equal(tres, words[i][0]))
            g_string_assign(term, words[i][1]);
    if (number != 1)
        add_number(g_string_append(term, " * "), number);
    if (power != 0)
        g_string_append_printf(term, " %c %.0f", power > 0 ? '/' : '*', pow(1024, abs(power)));
    return g_string_free(term, FALSE);
}

static bool competes_for_largest(const char *tres, const Rules *rules) {
    return rules->takes_largest && (g_strv_contains((const char *[]){"cpu", "mem", "node", NULL}, tres) ||
                                    (g_str_has_prefix(tres, "gres/") && !rules->adds_gres));
}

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

static char *join(GPtrArray *terms, const char *separator) {
    g_ptr_array_add(terms, NULL);
    return g_strjoinv(separator, (char **)terms->pdata);
}

static char *formula_of(const char *list, const Rules *rules) {
    g_autoptr(json_t) weights = weights_by_tres(list);
    g_autoptr(GPtrArray) largest = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) added = g_ptr_array_new_with_free_func(g_free);
    const char *tres;
    json_t *weight;
    json_object_foreach (weights, tres, weight) {
        char *term = term_of(tres, json_string_value(weight));
        if (term)
            g_ptr_array_add(competes_for_largest(tres, rules) ? largest : added, term);
    }
    bool has_negative = strstr(list, "=-");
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

static void add_partition(GString *text, char *line, const Rules *rules) {
    g_autofree char *name = lines_find((char *[]){line, NULL}, "^PartitionName=(\\S+)");
    g_autofree char *weights = lines_find((char *[]){line, NULL}, " TRESBillingWeights=(\\S+=\\S+)");
    if (!name)
        return;
    g_autofree char *formula = weights ? formula_of(weights, rules) : g_strdup("cpus");
    g_string_append_printf(text, "\n# %s\ncharge billing = %s * hours%s when partition == \"%s\"\n",
                           weights ? weights : "No weights.", formula, rules->factor, name);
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

static char *draft(const SlurmCluster *cluster, char **partitions, char **factors) {
    GString *text = g_string_new(NULL);
    g_string_printf(text,
                    "# Drafted from the TRESBillingWeights of %s. Slurm cuts their result to a whole number\n"
                    "# and this does not: put floor() around a formula to do the same.\n"
                    "resource billing \"billing hours\"\n",
                    cluster->name);
    const char *flags = cluster->priority_flags ? cluster->priority_flags : "";
    Rules rules = {strstr(flags, "MAX_TRES"), strstr(flags, "MAX_TRES_GRES"),
                   add_usage_factors(text, factors) ? " * usage_factor[qos]" : ""};
    for (; *partitions; partitions++)
        add_partition(text, *partitions, &rules);
    g_string_append_printf(text,
                           "\n# Partitions that have gone, or come later: the billing that Slurm recorded.\n"
                           "charge billing = billing * hours%s",
                           rules.factor);
    return g_string_free(text, FALSE);
}

static bool run(Call *call, GError **error) {
    static const char *const show_partitions[] = {"scontrol", "--all",     "--oneliner",
                                                  "show",     "partition", NULL};
    static const char *const show_factors[] = {"sacctmgr", "-nP", "show", "qos", "format=name,usagefactor",
                                               NULL};
    g_auto(SlurmCluster) cluster = {0};
    g_auto(GStrv) partitions =
        slurm_describe_cluster(&cluster, error) ? slurm_lines(show_partitions, error) : NULL;
    g_auto(GStrv) factors = partitions ? slurm_lines(show_factors, error) : NULL;
    if (!factors)
        return false;
    g_autofree char *text = draft(&cluster, partitions, factors);
    if (call->json) {
        g_autoptr(json_t) reply = json_pack("{ss so}", "cluster", cluster.name, "tariff", json_text(text));
        print_json(reply);
    } else {
        g_auto(GStrv) lines = g_strsplit(text, "\n", 0);
        for (char **line = lines; *line; line++)
            print_line("%s", *line);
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
