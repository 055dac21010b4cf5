#include "daemon/slurm/catalog.h"
#include "daemon/slurm/operations.h"
#include "daemon/slurm/rows.h"
#include "lib/base/quantity.h"
#include "lib/base/run.h"

#include <errno.h>

/* Every release exports it, though no public header has it. It gives the words that sacct prints. */
char *slurm_job_state_string(uint32_t state);

static const char *or_empty(const char *text) {
    return text ? text : "";
}

static JobId task_of(const slurmdb_job_rec_t *job) {
    if (job->array_job_id && job->array_task_id != NO_VAL)
        return job_id_task(job->array_job_id, job->array_task_id);
    if (job->het_job_id && job->het_job_offset != NO_VAL)
        return job_id_component(job->het_job_id, job->het_job_offset);
    return 0;
}

/* slurmdbd keeps the tasks that wait as a mask in hexadecimal. */
static int64_t waiting_tasks(const slurmdb_job_rec_t *job) {
    int64_t count = 0;
    if (job->array_task_str && g_str_has_prefix(job->array_task_str, "0x"))
        for (const char *digit = job->array_task_str + 2; g_ascii_isxdigit(*digit); digit++)
            count += __builtin_popcount((unsigned)g_ascii_xdigit_value(*digit));
    return MAX(count, 1);
}

static int64_t limit_s_of(const slurmdb_job_rec_t *job) {
    return job->timelimit >= NO_VAL ? RUN_UNLIMITED
           : job->timelimit         ? job->timelimit * INT64_C(60)
                                    : RUN_ABSENT;
}

/* In the order of JobField. */
static void write_job(const slurmdb_job_rec_t *job, GHashTable *tres, GHashTable *qos, GString *buffer) {
    /* slurmdbd reads it into an int, so that "None" may arrive as -2. */
    int64_t start = (uint32_t)job->start >= NO_VAL ? 0 : (uint32_t)job->start;
    bool is_waiting = !start && !job->end;
    JobId task = task_of(job);
    row_begin("job");
    row_number(job->jobid);
    row_text(task ? job_id_text(task, false).s : NULL);
    row_number(job->submit);
    row_number(start);
    row_number(job->end);
    row_number(job->elapsed);
    row_number(limit_s_of(job));
    row_number(is_waiting ? waiting_tasks(job) : 1);
    row_number(job->uid);
    row_number(job->gid);
    row_text(or_empty(job->account));
    row_text(job->user && *job->user ? job->user : NULL);
    row_text(or_empty(job->partition));
    row_text(catalog_name(qos, job->qosid));
    row_text(or_empty(job->resv_name));
    row_text(slurm_job_state_string(job->state));
    row_text(catalog_spell_tres(tres, is_waiting ? job->tres_req_str : job->tres_alloc_str, buffer));
    row_text(or_empty(job->jobname));
    row_number(job->resvid);
    row_number(job->eligible);
    row_end();
}

/* As sacct does, it leaves out a step that has not ended. */
static void write_steps(const slurmdb_job_rec_t *job, GHashTable *tres, GString *buffer) {
    for (const slurmdb_step_rec_t *step; job->steps && (step = slurm_list_pop(job->steps));) {
        if (step->state < JOB_COMPLETE)
            continue;
        row_begin("step");
        row_number(step->elapsed);
        row_number((int64_t)MIN(step->tot_cpu_sec, QUANTITY_MAX));
        row_number(step->tot_cpu_usec);
        row_text(catalog_spell_tres(tres, step->stats.tres_usage_in_tot, buffer));
        row_end();
    }
}

static SlurmList *get_jobs(const Session *session, slurmdb_job_cond_t condition, GError **error) {
    condition.cluster_list = list_of(session->cluster);
    condition.db_flags = SLURMDB_JOB_FLAG_NOTSET;
    condition.flags |= JOBCOND_FLAG_DUP | JOBCOND_FLAG_NO_TRUNC | JOBCOND_FLAG_NO_DEFAULT_USAGE |
                       JOBCOND_FLAG_NO_WHOLE_HETJOB;
    if (!json_get_flag(session->request, "with_steps"))
        condition.flags |= JOBCOND_FLAG_NO_STEP;
    errno = 0;
    SlurmList *jobs = slurmdb_jobs_get(session->connection, &condition);
    if (!jobs)
        session_fail("list all jobs", error);
    return jobs;
}

