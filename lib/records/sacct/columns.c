#include "lib/records/sacct/columns.h"

#include <string.h>

static const struct {
    const char *name;
    SacctColumn column;
} used[] = {
    {"JobID", {FIELD_JOB_ID, HOLDS_ID}},
    {"JobIDRaw", {FIELD_JOB_ID_RAW, HOLDS_ID}},
    {"Cluster", {FIELD_CLUSTER, HOLDS_WORD}},
    {"Account", {FIELD_ACCOUNT, HOLDS_WORD}},
    {"User", {FIELD_USER, HOLDS_WORD}},
    {"Group", {FIELD_GROUP, HOLDS_WORD}},
    {"Partition", {FIELD_PARTITION, HOLDS_LIST}},
    {"QOS", {FIELD_QOS, HOLDS_WORD}},
    {"Reservation", {FIELD_RESERVATION, HOLDS_WORD}},
    {"ReservationId", {FIELD_RESERVATION_ID, HOLDS_NUMBER}},
    {"State", {FIELD_STATE, HOLDS_WORD}},
    {"JobName", {FIELD_JOB_NAME, HOLDS_FREE_TEXT}},
    {"Submit", {FIELD_SUBMIT, HOLDS_TIME}},
    {"Start", {FIELD_START, HOLDS_TIME}},
    {"End", {FIELD_END, HOLDS_TIME}},
    {"Elapsed", {FIELD_ELAPSED, HOLDS_NUMBER}},
    {"ElapsedRaw", {FIELD_ELAPSED_RAW, HOLDS_NUMBER}},
    {"Suspended", {FIELD_SUSPENDED, HOLDS_NUMBER}},
    {"Timelimit", {FIELD_TIMELIMIT, HOLDS_WORD}},
    {"TimelimitRaw", {FIELD_TIMELIMIT_RAW, HOLDS_WORD}},
    {"NNodes", {FIELD_NODES, HOLDS_NUMBER}},
    {"AllocNodes", {FIELD_NODES, HOLDS_NUMBER}},
    {"AllocCPUS", {FIELD_CPUS, HOLDS_NUMBER}},
    {"NCPUS", {FIELD_CPUS, HOLDS_NUMBER}},
    {"ReqMem", {FIELD_REQ_MEM, HOLDS_NUMBER}},
    {"AllocTRES", {FIELD_ALLOC_TRES, HOLDS_TRES}},
    {"ReqTRES", {FIELD_REQ_TRES, HOLDS_TRES}},
    {"AllocGRES", {FIELD_ALLOC_GRES, HOLDS_LIST}},
    {"ReqGRES", {FIELD_REQ_GRES, HOLDS_LIST}},
    {"ConsumedEnergyRaw", {FIELD_ENERGY_RAW, HOLDS_NUMBER}},
    {"ConsumedEnergy", {FIELD_ENERGY, HOLDS_NUMBER}},
    {"TotalCPU", {FIELD_TOTAL_CPU, HOLDS_NUMBER}},
    {"MaxRSS", {FIELD_MAX_RSS, HOLDS_NUMBER}},
    {"TRESUsageInTot", {FIELD_USAGE_TOTAL, HOLDS_TRES}},
};

/* The rest of sacct's columns, of every version. A family is known by how its names begin. */
static const struct {
    const char *beginnings;
    Holds holds;
} unused[] = {
    {"admincomment comment constraints container extra licenses mcslabel std submitline systemcomment wckey "
     "workdir",
     HOLDS_FREE_TEXT},
    {"flags nodelist qosreq reqreservation", HOLDS_LIST},
    {"eligible", HOLDS_TIME},
    {"associd ave blockid cputime dbindex derivedexitcode exclusive exitcode failednode gid layout max min "
     "ntasks originalsluid oversubscribe planned priority qosraw reason reqcpu reqnodes reserved "
     "restarts resvcpu segmentsize sluid systemcpu tresusage uid usercpu",
     HOLDS_WORD},
};

