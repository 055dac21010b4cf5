/* The input's first line is the body of a quote, and the rest is what scontrol printed for the cluster. */
#include "api/routes/quote_job.h"
#include "lib/allocation/scontrol.h"
#include "tests/fuzz/target.h"

static void quote(const char *body, const json_t *facts) {
    Request *request = request_new(&(Service){0});
    json_decref(request->body);
    request->body = json_loads(body, JSON_REJECT_DUPLICATES | JSON_DISABLE_EOF_CHECK, NULL);
    if (request->body && fields_check_body(request->body, quote_fields, NULL)) {
        g_autoptr(GError) error = NULL;
        const Allocation *allocation = quote_job_allocate(request, facts, &error);
        const Run *job = allocation ? &allocation->job : NULL;
        g_assert(!job != !error);
        g_assert(!job || (job->nodes > 0 && job->cpus >= job->nodes && job->gpus >= 0 && job->limit_s > 0 &&
                          job->mem_kib >= RUN_ABSENT && job->billing >= RUN_ABSENT));
        json_decref(job ? quote_job_describe(request, job) : NULL);
    }
    request_free(request);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    g_autofree char *text = text_of(bytes, size);
    g_autoptr(json_t) facts = scontrol_read_facts(strchrnul(text, '\n'), NULL);
    quote(text, facts);
    quote("{\"cluster\": \"c\", \"account\": \"a\", \"cpus\": 5, \"gpus\": 1, \"limit_hours\": 1}", facts);
    return 0;
}
