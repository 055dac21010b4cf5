/* Which lines can apply: at all, and to one account. It reasons from the shape of conditions. A line is
 * refused or skipped only if it is proved that it cannot apply. */
#include "lib/base/text.h"
#include "lib/tariff/parser.h"

#include <string.h>

/* Through `let`, a short text can expand to a huge condition, so the steps of all proofs are counted. */
enum {
    STEPS_MAX = 1000000,
    INDEXED_ACCOUNTS_MAX = 64, /* of one line: a `let` could give a huge list to every line */
};

/* A condition, or its negation. */
typedef struct {
    const Node *node;
    bool holds;
} Claim;

static Claim claim_of(const Node *node, bool holds) {
    node = node->meaning;
    return node->word == &not_word ? claim_of(node->arguments[0], !holds) : (Claim){node, holds};
}

static Claim side(Claim claim, int index) {
    return claim_of(claim.node->arguments[index], claim.holds);
}

static Claim negation(Claim claim) {
    return (Claim){claim.node, !claim.holds};
}

static bool needs_both(Claim claim) {
    return claim.node->word->level == (claim.holds ? LEVEL_AND : LEVEL_OR);
}

static bool needs_either(Claim claim) {
    return needs_both(negation(claim));
}

static bool is_same(long *steps, const Node *a, const Node *b) {
    a = a->meaning;
    b = b->meaning;
    if (a == b || ++*steps > STEPS_MAX || a->type != b->type || a->type == TYPE_TABLE)
        return a == b;
    if (a->constant && b->constant && a->type != TYPE_CONDITION)
        return value_order(a->type, a->constant->value, b->constant->value) == ORDER_EQUAL;
    bool same = a->word == b->word && a->argument_count == b->argument_count;
    for (int i = 0; same && i < a->argument_count; i++)
        same = is_same(steps, a->arguments[i], b->arguments[i]);
    return same;
}

/* Whether it compares something with constants: `gpus > 0`, `qos in ("a", "b")`, `user matches "x*"`. */
static bool is_test(const Node *node) {
    return node->word->level == LEVEL_COMPARISON &&
           (node->entries || (node->argument_count == 2 && node->arguments[1]->constant));
}

static Value bound(Claim test, int index) {
    return test.node->arguments[index]->constant->value;
}

/* How the subject may compare with the bound: ORDER_LESS and the others, as a set. */
static int orders(Claim test) {
    int allowed = (int)test.node->word->detail;
    return test.holds ? allowed : ~allowed & (ORDER_LESS | ORDER_EQUAL | ORDER_GREATER);
}

static bool is_pattern(Claim test) {
    return !test.node->word->detail;
}

static bool passes(Claim test, Value value) {
    if (test.node->entries)
        return (caseless_find(test.node->entries, value.text) != NULL) == test.holds;
    if (is_pattern(test))
        return name_matches(value.text, bound(test, 1).text) == test.holds;
    return value_order(test.node->arguments[0]->type, value, bound(test, 1)) & orders(test);
}

/* Both test the same thing. */
static bool test_implies(long *steps, Claim a, Claim b) {
    if (orders(a) == ORDER_EQUAL) {
        bool all = true;
        for (int i = 1; all && i < a.node->argument_count; i++)
            all = ++*steps < STEPS_MAX && passes(b, bound(a, i));
        return all;
    }
    if (is_pattern(a) || is_pattern(b) || a.node->entries || b.node->entries)
        return false;
    /* With different bounds, as in `x > 4` and `x > 2`: `a` must allow nothing on the side of its bound that
     * faces b's, and `b` must allow the side on which a's bound lies. */
    int apart = value_order(a.node->arguments[0]->type, bound(a, 1), bound(b, 1));
    if (apart == ORDER_EQUAL)
        return !(orders(a) & ~orders(b));
    return !(orders(a) & ~(apart | ORDER_EQUAL)) && (orders(b) & apart);
}

static bool implies(long *steps, Claim a, Claim b) {
    if (++*steps > STEPS_MAX)
        return false;
    if (a.node->constant || b.node->constant)
        return (a.node->constant && a.node->constant->value.truth != a.holds) ||
               (b.node->constant && b.node->constant->value.truth == b.holds);
    if (needs_either(a))
        return implies(steps, side(a, 0), b) && implies(steps, side(a, 1), b);
    if (needs_both(b))
        return implies(steps, a, side(b, 0)) && implies(steps, a, side(b, 1));
    if (needs_either(b) && (implies(steps, a, side(b, 0)) || implies(steps, a, side(b, 1))))
        return true;
    if (needs_both(a))
        return implies(steps, side(a, 0), b) || implies(steps, side(a, 1), b);
    if (a.holds == b.holds && is_same(steps, a.node, b.node))
        return true;
    return is_test(a.node) && is_test(b.node) && is_same(steps, a.node->arguments[0], b.node->arguments[0]) &&
           (test_implies(steps, a, b) || test_implies(steps, negation(b), negation(a)));
}

/* No number that a run gives is negative. */
static bool asks_for_negative(Claim claim) {
    const Word *subject = is_test(claim.node) ? claim.node->arguments[0]->meaning->word : NULL;
    if (!subject || !(subject->flags & READS_RUN) || subject->takes || subject->gives != TYPE_NUMBER)
        return false;
    int sign = mpq_sgn(bound(claim, 1).number);
    return sign < 0 ? !(orders(claim) & ORDER_GREATER) : sign == 0 && orders(claim) == ORDER_LESS;
}

