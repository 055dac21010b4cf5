#include "daemon/source/pbs_log.h"

#include "lib/records/reader.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

enum {
    BLOCK_BYTES = 1 << 18,
    ZONE_AHEAD_MAX_S = 14 * 3600,
    ZONE_BEHIND_MAX_S = 12 * 3600,
};

typedef struct {
    int64_t from_byte, to_byte, first_line;
    TimeRange ends, arrivals; /* empty where `to` is 0 */
} Block;

struct PbsLog {
    char *path;
    TimeRange day;    /* in any time zone */
    struct stat seen; /* at the last catch-up */
    GArray *blocks;
    int64_t bytes, lines; /* read so far */
    bool has_half_line;
    char *unreadable; /* the first line that may be a run's and cannot be read, and why */
    PbsTracker *tracker;
    GHashTable *joined; /* by line number: the Run, or NULL, where the line alone gives another */
    GStringChunk *strings;
    bool wants_start;
};

/* Complete lines of a file that may be gzipped. */
typedef struct {
    gzFile file;
    GString *line;
    PbsValues values;
    int64_t number;
} LogLines;

static void lines_clear(LogLines *lines) {
    if (!lines->file)
        return;
    gzclose(lines->file);
    g_string_free(lines->line, TRUE);
    pbs_values_clear(&lines->values);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LogLines, lines_clear)

static bool cannot_read(const PbsLog *log, const char *why, GError **error) {
    return fail(error, ERROR_UNAVAILABLE, "source_error",
                "cannot read %s: %s. Give allotd's user read access to pbs_dir", log->path, why);
}

static bool lines_seek(LogLines *lines, const PbsLog *log, int64_t byte, int64_t lines_before,
                       GError **error) {
    if (!lines->file) {
        gzFile file = gzopen(log->path, "rbe");
        if (!file)
            return cannot_read(log, g_strerror(errno), error);
        *lines = (LogLines){file, g_string_new(NULL), pbs_values_new()};
        gzdirect(file); /* until zlib has looked at the file, it seeks by reading */
    }
    lines->number = lines_before;
    return gzseek(lines->file, byte, SEEK_SET) == byte || cannot_read(log, gzerror(lines->file, NULL), error);
}

/* False at the end, where `line` holds what has no line break yet. Of a line past the limit, it keeps enough
 * to show that. */
static bool lines_next(LogLines *lines) {
    char piece[4096];
    g_string_truncate(lines->line, 0);
    for (z_off_t from = gztell(lines->file); gzgets(lines->file, piece, sizeof piece);
         from = gztell(lines->file)) {
        z_off_t length = gztell(lines->file) - from;
        bool is_whole = length > 0 && piece[length - 1] == '\n';
        if (lines->line->len <= READER_LINE_BYTES_MAX)
            g_string_append_len(lines->line, piece, length - is_whole);
        if (is_whole) {
            lines->number++;
            return true;
        }
    }
    return false;
}

static bool lines_check(const LogLines *lines, const PbsLog *log, GError **error) {
    int status = Z_OK;
    const char *why = gzerror(lines->file, &status);
    return status == Z_OK || cannot_read(log, why, error);
}

static void note_unreadable(PbsLog *log, int64_t line, const char *why) {
    if (!log->unreadable)
        log->unreadable = g_strdup_printf("%s:%" G_GINT64_FORMAT ": %s", log->path, line, why);
}

static bool read_event(PbsLog *log, LogLines *lines, PbsEvent *event) {
    g_autoptr(GError) error = NULL;
    if (lines->line->len > READER_LINE_BYTES_MAX)
        note_unreadable(log, lines->number, "the line is longer than 4 MiB");
    else if (pbs_read_line(lines->line->str, &lines->values, event, &error))
        return event->kind != PBS_OTHER;
    else
        note_unreadable(log, lines->number, error->message);
    return false;
}

static bool is_finished(const PbsEvent *event) {
    return (event->kind == PBS_ENDED || event->kind == PBS_RERUN) && !event->is_array_parent &&
           run_is_finished(&event->run);
}

