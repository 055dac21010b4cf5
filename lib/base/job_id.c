#include "lib/base/job_id.h"

#include <glib.h>
#include <inttypes.h>
#include <string.h>

/* The SQL function is_of_job depends on this layout. */
enum {
    INDEX_BITS = 22
};

static JobId encode(int64_t number, int64_t index, bool is_component) {
    if (number < 1 || (number > JOB_NUMBER_MAX && number != JOB_ZERO) || index < 0 || index > JOB_INDEX_MAX)
        return 0;
    return -((number << INDEX_BITS | index) << 1 | is_component);
}

JobId job_id_task(int64_t array, int64_t index) {
    return encode(array, index, false);
}

JobId job_id_component(int64_t job, int64_t offset) {
    return encode(job, offset, true);
}

JobId job_id_reservation(int64_t reservation) {
    return reservation > 0 && reservation <= UINT32_MAX ? JOB_RESERVATIONS + reservation : 0;
}

JobId job_id_whole(JobId id) {
    return id < 0 ? -id >> (INDEX_BITS + 1) : id;
}

/* -1 where there are no digits or too many. */
static int64_t take_number(const char **at) {
    int64_t value = g_ascii_isdigit(**at) ? 0 : -1;
    for (; g_ascii_isdigit(**at) && value <= JOB_NUMBER_MAX; (*at)++)
        value = value * 10 + (**at - '0');
    return value <= JOB_NUMBER_MAX ? value : -1;
}

static int64_t take_job_number(const char **at) {
    int64_t number = take_number(at);
    return number == 0 ? JOB_ZERO : number;
}

JobId job_id_parse(const char *text) {
    int64_t number = take_job_number(&text);
    char mark = *text;
    if (mark == '\0')
        return MAX(number, 0);
    text++;
    int64_t index = take_number(&text);
    if (!strchr("_+[", mark) || strcmp(text, mark == '[' ? "]" : "") != 0)
        return 0;
    return encode(number, index, mark == '+');
}

JobId job_id_parse_filter(const char *text) {
    bool is_reservation = g_ascii_toupper(*text) == 'R';
    const char *rest = text + is_reservation;
    int64_t number = take_job_number(&rest);
    if (is_reservation)
        return *rest ? 0 : job_id_reservation(number);
    return number > 0 && strcmp(rest, "[]") == 0 ? number : job_id_parse(text);
}

JobIdText job_id_text(JobId id, bool is_pbs) {
    JobIdText text;
    if (id > JOB_RESERVATIONS && job_id_reservation(id - JOB_RESERVATIONS)) {
        g_snprintf(text.s, sizeof text.s, "R%" PRId64, id - JOB_RESERVATIONS);
        return text;
    }
    if (id >= 0) {
        g_snprintf(text.s, sizeof text.s, "%" PRId64, id % JOB_ZERO);
        return text;
    }
    const char *mark = is_pbs ? "[" : (-id & 1) ? "+" : "_";
    g_snprintf(text.s, sizeof text.s, "%" PRId64 "%s%" PRId64 "%s", job_id_whole(id) % JOB_ZERO, mark,
               -id >> 1 & JOB_INDEX_MAX, is_pbs ? "]" : "");
    return text;
}
