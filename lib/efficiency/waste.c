/* The runs are priced again at each request, so nothing is stored that a repricing could outdate. Advice
 * needs a second pass, over only the listed names: a group's request is known after its last run. */
#include "lib/efficiency/waste.h"

#include "lib/efficiency/estimator.h"
#include "lib/ingest/scan.h"
#include "sql/efficiency/efficiency.sql.h"

#include <string.h>

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

enum {
    GROUPS_MAX = 300000 /* of about 400 bytes */
};

/* What advice on a part of the request needs. */
enum {
    ADVICE_RUNS_MIN = 5,          /* that ran to their end, with that part well measured */
    ADVICE_MEASURED_PERCENT = 80, /* of the time of all the name's runs */
};

typedef struct {
    int32_t account, user, cluster; /* 0 where the grouping has none */
    const char *name;
} GroupKey;

/* A request that lowers one set of parts. */
typedef struct {
    Amount saved;
    Amount most_saved; /* by one run, of which the rest are */
    json_t *asked, *request;
    char *options;
} Candidate;

/* What a group paid to one resource. */
typedef struct Line {
    struct Line *next;
    struct Group *group;
    const char *resource;
    int64_t runs;
    Amount cost, avoidable;
    Candidate *candidates; /* by PartSet, once it is to get advice */
} Line;

typedef struct {
    Amount given, used; /* times seconds */
    double most_used;
    int64_t good_runs, good_s;
} PartUse;

typedef struct Group {
    GroupKey key;
    Line *lines;
    PartUse parts[PARTS];
    JobSize need;          /* the largest of any run */
    JobSize least_request; /* the same, but of each run no more than it had */
    int64_t runs, seconds; /* measured or not; counted in the second pass */
} Group;

typedef struct {
    const WasteQuery *query;
    Db *db;
    Estimator *estimator;
    Names *names;
    GStringChunk *strings;
    GHashTable *groups; /* a set, by GroupKey */
    GPtrArray *lines;
    json_t *reply;
} Report;

typedef bool RunVisitor(Report *report, const StoredRun *stored, GError **error);

static guint group_key_hash(const void *pointer) {
    const GroupKey *key = pointer;
    return ((guint)key->account * 8191 + (guint)key->user) * 31 + (key->name ? g_str_hash(key->name) : 0);
}

static gboolean group_key_equal(const void *left, const void *right) {
    const GroupKey *a = left, *b = right;
    return a->account == b->account && a->user == b->user && a->cluster == b->cluster &&
           g_strcmp0(a->name, b->name) == 0;
}

static void candidate_clear(Candidate *candidate) {
    json_decref(candidate->asked);
    json_decref(candidate->request);
    g_free(candidate->options);
}

static void line_free(void *pointer) {
    Line *line = pointer;
    for (PartSet parts = 0; line->candidates && parts < PART_SETS; parts++)
        candidate_clear(&line->candidates[parts]);
    g_free(line->candidates);
    g_free(line);
}

static GroupKey key_of(WasteGrouping by, const StoredRun *stored) {
    int32_t user = stored->user ? stored->user->id : 0;
    if (by == BY_NAME)
        return (GroupKey){stored->account, user, stored->key.cluster, stored->run.name};
    return by == BY_USER ? (GroupKey){.user = user} : (GroupKey){.account = stored->account};
}

static Group *take_group(Report *report, GroupKey key) {
    Group *group = g_hash_table_lookup(report->groups, &key);
    if (group)
        return group;
    key.name = key.name ? g_string_chunk_insert(report->strings, key.name) : NULL;
    group = g_memdup2(&(Group){key}, sizeof *group);
    g_hash_table_add(report->groups, group);
    return group;
}

static Line *find_line(const Group *group, const char *resource) {
    Line *line = group->lines;
    while (line && !g_str_equal(line->resource, resource))
        line = line->next;
    return line;
}

static Line *take_line(Report *report, Group *group, const char *resource) {
    Line *line = find_line(group, resource);
    if (line)
        return line;
    resource = g_string_chunk_insert_const(report->strings, resource);
    group->lines = g_memdup2(&(Line){group->lines, group, resource}, sizeof *line);
    g_ptr_array_add(report->lines, group->lines);
    return group->lines;
}

