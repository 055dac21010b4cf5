#include "lib/balance/replay.h"

#include <stdlib.h>

/* Days that share their live slices. */
typedef struct {
    Day first, last;
    bool is_funded;
    Amount spendable; /* net of debt */
} Interval;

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

Replay replay_new(const PoolFacts *facts) {
    Replay replay = {
        .facts = facts, .day = DAY_MIN - 1, .exhausted_since = DAY_NONE, .empty_since = DAY_NONE};
    replay.debits = usage_debits(facts->usage, facts->usage_count, &facts->opening);
    const Grant *grants = facts->grants;
    for (size_t g = 0; g < facts->grant_count; g++)
        replay.slice_count += (size_t)slice_count(&grants[g]);
    Slice *next = replay.slices = g_new(Slice, replay.slice_count + 1); /* qsort takes no NULL */
    for (size_t g = 0; g < facts->grant_count; g++)
        next += slices_of(&grants[g], next);
    qsort(replay.slices, replay.slice_count, sizeof(Slice), compare_drawing);
    return replay;
}

void replay_clear(Replay *replay) {
    g_free(replay->slices);
    g_array_unref(replay->debits);
}

/* The leader is the live grant whose end writes off or carries the debt. Of two that are otherwise equal, one
 * that carries debt leads, so that the order of entry decides nothing. */
static bool leads(const Grant *a, const Grant *b) {
    if (a->amount != b->amount)
        return a->amount > b->amount;
    return a->ends != b->ends ? a->ends > b->ends : a->carry_debt;
}

static void write_off_or_carry(Replay *replay) {
    const Grant *leader = NULL;
    for (size_t g = 0; g < replay->facts->grant_count; g++) {
        const Grant *grant = &replay->facts->grants[g];
        if (grant_is_live(grant, replay->day) && (!leader || leads(grant, leader)))
            leader = grant;
    }
    if (!leader || leader->ends != replay->day)
        return;
    replay->is_carrying = leader->carry_debt;
    if (!leader->carry_debt) {
        replay->written_off += replay->debt;
        replay->debt = 0;
    }
}

static void pass_midnight(Replay *replay) {
    size_t before = replay->expired_count;
    while (replay->expired_count < replay->slice_count &&
           replay->slices[replay->expired_count].to <= replay->day)
        replay->expired += replay->slices[replay->expired_count++].left;
    if (replay->expired_count > before)
        write_off_or_carry(replay);
}

static Interval begin_interval(Replay *replay, Day limit) {
    pass_midnight(replay);
    Interval interval = {replay->day + 1, limit, false, -replay->debt};
    for (size_t i = replay->expired_count; i < replay->slice_count; i++) {
        const Slice *slice = &replay->slices[i];
        bool is_live = slice->from <= interval.first;
        interval.last = MIN(interval.last, is_live ? slice->to : slice->from - 1);
        interval.is_funded |= is_live;
        interval.spendable += is_live ? slice->left : 0;
    }
    return interval;
}

static void end_interval(Replay *replay, const Interval *interval, Amount usage) {
    replay->day = interval->last;
    replay->usage += usage;
    if (interval->is_funded || replay->is_carrying)
        replay->debt += usage;
    else
        replay->unfunded += usage;
    for (size_t i = replay->expired_count; i < replay->slice_count && replay->debt > 0; i++) {
        Slice *slice = &replay->slices[i];
        Amount drawn = slice->from <= interval->first ? MIN(slice->left, replay->debt) : 0;
        slice->left -= drawn;
        replay->debt -= drawn;
    }
}

/* Sums an interval's usage, and notes the day on which it passed what could be spent. */
static Amount take_usage(Replay *replay, const Interval *interval) {
    const DayUsage *days = (const DayUsage *)replay->debits->data;
    Day empty_on = interval->spendable <= 0 ? interval->first : DAY_NONE;
    Amount sum = 0;
    size_t i = replay->debits_taken;
    for (; i < replay->debits->len && days[i].day <= interval->last; i++) {
        sum += days[i].amount;
        if (empty_on == DAY_NONE && sum >= interval->spendable)
            empty_on = days[i].day;
    }
    replay->debits_taken = i;
    if (!interval->is_funded)
        replay->exhausted_since = DAY_NONE;
    else if (empty_on != interval->first || replay->exhausted_since == DAY_NONE)
        replay->exhausted_since = empty_on;
    replay->empty_since =
        interval->is_funded ? replay->exhausted_since : MIN(replay->empty_since, interval->first);
    return sum;
}

void replay_to(Replay *replay, Day to) {
    while (replay->day < to) {
        Interval interval = begin_interval(replay, to);
        end_interval(replay, &interval, take_usage(replay, &interval));
    }
}

Day replay_until_exhausted(Replay *replay, Amount daily, Day to) {
    while (replay->day < to) {
        Interval interval = begin_interval(replay, to);
        Amount usage = daily * (interval.last - interval.first + 1);
        if (usage >= interval.spendable)
            return interval.first + (Day)(MAX(interval.spendable - 1, 0) / daily);
        end_interval(replay, &interval, usage);
    }
    return DAY_NONE;
}