static void widen(TimeRange *range, int64_t instant) {
    *range = range->to ? ranges_joined(*range, (TimeRange){instant, instant}) : (TimeRange){instant, instant};
}

static bool overlap(TimeRange a, TimeRange b) {
    return a.to && ranges_overlap(a, b);
}

static Block *last_block(PbsLog *log) {
    GArray *blocks = log->blocks;
    if (blocks->len == 0 ||
        log->bytes - g_array_index(blocks, Block, blocks->len - 1).from_byte >= BLOCK_BYTES)
        g_array_append_vals(blocks, &(Block){log->bytes, log->bytes, log->lines}, 1);
    return &g_array_index(blocks, Block, blocks->len - 1);
}

/* Whether a run ends with this line. */
static bool track(PbsLog *log, int64_t line, const PbsEvent *event, Run *run) {
    g_autoptr(GError) error = NULL;
    PbsOutcome outcome = pbs_tracker_take(log->tracker, event, run, &error);
    if (outcome == PBS_LACKS_START)
        note_unreadable(log, line, error->message);
    log->wants_start |= pbs_tracker_wants_start(log->tracker);
    if (outcome == PBS_JOINED_RUN)
        g_hash_table_insert(log->joined, GSIZE_TO_POINTER(line),
                            g_memdup2((Run[]){run_copy(run, log->strings)}, sizeof(Run)));
    else if (outcome != PBS_OWN_RUN && is_finished(event))
        g_hash_table_insert(log->joined, GSIZE_TO_POINTER(line), NULL);
    return outcome == PBS_OWN_RUN || outcome == PBS_JOINED_RUN;
}

/* The same, of a line that is read again. NULL for none. */
static const Run *run_of(const PbsLog *log, int64_t line, const PbsEvent *event) {
    void *joined = NULL;
    if (g_hash_table_lookup_extended(log->joined, GSIZE_TO_POINTER(line), NULL, &joined))
        return joined;
    return is_finished(event) ? &event->run : NULL;
}

static void take_line(PbsLog *log, LogLines *lines, const PbsReadOptions *options) {
    Block *block = last_block(log);
    block->to_byte = log->bytes = gztell(lines->file);
    log->lines = lines->number;
    PbsEvent event;
    if (!read_event(log, lines, &event))
        return;
    Run run;
    if (track(log, lines->number, &event, &run)) {
        widen(&block->ends, run.end);
        if (options->arrival)
            widen(&block->arrivals, options->arrival);
        else if (run.end < log->day.to - PBS_LATE_DAYS * SECONDS_PER_DAY)
            widen(&block->arrivals, log->day.from);
    }
    if (options->visit)
        options->visit(&event, options->context);
}

PbsLog *pbs_log_new(const char *path, Day day) {
    TimeRange instants = {day * SECONDS_PER_DAY - ZONE_AHEAD_MAX_S,
                          (day + 1) * SECONDS_PER_DAY + ZONE_BEHIND_MAX_S};
    return g_memdup2(&(PbsLog){g_strdup(path), instants, .blocks = g_array_new(FALSE, FALSE, sizeof(Block)),
                               .joined = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                               .strings = g_string_chunk_new(256)},
                     sizeof(PbsLog));
}

void pbs_log_drop_running(PbsLog *log) {
    g_clear_pointer(&log->tracker, pbs_tracker_free);
}

void pbs_log_free(PbsLog *log) {
    pbs_log_drop_running(log);
    g_hash_table_unref(log->joined);
    g_string_chunk_free(log->strings);
    g_free(log->path);
    g_free(log->unreadable);
    g_array_unref(log->blocks);
    g_free(log);
}

static void reset(PbsLog *log) {
    g_free(log->unreadable);
    pbs_log_drop_running(log);
    g_hash_table_remove_all(log->joined);
    g_string_chunk_clear(log->strings);
    *log = (PbsLog){log->path, log->day, .blocks = g_array_set_size(log->blocks, 0), .joined = log->joined,
                    .strings = log->strings};
}

