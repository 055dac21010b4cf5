#include "lib/balance/replay.h"

#include <stdlib.h>

/* Days that share their live slices. */
typedef struct {
    Day first, last;
    bool is_funded;
    Amount spendable; /* net of debt */
    Amount opening;   /* the part of its usage that is opening balances, where it is billed */
    Amount overdrawn; /* by the cuts of its first day */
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

static int compare_starts(const void *left, const void *right) {
    return (*(Slice *const *)left)->from - (*(Slice *const *)right)->from;
}

static int compare_cut_days(const void *left, const void *right) {
    return ((const SliceCut *)left)->day - ((const SliceCut *)right)->day;
}

static int compare_unspent(const void *left, const void *right, G_GNUC_UNUSED void *unused) {
    return compare_drawing(left, right);
}

/* The leader is the live grant whose end writes off or carries the debt. Of two that are otherwise equal, one
 * that carries debt leads, so that the order of entry decides nothing. */
static int compare_leaders(const void *left, const void *right, G_GNUC_UNUSED void *unused) {
    const ReplayGrant *a = left, *b = right;
    if (a->amount != b->amount)
        return a->amount > b->amount ? -1 : 1;
    if (a->grant->ends != b->grant->ends)
        return a->grant->ends > b->grant->ends ? -1 : 1;
    return b->grant->carry_debt - a->grant->carry_debt;
}

static ReplayGrant *state_of(const Replay *replay, const Grant *grant) {
    return &replay->grants[grant - replay->facts->grants];
}

static void list_slices(Replay *replay) {
    const PoolFacts *facts = replay->facts;
    size_t room = 1; /* qsort takes no NULL */
    for (size_t g = 0; g < facts->grant_count; g++)
        room += (size_t)slice_count(&facts->grants[g]);
    replay->slices = g_new(Slice, room);
    replay->by_grant = g_new(Slice *, room);
    replay->by_start = g_new(Slice *, room);
    for (size_t g = 0; g < facts->grant_count; g++) {
        const Grant *grant = &facts->grants[g];
        replay->grants[g] = (ReplayGrant){grant, .slices = replay->by_grant + replay->slice_count};
        replay->slice_count += (size_t)slices_of(grant, replay->slices + replay->slice_count);
        slice_cuts_of(grant, replay->cuts);
    }
    qsort(replay->slices, replay->slice_count, sizeof(Slice), compare_drawing);
    for (size_t i = 0; i < replay->slice_count; i++) {
        Slice *slice = replay->by_start[i] = &replay->slices[i];
        state_of(replay, slice->grant)->slices[slice->index] = slice;
        state_of(replay, slice->grant)->amount += slice->amount;
    }
    qsort(replay->by_start, replay->slice_count, sizeof(Slice *), compare_starts);
    g_array_sort(replay->cuts, compare_cut_days);
}

Replay replay_new(const PoolFacts *facts) {
    Replay replay = {.facts = facts,
                     .grants = g_new(ReplayGrant, facts->grant_count),
                     .cuts = g_array_new(FALSE, FALSE, sizeof(SliceCut)),
                     .unspent = g_sequence_new(NULL),
                     .leaders = g_sequence_new(NULL),
                     .debits = usage_debits(facts->usage, facts->usage_count, &facts->opening),
                     .paid_above_before = g_new(Amount, facts->funded_above_count),
                     .day = DAY_MIN - 1,
                     .exhausted_since = DAY_NONE,
                     .empty_since = DAY_NONE};
    list_slices(&replay);
    return replay;
}

void replay_clear(Replay *replay) {
    g_free(replay->grants);
    g_free(replay->slices);
    g_free(replay->by_grant);
    g_free(replay->by_start);
    g_free(replay->paid_above_before);
    g_array_unref(replay->cuts);
    g_sequence_free(replay->unspent);
    g_sequence_free(replay->leaders);
    g_array_unref(replay->debits);
}

static void *first_of(GSequence *sequence) {
    return g_sequence_is_empty(sequence) ? NULL : g_sequence_get(g_sequence_get_begin_iter(sequence));
}

static void write_off_or_carry(Replay *replay) {
    ReplayGrant *leader;
    while ((leader = first_of(replay->leaders)) && leader->grant->ends < replay->day)
        g_sequence_remove(leader->place);
    if (!leader || leader->grant->ends != replay->day)
        return;
    replay->is_carrying = leader->grant->carry_debt;
    if (!replay->is_carrying) {
        replay->written_off += replay->debt;
        replay->debt = 0;
    }
}

static void pass_midnight(Replay *replay) {
    size_t before = replay->expired_count;
    while (replay->expired_count < replay->slice_count &&
           replay->slices[replay->expired_count].to <= replay->day) {
        Amount left = replay->slices[replay->expired_count++].left;
        replay->expired += left;
        replay->left -= left;
    }
    if (replay->expired_count > before)
        write_off_or_carry(replay);
}

/* Releases the slices that begin on the interval's first day, and ends the interval before the next one. */
static void release_slices(Replay *replay, Interval *interval) {
    for (; replay->released_count < replay->slice_count; replay->released_count++) {
        Slice *slice = replay->by_start[replay->released_count];
        if (slice->from > interval->first) {
            interval->last = MIN(interval->last, slice->from - 1);
            return;
        }
        replay->left += slice->left;
        g_sequence_insert_sorted(replay->unspent, slice, compare_unspent, NULL);
        ReplayGrant *state = state_of(replay, slice->grant);
        if (!state->place)
            state->place = g_sequence_insert_sorted(replay->leaders, state, compare_leaders, NULL);
    }
}

/* Likewise for cuts. Usage that arrived after a transfer may have spent what was moved: that is debt. */
static void make_cuts(Replay *replay, Interval *interval) {
    for (; replay->cuts_taken < replay->cuts->len; replay->cuts_taken++) {
        const SliceCut *cut = &g_array_index(replay->cuts, SliceCut, replay->cuts_taken);
        if (cut->day > interval->first) {
            interval->last = MIN(interval->last, cut->day - 1);
            return;
        }
        ReplayGrant *state = state_of(replay, cut->grant);
        Slice *slice = state->slices[cut->slice];
        Amount unspent = MIN(slice->left, cut->amount);
        slice->amount -= cut->amount;
        slice->left -= unspent;
        replay->left -= unspent;
        replay->debt += cut->amount - unspent;
        interval->overdrawn += cut->amount - unspent;
        state->amount -= cut->amount;
        g_sequence_sort_changed(state->place, compare_leaders, NULL);
    }
}

/* Makes a day with opening balances an interval of its own. */
static void isolate_opening(const Replay *replay, Interval *interval) {
    const DayUsage *days = (const DayUsage *)replay->debits->data;
    for (size_t i = replay->debits_taken; i < replay->debits->len && days[i].day <= interval->last; i++) {
        if (days[i].opening == 0 || days[i].day < interval->first)
            continue;
        interval->opening = days[i].day == interval->first ? days[i].opening : 0;
        interval->last = MAX(days[i].day - 1, interval->first);
    }
}

/* Finds whether the interval is billed, and ends it before that changes. */
static void find_billed_days(Replay *replay, Interval *interval) {
    const PoolFacts *facts = replay->facts;
    while (replay->billed_passed < facts->billed_count &&
           facts->billed[replay->billed_passed].last < interval->first)
        replay->billed_passed++;
    replay->billed = NULL;
    if (replay->billed_passed == facts->billed_count)
        return;
    const BilledDays *next = &facts->billed[replay->billed_passed];
    if (next->first > interval->first) {
        interval->last = MIN(interval->last, next->first - 1);
        return;
    }
    replay->billed = next;
    interval->last = MIN(interval->last, next->last);
    isolate_opening(replay, interval);
}

/* Finds whether a pool above is funded, and ends the interval before that may change. */
static void find_funding_above(Replay *replay, Interval *interval) {
    const FundedDays *above = replay->facts->funded_above;
    size_t count = replay->facts->funded_above_count;
    while (replay->above_begun < count && above[replay->above_begun].first <= interval->first)
        replay->paid_above_before[replay->above_begun++] = replay->paid_above;
    while (replay->above_ended < replay->above_begun && above[replay->above_ended].last < interval->first)
        replay->above_ended++;
    if (replay->above_begun < count)
        interval->last = MIN(interval->last, above[replay->above_begun].first - 1);
    if (replay->above_ended < replay->above_begun)
        interval->last = MIN(interval->last, above[replay->above_ended].last);
}

static Interval begin_interval(Replay *replay, Day limit) {
    pass_midnight(replay);
    Interval interval = {replay->day + 1, limit};
    release_slices(replay, &interval);
    make_cuts(replay, &interval);
    find_billed_days(replay, &interval);
    find_funding_above(replay, &interval);
    if (replay->expired_count < replay->slice_count)
        interval.last = MIN(interval.last, replay->slices[replay->expired_count].to);
    interval.is_funded = replay->released_count > replay->expired_count;
    interval.spendable = replay->left - replay->debt;
    return interval;
}

static void end_interval(Replay *replay, const Interval *interval, Amount usage) {
    replay->day = interval->last;
    replay->usage += usage;
    if (interval->is_funded || replay->is_carrying || replay->billed)
        replay->debt += usage;
    else if (replay->above_ended < replay->above_begun)
        replay->paid_above += usage;
    else
        replay->unfunded += usage;
    for (Slice *slice; replay->debt > 0 && (slice = first_of(replay->unspent));) {
        Amount drawn = slice->to >= interval->first ? MIN(slice->left, replay->debt) : 0;
        slice->left -= drawn;
        replay->left -= drawn;
        replay->debt -= drawn;
        if (replay->debt > 0)
            g_sequence_remove(g_sequence_get_begin_iter(replay->unspent));
    }
    if (!replay->billed)
        return;
    /* Debt from before the billing stays debt. An opening balance is never billable. */
    Amount beyond = MIN(usage + interval->overdrawn, replay->debt);
    replay->debt -= beyond;
    replay->unfunded += MIN(beyond, interval->opening);
    replay->billable += beyond - MIN(beyond, interval->opening);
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
    if (replay->billed) {
        replay->exhausted_since = replay->empty_since = DAY_NONE;
        return sum;
    }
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

void replay_spend(Replay *replay, Amount amount) {
    end_interval(replay, &(Interval){replay->day, replay->day, .is_funded = true}, amount);
}

DatedAmount replay_next_release(const Replay *replay) {
    size_t next_cut = replay->cuts_taken;
    for (size_t i = replay->released_count; i < replay->slice_count;) {
        DatedAmount next = {replay->by_start[i]->from};
        for (; i < replay->slice_count && replay->by_start[i]->from == next.on; i++)
            next.amount += replay->by_start[i]->amount;
        /* What was transferred out of a slice before it began never arrives. */
        for (; next_cut < replay->cuts->len; next_cut++) {
            const SliceCut *cut = &g_array_index(replay->cuts, SliceCut, next_cut);
            if (cut->day > next.on)
                break;
            if (state_of(replay, cut->grant)->slices[cut->slice]->from == next.on)
                next.amount -= cut->amount;
        }
        if (next.amount > 0)
            return next;
    }
    return (DatedAmount){DAY_NONE};
}

static const DayUsage *next_booking(const Replay *replay) {
    bool has_more = replay->facts->counts_later_usage && replay->debits_taken < replay->debits->len;
    return has_more ? &g_array_index(replay->debits, DayUsage, replay->debits_taken) : NULL;
}

/* What is booked for the next day. Lowers `limit` to the day before the booking after that. */
static Amount take_booking(Replay *replay, Day *limit) {
    Amount booked = 0;
    const DayUsage *next = next_booking(replay);
    if (next && next->day == replay->day + 1) {
        booked = next->amount;
        replay->debits_taken++;
        next = next_booking(replay);
    }
    if (next)
        *limit = MIN(*limit, next->day - 1);
    return booked;
}

static void note_loss(DatedAmount *loss, Day day, Amount lost, Amount least) {
    if (loss->on == DAY_NONE && lost >= least)
        *loss = (DatedAmount){day, lost};
}

Forecast replay_forecast(Replay *replay, Amount daily, Amount booked_rate, Day to, Amount least_loss) {
    Forecast forecast = {DAY_NONE, {DAY_NONE}};
    Amount expired = replay->expired;
    while (replay->day < to) {
        Day limit = to;
        Amount booked = take_booking(replay, &limit);
        booked -= MIN(booked, booked_rate);
        Interval interval = begin_interval(replay, limit);
        note_loss(&forecast.loss, replay->day, replay->expired - expired, least_loss);
        Amount usage = booked + daily * (interval.last - interval.first + 1);
        if (usage > 0 && usage >= interval.spendable) {
            Amount unbooked = interval.spendable - booked;
            forecast.runs_out_on = interval.first + (unbooked > 0 ? (Day)((unbooked - 1) / daily) : 0);
            return forecast;
        }
        end_interval(replay, &interval, usage);
    }
    pass_midnight(replay);
    note_loss(&forecast.loss, replay->day, replay->expired - expired, least_loss);
    return forecast;
}
