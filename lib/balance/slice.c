#include "lib/balance/slice.h"

static Day own_start(const Grant *grant, int index) {
    return day_add_months(grant->starts, index * grant->slice_months);
}

static Day own_end(const Grant *grant, int index, int count) {
    return index >= count - 1 ? grant->ends : own_start(grant, index + 1) - 1;
}

/* What the slices before this one hold. `index` may be `count`. */
static Amount share_before(const Grant *grant, Amount whole, int index, int count) {
    if (grant->has_equal_slices)
        return amount_scale(whole, index, count);
    Day day = index < count ? own_start(grant, index) : grant->ends + 1;
    return amount_scale(whole, day - grant->starts, grant->ends - grant->starts + 1);
}

int slice_count(const Grant *grant) {
    if (grant->slice_months == 0)
        return 1;
    Date first = day_to_date(grant->starts), last = day_to_date(grant->ends);
    int steps = ((last.year - first.year) * 12 + last.month - first.month) / grant->slice_months;
    return own_start(grant, steps) > grant->ends ? steps : steps + 1;
}

static Slice slice_of(const Grant *grant, Amount whole, int index, int count) {
    Slice slice = {grant, index, grant->starts, grant->ends, whole};
    if (count > 1) {
        slice.from = own_start(grant, MAX(index - grant->slice_borrow, 0));
        slice.to = own_end(grant, index + grant->slice_carry, count);
        slice.amount =
            share_before(grant, whole, index + 1, count) - share_before(grant, whole, index, count);
    }
    slice.left = slice.amount;
    return slice;
}

int slices_of(const Grant *grant, Slice *slices) {
    int count = slice_count(grant);
    Amount whole = grant->amount;
    for (size_t i = 0; i < grant->cut_count; i++)
        whole += grant->cuts[i].amount;
    for (int i = 0; i < count; i++)
        slices[i] = slice_of(grant, whole, i, count);
    return count;
}

static Amount take(Slice *slice, size_t cut, Amount most, GArray *slice_cuts) {
    Day day = slice->grant->cuts[cut].day;
    SliceCut part = {slice->grant, cut, slice->index, CLAMP(day, slice->from, slice->to),
                     MIN(slice->left, most)};
    slice->left -= part.amount;
    if (part.amount > 0)
        g_array_append_val(slice_cuts, part);
    return part.amount;
}

/* Usage draws on the earliest slices, so what is unspent on a day lies in the latest that are usable then. */
void slice_cuts_of(const Grant *grant, GArray *slice_cuts) {
    if (grant->cut_count == 0)
        return;
    g_autofree Slice *slices = g_new(Slice, (size_t)slice_count(grant));
    int count = slices_of(grant, slices);
    for (size_t cut = 0; cut < grant->cut_count; cut++) {
        Day day = MAX(grant->cuts[cut].day, grant->starts);
        Amount owed = grant->cuts[cut].amount;
        for (int i = count - 1; i >= 0; i--)
            if (slices[i].from <= day && day <= slices[i].to)
                owed -= take(&slices[i], cut, owed, slice_cuts);
        /* An amendment may since have left those too small, or ended the grant before that day. */
        for (int i = count - 1; i >= 0 && owed > 0; i--)
            owed -= take(&slices[i], cut, owed, slice_cuts);
    }
}

Amount *grant_cut_amounts(const Grant *grant, Day from, Day to) {
    g_autoptr(GArray) parts = g_array_new(FALSE, FALSE, sizeof(SliceCut));
    slice_cuts_of(grant, parts);
    Amount *amounts = g_new0(Amount, grant->cut_count + 1);
    for (guint i = 0; i < parts->len; i++) {
        const SliceCut *part = &g_array_index(parts, SliceCut, i);
        if (from <= part->day && part->day <= to)
            amounts[part->cut] += part->amount;
    }
    return amounts;
}

Amount grant_released(const Grant *grant, Day from, Day to) {
    g_autofree Slice *slices = g_new(Slice, (size_t)slice_count(grant));
    Amount released = 0;
    for (int i = 0, count = slices_of(grant, slices); i < count; i++)
        if (slices[i].from >= from && slices[i].from <= to)
            released += slices[i].amount;
    return released;
}

static bool check_slices(const Grant *grant, GError **error) {
    if (grant->ends == DAY_NONE)
        return fail(error, ERROR_INVALID, "bad_slices", "a grant in slices needs an end: give ends a date");
    if (MIN(grant->slice_carry, grant->slice_borrow) < 0 ||
        MAX(grant->slice_carry, grant->slice_borrow) > GRANT_SLICES_MAX)
        return fail(error, ERROR_INVALID, "bad_slices", "carry and borrow count slices, from 0 to %d",
                    GRANT_SLICES_MAX);
    if (slice_count(grant) > GRANT_SLICES_MAX)
        return fail(error, ERROR_INVALID, "bad_slices", "a grant has at most %d slices: end it sooner",
                    GRANT_SLICES_MAX);
    return true;
}

bool grant_check(const Grant *grant, GError **error) {
    if (grant->amount < 0)
        return fail(error, ERROR_INVALID, "bad_amount",
                    "amount is %s, and cannot be negative: to take hours back, amend or revoke their grant",
                    amount_text(grant->amount).s);
    if (grant->amount > AMOUNT_INPUT_MAX)
        return fail(error, ERROR_INVALID, "bad_amount", "amount is %s, and can be at most %s",
                    amount_text(grant->amount).s, amount_text(AMOUNT_INPUT_MAX).s);
    if (grant->ends < grant->starts)
        return fail(error, ERROR_INVALID, "ends_before_starts", "ends (%s) is before starts (%s)",
                    day_text(grant->ends).s, day_text(grant->starts).s);
    return grant->slice_months == 0 || check_slices(grant, error);
}
