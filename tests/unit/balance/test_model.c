/* The balance function against a model that takes the rules one day at a time. */
#include "lib/balance/ranges.h"

#include <criterion/criterion.h>

enum {
    FIRST = 20454, /* 2026-01-01 */
    DAYS = 500,
    GRANTS = 6,
};

typedef struct {
    const Grant *grant;
    Day from, to;
    Amount left, drawn;
} Piece;

typedef struct {
    const PoolFacts *facts;
    Piece pieces[GRANTS * 16];
    int count;
    bool carrying;
    Balance total;
} Model;

static void add_pieces(Model *model, const Grant *g) {
    if (!g->slice_months) {
        model->pieces[model->count++] = (Piece){g, g->starts, g->ends, g->amount};
        return;
    }
    Amount given = 0;
    for (int i = 0; day_add_months(g->starts, i * g->slice_months) <= g->ends; i++) {
        Day next = MIN(day_add_months(g->starts, (i + 1) * g->slice_months), g->ends + 1);
        Day from = day_add_months(g->starts, MAX(0, i - g->slice_borrow) * g->slice_months);
        Day to = day_add_months(g->starts, (i + 1 + g->slice_carry) * g->slice_months) - 1;
        Amount so_far = amount_scale(g->amount, next - g->starts, g->ends + 1 - g->starts);
        model->pieces[model->count++] = (Piece){g, from, MIN(to, g->ends), so_far - given};
        given = so_far;
    }
}

static Piece *next_to_draw(Model *model, Day day) {
    Piece *best = NULL;
    for (Piece *p = model->pieces; p < model->pieces + model->count; p++)
        if (p->from <= day && day <= p->to && p->left > 0 &&
            (!best || p->to < best->to || (p->to == best->to && p->from < best->from)))
            best = p;
    return best;
}

static const Grant *largest_live(const Model *model, Day day) {
    const Grant *best = NULL;
    for (const Grant *g = model->facts->grants; g < model->facts->grants + model->facts->grant_count; g++)
        if (g->starts <= day && day <= g->ends &&
            (!best || g->amount > best->amount ||
             (g->amount == best->amount &&
              (int64_t)g->ends * 2 + g->carry_debt > (int64_t)best->ends * 2 + best->carry_debt)))
            best = g;
    return best;
}

static Balance spend_day(Model *model, Day day, Amount usage) {
    Balance *total = &model->total;
    bool is_funded = largest_live(model, day);
    *(is_funded || model->carrying ? &total->debt : &total->unfunded) += usage;
    for (Piece *p; total->debt > 0 && (p = next_to_draw(model, day));) {
        Amount drawn = MIN(p->left, total->debt);
        p->left -= drawn;
        p->drawn += drawn;
        total->debt -= drawn;
    }
    total->granted = 0;
    total->used = total->debt;
    total->remaining = -total->debt;
    for (Piece *p = model->pieces; p < model->pieces + model->count; p++) {
        if (p->grant->starts > day || p->grant->ends < day)
            continue;
        total->granted += p->left + p->drawn;
        total->used += p->drawn;
        total->remaining += p->from <= day && day <= p->to ? p->left : 0;
    }
    total->exhausted_since = is_funded && total->remaining <= 0 ? MIN(total->exhausted_since, day) : DAY_NONE;
    return *total;
}

static void close_day(Model *model, Day day) {
    for (Piece *p = model->pieces; p < model->pieces + model->count; p++)
        model->total.expired += p->to == day ? p->left : 0;
    const Grant *largest = largest_live(model, day);
    if (!largest || largest->ends != day)
        return;
    model->carrying = largest->carry_debt;
    if (!largest->carry_debt) {
        model->total.written_off += model->total.debt;
        model->total.debt = 0;
    }
}

/* Coarse dates and amounts, so that ties are common. */
static Grant random_grant(GRand *rand, int id) {
    Grant g = {id, g_rand_int_range(rand, 0, 5) * 1001, FIRST + g_rand_int_range(rand, 0, 12) * 30};
    g.ends = g_rand_int_range(rand, 0, 8) ? g.starts + g_rand_int_range(rand, 1, 9) * 30 - 1 : DAY_NONE;
    g.carry_debt = g_rand_int_range(rand, 0, 3) == 0;
    if (g.ends != DAY_NONE && g_rand_boolean(rand)) {
        g.slice_months = g_rand_boolean(rand) ? 1 : 3;
        g.slice_carry = g_rand_int_range(rand, 0, 3);
        g.slice_borrow = g_rand_int_range(rand, 0, 3);
    }
    return g;
}

static bool same(const Balance *a, const Balance *b) {
    return a->granted == b->granted && a->used == b->used && a->remaining == b->remaining &&
           a->debt == b->debt && a->unfunded == b->unfunded && a->expired == b->expired &&
           a->written_off == b->written_off && a->exhausted_since == b->exhausted_since;
}