static bool take_new_lines(PbsLog *log, const PbsReadOptions *options, GError **error) {
    struct stat now;
    if (stat(log->path, &now) != 0)
        return cannot_read(log, g_strerror(errno), error);
    bool is_same_file = now.st_ino == log->seen.st_ino;
    bool is_untouched =
        now.st_mtim.tv_sec == log->seen.st_mtim.tv_sec && now.st_mtim.tv_nsec == log->seen.st_mtim.tv_nsec;
    if (is_same_file && is_untouched && now.st_size == log->seen.st_size)
        return true;
    /* PBS only appends, so anything else is an edit, such as of a line that could not be read. */
    if (!is_same_file || now.st_size <= log->seen.st_size || (log->unreadable && options->is_closed))
        reset(log);
    if (!log->tracker && log->bytes == 0 && options->previous)
        log->tracker = g_steal_pointer(&options->previous->tracker);
    if (!log->tracker)
        log->tracker = pbs_tracker_new();
    g_auto(LogLines) lines = {0};
    if (!lines_seek(&lines, log, log->bytes, log->lines, error))
        return false;
    while (lines_next(&lines)) {
        if (options->stop && *options->stop)
            return fail(error, ERROR_UNAVAILABLE, "stopped", "allotd is stopping");
        take_line(log, &lines, options);
    }
    if (!lines_check(&lines, log, error))
        return false;
    log->has_half_line = lines.line->len > 0 && pbs_may_be_run(lines.line->str, lines.line->len);
    log->seen = now;
    return true;
}

bool pbs_log_catch_up(PbsLog *log, const PbsReadOptions *options, GError **error) {
    if (!take_new_lines(log, options, error))
        return false;
    if (log->has_half_line && options->is_closed)
        note_unreadable(log, log->lines + 1, "the last line was never finished");
    return true;
}

bool pbs_log_take_wants_start(PbsLog *log) {
    bool wants_start = log->wants_start;
    log->wants_start = false;
    return wants_start;
}

bool pbs_log_read_after(PbsLog *log, const GPtrArray *earlier, const PbsReadOptions *options,
                        GError **error) {
    PbsReadOptions again = {options->arrival, options->is_closed, .stop = options->stop};
    bool is_done = true;
    for (guint i = 0; i < earlier->len && is_done; i++) {
        PbsLog *copy = pbs_log_new(((PbsLog *)earlier->pdata[i])->path, 0);
        is_done = take_new_lines(copy, &again, error);
        g_clear_pointer(&again.previous, pbs_log_free);
        again.previous = copy;
    }
    reset(log);
    is_done = is_done && pbs_log_catch_up(log, &again, error);
    g_clear_pointer(&again.previous, pbs_log_free);
    return is_done;
}

bool pbs_log_ended(PbsLog *log, TimeRange range, size_t runs_max, Answer *answer, GError **error) {
    g_auto(LogLines) lines = {0};
    for (guint i = 0; i < log->blocks->len; i++) {
        const Block *block = &g_array_index(log->blocks, Block, i);
        bool has_arrived = overlap(block->arrivals, range);
        if (!has_arrived && !overlap(block->ends, range))
            continue;
        if (!lines_seek(&lines, log, block->from_byte, block->first_line, error))
            return false;
        PbsEvent event;
        while (gztell(lines.file) < block->to_byte && lines_next(&lines)) {
            const Run *run = read_event(log, &lines, &event) ? run_of(log, lines.number, &event) : NULL;
            if (run && (has_arrived || overlap((TimeRange){run->end, run->end}, range)))
                answer_add(answer, run, 1);
        }
        if (!lines_check(&lines, log, error))
            return false;
        if (answer->jobs->len > runs_max && range.from < range.to)
            return fail(error, ERROR_TOO_LARGE, "too_large", "too many runs ended at once");
    }
    if (log->unreadable && ranges_overlap(log->day, range))
        answer_add_bad_record(answer, log->day, log->unreadable);
    return true;
}
