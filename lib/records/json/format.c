/* Slurm's JSON: one reply after another, or the list or lines of jobs that jq makes of one. */
#include "lib/records/format.h"
#include "lib/records/json/job.h"
#include "lib/records/slurm.h"

#include <string.h>

/* Slurm up to 22.05 reports an empty result as this error. */
#define NOTHING_FOUND "9003"

enum {
    ROW_SEPARATORS_MIN = 3
};

typedef struct {
    JsonScanner scan;
    JsonJob *job;
    bool is_in_object; /* at the top: a reply, or a job by itself */
    bool is_in_list;   /* of jobs */
    bool is_reply;
    int64_t first_line, object_line;
    GError *reported; /* by Slurm, in the reply */
    int64_t reply_number;
    SlurmExport *export; /* NULL in the copy that looks ahead */
} SlurmJson;

static void close_json(void *state) {
    SlurmJson *json = state;
    json_job_free(json->job);
    g_clear_pointer(&json->export, slurm_export_free);
    g_clear_error(&json->scan.error);
    g_clear_error(&json->reported);
    g_free(json);
}

static void take_error(SlurmJson *json) {
    JsonScanner *scan = &json->scan;
    ScanText key, value, words = {""};
    bool is_empty_result = false;
    if (!scan_enter(scan, '{'))
        return;
    while (scan_member(scan, &key)) {
        if (scan_text(scan, &value) && *value.s && (!*words.s || strcmp(key.s, "description") == 0))
            words = value;
        is_empty_result |= g_str_has_prefix(key.s, "err") && strcmp(value.s, NOTHING_FOUND) == 0;
    }
    if (!is_empty_result && !json->reported)
        error_set(&json->reported, ERROR_INVALID, "source_error",
                  "Slurm reported an error in it, so jobs may be missing: %.200s", words.s);
}

static void take_top_member(SlurmJson *json, const char *key) {
    JsonScanner *scan = &json->scan;
    if (strcmp(key, "jobs") == 0) {
        json->is_reply = true;
        json->reply_number++;
        json->is_in_list = scan_enter(scan, '[');
    } else if (strcmp(key, "errors") != 0) {
        json_job_take(json->job, scan, key);
    } else if (scan_enter(scan, '[')) {
        while (scan_item(scan)) {
            json->is_reply = true;
            take_error(json);
        }
    }
}

static void take_listed_job(SlurmJson *json, Record *record) {
    ScanText key;
    scan_peek(&json->scan);
    record->line = json->scan.line;
    json_job_clear(json->job);
    if (scan_enter(&json->scan, '{'))
        while (scan_member(&json->scan, &key))
            json_job_take(json->job, &json->scan, key.s);
}

/* Whether a line may be from sacct text or a PBS log. Prose has a space after its commas. */
static bool may_be_row(Substring line) {
    int separators = 0;
    for (size_t i = 0; i < line.length; i++)
        separators +=
            (strchr("|;,\t", line.at[i]) && line.at[i + 1] != ' ') || strncmp(line.at + i, "- -", 3) == 0;
    return separators >= ROW_SEPARATORS_MIN && !memmem(line.at, line.length, "sacct", strlen("sacct"));
}

/* Logs, prompts and titles may surround the replies. A line that may be part of a job is reported. */
static void skip_text_line(SlurmJson *json) {
    ScanText line;
    scan_line(&json->scan, &line);
    size_t length = strlen(line.s);
    if (json->reported)
        return;
    if (sacct_is_error_line(line.s, length))
        error_set(&json->reported, ERROR_INVALID, "source_error", "jobs may be missing: %.200s", line.s);
    else if (json->object_line >= json->first_line && !sacct_is_log_line(line.s, length) &&
             (strstr(line.s, "\":") || may_be_row((Substring){line.s, length})))
        error_set(&json->reported, ERROR_INVALID, "bad_json",
                  "line %" G_GINT64_FORMAT " is not a reply from Slurm or a job: remove it",
                  json->object_line);
}

