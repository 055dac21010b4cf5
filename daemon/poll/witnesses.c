#include "daemon/poll/witnesses.h"

enum {
    FIRST_LENGTH_S = 4 * 3600,
    GROWTH = 4,
};

static bool ends_in(const OpenJob *job, Span span) {
    return job->run.end >= span.from && job->run.end <= span.to;
}

static void count_in(Witness *witness, int64_t end, bool is_further) {
    if (is_further || !witness->runs)
        *witness = (Witness){end};
    witness->runs += end == witness->end;
}

void witnesses_learn(GArray *witnesses, Span span, const Answer *answer) {
    Witness first = {0}, last = {0};
    for (guint i = 0; i < answer->jobs->len; i++) {
        const OpenJob *job = answer_job(answer, i);
        if (!ends_in(job, span))
            continue;
        count_in(&first, job->run.end, job->run.end < first.end);
        count_in(&last, job->run.end, job->run.end > last.end);
    }
    if (first.runs)
        g_array_append_vals(witnesses, (Witness[]){first, last}, 2);
}

const Witness *witnesses_choose(const GArray *witnesses, Span span, Span bounds) {
    const Witness *older = NULL, *newer = NULL;
    for (guint i = 0; i < witnesses->len; i++) {
        const Witness *each = &g_array_index(witnesses, Witness, i);
        if (each->end >= bounds.from && each->end < span.from && (!older || each->end > older->end))
            older = each;
        if (each->end <= bounds.to && each->end > span.to && (!newer || each->end < newer->end))
            newer = each;
    }
    return !newer || (older && older->runs < newer->runs) ? older : newer;
}

static bool scout_side(GArray *witnesses, JobSource *source, Span left, bool is_newer, Bounds bounds,
                       GError **error) {
    for (int64_t length_s = FIRST_LENGTH_S; left.from <= left.to && witnesses->len == 0;) {
        Span span = is_newer ? (Span){left.from, MIN(left.from + length_s - 1, left.to)}
                             : (Span){MAX(left.to - length_s + 1, left.from), left.to};
        g_autoptr(GError) cause = NULL;
        g_autoptr(Answer) answer = source_ask(source, &(Question){ASK_ENDED, span},
                                              length_s > 1 ? bounds : (Bounds){bounds.stop}, &cause);
        if (error_is(cause, "too_large") && length_s > 1) {
            length_s = MAX(length_s / GROWTH / GROWTH, 1);
            continue;
        }
        if (!answer) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return false;
        }
        witnesses_learn(witnesses, span, answer);
        left = is_newer ? (Span){span.to + 1, left.to} : (Span){left.from, span.from - 1};
        length_s *= GROWTH;
    }
    return true;
}

bool witnesses_scout(GArray *witnesses, JobSource *source, Span span, Bounds bounds, GError **error) {
    return scout_side(witnesses, source, (Span){span.to + 1, instant_now()}, true, bounds, error) &&
           scout_side(witnesses, source, (Span){1, span.from - 1}, false, bounds, error);
}

bool witnesses_judge(Answer *answer, Span span, GError **error) {
    if (answer_is_empty(answer))
        return fail(
            error, ERROR_UNAVAILABLE, "false_answer",
            "slurmdbd answered with no jobs for a time in which it has some, so its query to MySQL "
            "failed: look for \"Problem getting jobs\" in its log. allot keeps asking, and will catch up");
    guint kept = 0;
    for (guint i = 0; i < answer->jobs->len; i++)
        if (ends_in(answer_job(answer, i), span))
            *answer_job(answer, kept++) = *answer_job(answer, i);
    g_array_set_size(answer->jobs, kept);
    return true;
}
