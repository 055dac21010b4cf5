/* `source = pbs`: a PBS server's accounting folder, with a log named YYYYMMDD for each day. */
#include "daemon/source/pbs_log.h"

#include <pthread.h>
#include <string.h>

enum {
    ZONE_DAYS = 1,   /* by which the server's date may differ from UTC's */
    OPEN_DAYS = 120, /* a job with no line for this long is treated as gone */
    RUNS_PER_MIB = 2000,
};

typedef struct {
    Day day;
    PbsLog *log;
    bool is_listed, is_old; /* old: it was there when the folder was first read */
} LogFile;

typedef struct {
    Run run;
    GStringChunk *strings;
    Day day; /* of its last line */
} OpenPbsJob;

typedef struct {
    pthread_mutex_t lock;
    GTree *entries;   /* by file name, so by day */
    GHashTable *open; /* of OpenPbsJob, by job id */
    Day day;          /* of the log last followed */
    bool has_listed;
} Folder;

static void entry_free(void *entry) {
    pbs_log_free(((LogFile *)entry)->log);
    g_free(entry);
}

static void open_free(void *open) {
    g_string_chunk_free(((OpenPbsJob *)open)->strings);
    g_free(open);
}

static int compare_names(const void *a, const void *b, G_GNUC_UNUSED void *context) {
    return strcmp(a, b);
}

static void *folder_open(G_GNUC_UNUSED const ClusterSettings *cluster) {
    Folder folder = {PTHREAD_MUTEX_INITIALIZER, g_tree_new_full(compare_names, NULL, g_free, entry_free),
                     g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, open_free)};
    return g_memdup2(&folder, sizeof folder);
}

static void folder_close(void *state) {
    Folder *folder = state;
    g_tree_unref(folder->entries);
    g_hash_table_unref(folder->open);
    g_free(folder);
}

static Day day_of_name(const char *name) {
    if (strspn(name, "0123456789") != 8 || (name[8] && !g_str_equal(name + 8, ".gz")))
        return DAY_NONE;
    int number = (int)g_ascii_strtoll(name, NULL, 10);
    Day day = DAY_NONE;
    day_from_date((Date){number / 10000, number / 100 % 100, number % 100}, &day);
    return day;
}

static bool list_logs(Folder *folder, const char *path, GError **error) {
    g_autoptr(GError) cause = NULL;
    g_autoptr(GDir) directory = g_dir_open(path, 0, &cause);
    if (!directory)
        return fail(error, ERROR_UNAVAILABLE, "source_error",
                    "%s. Check pbs_dir, and that allotd's user may read it", cause->message);
    for (GTreeNode *node = g_tree_node_first(folder->entries); node; node = g_tree_node_next(node))
        ((LogFile *)g_tree_node_value(node))->is_listed = false;
    bool has_any = false;
    for (const char *name; (name = g_dir_read_name(directory));) {
        LogFile *entry = g_tree_lookup(folder->entries, name);
        if (!entry && day_of_name(name) != DAY_NONE) {
            g_autofree char *file = g_build_filename(path, name, NULL);
            entry = g_memdup2(&(LogFile){day_of_name(name), pbs_log_new(file, day_of_name(name)),
                                         .is_old = !folder->has_listed},
                              sizeof *entry);
            g_tree_insert(folder->entries, g_strdup(name), entry);
        }
        if (entry)
            has_any = entry->is_listed = true;
    }
    /* Otherwise an unmounted share would look like a cluster where nothing runs. */
    if (!has_any)
        return fail(error, ERROR_UNAVAILABLE, "source_error",
                    "%s holds no log named YYYYMMDD. Set pbs_dir to the server's server_priv/accounting",
                    path);
    folder->has_listed = true;
    return true;
}

static void follow(const PbsEvent *event, void *context) {
    Folder *folder = context;
    JobId id = event->run.task_id ? event->run.task_id : event->run.job_id;
    if (event->kind == PBS_CHECKPOINTED || event->kind == PBS_RESTARTED || event->kind == PBS_PHASE ||
        event->kind == PBS_NEXT_PHASE || event->kind == PBS_LAST_PHASE || event->kind == PBS_PRUNED)
        return;
    /* Once an array has begun, its tasks have lines of their own. */
    if (event->kind == PBS_ENDED || event->kind == PBS_DELETED || event->kind == PBS_NODE_DOWN ||
        (event->is_array_parent && event->kind != PBS_QUEUED)) {
        g_hash_table_remove(folder->open, &id);
        return;
    }
    OpenPbsJob open = {.strings = g_string_chunk_new(128), .day = folder->day};
    open.run = run_copy(&event->run, open.strings);
    open.run.end = 0;
    if (event->kind != PBS_STARTED)
        open.run.start = 0;
    g_hash_table_insert(folder->open, g_memdup2(&id, sizeof id), g_memdup2(&open, sizeof open));
}