static void begin_top_value(SlurmJson *json) {
    JsonScanner *scan = &json->scan;
    json->object_line = scan->line;
    json->is_reply = false;
    json_job_clear(json->job);
    char first = json->object_line < json->first_line ? '\0' : scan_peek(scan);
    json->is_in_object = first == '{' && scan_enter(scan, '{');
    json->is_in_list = first == '[' && scan_enter(scan, '[');
    /* A prompt or a log's time stamp also begins with a bracket. */
    if (json->is_in_list && scan->at < scan->end && g_ascii_isalnum(*scan->at)) {
        json->is_in_list = false;
        scan->depth--;
    }
    if (!json->is_in_object && !json->is_in_list)
        skip_text_line(json);
}

/* Reads on to the end of the next job. False where there is none. */
static bool find_job(SlurmJson *json, Record *record) {
    JsonScanner *scan = &json->scan;
    for (ScanText key; !scan->error;) {
        if (json->is_in_list && (json->is_in_list = scan_item(scan))) {
            take_listed_job(json, record);
            return true;
        }
        if (!json->is_in_object) {
            if (!scan_peek(scan))
                return false;
            begin_top_value(json);
        } else if ((json->is_in_object = scan_member(scan, &key))) {
            take_top_member(json, key.s);
        } else if (!json->is_reply) {
            record->line = json->object_line;
            if (json_job_has_id(json->job) || scan->error)
                return true;
            error_set(&scan->error, ERROR_INVALID, "unknown_format",
                      "it is JSON with no \"jobs\": use the output of sacct --json, or of slurmrestd's "
                      "slurmdb/jobs");
        }
    }
    return false;
}

static bool look_ahead(void *state, RunPreview *preview, void *context) {
    SlurmJson *json = state;
    input_unread_bytes(json->scan.input, (size_t)(json->scan.end - json->scan.at));
    json->scan.at = json->scan.end = NULL;
    input_mark(json->scan.input);
    SlurmJson *ahead = g_memdup2(json, sizeof *json);
    ahead->job = json_job_new();
    ahead->reported = NULL;
    ahead->export = NULL;
    Record record;
    while (find_job(ahead, &record) && !ahead->scan.error && ahead->reply_number == json->reply_number)
        if (json_job_run(ahead->job, &record.run, NULL) && preview(&record.run, context))
            break;
    close_json(ahead);
    return input_rewind(json->scan.input);
}

static bool begins_json(const char *at) {
    at += strspn(at, " \t\r\n");
    const char *after = *at ? at + 1 + strspn(at + 1, " \t\r\n") : at;
    return *after && (*at == '{' ? strchr("\"}", *after) : *at == '[' ? strchr("{]", *after) : NULL);
}

/* A job's name in sacct text can hold a line of JSON, so the search for JSON ends at a row. */
static void *open_json(const FormatSource *source, G_GNUC_UNUSED GError **error) {
    int64_t number = 1;
    for (Substring rest = source->head, line; !begins_json(rest.at); number++)
        if (!input_head_line(source->input, &rest, &line) || may_be_row(line))
            return NULL;
    SlurmJson *json = g_new(SlurmJson, 1);
    *json = (SlurmJson){{.input = source->input, .line = 1}, json_job_new(), .first_line = number};
    json->export = slurm_export_new(look_ahead, json);
    return json;
}

static ReadResult next_json(void *state, Record *record, GError **error) {
    SlurmJson *json = state;
    if (find_job(json, record) && !json->scan.error) {
        if (!json_job_run(json->job, &record->run, error))
            return READ_REJECTED;
        slurm_export_take(json->export, json->reply_number, true, &record->run);
        return READ_RUN;
    }
    const GError *failure = json->scan.error ? json->scan.error : json->reported;
    if (!failure)
        return READ_END;
    *error = g_error_copy(failure);
    return READ_FAILED;
}

const Format slurm_json_format = {open_json, next_json, close_json};
