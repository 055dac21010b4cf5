#include "daemon/source/steps.h"

#include "daemon/source/command.h"
#include "daemon/source/helper.h"
#include "lib/records/reader.h"
#include "lib/records/steps.h"

/* None is free text. */
static const char step_fields[] = "JobID,JobIDRaw,Account,User,State,Submit,Eligible,Start,End,ElapsedRaw,"
                                  "AllocTRES,TotalCPU,TRESUsageInTot";

typedef struct {
    Answer *answer;
    GString *buffer;
    StepTotals totals;
} StepRows;

/* A job's steps come before it. */
static bool take_row(const HelperRow *row, void *context, GError **error) {
    StepRows *rows = context;
    if (g_str_equal(row->kind, "step")) {
        Step step = STEP_BLANK;
        int64_t cpu_s = 0, cpu_us = 0;
        if (!helper_row_number(row, 0, &step.elapsed_s, error) || !helper_row_number(row, 1, &cpu_s, error) ||
            !helper_row_number(row, 2, &cpu_us, error))
            return false;
        step.cpu_us = step_cpu_us(cpu_s, cpu_us);
        step_read_usage(&step, row->fields[3]);
        step_totals_add(&rows->totals, &step);
        return true;
    }
    HelperJob job;
    if (!helper_row_job(row, &job, rows->buffer, error))
        return false;
    step_totals_apply(&rows->totals, &STEP_BLANK, &job.run);
    rows->totals = (StepTotals){0};
    answer_add(rows->answer, &job.run, 1);
    return true;
}

static bool ask_helper(const ClusterSettings *cluster, TimeRange range, Bounds bounds, Answer *answer,
                       GError **error) {
    g_autoptr(GString) buffer = g_string_new(NULL);
    json_t *request = json_pack("{sI sI sb}", "from", (json_int_t)range.from, "to", (json_int_t)range.to,
                                "with_steps", true);
    return helper_call(cluster, bounds, "ended", request, take_row, &(StepRows){answer, buffer}, error);
}

/* The poller reports a record that cannot be read. */
static bool read_runs(int fd, void *answer, GError **error) {
    g_autoptr(Reader) reader =
        reader_new(fd, &(ReaderOptions){.name = "sacct", .fields = step_fields, .delimiter = "|"});
    Record record;
    for (ReadResult result; (result = reader_next(reader, &record, error)) != READ_END;) {
        if (result == READ_FAILED)
            return false;
        if (result == READ_RUN)
            answer_add(answer, &record.run, 1);
    }
    return true;
}

static bool ask_sacct(const ClusterSettings *cluster, TimeRange range, Bounds bounds, Answer *answer,
                      GError **error) {
    g_autofree char *from = g_strdup_printf("uts%" G_GINT64_FORMAT, range.from);
    g_autofree char *to = g_strdup_printf("uts%" G_GINT64_FORMAT, range.to);
    const char *const words[] = {"sacct",
                                 "-aDPn",
                                 "--noconvert",
                                 "-M",
                                 cluster->slurm_name,
                                 "-o",
                                 step_fields,
                                 "-s",
                                 SACCT_ENDED_STATES,
                                 "-S",
                                 from,
                                 "-E",
                                 to,
                                 NULL};
    return slurm_command_read(cluster, bounds, words, read_runs, answer, error);
}

Answer *steps_query(const ClusterSettings *cluster, TimeRange range, Bounds bounds, GError **error) {
    g_autoptr(Answer) answer = answer_new();
    bool is_read = cluster->source == SOURCE_SACCT ? ask_sacct(cluster, range, bounds, answer, error)
                                                   : ask_helper(cluster, range, bounds, answer, error);
    return is_read ? g_steal_pointer(&answer) : NULL;
}
