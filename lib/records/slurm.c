#include "lib/records/slurm.h"

#include <inttypes.h>
#include <string.h>

enum {
    NEAR_S = 60,
    OTHERS_PER_ROUND_MIN = 4,
    PILE_MIN = 2,        /* one job on an edge can be chance */
    ODD_EDGE_RUNS = 100, /* how far to look for a pile on a start that is not round */
    RESERVATIONS_MAX = 100000,
};

const char *slurm_state_word(const char *text) {
    size_t length = strcspn(text, " +");
    for (const char *const *word = run_states; length > 0 && *word; word++)
        if (g_ascii_strncasecmp(text, *word, length) == 0 && (!(*word)[length] || text[length] == '+'))
            return *word;
    return text;
}

static bool begins_with(const char *line, size_t length, const char *start) {
    return length > strlen(start) && memcmp(line, start, strlen(start)) == 0;
}

bool sacct_is_log_line(const char *line, size_t length) {
    return begins_with(line, length, "sacct: ");
}

bool sacct_is_error_line(const char *line, size_t length) {
    return begins_with(line, length, "sacct: error") || begins_with(line, length, "sacct: fatal");
}

/* sacct -T moves every start before its window to -S, and every end after it to -E. Runs then pile up on the
 * export's first start and last end: its two edges. Jobs also start together when maintenance ends, so one
 * edge proves nothing. An export is clipped if a running job has an end, or if both edges look clipped. */
typedef enum {
    EDGE_START,
    EDGE_END,
    EDGE_COUNT,
} EdgeKind;

typedef struct {
    int64_t instant;      /* 0 before the first run */
    int64_t runs;         /* on that instant */
    int64_t submissions;  /* different submit times among those that could be clipped */
    int64_t last_submit;  /* of those */
    int64_t near;         /* runs within about a minute of the instant */
    int64_t round, other; /* of all runs: how many have a round time of this kind, and how many do not */
} Edge;

typedef struct {
    Edge edge[EDGE_COUNT];
    int64_t runs;
    bool has_open_job;   /* sacct -T gives every job an end */
    int64_t running_end; /* the end of a job that is running, or 0 */
} Edges;

struct SlurmExport {
    LookAhead *look_ahead;
    void *source;
    int64_t number;

    Edges seen, ahead;
    EdgeKind checking;
    struct {
        int64_t instant;
        bool is_clipped;
    } checked[EDGE_COUNT];

    GHashTable *reservations; /* from "cluster/id" to its name, or to NULL if the id has two names */
    int64_t runs_previewed;   /* the next runs, whose reservations are in the table already */
};

