#include "daemon/source/source.h"

static const SourceKind *const kinds[] = {
    [SOURCE_SLURMDBD] = &slurmdbd_source,
    [SOURCE_SACCT] = &sacct_source,
    [SOURCE_PBS] = &pbs_source,
    [SOURCE_PUSH] = NULL,
};

struct JobSource {
    const SourceKind *kind;
    const ClusterSettings *cluster;
    void *state;
};

void answer_free(Answer *answer) {
    if (!answer)
        return;
    g_array_unref(answer->jobs);
    g_string_chunk_free(answer->strings);
    g_ptr_array_unref(answer->tracked);
    g_array_unref(answer->misses);
    g_free(answer);
}

bool answer_add(Answer *answer, const Run *run, int64_t count) {
    if (g_strcmp0(run->state, "REVOKED") == 0)
        return false;
    OpenJob job = {run_copy(run, answer->strings), count};
    g_array_append_val(answer->jobs, job);
    return true;
}

void answer_miss(Answer *answer, Span span, const char *cause) {
    const Miss *last =
        answer->misses->len ? &g_array_index(answer->misses, Miss, answer->misses->len - 1) : NULL;
    if (!last || last->span.from != span.from || last->span.to != span.to)
        g_array_append_vals(answer->misses, &(Miss){span, answer_keep(answer, cause)}, 1);
}

const char *answer_keep(Answer *answer, const char *text) {
    return text ? g_string_chunk_insert(answer->strings, text) : NULL;
}

json_t *answer_tracked(const Answer *answer) {
    json_t *tracked = json_array();
    for (guint i = 0; i < answer->tracked->len; i++) {
        g_autofree char *name = g_ascii_strdown(answer->tracked->pdata[i], -1);
        json_array_append_new(tracked, json_text(name));
    }
    return tracked;
}

JobSource *source_open(const ClusterSettings *cluster) {
    const SourceKind *kind = kinds[cluster->source];
    if (!kind)
        return NULL;
    JobSource source = {kind, cluster, kind->open ? kind->open(cluster) : NULL};
    return g_memdup2(&source, sizeof source);
}

void source_close(JobSource *source) {
    if (source && source->kind->close)
        source->kind->close(source->state);
    g_free(source);
}

bool source_can_fail_silently(const JobSource *source) {
    return source->kind->can_fail_silently;
}

/* The end of a short job can reach slurmdbd before its start, which leaves a stub for some seconds. What the
 * stub lacks is absent, not empty: a tariff that reads it then holds the run until the row is whole. */
static void mark_if_stub(Run *run) {
    if (g_strcmp0(run->name, "allocation") != 0 || (run->partition && *run->partition) ||
        (run->flags & RUN_PBS))
        return;
    run->name = run->partition = run->qos = run->reservation = run->group = NULL;
    run->limit_s = RUN_ABSENT;
    run->flags |= RUN_RAW_ID_ONLY;
}

Answer *source_ask(JobSource *source, const Question *question, Bounds bounds, GError **error) {
    g_autoptr(Answer) answer = g_new(Answer, 1);
    *answer = (Answer){g_array_new(FALSE, FALSE, sizeof(OpenJob)), g_string_chunk_new(1 << 16),
                       g_ptr_array_new(), .misses = g_array_new(FALSE, FALSE, sizeof(Miss))};
    if (!source->kind->ask(source->state, source->cluster, question, bounds, answer, error))
        return NULL;
    for (guint i = 0; i < answer->jobs->len; i++)
        mark_if_stub(&answer_job(answer, i)->run);
    return g_steal_pointer(&answer);
}

Answer *source_probe(const ClusterSettings *cluster, Bounds bounds, GError **error) {
    JobSource *source = source_open(cluster);
    Answer *answer = source_ask(source, &(Question){ASK_PROBE}, bounds, error);
    source_close(source);
    return answer;
}

bool source_is_retired(const ClusterSettings *cluster) {
    return cluster->until != DAY_NONE && cluster->until < instant_now() / SECONDS_PER_DAY - 1;
}

Span source_charged_span(const ClusterSettings *cluster, GTimeZone *zone) {
    return (Span){cluster->since == DAY_NONE ? 1 : MAX(zone_midnight(zone, cluster->since), 1),
                  cluster->until == DAY_NONE ? INT64_MAX : zone_midnight(zone, cluster->until + 1) - 1};
}
