#include "lib/records/sacct/columns.h"

#include <string.h>

static const struct {
    const char *name;
    SacctColumn column;
} used[] = {
    {"JobID", {FIELD_JOB_ID, CELL_ID}},
    {"JobIDRaw", {FIELD_JOB_ID_RAW, CELL_ID}},
    {"Cluster", {FIELD_CLUSTER, CELL_WORD}},
    {"Account", {FIELD_ACCOUNT, CELL_WORD}},
    {"User", {FIELD_USER, CELL_WORD}},
    {"Group", {FIELD_GROUP, CELL_WORD}},
    {"Partition", {FIELD_PARTITION, CELL_LIST}},
    {"QOS", {FIELD_QOS, CELL_WORD}},
    {"Reservation", {FIELD_RESERVATION, CELL_WORD}},
    {"ReservationId", {FIELD_RESERVATION_ID, CELL_NUMBER}},
    {"State", {FIELD_STATE, CELL_WORD}},
    {"JobName", {FIELD_JOB_NAME, CELL_FREE_TEXT}},
    {"Submit", {FIELD_SUBMIT, CELL_TIME}},
    {"Start", {FIELD_START, CELL_TIME}},
    {"End", {FIELD_END, CELL_TIME}},
    {"Elapsed", {FIELD_ELAPSED, CELL_NUMBER}},
    {"ElapsedRaw", {FIELD_ELAPSED_RAW, CELL_NUMBER}},
    {"Suspended", {FIELD_SUSPENDED, CELL_NUMBER}},
    {"Timelimit", {FIELD_TIMELIMIT, CELL_WORD}},
    {"TimelimitRaw", {FIELD_TIMELIMIT_RAW, CELL_WORD}},
    {"NNodes", {FIELD_NODES, CELL_NUMBER}},
    {"AllocNodes", {FIELD_NODES, CELL_NUMBER}},
    {"AllocCPUS", {FIELD_CPUS, CELL_NUMBER}},
    {"NCPUS", {FIELD_CPUS, CELL_NUMBER}},
    {"ReqMem", {FIELD_REQ_MEM, CELL_NUMBER}},
    {"AllocTRES", {FIELD_ALLOC_TRES, CELL_TRES}},
    {"ReqTRES", {FIELD_REQ_TRES, CELL_TRES}},
    {"AllocGRES", {FIELD_ALLOC_GRES, CELL_LIST}},
    {"ReqGRES", {FIELD_REQ_GRES, CELL_LIST}},
    {"ConsumedEnergyRaw", {FIELD_ENERGY_RAW, CELL_NUMBER}},
    {"ConsumedEnergy", {FIELD_ENERGY, CELL_NUMBER}},
    {"TotalCPU", {FIELD_TOTAL_CPU, CELL_NUMBER}},
    {"MaxRSS", {FIELD_MAX_RSS, CELL_NUMBER}},
    {"TRESUsageInTot", {FIELD_USAGE_TOTAL, CELL_TRES}},
};

/* The rest of sacct's columns, of every version. A family is known by how its names begin. */
static const struct {
    const char *beginnings;
    CellKind kind;
} unused[] = {
    {"admincomment comment constraints container extra licenses mcslabel std submitline systemcomment wckey "
     "workdir",
     CELL_FREE_TEXT},
    {"flags nodelist qosreq reqreservation", CELL_LIST},
    {"eligible", CELL_TIME},
    {"associd ave blockid cputime dbindex derivedexitcode exclusive exitcode failednode gid layout max min "
     "ntasks originalsluid oversubscribe planned priority qosraw reason reqcpu reqnodes reserved "
     "restarts resvcpu segmentsize sluid systemcpu tresusage uid usercpu",
     CELL_WORD},
};

static bool begins_with_any(const char *name, const char *beginnings) {
    for (const char *at = beginnings, *end; *at; at = *end ? end + 1 : end) {
        end = strchrnul(at, ' ');
        if (strncmp(name, at, (size_t)(end - at)) == 0)
            return true;
    }
    return false;
}

SacctColumn sacct_column_named(Substring name) {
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
            return (SacctColumn){FIELD_UNUSED, unused[i].kind};
    return (SacctColumn){FIELD_UNUSED, length ? CELL_UNKNOWN : CELL_NOTHING};
}

const char *sacct_field_name(SacctField field) {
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
        SacctColumn column = sacct_column_named((Substring){*name, strcspn(g_strstrip(*name), "%")});
        if (column.kind == CELL_UNKNOWN && strcmp(*name, "-") != 0)
            return fail(
                error, ERROR_INVALID, "bad_fields",
                "\"%.40s\" in the fields is not a column of sacct: spell it in full, or write - for a "
                "column to skip",
                *name);
        if (column.kind != CELL_NOTHING && !sacct_columns_add(columns, column, error))
            return false;
    }
    return true;
}

bool sacct_columns_check(const SacctColumns *columns, GError **error) {
    static const SacctField needed[][2] = {
        {FIELD_JOB_ID, FIELD_JOB_ID_RAW}, {FIELD_ACCOUNT, FIELD_ACCOUNT}, {FIELD_SUBMIT, FIELD_SUBMIT},
        {FIELD_START, FIELD_START},       {FIELD_END, FIELD_END},         {FIELD_ALLOC_TRES, FIELD_CPUS},
    };
    g_autoptr(GString) missing = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(needed); i++) {
        if (columns->index_of[needed[i][0]] >= 0 || columns->index_of[needed[i][1]] >= 0)
            continue;
        g_string_append_printf(missing, "%s%s", missing->len ? ", " : "", sacct_field_name(needed[i][0]));
        if (needed[i][1] != needed[i][0])
            g_string_append_printf(missing, " (or %s)", sacct_field_name(needed[i][1]));
    }
    return missing->len == 0 || fail(error, ERROR_INVALID, "missing_column",
                                     "it has no column for %s, which a charge needs. Export with: %s",
                                     missing->str, SACCT_COMMAND);
}