SlurmExport *slurm_export_new(LookAhead *look_ahead, void *source) {
    SlurmExport *export = g_new(SlurmExport, 1);
    *export = (SlurmExport){look_ahead, source,
                            .reservations = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    return export;
}

void slurm_export_free(SlurmExport *export) {
    g_hash_table_unref(export->reservations);
    g_free(export);
}

static int64_t instant_of(const Run *run, EdgeKind kind) {
    return kind == EDGE_START ? run->start : run->end;
}

/* Midnight is such a time in every time zone. */
static bool is_round(int64_t instant) {
    return instant % ZONE_STEP_S == 0;
}

static bool could_be_clipped(const Run *run, EdgeKind kind) {
    return run->start && run->start < run->end && (kind == EDGE_END || run->submit < run->start);
}

static void edge_add(Edge *edge, EdgeKind kind, const Run *run) {
    int64_t instant = instant_of(run, kind);
    int64_t beyond_s = kind == EDGE_START ? edge->instant - instant : instant - edge->instant;
    if (!edge->instant || beyond_s > 0)
        *edge = (Edge){instant, .near = edge->instant && beyond_s <= NEAR_S ? edge->near + edge->runs : 0,
                       .round = edge->round, .other = edge->other};
    edge->round += is_round(instant);
    edge->other += !is_round(instant);
    if (instant != edge->instant) {
        edge->near += -beyond_s <= NEAR_S;
        return;
    }
    edge->runs++;
    /* In a file whose times are rounded to minutes, a round time means nothing. */
    if (could_be_clipped(run, kind) && run->submit % 60 != 0 && run->submit != edge->last_submit) {
        edge->submissions++;
        edge->last_submit = run->submit;
    }
}

static void edges_add(Edges *edges, const Run *run) {
    edges->runs++;
    edges->has_open_job |= !run->end;
    if (run->end && (g_strcmp0(run->state, "RUNNING") == 0 || g_strcmp0(run->state, "SUSPENDED") == 0))
        edges->running_end = run->end;
    for (EdgeKind kind = 0; kind < EDGE_COUNT && run->start && run->end; kind++)
        edge_add(&edges->edge[kind], kind, run);
}

static bool looks_clipped(const Edge *edge) {
    return is_round(edge->instant) && edge->submissions > 0 && edge->near <= edge->runs &&
           edge->other > (edge->round - edge->runs) * OTHERS_PER_ROUND_MIN;
}

static bool shows_clipping(const Edges *edges, EdgeKind kind, bool is_whole_export) {
    const Edge *edge = &edges->edge[kind];
    bool has_pile = edge->submissions >= PILE_MIN;
    if (edges->running_end)
        return is_round(edge->instant) || has_pile;
    if (edges->has_open_job || !looks_clipped(edge))
        return false;
    /* In a very large export the other edge is beyond the look-ahead, so a pile leaves its runs in doubt. */
    return looks_clipped(&edges->edge[!kind]) || (has_pile && !is_whole_export);
}

static bool preview_edges(const Run *run, void *context) {
    SlurmExport *export = context;
    edges_add(&export->ahead, run);
    const Edge *edge = &export->ahead.edge[export->checking];
    bool is_chance = !is_round(edge->instant) && edge->submissions < PILE_MIN;
    return export->ahead.has_open_job || edge->instant != export->seen.edge[export->checking].instant ||
           (is_chance && export->ahead.runs > ODD_EDGE_RUNS);
}

static bool is_clipped_at(SlurmExport *export, EdgeKind kind, const Run *run) {
    int64_t instant = instant_of(run, kind);
    bool is_worth_a_look = is_round(instant) || (kind == EDGE_START && export->seen.runs <= ODD_EDGE_RUNS);
    if (instant != export->seen.edge[kind].instant || !could_be_clipped(run, kind) ||
        export->seen.has_open_job)
        return false;
    if (export->checked[kind].instant != instant && is_worth_a_look) {
        export->ahead = export->seen;
        export->checking = kind;
        bool is_whole_export = export->look_ahead(export->source, preview_edges, export);
        export->seen.running_end = export->ahead.running_end;
        export->checked[kind].instant = instant;
        export->checked[kind].is_clipped = export->ahead.edge[kind].instant == instant &&
                                           shows_clipping(&export->ahead, kind, is_whole_export);
    }
    return export->checked[kind].instant == instant && export->checked[kind].is_clipped;
}

static void check_clipping(SlurmExport *export, Run *run) {
    edges_add(&export->seen, run);
    if (is_clipped_at(export, EDGE_START, run) || is_clipped_at(export, EDGE_END, run) ||
        (run->end && run->end == export->seen.running_end))
        run->flags |= RUN_CLIPPED;
}

static char *reservation_key(const Run *run) {
    return g_strdup_printf("%s/%" PRId64, run->cluster ? run->cluster : "", run->reservation_id);
}

static void learn_reservation(SlurmExport *export, const Run *run) {
    if (!run->reservation_id || !run->reservation ||
        g_hash_table_size(export->reservations) >= RESERVATIONS_MAX)
        return;
    char *key = reservation_key(run);
    void *known = NULL;
    if (!g_hash_table_lookup_extended(export->reservations, key, NULL, &known))
        g_hash_table_insert(export->reservations, key, g_strdup(run->reservation));
    else if (g_strcmp0(known, run->reservation) != 0) /* ids begin again after a cold start */
        g_hash_table_insert(export->reservations, key, NULL);
    else
        g_free(key);
}

static bool preview_reservations(const Run *run, void *context) {
    SlurmExport *export = context;
    export->runs_previewed++;
    learn_reservation(export, run);
    return false;
}

static void name_reservation(SlurmExport *export, Run *run) {
    bool was_previewed = export->runs_previewed > 0;
    export->runs_previewed -= was_previewed;
    learn_reservation(export, run);
    if (!run->reservation_id || run->reservation)
        return;
    if (!was_previewed)
        export->look_ahead(export->source, preview_reservations, export);
    g_autofree char *key = reservation_key(run);
    run->reservation = g_hash_table_lookup(export->reservations, key);
    if (!run->reservation)
        run->flags |= RUN_RESERVATION_UNNAMED;
}

void slurm_export_take(SlurmExport *export, int64_t number, bool may_be_clipped, Run *run) {
    if (number != export->number)
        *export =
            (SlurmExport){export->look_ahead, export->source, number, .reservations = export->reservations};
    if (may_be_clipped)
        check_clipping(export, run);
    name_reservation(export, run);
}
