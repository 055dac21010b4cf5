#include "daemon/source/answer.h"

Answer *answer_new(void) {
    Answer *answer = g_new(Answer, 1);
    *answer = (Answer){.jobs = g_array_new(FALSE, FALSE, sizeof(OpenJob)),
                       .strings = g_string_chunk_new(1 << 16),
                       .tracked = g_ptr_array_new(),
                       .reservations = g_array_new(FALSE, FALSE, sizeof(Reservation)),
                       .bad_records = g_array_new(FALSE, FALSE, sizeof(BadRecord))};
    return answer;
}

void answer_free(Answer *answer) {
    if (!answer)
        return;
    g_array_unref(answer->jobs);
    g_string_chunk_free(answer->strings);
    g_ptr_array_unref(answer->tracked);
    g_array_unref(answer->bad_records);
    g_array_unref(answer->reservations);
    g_free(answer);
}

bool answer_add(Answer *answer, const Run *run, int64_t count) {
    if (g_strcmp0(run->state, "REVOKED") == 0)
        return false;
    OpenJob job = {run_copy(run, answer->strings), count};
    g_array_append_val(answer->jobs, job);
    return true;
}

void answer_add_bad_record(Answer *answer, TimeRange range, const char *cause) {
    const BadRecord *last = answer->bad_records->len
                                ? &g_array_index(answer->bad_records, BadRecord, answer->bad_records->len - 1)
                                : NULL;
    if (!last || last->range.from != range.from || last->range.to != range.to)
        g_array_append_vals(answer->bad_records, &(BadRecord){range, answer_keep(answer, cause)}, 1);
}

void answer_set_config(Answer *answer, const char *key, const char *value) {
    if (g_strcmp0(key, "SLURMDBD_VERSION") == 0)
        answer->version = answer_keep(answer, value);
    else if (g_strcmp0(key, "DbdHost") == 0)
        answer->dbd_host = answer_keep(answer, value);
    else if (g_strcmp0(key, "DbdPort") == 0)
        answer->dbd_port = answer_keep(answer, value);
}

char *answer_slurmdbd(const Answer *answer) {
    if (!answer->dbd_host || !answer->dbd_port)
        return NULL;
    return g_strconcat(answer->dbd_host, ":", answer->dbd_port, NULL);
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
