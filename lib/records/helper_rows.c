#include "lib/records/helper_rows.h"

#include "lib/base/quantity.h"
#include "lib/base/resources.h"
#include "lib/base/text.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#define fail_answer(error, ...) fail(error, ERROR_UNAVAILABLE, "bad_answer", __VA_ARGS__)

typedef struct {
    HelperRowHandler *handler;
    void *context;
    int64_t rows;
    bool has_ended;
} RowReader;

/* Unescapes in place, where g_strcompress would allocate for each field of each job. `*at` moves to the next
 * field, or becomes NULL after the last. */
static const char *take_field(char **at) {
    char *field = *at, *from = field + strcspn(field, "\t\\"), *to = from;
    bool is_absent = field[0] == '\\' && field[1] == 'N';
    for (; *from && *from != '\t'; from++) {
        char byte = *from;
        if (byte == '\\' && from[1]) {
            from++;
            byte = *from == 't' ? '\t' : *from == 'n' ? '\n' : *from == 'r' ? '\r' : *from;
        }
        *to++ = byte;
    }
    *at = *from ? from + 1 : NULL;
    *to = '\0';
    return is_absent ? NULL : field;
}

static bool fail_with_row(const HelperRow *row, GError **error) {
    static const struct {
        const char *code;
        ErrorKind kind;
    } codes[] = {
        {"bad_request", ERROR_INVALID},
        {"not_operator", ERROR_FORBIDDEN},
        {"unknown_cluster", ERROR_UNAVAILABLE},
        {"slurm_unavailable", ERROR_UNAVAILABLE},
    };
    size_t i = 0;
    while (i + 1 < G_N_ELEMENTS(codes) && g_strcmp0(codes[i].code, row->fields[0]) != 0)
        i++;
    g_autofree char *message = text_printable(row->fields[1] ? row->fields[1] : "allot-slurm failed");
    return fail(error, codes[i].kind, codes[i].code, "%.1000s", message);
}

static bool take_line(RowReader *reader, char *line, GError **error) {
    HelperRow row = {.kind = take_field(&line)};
    for (int i = 0; line && i < HELPER_FIELDS_MAX; i++)
        row.fields[i] = take_field(&line);
    if (!row.kind || reader->has_ended)
        return fail_answer(error, "the helper printed a line that is not part of its answer");
    if (g_str_equal(row.kind, "error"))
        return fail_with_row(&row, error);
    if (!g_str_equal(row.kind, "end")) {
        reader->rows++;
        return reader->handler(&row, reader->context, error);
    }
    int64_t count = 0;
    reader->has_ended = helper_row_number(&row, 0, &count, NULL) && count == reader->rows;
    return reader->has_ended || fail_answer(error, "the helper's count of its rows is wrong. Check that no "
                                                   "login script or other program prints to its output");
}

/* Leaves an incomplete last line at the start of the buffer. */
static bool take_lines(RowReader *reader, char *buffer, size_t *length, GError **error) {
    char *line = buffer, *end = buffer + *length;
    for (char *newline; (newline = memchr(line, '\n', (size_t)(end - line))); line = newline + 1) {
        *newline = '\0';
        if (!take_line(reader, line, error))
            return false;
    }
    *length = (size_t)(end - line);
    memmove(buffer, line, *length);
    return *length < HELPER_LINE_BYTES_MAX ||
           fail_answer(error, "the helper printed a line of over %d bytes", HELPER_LINE_BYTES_MAX);
}

bool helper_rows_read(int fd, HelperRowHandler *handler, void *context, GError **error) {
    RowReader reader = {handler, context};
    g_autofree char *buffer = g_malloc(HELPER_LINE_BYTES_MAX);
    size_t length = 0;
    ssize_t got = 0;
    while ((got = TEMP_FAILURE_RETRY(read(fd, buffer + length, HELPER_LINE_BYTES_MAX - length))) > 0) {
        length += (size_t)got;
        if (!take_lines(&reader, buffer, &length, error))
            return false;
    }
    return reader.has_ended || fail_answer(error, "the helper's answer was cut short");
}

bool helper_row_number(const HelperRow *row, int field, int64_t *number, GError **error) {
    const char *text = row->fields[field];
    *number = RUN_ABSENT;
    if (!text)
        return true;
    const char *rest = digits_take(text + (*text == '-'), number);
    *number = *text == '-' ? -*number : *number;
    return (rest && !*rest) || fail_answer(error, "the helper printed no number in field %d", field + 1);
}

bool helper_row_job(const HelperRow *row, HelperJob *job, GString *buffer, GError **error) {
    Run *run = &job->run;
    *run = run_blank();
    int64_t eligible = 0;
    int64_t *numbers[] = {
        [JOB_FIELD_ID] = &run->job_id,       [JOB_FIELD_SUBMIT] = &run->submit,
        [JOB_FIELD_START] = &run->start,     [JOB_FIELD_END] = &run->end,
        [JOB_FIELD_LIMIT_S] = &run->limit_s, [JOB_FIELD_ELAPSED_S] = &run->elapsed_s,
        [JOB_FIELD_COUNT] = &job->count,     [JOB_FIELD_UID] = &job->uid,
        [JOB_FIELD_GID] = &job->gid,         [JOB_FIELD_RESERVATION_ID] = &run->reservation_id,
        [JOB_FIELD_ELIGIBLE] = &eligible,
    };
    for (int i = 0; i < (int)G_N_ELEMENTS(numbers); i++)
        if (numbers[i] && !helper_row_number(row, i, numbers[i], error))
            return false;
    if (run->job_id < 0 || run->job_id > JOB_NUMBER_MAX || run->submit < 0 || run->start < 0 ||
        run->end < 0 || !row->fields[JOB_FIELD_NAME])
        return fail_answer(error, "the helper printed a job that lacks its id, its times or its name");
    const char **names[] = {&run->account, &run->user,        &run->partition,
                            &run->qos,     &run->reservation, &run->state};
    for (int i = 0; i < (int)G_N_ELEMENTS(names); i++)
        *names[i] = row->fields[JOB_FIELD_ACCOUNT + i];
    run_drop_bad_names(run, NULL);
    run_set_eligible(run, eligible);
    run->reservation_id = MAX(run->reservation_id, 0);
    if (run->reservation_id && g_strcmp0(run->reservation, "") == 0)
        run->reservation = NULL;
    if (run->reservation_id && !run->reservation)
        run->flags |= RUN_RESERVATION_UNNAMED;
    run->name = row->fields[JOB_FIELD_NAME];
    run->task_id = row->fields[JOB_FIELD_TASK_ID] ? job_id_parse(row->fields[JOB_FIELD_TASK_ID]) : 0;
    if (row->fields[JOB_FIELD_TRES])
        tres_read(row->fields[JOB_FIELD_TRES], run, buffer, NULL);
    return true;
}