static void add_use(Group *group, const Run *run, const RunUse *use, const JobSize *need, PartSet good) {
    JobSize given = run_size(run);
    const Amount used[PARTS] = {use->cpu_used_s, (Amount)use->mem_peak_kib * use->seconds, use->gpu_used_s};
    for (SizePart part = 0; part < PARTS; part++) {
        PartUse *sum = &group->parts[part];
        group->need.of[part] = MAX(group->need.of[part], need->of[part]);
        group->least_request.of[part] =
            MAX(group->least_request.of[part], MIN(need->of[part], given.of[part]));
        if (used[part] < 0)
            continue;
        sum->given += (Amount)given.of[part] * use->seconds;
        sum->used += used[part];
        sum->most_used = MAX(sum->most_used, (double)used[part] / (double)use->seconds);
        if (good & 1U << part) {
            sum->good_runs += ran_to_its_end(run);
            sum->good_s += use->seconds;
        }
    }
}

static bool add_run(Report *report, const StoredRun *stored, GError **error) {
    const Run *run = &stored->run;
    RunUse use = run_use(run);
    JobSize need = run_need(run, &use);
    if (use.seconds == 0 || MAX(MAX(need.of[PART_CPUS], need.of[PART_MEMORY]), need.of[PART_GPUS]) < 0)
        return true;
    PartSet good = parts_well_measured(run, &use, &need);
    Saving saving;
    if (!estimate_saving(report->estimator, stored, &need, good, &saving, error))
        return false;
    Group *group = take_group(report, key_of(report->query->by, stored));
    if (g_hash_table_size(report->groups) > GROUPS_MAX)
        return fail(error, ERROR_INVALID, "too_many_names",
                    "those jobs have over %d names. Choose fewer days, or one account", GROUPS_MAX);
    add_use(group, run, &use, &need, good);
    for (int i = 0; i < stored->charge_count; i++) {
        const char *resource = stored->charges[i].resource;
        if (report->query->resource && !g_str_equal(resource, report->query->resource))
            continue;
        Line *line = take_line(report, group, resource);
        line->runs++;
        line->cost += stored_run_net(stored, i);
        line->avoidable += saving.saved[i];
    }
    return true;
}

/* Jobs of one name can differ in size, and the request of a small one is no advice for them all. */
static bool suits_every_run(const Group *group, const Run *shrunk) {
    JobSize size = run_size(shrunk);
    for (SizePart part = 0; part < PARTS; part++)
        if (MAX(size.of[part], 0) < group->least_request.of[part])
            return false;
    return true;
}

static void add_to_candidate(Candidate *candidate, const Group *group, const Run *run, const Run *shrunk,
                             Amount saved) {
    candidate->saved += saved;
    if (saved <= candidate->most_saved || !suits_every_run(group, shrunk))
        return;
    candidate_clear(candidate);
    *candidate = (Candidate){candidate->saved, saved, run_size_json(run), run_size_json(shrunk),
                             request_options(run, shrunk)};
}

static PartSet parts_with_enough_runs(const Group *group) {
    PartSet parts = 0;
    for (SizePart part = 0; part < PARTS; part++)
        if (group->parts[part].good_runs >= ADVICE_RUNS_MIN)
            parts |= 1U << part;
    return parts;
}

static bool try_requests(Report *report, const StoredRun *stored, GError **error) {
    GroupKey key = key_of(BY_NAME, stored);
    Group *group = g_hash_table_lookup(report->groups, &key);
    if (!group)
        return true;
    group->runs++;
    group->seconds += run_use(&stored->run).seconds;
    PartSet possible = parts_with_enough_runs(group);
    for (PartSet parts = 1; parts < PART_SETS; parts++) {
        Saving saving;
        if (parts & ~possible)
            continue;
        if (!estimate_saving(report->estimator, stored, &group->need, parts, &saving, error))
            return false;
        for (int i = 0; i < stored->charge_count; i++) {
            const Line *line = find_line(group, stored->charges[i].resource);
            if (line && line->candidates)
                add_to_candidate(&line->candidates[parts], group, &stored->run, &saving.shrunk,
                                 saving.saved[i]);
        }
    }
    return true;
}