static bool is_impossible(long *steps, Claim claim) {
    if (claim.node->constant)
        return claim.node->constant->value.truth != claim.holds;
    if (++*steps > STEPS_MAX)
        return false;
    if (needs_either(claim))
        return is_impossible(steps, side(claim, 0)) && is_impossible(steps, side(claim, 1));
    if (needs_both(claim))
        return is_impossible(steps, side(claim, 0)) || is_impossible(steps, side(claim, 1)) ||
               implies(steps, side(claim, 0), negation(side(claim, 1)));
    return asks_for_negative(claim);
}

static bool takes_every_run_of(long *steps, const Rule *winner, const Rule *charge) {
    bool comes_first = winner->kind == RULE_CHARGE && winner->resource == charge->resource && winner < charge;
    if (!comes_first && winner->kind != RULE_FREE)
        return false;
    if (!winner->condition || is_impossible(steps, claim_of(winner->condition, false)))
        return true;
    return charge->condition &&
           implies(steps, claim_of(charge->condition, true), claim_of(winner->condition, true));
}

/* Those that need no proof to win, and so are still tried once the steps have run out. */
static GPtrArray *unconditional_rules(const Tariff *tariff) {
    GPtrArray *rules = g_ptr_array_new();
    for (guint i = 0; i < tariff->rules->len; i++) {
        const Rule *rule = tariff_rule(tariff, i);
        if ((rule->kind == RULE_CHARGE || rule->kind == RULE_FREE) &&
            (!rule->condition || rule->condition->meaning->constant))
            g_ptr_array_add(rules, (Rule *)rule);
    }
    return rules;
}

bool check_reach(const Tariff *tariff, GError **error) {
    long steps = 0;
    g_autoptr(GPtrArray) sure = unconditional_rules(tariff);
    for (guint i = 0; i < tariff->rules->len; i++) {
        const Rule *rule = tariff_rule(tariff, i);
        if (rule->condition && is_impossible(&steps, claim_of(rule->condition, true)))
            return tariff_fail(tariff, rule->source, error,
                               "this line can never apply: its condition is never true");
        bool may_prove = steps < STEPS_MAX;
        for (guint j = 0; rule->kind == RULE_CHARGE && j < (may_prove ? tariff->rules->len : sure->len);
             j++) {
            const Rule *other = may_prove ? tariff_rule(tariff, j) : sure->pdata[j];
            if (takes_every_run_of(&steps, other, rule))
                return tariff_fail(
                    tariff, rule->source, error, "this line can never apply: line %d %s", other->line,
                    other->kind == RULE_FREE ? "makes all its runs free"
                                             : "takes all its runs first; put the narrower line above");
        }
    }
    return true;
}

/* The test `account == "a"` or `account in ("a", "b")` with which the condition begins, or NULL. A later test
 * does not count, since what comes before it may hold the run. */
static const Node *leading_account_test(const Node *condition) {
    Claim claim = claim_of(condition, true);
    while (needs_both(claim))
        claim = side(claim, 0);
    if (!is_test(claim.node) || is_pattern(claim) || orders(claim) != ORDER_EQUAL)
        return NULL;
    const Word *subject = claim.node->arguments[0]->meaning->word;
    return subject && g_str_equal(subject->name, "account") ? claim.node : NULL;
}

void rules_index(Tariff *tariff) {
    tariff->account_rules =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    tariff->general_rules = g_ptr_array_new();
    for (guint i = 0; i < tariff->rules->len; i++) {
        Rule *rule = &g_array_index(tariff->rules, Rule, i);
        const Node *test = rule->condition ? leading_account_test(rule->condition) : NULL;
        if (!test || test->argument_count > INDEXED_ACCOUNTS_MAX) {
            g_ptr_array_add(tariff->general_rules, rule);
            continue;
        }
        for (int k = 1; k < test->argument_count; k++) {
            g_autofree char *account = name_fold(test->arguments[k]->constant->value.text);
            if (!g_hash_table_contains(tariff->account_rules, account))
                g_hash_table_insert(tariff->account_rules, g_strdup(account), g_ptr_array_new());
            g_ptr_array_add(g_hash_table_lookup(tariff->account_rules, account), rule);
        }
    }
}

RuleCursor rules_for_account(const Tariff *tariff, const char *account) {
    if (!account || g_hash_table_size(tariff->account_rules) == 0)
        return (RuleCursor){tariff};
    g_autofree char *folded = name_fold(account);
    return (RuleCursor){tariff, tariff->general_rules, g_hash_table_lookup(tariff->account_rules, folded)};
}

const Rule *rules_next(RuleCursor *cursor) {
    if (!cursor->general)
        return cursor->general_at < cursor->tariff->rules->len
                   ? tariff_rule(cursor->tariff, cursor->general_at++)
                   : NULL;
    const Rule *general =
        cursor->general_at < cursor->general->len ? cursor->general->pdata[cursor->general_at] : NULL;
    const Rule *own =
        cursor->own && cursor->own_at < cursor->own->len ? cursor->own->pdata[cursor->own_at] : NULL;
    if (own && (!general || own < general)) {
        cursor->own_at++;
        return own;
    }
    cursor->general_at++;
    return general;
}