static bool write_jobs(const Session *session, slurmdb_job_cond_t condition, GError **error) {
    SlurmList *jobs = get_jobs(session, condition, error);
    if (!jobs)
        return false;
    if (slurm_list_is_empty(jobs))
        return session_check_cluster(session, error);
    g_autoptr(GHashTable) tres = catalog_tres(session, true, error);
    g_autoptr(GHashTable) qos = tres ? catalog_qos(session, error) : NULL;
    if (!qos)
        return false;
    g_autoptr(GString) buffer = g_string_new(NULL);
    for (const slurmdb_job_rec_t *job; (job = slurm_list_pop(jobs));) {
        write_steps(job, tres, buffer);
        write_job(job, tres, qos, buffer);
    }
    return true;
}

static void add_number(SlurmList *list, uint64_t number) {
    slurm_list_append(list, g_strdup_printf("%" G_GUINT64_FORMAT, number));
}

bool operation_ended(const Session *session, GError **error) {
    json_int_t from = 0, to = 0;
    if (json_unpack(session->request, "{sIsI}", "from", &from, "to", &to) != 0 || from < 1 || to < from)
        return fail_request(error, "the request needs instants \"from\" and \"to\", in that order");
    SlurmList *states = slurm_list_create(g_free);
    for (uint64_t state = JOB_COMPLETE; state < JOB_END; state++)
        add_number(states, state);
    add_number(states, JOB_REQUEUE);
    add_number(states, JOB_RESIZING);
    return write_jobs(
        session, (slurmdb_job_cond_t){.state_list = states, .usage_start = from, .usage_end = to}, error);
}

bool operation_open(const Session *session, GError **error) {
    return write_jobs(session, (slurmdb_job_cond_t){.flags = JOBCOND_FLAG_RUNAWAY}, error);
}

/* With PrivateData=jobs, other users silently see only some jobs. slurmdbd refuses them this query. */
bool check_operator(const Session *session, GError **error) {
    SlurmList *states = slurm_list_create(g_free);
    add_number(states, JOB_BOOT_FAIL);
    return get_jobs(session, (slurmdb_job_cond_t){.flags = JOBCOND_FLAG_RUNAWAY, .state_list = states},
                    error);
}

bool operation_jobs(const Session *session, GError **error) {
    SlurmList *selected = slurm_list_create(g_free);
    size_t index = 0;
    const json_t *id = NULL;
    json_array_foreach (json_object_get(session->request, "ids"), index, id) {
        slurm_selected_step_t job = {
            .array_task_id = NO_VAL,
            .het_job_offset = NO_VAL,
            .step_id = {.job_id = (uint32_t)json_integer_value(id),
                        .step_id = NO_VAL,
                        .step_het_comp = NO_VAL},
        };
        slurm_list_append(selected, g_memdup2(&job, sizeof job));
    }
    if (slurm_list_is_empty(selected))
        return fail_request(error, "the request needs at least one job in \"ids\"");
    return write_jobs(session, (slurmdb_job_cond_t){.step_list = selected}, error);
}

bool operation_reservations(const Session *session, GError **error) {
    slurmdb_reservation_cond_t condition = {.cluster_list = list_of(session->cluster),
                                            .id_list = slurm_list_create(g_free)};
    size_t index = 0;
    const json_t *id = NULL;
    json_array_foreach (json_object_get(session->request, "ids"), index, id)
        add_number(condition.id_list, (uint64_t)json_integer_value(id));
    SlurmList *reservations = slurmdb_reservations_get(session->connection, &condition);
    if (!reservations)
        return session_fail("list reservations", error);
    for (const slurmdb_reservation_rec_t *reservation; (reservation = slurm_list_pop(reservations));) {
        row_begin("reservation");
        row_number(reservation->id);
        row_number(reservation->time_start);
        row_text(reservation->name);
        row_end();
    }
    return true;
}