/* `named` has (job name, user), or no rows for every run that has a measurement. */
static bool visit_runs(Report *report, DbTable *named, RunVisitor *visit, GError **error) {
    const WasteQuery *query = report->query;
    db_queue(report->db, sql_open_runs_to_price, DB_TEXT(query->scope),
             DB_BOOL(query->by != BY_ACCOUNT || query->user), DB_DAY(query->from), DB_DAY(query->to),
             DB_TEXT(query->account), DB_TEXT(query->branch), DB_TEXT(query->user), DB_TEXT(query->cluster),
             DB_TEXT(query->partition), DB_TABLE(named));
    while (names_refresh(report->names, report->db, error)) {
        g_autoptr(DbRows) rows = db_query(report->db, error, sql_next_runs_to_price);
        g_autoptr(GArray) runs =
            rows ? runs_read(report->db, report->names, &(Cluster){0}, rows, error) : NULL;
        if (!runs || runs->len == 0)
            return runs && db_exec(report->db, error, sql_close_runs_to_price);
        for (guint i = 0; i < runs->len; i++)
            if (!visit(report, &g_array_index(runs, StoredRun, i), error))
                return false;
    }
    return false;
}

static bool find_advice(Report *report, guint count, GError **error) {
    g_autoptr(DbTable) named = db_table_new(2);
    for (guint i = 0; i < count; i++) {
        Line *line = report->lines->pdata[i];
        const GroupKey *key = &line->group->key;
        if (!key->name || line->avoidable == 0 || !parts_with_enough_runs(line->group))
            continue;
        line->candidates = g_new0(Candidate, PART_SETS);
        db_table_add(named, DB_TEXT(key->name), DB_INT(key->user));
    }
    return db_table_rows(named) == 0 || visit_runs(report, named, try_requests, error);
}

static json_t *most_used_json(const Group *group, SizePart part, int64_t unit) {
    const PartUse *use = &group->parts[part];
    return use->given ? json_amount((Amount)(use->most_used / (double)unit * AMOUNT_ONE + 0.5)) : json_null();
}

/* A set comes after its subsets, so a part whose change saves nothing is left out. */
static json_t *advice_json(const Line *line) {
    const Group *group = line->group;
    PartSet proven = 0;
    for (SizePart part = 0; line->candidates && part < PARTS; part++)
        if (group->parts[part].good_s * 100 >= group->seconds * ADVICE_MEASURED_PERCENT)
            proven |= 1U << part;
    const Candidate *best = &(Candidate){0};
    for (PartSet parts = 1; parts < PART_SETS; parts++)
        if (!(parts & ~proven) && line->candidates[parts].options &&
            line->candidates[parts].saved > best->saved)
            best = &line->candidates[parts];
    if (!is_worth_advice(best->saved, line->cost))
        return json_null();
    return json_pack("{sI sO s{so so so} sO ss so}", "runs", (json_int_t)group->runs, "asked", best->asked,
                     "most_used", "cpus", most_used_json(group, PART_CPUS, 1), "mem_gib",
                     most_used_json(group, PART_MEMORY, KIB_PER_GIB), "gpus",
                     most_used_json(group, PART_GPUS, 1), "request", best->request, "options", best->options,
                     "saving", json_amount(best->saved));
}

static json_t *figures_json(const Line *line) {
    return json_pack("{so sI so so}", "resource", json_text(line->resource), "measured_runs",
                     (json_int_t)line->runs, "cost", json_amount(line->cost), "avoidable",
                     json_amount(line->avoidable));
}

/* `names` has the group's account, user and cluster, or is NULL. */
static json_t *item_json(WasteGrouping by, const Line *line, const json_t *names) {
    static const char *const ratios[PARTS] = {"cpu_efficiency", "memory_efficiency", "gpu_efficiency"};
    json_t *item = json_object();
    if (by == BY_NAME)
        json_object_set_new(item, "name", json_text(line->group->key.name));
    if (by != BY_USER)
        json_object_set_new(item, "account", json_text(json_get_text(names, "account")));
    if (by != BY_ACCOUNT)
        json_object_set_new(item, "user", json_text(json_get_text(names, "user")));
    if (by == BY_NAME)
        json_object_set_new(item, "cluster", json_text(json_get_text(names, "cluster")));
    json_object_update_new(item, figures_json(line));
    for (SizePart part = 0; part < PARTS; part++)
        json_object_set_new(item, ratios[part],
                            json_ratio(line->group->parts[part].used, line->group->parts[part].given));
    if (by == BY_NAME)
        json_object_set_new(item, "advice", advice_json(line));
    return item;
}

