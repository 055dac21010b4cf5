/* sacct's columns: which of them a file has, and in what order. */
#pragma once

#include "lib/records/input.h"
#include "lib/records/reader.h"

/* It leaves out free text, in which a user could imitate a whole row. */
#define SACCT_COMMAND                                                                                        \
    "TZ=UTC SLURM_TIME_FORMAT=%s sacct -a -X -D -P --noconvert -S START -E END -o "                          \
    "JobID,JobIDRaw,Cluster,Account,User,Group,Partition,QOS,Reservation,ReservationId,State,Submit,Start,"  \
    "End,ElapsedRaw,Timelimit,NNodes,AllocCPUS,ReqMem,AllocTRES"

typedef enum {
    FIELD_JOB_ID,
    FIELD_JOB_ID_RAW,
    FIELD_CLUSTER,
    FIELD_ACCOUNT,
    FIELD_USER,
    FIELD_GROUP,
    FIELD_PARTITION,
    FIELD_QOS,
    FIELD_RESERVATION,
    FIELD_RESERVATION_ID,
    FIELD_STATE,
    FIELD_JOB_NAME,
    FIELD_SUBMIT,
    FIELD_START,
    FIELD_END,
    FIELD_ELAPSED,
    FIELD_ELAPSED_RAW,
    FIELD_SUSPENDED,
    FIELD_TIMELIMIT,
    FIELD_TIMELIMIT_RAW,
    FIELD_NODES,
    FIELD_CPUS,
    FIELD_REQ_MEM,
    FIELD_ALLOC_TRES,
    FIELD_REQ_TRES,
    FIELD_ALLOC_GRES,
    FIELD_REQ_GRES,
    FIELD_ENERGY_RAW,
    FIELD_ENERGY,
    FIELD_TOTAL_CPU,
    FIELD_MAX_RSS,
    FIELD_USAGE_TOTAL,
    FIELD_COUNT,
    FIELD_UNUSED = FIELD_COUNT,
} SacctField;

/* What a column holds, as far as that helps to find its cell in a row that has too many. */
typedef enum {
    CELL_UNKNOWN, /* sacct has no such column */
    CELL_NOTHING, /* it has no name, as after the closing delimiter of sacct -p */
    CELL_WORD,
    CELL_NUMBER,
    CELL_ID,
    CELL_TIME,
    CELL_TRES,
    CELL_LIST,      /* words and commas */
    CELL_FREE_TEXT, /* anything, the delimiter and line breaks too */
} CellKind;

typedef struct {
    SacctField field;
    CellKind kind;
} SacctColumn;

typedef struct {
    SacctColumn at[READER_COLUMNS_MAX + 1];
    int count;
    int index_of[FIELD_COUNT]; /* -1 for a field that the file lacks */
} SacctColumns;

/* Letter case, spaces and underscores make no difference. */
SacctColumn sacct_column_named(Substring name);
const char *sacct_field_name(SacctField field);

void sacct_columns_clear(SacctColumns *columns);

/* Of two columns that give one field, the first is used. */
bool sacct_columns_add(SacctColumns *columns, SacctColumn column, GError **error);

/* From a list as sacct -o takes it. "-" is a column to skip. */
bool sacct_columns_parse(SacctColumns *columns, const char *fields, GError **error);

/* Fails, naming them, where columns that a charge needs are lacking. */
bool sacct_columns_check(const SacctColumns *columns, GError **error);