static bool begins_with_any(const char *name, const char *beginnings) {
    for (const char *at = beginnings, *end; *at; at = *end ? end + 1 : end) {
        end = strchrnul(at, ' ');
        if (strncmp(name, at, (size_t)(end - at)) == 0)
            return true;
    }
    return false;
}

SacctColumn sacct_column_named(Span name) {
    char plain[32] = "";
    size_t length = 0;
    for (size_t i = 0; i < name.length && length < sizeof plain - 1; i++)
        if (!strchr(" _\"", name.at[i]))
            plain[length++] = g_ascii_tolower(name.at[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(used); i++)
        if (g_ascii_strcasecmp(plain, used[i].name) == 0)
            return used[i].column;
    for (size_t i = 0; i < G_N_ELEMENTS(unused); i++)
        if (begins_with_any(plain, unused[i].beginnings))
            return (SacctColumn){FIELD_UNUSED, unused[i].holds};
    return (SacctColumn){FIELD_UNUSED, length ? HOLDS_UNKNOWN : HOLDS_NOTHING};
}

const char *sacct_field_name(Field field) {
    size_t i = 0;
    while (used[i].column.field != field)
        i++;
    return used[i].name;
}

void sacct_columns_clear(SacctColumns *columns) {
    columns->count = 0;
    for (int field = 0; field < FIELD_COUNT; field++)
        columns->index_of[field] = -1;
}

bool sacct_columns_add(SacctColumns *columns, SacctColumn column, GError **error) {
    if (columns->count == READER_COLUMNS_MAX)
        return fail(error, ERROR_TOO_LARGE, "bad_fields", "it has more than %d columns", READER_COLUMNS_MAX);
    if (column.field != FIELD_UNUSED && columns->index_of[column.field] >= 0)
        column.field = FIELD_UNUSED;
    if (column.field != FIELD_UNUSED)
        columns->index_of[column.field] = columns->count;
    columns->at[columns->count++] = column;
    return true;
}

bool sacct_columns_parse(SacctColumns *columns, const char *fields, GError **error) {
    sacct_columns_clear(columns);
    g_auto(GStrv) names = g_strsplit_set(fields, ",|", -1);
    for (char **name = names; *name; name++) {
        SacctColumn column = sacct_column_named((Span){*name, strcspn(g_strstrip(*name), "%")});
        if (column.holds == HOLDS_UNKNOWN && strcmp(*name, "-") != 0)
            return fail(error, ERROR_INVALID, "bad_fields",
                        "\"%.40s\" in the fields is no column of sacct: spell it in full, or write - for a "
                        "column to pass over",
                        *name);
        if (column.holds != HOLDS_NOTHING && !sacct_columns_add(columns, column, error))
            return false;
    }
    return true;
}

bool sacct_columns_check(const SacctColumns *columns, GError **error) {
    static const Field needed[][2] = {
        {FIELD_JOB_ID, FIELD_JOB_ID_RAW}, {FIELD_ACCOUNT, FIELD_ACCOUNT}, {FIELD_SUBMIT, FIELD_SUBMIT},
        {FIELD_START, FIELD_START},       {FIELD_END, FIELD_END},         {FIELD_ALLOC_TRES, FIELD_CPUS},
    };
    g_autoptr(GString) lacking = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(needed); i++) {
        if (columns->index_of[needed[i][0]] >= 0 || columns->index_of[needed[i][1]] >= 0)
            continue;
        g_string_append_printf(lacking, "%s%s", lacking->len ? ", " : "", sacct_field_name(needed[i][0]));
        if (needed[i][1] != needed[i][0])
            g_string_append_printf(lacking, " (or %s)", sacct_field_name(needed[i][1]));
    }
    return lacking->len == 0 || fail(error, ERROR_INVALID, "missing_column",
                                     "it has no column for %s, which a charge needs. Export with: %s",
                                     lacking->str, SACCT_COMMAND);
}
