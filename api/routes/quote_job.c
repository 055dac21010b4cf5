#include "api/routes/quote_job.h"

#include "lib/records/spelling.h"
#include "lib/records/tres.h"

#include <inttypes.h>
#include <string.h>

enum {
    COUNT_MAX = 1000 * 1000 * 1000,
    LIMIT_HOURS_MAX = 100 * 8766,
};

const Field quote_fields[] = {
    {"cluster", FIELD_NAME, FIELD_REQUIRED},
    {"account", FIELD_NAME, FIELD_REQUIRED | FIELD_NULLABLE},
    {"user", FIELD_NAME, FIELD_NULLABLE},
    {"group", FIELD_NAME, FIELD_NULLABLE},
    {"partition", FIELD_NAME, FIELD_REQUIRED | FIELD_NULLABLE},
    {"qos", FIELD_NAME, FIELD_NULLABLE},
    {"reservation", FIELD_NAME, FIELD_NULLABLE},
    {"nodes", FIELD_INTEGER, FIELD_REQUIRED, .least = 1, .most = COUNT_MAX},
    {"cpus", FIELD_INTEGER, FIELD_REQUIRED, .least = 1, .most = COUNT_MAX},
    {"mem_gib", FIELD_AMOUNT, FIELD_REQUIRED | FIELD_NULLABLE},
    {"gpus", FIELD_ANY, FIELD_NULLABLE},
    {"tres", FIELD_TEXT, FIELD_NULLABLE},
    {"limit_hours", FIELD_AMOUNT, FIELD_REQUIRED | FIELD_POSITIVE},
    {"count", FIELD_INTEGER, .least = 1, .most = COUNT_MAX},
    {0},
};

/* `type` is "" for any. */
static bool add_gpus(GString *list, const char *type, int64_t count) {
    g_string_append_printf(list, ",gres/gpu%s%s=%" PRId64, *type ? ":" : "", type, count);
    return count >= 0 && count <= COUNT_MAX && !strpbrk(type, ",=:");
}

/* "2", "h100" or "h100:2". */
static bool add_gpus_spelled(GString *list, char *text) {
    int64_t count = 1;
    char *colon = strrchr(text, ':');
    if (!colon)
        return count_parse(text, &count) ? add_gpus(list, "", count)
                                         : g_ascii_isalnum(*text) && add_gpus(list, text, 1);
    *colon = '\0';
    return count_parse(colon + 1, &count) && add_gpus(list, text, count);
}

static bool list_gpus(json_t *gpus, GString *list) {
    if (!gpus || json_is_null(gpus))
        return true;
    if (json_is_integer(gpus))
        return add_gpus(list, "", json_integer_value(gpus));
    if (json_is_string(gpus)) {
        g_auto(GStrv) items = g_strsplit(json_string_value(gpus), ",", TRES_ITEMS_MAX);
        for (char **item = items; *item; item++)
            if (!add_gpus_spelled(list, *item))
                return false;
        return *items;
    }
    const char *type;
    json_t *count;
    json_object_foreach (gpus, type, count)
        if (!json_is_integer(count) || !add_gpus(list, type, json_integer_value(count)))
            return false;
    return json_is_object(gpus);
}

static void free_string(void *string) {
    g_string_free(string, TRUE);
}

static bool read_tres(Request *request, Run *job, GError **error) {
    g_autoptr(GString) list = g_string_new(field_text(request->body, "tres"));
    if (!list_gpus(json_object_get(request->body, "gpus"), list))
        return fail(error, ERROR_INVALID, "bad_field",
                    "gpus must be a count, or counts by type such as \"h100:2\" or {\"h100\": 2}");
    if (!tres_read(list->str, job, request_keep(request, g_string_new(NULL), free_string), error))
        return false;
    return (job->cpus == RUN_ABSENT && job->nodes == RUN_ABSENT && job->mem_kib == RUN_ABSENT) ||
           fail(error, ERROR_INVALID, "bad_field",
                "tres cannot give cpu, node or mem: each has a field of its own");
}

/* The field times `factor`, to the nearest; RUN_ABSENT for null. */
static bool read_scaled(const json_t *body, const char *name, int64_t factor, int most, int64_t *value,
                        GError **error) {
    Amount amount = field_amount(body, name, -1);
    if (amount > most * AMOUNT_ONE)
        return fail(error, ERROR_INVALID, "bad_field", "%s must be at most %d", name, most);
    *value = amount < 0 ? RUN_ABSENT : (int64_t)amount_scale(amount, factor, AMOUNT_ONE);
    return true;
}

bool quote_job_read(Request *request, Run *job, GError **error) {
    const json_t *body = request->body;
    *job = run_blank();
    if (!read_tres(request, job, error) ||
        !read_scaled(body, "mem_gib", KIB_PER_GIB, COUNT_MAX, &job->mem_kib, error) ||
        !read_scaled(body, "limit_hours", SECONDS_PER_HOUR, LIMIT_HOURS_MAX, &job->limit_s, error))
        return false;
    /* Six decimals of a GiB can miss by a KiB the whole MiB that Slurm counts in. */
    if (job->mem_kib > 1 && (job->mem_kib + 1) % 1024 <= 2)
        job->mem_kib = (job->mem_kib + 1) / 1024 * 1024;
    job->nodes = field_integer(body, "nodes", 1);
    job->cpus = field_integer(body, "cpus", 1);
    job->cluster = field_text(body, "cluster");
    job->group = field_text(body, "group");
    job->partition = field_text(body, "partition") ? field_text(body, "partition") : "";
    job->qos = field_text(body, "qos");
    job->reservation = field_text(body, "reservation");
    return true;
}