json_t *waste_blank_item(WasteGrouping by) {
    Group group = {0};
    return item_json(by, &(Line){.group = &group}, NULL);
}

static json_t *items_json(const Report *report, guint count, GError **error) {
    g_autoptr(DbTable) keys = db_table_new(3);
    for (guint i = 0; i < count; i++) {
        const GroupKey *key = &((const Line *)report->lines->pdata[i])->group->key;
        db_table_add(keys, DB_INT(key->account), DB_INT(key->user), DB_INT(key->cluster));
    }
    g_autoptr(DbRows) rows = db_query(report->db, error, sql_names_of_groups, DB_TABLE(keys));
    if (!rows)
        return NULL;
    json_t *items = json_array();
    for (guint i = 0; i < count; i++) {
        g_autoptr(json_t) names = db_row_json(rows, (int)i);
        json_array_append_new(items, item_json(report->query->by, report->lines->pdata[i], names));
    }
    return items;
}

/* In the order of each resource's first line. */
static json_t *totals_json(const GPtrArray *lines) {
    g_autoptr(GArray) totals = g_array_new(FALSE, FALSE, sizeof(Line));
    for (guint i = 0; i < lines->len; i++) {
        const Line *line = lines->pdata[i];
        guint place = 0;
        while (place < totals->len && g_array_index(totals, Line, place).resource != line->resource)
            place++;
        if (place == totals->len)
            g_array_append_vals(totals, &(Line){.resource = line->resource}, 1);
        Line *total = &g_array_index(totals, Line, place);
        total->runs += line->runs;
        total->cost += line->cost;
        total->avoidable += line->avoidable;
    }
    json_t *items = json_array();
    for (guint i = 0; i < totals->len; i++)
        json_array_append_new(items, figures_json(&g_array_index(totals, Line, i)));
    return items;
}

static int compare_lines(const void *left, const void *right) {
    const Line *a = *(Line *const *)left, *b = *(Line *const *)right;
    const GroupKey *x = &a->group->key, *y = &b->group->key;
    const int orders[] = {COMPARE(b->avoidable, a->avoidable), COMPARE(b->cost, a->cost),
                          COMPARE(x->account, y->account), COMPARE(x->user, y->user),
                          COMPARE(x->cluster, y->cluster)};
    for (size_t i = 0; i < G_N_ELEMENTS(orders); i++)
        if (orders[i])
            return orders[i];
    int order = g_strcmp0(x->name, y->name);
    return order ? order : strcmp(a->resource, b->resource);
}

static bool build_report(Db *db, void *context, GError **error) {
    Report *report = context;
    g_autoptr(DbTable) no_names = db_table_new(2);
    db_queue(db, sql_plan_for_all_runs);
    if (!visit_runs(report, no_names, add_run, error))
        return false;
    g_ptr_array_sort(report->lines, compare_lines);
    guint count = MIN(report->lines->len, (guint)report->query->limit);
    g_autoptr(DbRows) units =
        find_advice(report, count, error) ? db_query(db, error, sql_resource_units) : NULL;
    json_t *items = units ? items_json(report, count, error) : NULL;
    if (items)
        report->reply = json_pack("{so so sb so}", "totals", totals_json(report->lines), "items", items,
                                  "more", count < report->lines->len, "units", db_json(units, 0, 0));
    return items;
}

json_t *waste_report(Db *db, GTimeZone *zone, const WasteQuery *query, GError **error) {
    g_autoptr(Estimator) estimator = estimator_new(db, zone);
    g_autoptr(Names) names = names_new();
    g_autoptr(GStringChunk) strings = g_string_chunk_new(1 << 16);
    g_autoptr(GHashTable) groups = g_hash_table_new_full(group_key_hash, group_key_equal, g_free, NULL);
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(line_free);
    Report report = {query, db, estimator, names, strings, groups, lines};
    if (!db_transact(db, DB_SNAPSHOT, build_report, &report, error))
        g_clear_pointer(&report.reply, json_decref);
    return report.reply;
}
