/* A loaded tariff: its lines, and their expressions as trees. Only for lib/tariff and lib/pricing. */
#pragma once

#include "lib/tariff/number.h"
#include "lib/tariff/tariff.h"

typedef struct Node Node;
typedef struct Evaluator Evaluator;

/* The letters are those of a word's signature. */
typedef enum {
    TYPE_NUMBER = 'n',
    TYPE_TEXT = 't',
    TYPE_CONDITION = 'c',
    TYPE_TABLE = 'T',
} Type;

/* A table's value is its node. */
typedef union {
    mpq_srcptr number;
    const char *text;
    bool truth;
    const Node *table;
} Value;

/* Where a node's value is computed. Its memory is reused from run to run. */
typedef struct {
    Value value; /* for a number, points to `number` until the word says otherwise */
    mpq_t number;
    GString *text;
    uint64_t stamp; /* of the run that `value` belongs to */
} Register;

typedef enum {
    /* A node has these if any node below it has. */
    READS_RUN = 1 << 0,
    READS_QUOTE = 1 << 1,
    READS_OPEN_JOBS = 1 << 2,
    READS_POOLS = 1 << 3,
    READS_ANY = READS_RUN | READS_QUOTE | READS_OPEN_JOBS | READS_POOLS,

    IS_LAZY = 1 << 4, /* it evaluates its own arguments, and only those that it needs */
    IS_DATE = 1 << 5,
    IS_STATE = 1 << 6,
    NAMES_TRES = 1 << 7,     /* its argument is the name of a TRES */
    NAMES_RESOURCE = 1 << 8, /* its argument is the name of a resource */
    READS_GPUS = 1 << 9,
    NAMES_PBS_RESOURCE = 1 << 10,
    IS_RESERVATION = 1 << 11,
} WordFlags;

/* How tightly an operator binds. */
typedef enum {
    LEVEL_NONE,
    LEVEL_OR,
    LEVEL_AND,
    LEVEL_NOT,
    LEVEL_COMPARISON,
    LEVEL_SUM,
    LEVEL_PRODUCT,
    LEVEL_SIGN,
} Level;

/* A variable, a function or an operator. */
typedef struct {
    const char *name;
    /* A Type for each argument, or NULL for a variable. 'a' is a number, a text or a condition, and 'o' a
     * number or a text, the same wherever it stands. The last may be followed by '+' (or more) or '?' (or
     * none). */
    const char *takes;
    char gives; /* a Type, 'a', or 'v' for the type of the table's values */
    /* Sets `out->value`, or else gives evaluator_hold(). */
    bool (*compute)(Evaluator *evaluator, const Node *node, Register *out);
    unsigned flags;
    int64_t detail; /* distinguishes the words that share a function */
    Level level;
    int64_t per_unit; /* what a count of the run is divided by, or 0 */
} Word;

struct Node {
    const Word *word; /* NULL for a number, a text or a table as written */
    Type type;
    unsigned reads;
    int depth;
    const Node **arguments;
    int argument_count;
    const Node *meaning; /* itself, or its target if it is a `let` name or a double `not` */

    const char *source; /* in the tariff's text */
    int source_length;
    int line;

    Register *constant; /* where the value is known at loading */
    int register_index; /* where it is not */

    GHashTable *entries; /* a table's keys, or the texts of an `in` list, each to its Node */
    Type entry_type;
    const char *fixed_name;     /* for NAMES_TRES and NAMES_PBS_RESOURCE, in lower case */
    bool tests_for_reservation; /* it compares the reservation with "", for which no name is needed */
    int resource;               /* for NAMES_RESOURCE */
};

typedef enum {
    RULE_CHARGE,
    RULE_FREE,
    RULE_REFUSE,
    RULE_WARN,
} RuleKind;

typedef struct {
    RuleKind kind;
    int resource;          /* of a charge */
    const Node *value;     /* a charge's amount, or the message of a refusal or a warning */
    const Node *condition; /* NULL for always */
    const char *source;
    int source_length;
    int line;
} Rule;

typedef struct {
    const char *name, *unit;
} TariffResource;

struct Tariff {
    char *file, *text;
    bool is_default;
    TariffResource resources[CHARGES_MAX];
    int resource_count;
    GArray *rules;       /* of Rule, in the file's order */
    const Node *bill_to; /* NULL for the run's own account */
    unsigned reads;      /* of all its lines */
    GPtrArray *nodes;
    int register_count;
    GStringChunk *strings;

    /* For a RuleCursor. */
    GHashTable *account_rules; /* by account: a GPtrArray of the rules that can apply only to it */
    GPtrArray *general_rules;  /* all others */
};

/* The rules that can apply to one account's runs, in the file's order. With a line for each of thousands of
 * accounts, a price then does not cost thousands of comparisons. */
typedef struct {
    const Tariff *tariff;
    const GPtrArray *general, *own; /* `general` is NULL to give every rule */
    guint general_at, own_at;
} RuleCursor;

/* A NULL `account` gives every rule. */
RuleCursor rules_for_account(const Tariff *tariff, const char *account);

/* NULL after the last. */
const Rule *rules_next(RuleCursor *cursor);

/* Fills in what a RuleCursor needs, once the tariff is parsed. */
void rules_index(Tariff *tariff);

static inline const Rule *tariff_rule(const Tariff *tariff, guint index) {
    return &g_array_index(tariff->rules, Rule, index);
}

/* Lines end with LF, CRLF or CR. */
static inline bool ends_line(const char *at) {
    return *at == '\n' || (*at == '\r' && at[1] != '\n');
}

/* Gives false, with the message "FILE:LINE:COLUMN: ..." for the place `at` in the tariff's text. */
bool tariff_fail(const Tariff *tariff, const char *at, GError **error, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* "; did you mean X?" or "", for the end of a message. `known` ends with NULL. */
char *suggestion_for(const char *name, const char *const *known);