static bool adds_up(const Balance *opening, const Balance *closing) {
    Movements m = balance_movements(opening, closing);
    return m.opening + m.released - m.usage + m.unfunded - m.expired + m.written_off == m.closing;
}

static void compare_with_model(const PoolFacts *facts, const PoolFacts *shuffled, guint32 seed) {
    Model model = {facts, .total.exhausted_since = DAY_NONE};
    for (size_t g = 0; g < facts->grant_count; g++)
        add_pieces(&model, &facts->grants[g]);
    g_autofree Balance *series = balance_series(shuffled, FIRST, FIRST + DAYS - 1);
    size_t taken = 0;
    for (int i = 0; i < DAYS; i++) {
        bool has_usage = taken < facts->usage_count && facts->usage[taken].day == FIRST + i;
        Balance expected = spend_day(&model, FIRST + i, has_usage ? facts->usage[taken++].amount : 0);
        Balance jumped = balance_on(shuffled, FIRST + i);
        if (!same(&expected, &jumped) || !same(&expected, &series[i]) || !adds_up(&series[i / 2], &jumped))
            cr_assert_fail("seed %u differs on %s", seed, day_text(FIRST + i).s);
        close_day(&model, FIRST + i);
    }
}

Test(model, any_order_gives_the_models_balance_and_nothing_is_made_or_lost) {
    for (guint32 seed = 1; seed <= 300; seed++) {
        g_autoptr(GRand) rand = g_rand_new_with_seed(seed);
        Grant grants[GRANTS], shuffled[GRANTS];
        int grant_count = g_rand_int_range(rand, 0, GRANTS + 1);
        for (int g = 0; g < grant_count; g++) {
            int place = g_rand_int_range(rand, 0, g + 1);
            shuffled[g] = grants[g] = random_grant(rand, g + 1);
            shuffled[g] = shuffled[place];
            shuffled[place] = grants[g];
        }
        DayUsage usage[DAYS];
        size_t usage_count = 0;
        int most = g_rand_int_range(rand, 1, 300);
        for (int i = 0; i < DAYS; i++)
            if (g_rand_int_range(rand, 0, 4) == 0)
                usage[usage_count++] = (DayUsage){FIRST + i, g_rand_int_range(rand, 0, most)};
        compare_with_model(&(PoolFacts){grants, grant_count, usage, usage_count},
                           &(PoolFacts){shuffled, grant_count, usage, usage_count}, seed);
    }
}

/* The balance from monthly sums wherever usage_ranges allows them. */
static Balance balance_from_sums(const PoolFacts *facts, Day by_day_from, Day on) {
    g_autoptr(GArray) ranges = usage_ranges(facts, by_day_from, on);
    DayUsage days[DAYS];
    size_t count = 0;
    for (UsageRange *range = (UsageRange *)ranges->data; count < facts->usage_count; count++) {
        days[count] = facts->usage[count];
        if (days[count].day > on)
            break;
        while (range->last < days[count].day)
            range++;
        if (!range->by_day)
            days[count].day = day_month_start(days[count].day);
    }
    PoolFacts none = {facts->grants, facts->grant_count, .opening = facts->opening};
    return balance_shifted(&none, days, count, on);
}

Test(model, monthly_sums_give_the_same_balance_as_days) {
    for (guint32 seed = 1; seed <= 2000; seed++) {
        g_autoptr(GRand) rand = g_rand_new_with_seed(seed);
        Grant grants[GRANTS];
        DayUsage usage[DAYS];
        PoolFacts facts = {grants, g_rand_int_range(rand, 0, 4), usage};
        for (size_t g = 0; g < facts.grant_count; g++)
            grants[g] = random_grant(rand, (int)g + 1);
        for (int i = 0; i < DAYS; i += g_rand_int_range(rand, 1, 9))
            usage[facts.usage_count++] = (DayUsage){FIRST + i, g_rand_int_range(rand, 0, 150)};
        if (g_rand_boolean(rand))
            facts.opening =
                (Opening){g_rand_int_range(rand, 0, 2000), FIRST + g_rand_int_range(rand, 0, 200), true};
        Day on = FIRST + g_rand_int_range(rand, 0, DAYS);
        Balance expected = balance_on(&facts, on),
                found = balance_from_sums(&facts, usage_by_day_from(on), on);
        Day needed = usage_by_day_needed(&facts, &found);
        if (needed < usage_by_day_from(on))
            found = balance_from_sums(&facts, needed, on);
        if (!same(&expected, &found) || expected.runs_out_on != found.runs_out_on ||
            expected.empty_since != found.empty_since)
            cr_assert_fail("seed %u differs", seed);
    }
}
