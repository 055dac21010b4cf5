/* Whether a tariff tells two accounts apart. */
#include "lib/pricing/pricer.h"

/* Most texts differ only because they are the name itself. */
static bool is_compared(const Node *node) {
    if (node->meaning != node || !node->word || node->constant || node->reads & ~(unsigned)READS_RUN)
        return false;
    return node->type == TYPE_NUMBER || node->type == TYPE_CONDITION || g_str_equal(node->word->name, "[]");
}

static bool is_same_value(Type type, const Value *a, const Value *b) {
    if (!a || !b)
        return !a && !b;
    if (type == TYPE_NUMBER)
        return mpq_equal(a->number, b->number);
    if (type == TYPE_TEXT)
        return g_str_equal(a->text, b->text);
    return type == TYPE_TABLE ? a->table == b->table : a->truth == b->truth;
}

/* Each part of each line is evaluated by itself, so the job's other facts hide none of them. */
bool tariff_treats_alike(const Tariff *tariff, GTimeZone *zone, const char *account, const char *other) {
    Run runs[] = {run_blank(), run_blank()};
    runs[0].account = account;
    runs[1].account = other;
    g_autoptr(Evaluator) first = evaluator_new(tariff);
    g_autoptr(Evaluator) second = evaluator_new(tariff);
    evaluator_begin(first, &(Facts){&runs[0], .seconds = RUN_ABSENT, .zone = zone});
    evaluator_begin(second, &(Facts){&runs[1], .seconds = RUN_ABSENT, .zone = zone});
    for (guint i = 0; i < tariff->nodes->len; i++) {
        const Node *node = tariff->nodes->pdata[i];
        if (is_compared(node) && !is_same_value(node->type, evaluate(first, node), evaluate(second, node)))
            return false;
    }
    return true;
}
