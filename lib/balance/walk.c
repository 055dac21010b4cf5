#include "lib/balance/walk.h"

#include <stdlib.h>

/* Days that share their live slices. */
typedef struct {
    Day first, last;
    bool is_funded;
    Amount spendable; /* net of debt */
} Stretch;

static int compare_drawing(const void *left, const void *right) {
    const Slice *a = left, *b = right;
    if (a->to != b->to)
        return a->to < b->to ? -1 : 1;
    if (a->from != b->from)
        return a->from < b->from ? -1 : 1;
    if (a->grant->id != b->grant->id)
        return a->grant->id < b->grant->id ? -1 : 1;
    return a->index - b->index;
}

Walk walk_new(const PoolFacts *facts) {
    Walk walk = {.facts = facts, .day = DAY_MIN - 1, .exhausted_since = DAY_NONE, .empty_since = DAY_NONE};
    const Grant *grants = facts->grants;
    for (size_t g = 0; g < facts->grant_count; g++)
        walk.slice_count += (size_t)slice_count(&grants[g]);
    Slice *next = walk.slices = g_new(Slice, walk.slice_count + 1); /* qsort takes no NULL */
    for (size_t g = 0; g < facts->grant_count; g++)
        next += slices_of(&grants[g], next);
    qsort(walk.slices, walk.slice_count, sizeof(Slice), compare_drawing);
    return walk;
}

void walk_clear(Walk *walk) {
    g_free(walk->slices);
}

/* The leader is the live grant whose end settles the debt. Of two that are otherwise equal, one that carries
 * debt leads, so that the order of entry decides nothing. */
static bool leads(const Grant *a, const Grant *b) {
    if (a->amount != b->amount)
        return a->amount > b->amount;
    return a->ends != b->ends ? a->ends > b->ends : a->carry_debt;
}

static void settle_debt(Walk *walk) {
    const Grant *leader = NULL;
    for (size_t g = 0; g < walk->facts->grant_count; g++) {
        const Grant *grant = &walk->facts->grants[g];
        if (grant_is_live(grant, walk->day) && (!leader || leads(grant, leader)))
            leader = grant;
    }
    if (!leader || leader->ends != walk->day)
        return;
    walk->is_carrying = leader->carry_debt;
    if (!leader->carry_debt) {
        walk->written_off += walk->debt;
        walk->debt = 0;
    }
}

static void pass_midnight(Walk *walk) {
    size_t before = walk->expired_count;
    while (walk->expired_count < walk->slice_count && walk->slices[walk->expired_count].to <= walk->day)
        walk->expired += walk->slices[walk->expired_count++].left;
    if (walk->expired_count > before)
        settle_debt(walk);
}

static Stretch begin_stretch(Walk *walk, Day limit) {
    pass_midnight(walk);
    Stretch stretch = {walk->day + 1, limit, false, -walk->debt};
    for (size_t i = walk->expired_count; i < walk->slice_count; i++) {
        const Slice *slice = &walk->slices[i];
        bool is_live = slice->from <= stretch.first;
        stretch.last = MIN(stretch.last, is_live ? slice->to : slice->from - 1);
        stretch.is_funded |= is_live;
        stretch.spendable += is_live ? slice->left : 0;
    }
    return stretch;
}

static void end_stretch(Walk *walk, const Stretch *stretch, Amount usage) {
    walk->day = stretch->last;
    walk->usage += usage;
    if (stretch->is_funded || walk->is_carrying)
        walk->debt += usage;
    else
        walk->unfunded += usage;
    for (size_t i = walk->expired_count; i < walk->slice_count && walk->debt > 0; i++) {
        Slice *slice = &walk->slices[i];
        Amount drawn = slice->from <= stretch->first ? MIN(slice->left, walk->debt) : 0;
        slice->left -= drawn;
        walk->debt -= drawn;
    }
}

/* Sums a stretch's usage, and notes the day on which it passed what could be spent. */
static Amount take_usage(Walk *walk, const Stretch *stretch) {
    const DayUsage *days = walk->facts->usage;
    Day empty_on = stretch->spendable <= 0 ? stretch->first : DAY_NONE;
    Amount sum = 0;
    size_t i = walk->usage_taken;
    for (; i < walk->facts->usage_count && days[i].day <= stretch->last; i++) {
        sum += days[i].amount;
        if (empty_on == DAY_NONE && sum >= stretch->spendable)
            empty_on = days[i].day;
    }
    walk->usage_taken = i;
    if (!stretch->is_funded)
        walk->exhausted_since = DAY_NONE;
    else if (empty_on != stretch->first || walk->exhausted_since == DAY_NONE)
        walk->exhausted_since = empty_on;
    walk->empty_since = stretch->is_funded ? walk->exhausted_since : MIN(walk->empty_since, stretch->first);
    return sum;
}

void walk_to(Walk *walk, Day to) {
    while (walk->day < to) {
        Stretch stretch = begin_stretch(walk, to);
        end_stretch(walk, &stretch, take_usage(walk, &stretch));
    }
}

Day walk_until_exhausted(Walk *walk, Amount daily, Day to) {
    while (walk->day < to) {
        Stretch stretch = begin_stretch(walk, to);
        Amount usage = daily * (stretch.last - stretch.first + 1);
        if (usage >= stretch.spendable)
            return stretch.first + (Day)(MAX(stretch.spendable - 1, 0) / daily);
        end_stretch(walk, &stretch, usage);
    }
    return DAY_NONE;
}