/* The logs before this one that are not older than `day`, oldest first, and one of each day. */
static GPtrArray *logs_before(GTreeNode *node, Day day) {
    GPtrArray *logs = g_ptr_array_new();
    Day last = ((LogFile *)g_tree_node_value(node))->day;
    while ((node = g_tree_node_previous(node))) {
        const LogFile *entry = g_tree_node_value(node);
        if (entry->day < day)
            break;
        if (entry->is_listed && entry->day < last) {
            g_ptr_array_insert(logs, 0, entry->log);
            last = entry->day;
        }
    }
    return logs;
}

/* History is read newest first, so a log may need the start of a job from one that has not been read. */
static bool find_starts(GTreeNode *node, const PbsReadOptions *options, GError **error) {
    static const int days_back[] = {2, 16, OPEN_DAYS};
    const LogFile *entry = g_tree_node_value(node);
    for (size_t i = 0; pbs_log_take_wants_start(entry->log) && i < G_N_ELEMENTS(days_back); i++) {
        g_autoptr(GPtrArray) earlier = logs_before(node, entry->day - days_back[i]);
        if (!pbs_log_read_after(entry->log, earlier, options, error))
            return false;
    }
    return true;
}

static bool catch_up(Folder *folder, GTreeNode *node, Day today, Bounds bounds, GError **error) {
    LogFile *entry = g_tree_node_value(node);
    /* Open jobs come from lines in their order, so a log behind the one last followed no longer counts for
     * them. */
    bool is_followed = entry->day >= MAX(folder->day, today - OPEN_DAYS);
    if (is_followed)
        folder->day = entry->day;
    PbsReadOptions options = {entry->is_old ? 0 : instant_now(), g_tree_node_next(node),
                              is_followed ? follow : NULL, folder, bounds.stop};
    g_autoptr(GPtrArray) earlier = logs_before(node, entry->day - OPEN_DAYS);
    options.previous = earlier->len ? earlier->pdata[earlier->len - 1] : NULL;
    if (!pbs_log_catch_up(entry->log, &options, error) || !find_starts(node, &options, error))
        return false;
    entry->is_old = false;
    return true;
}

static void list_open(Folder *folder, Day today, Answer *answer) {
    GHashTableIter each;
    g_hash_table_iter_init(&each, folder->open);
    for (void *open; g_hash_table_iter_next(&each, NULL, &open);)
        if (((OpenPbsJob *)open)->day < today - OPEN_DAYS)
            g_hash_table_iter_remove(&each);
        else
            answer_add(answer, &((OpenPbsJob *)open)->run, 1);
}

static bool read_logs(Folder *folder, const SourceQuery *query, Bounds bounds, Answer *answer,
                      GError **error) {
    Day today = (Day)(instant_now() / SECONDS_PER_DAY);
    TimeRange range = query->range;
    size_t runs_max = bounds.memory_mib ? (size_t)bounds.memory_mib * RUNS_PER_MIB : SIZE_MAX;
    for (GTreeNode *node = g_tree_node_first(folder->entries); node; node = g_tree_node_next(node)) {
        const LogFile *entry = g_tree_node_value(node);
        bool is_wanted = query->kind == QUERY_ENDED &&
                         entry->day - PBS_LATE_DAYS <= range.to / SECONDS_PER_DAY &&
                         (entry->day + ZONE_DAYS >= range.from / SECONDS_PER_DAY || !g_tree_node_next(node));
        if (!entry->is_listed || (!is_wanted && entry->day < MAX(folder->day, today - OPEN_DAYS)))
            continue;
        if (!catch_up(folder, node, today, bounds, error) ||
            (is_wanted && !pbs_log_ended(entry->log, range, runs_max, answer, error)))
            return false;
    }
    for (GTreeNode *node = g_tree_node_first(folder->entries); node; node = g_tree_node_next(node))
        if (((LogFile *)g_tree_node_value(node))->day < folder->day)
            pbs_log_drop_running(((LogFile *)g_tree_node_value(node))->log);
    if (query->kind == QUERY_OPEN)
        list_open(folder, today, answer);
    return true;
}

static bool ask(void *state, const ClusterSettings *cluster, const SourceQuery *query, Bounds bounds,
                Answer *answer, GError **error) {
    Folder *folder = state;
    if (query->kind == QUERY_IDS)
        return true;
    pthread_mutex_lock(&folder->lock);
    bool is_done = list_logs(folder, cluster->pbs_dir, error) &&
                   (query->kind == QUERY_PROBE || read_logs(folder, query, bounds, answer, error));
    pthread_mutex_unlock(&folder->lock);
    return is_done;
}

const SourceKind pbs_source = {folder_open, folder_close, ask};
