#include "lib/ledger/pools/statement.h"

#include "sql/ledger/pools/statement.sql.h"

typedef struct {
    Day day; /* DAY_NONE for a sum over the period */
    const char *kind;
    Amount amount;
    json_t *fields;
} Movement;

typedef struct {
    const StatementQuery *query;
    const json_t *reasons; /* by a grant's id, and "opening" */
    GArray *waiting;       /* of Movement, to be put in order */
    json_t *lines;
    Amount balance; /* the sum of the lines as they are printed */
} Draft;

/* A grant, and what its transfers need to become lines. */
typedef struct {
    const Grant *grant;
    const char *giver; /* NULL unless a transfer made it */
    Amount *cut_amounts;
    size_t cuts_listed;
} GrantLines;

/* The nearest amount that six decimals hold, in millionths. */
static Amount printed(Amount amount) {
    return amount_scale(amount, 1000000, AMOUNT_ONE);
}

static json_t *printed_json(Amount millionths) {
    return json_amount(amount_scale(millionths, AMOUNT_ONE, 1000000));
}

/* Takes `fields`, which may be NULL. */
static void add_printed(Draft *draft, const char *kind, Amount millionths, json_t *fields) {
    json_t *line = json_pack("{ss sn sn sn sn sn so so sn}", "kind", kind, "day", "grant", "account", "user",
                             "runs", "amount", printed_json(millionths), "balance",
                             printed_json(draft->balance += millionths), "reason");
    if (fields)
        json_object_update_new(line, fields);
    json_array_append_new(draft->lines, line);
}

static void add_line(Draft *draft, const char *kind, Amount amount, json_t *fields) {
    if (amount != 0)
        add_printed(draft, kind, printed(amount), fields);
    else
        json_decref(fields);
}

/* Takes `fields`. */
static void add_movement(Draft *draft, Day day, const char *kind, Amount amount, json_t *fields) {
    g_array_append_vals(draft->waiting, &(Movement){day, kind, amount, fields}, 1);
}

static int compare_movements(const void *left, const void *right) {
    return ((const Movement *)left)->day - ((const Movement *)right)->day;
}

/* The sort is stable, so on one day what is given comes before what is taken. */
static void add_movements_in_order(Draft *draft) {
    g_array_sort(draft->waiting, compare_movements);
    for (guint i = 0; i < draft->waiting->len; i++) {
        const Movement *movement = &g_array_index(draft->waiting, Movement, i);
        add_line(draft, movement->kind, movement->amount, movement->fields);
    }
}

static json_t *grant_fields(const Draft *draft, const Grant *grant, Day day, const char *other_account,
                            const char *reason) {
    return json_pack("{so sI so so}", "day", json_day(day), "grant", (json_int_t)grant->id, "account",
                     json_text(draft->query->shows_other_accounts ? other_account : NULL), "reason",
                     json_text(reason));
}

static int compare_starts(const void *left, const void *right) {
    const Grant *a = ((const GrantLines *)left)->grant, *b = ((const GrantLines *)right)->grant;
    return a->starts != b->starts ? a->starts - b->starts : (a->id > b->id) - (a->id < b->id);
}

static void add_transfer_out(Draft *draft, GrantLines *source, const DbRows *transfers, int row) {
    const StatementQuery *query = draft->query;
    const Grant *grant = source->grant;
    size_t cut = source->cuts_listed++;
    Day day = CLAMP(grant->cuts[cut].day, MAX(grant->starts, query->from), MIN(grant->ends, query->to));
    add_movement(draft, day, "transfer_out", -source->cut_amounts[cut],
                 grant_fields(draft, grant, day, db_text(transfers, row, "account_name"),
                              db_text(transfers, row, "reason")));
}

static void add_grants_and_transfers(Draft *draft, const DbRows *transfers) {
    const StatementQuery *query = draft->query;
    const PoolFacts *facts = &query->pool->facts;
    g_autofree GrantLines *grants = g_new(GrantLines, facts->grant_count + 1);
    for (size_t i = 0; i < facts->grant_count; i++)
        grants[i] = (GrantLines){&facts->grants[i],
                                 .cut_amounts = grant_cut_amounts(&facts->grants[i], query->from, query->to)};
    qsort(grants, facts->grant_count, sizeof *grants, compare_starts);
    g_autoptr(GHashTable) by_id = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (size_t i = 0; i < facts->grant_count; i++)
        g_hash_table_insert(by_id, (void *)&grants[i].grant->id, &grants[i]);
    for (int row = 0; row < db_count(transfers); row++) {
        GrantLines *received = g_hash_table_lookup(by_id, &(int64_t){db_int(transfers, row, "id")});
        if (received && !db_bool(transfers, row, "is_out"))
            received->giver = db_text(transfers, row, "account_name");
    }
    for (size_t i = 0; i < facts->grant_count; i++) {
        const Grant *grant = grants[i].grant;
        add_movement(draft, grant->starts, grants[i].giver ? "transfer_in" : "grant",
                     grant_released(grant, query->from, query->to),
                     grant_fields(draft, grant, grant->slice_months ? DAY_NONE : grant->starts,
                                  grants[i].giver,
                                  json_get_text(draft->reasons, amount_raw_text(grant->id).s)));
    }
    for (int row = 0; row < db_count(transfers); row++) {
        GrantLines *source = g_hash_table_lookup(by_id, &(int64_t){db_int(transfers, row, "id")});
        if (source && db_bool(transfers, row, "is_out"))
            add_transfer_out(draft, source, transfers, row);
    }
    for (size_t i = 0; i < facts->grant_count; i++)
        g_free(grants[i].cut_amounts);
}

static void add_ending(Draft *draft, const Movements *moved) {
    add_line(draft, "unfunded", moved->unfunded, NULL);
    add_line(draft, "paid_above", moved->paid_above, NULL);
    add_line(draft, "billable", moved->billable, NULL);
    add_line(draft, "expired", -moved->expired, NULL);
    add_line(draft, "written_off", moved->written_off, NULL);
    if (printed(moved->closing) != draft->balance)
        add_printed(draft, "rounding", printed(moved->closing) - draft->balance, NULL);
    add_printed(draft, "closing", 0, json_pack("{so sn}", "day", json_day(draft->query->to), "amount"));
}

static json_t *statement_json(Draft *draft, const DbRows *transfers, const DbRows *usage) {
    const StatementQuery *query = draft->query;
    const PoolFacts *facts = &query->pool->facts;
    Balance opening = balance_on(facts, query->from - 1);
    add_printed(draft, "opening", printed(opening.remaining),
                json_pack("{so}", "day", json_day(query->from)));
    add_grants_and_transfers(draft, transfers);
    if (opening_covers(&facts->opening, query->from) && !opening_covers(&facts->opening, query->to + 1))
        add_movement(draft, facts->opening.through, "earlier_usage", -facts->opening.amount,
                     json_pack("{so sO?}", "day", json_day(facts->opening.through), "reason",
                               json_object_get(draft->reasons, "opening")));
    for (int row = 0; row < db_count(usage); row++)
        add_movement(draft, db_day(usage, row, "day"), db_text(usage, row, "kind"),
                     db_amount(usage, row, "_amount"), db_row_json(usage, row));
    add_movements_in_order(draft);
    Balance closing = balance_on(facts, query->to), next = balance_on(facts, query->to + 1);
    Movements moved = balance_movements(&opening, &closing), at_close = balance_movements(&closing, &next);
    add_ending(draft, &moved);
    return json_pack("{so so so so so so so so so so}", "account", json_text(query->account->name),
                     "resource", json_text(query->pool->name), "unit", json_text(query->pool->unit), "from",
                     json_day(query->from), "to", json_day(query->to), "opening", json_amount(moved.opening),
                     "closing", json_amount(moved.closing), "expires_at_close", json_amount(at_close.expired),
                     "written_off_at_close", json_amount(at_close.written_off), "lines", draft->lines);
}

json_t *statement_make(Db *db, const StatementQuery *query, GError **error) {
    DbParam account = DB_INT(query->account->id), resource = DB_INT(query->pool->resource);
    DbParam with_reasons = DB_BOOL(query->shows_other_accounts);
    g_autoptr(DbRows) transfers =
        db_query(db, error, sql_statement_transfers, account, resource, with_reasons);
    g_autoptr(DbRows) told =
        transfers ? db_query(db, error, sql_statement_reasons, account, resource, with_reasons) : NULL;
    if (!told)
        return NULL;
    const Opening *opening = &query->pool->facts.opening;
    Day debited_from = opening_covers(opening, query->from) ? opening->through + 1 : query->from;
    g_autoptr(DbRows) usage =
        db_query(db, error, sql_statement_usage, account, resource, DB_DAY(debited_from), DB_DAY(query->to),
                 DB_BOOL(query->shows_every_user), DB_ID(query->user), with_reasons, DB_DAY(query->from),
                 DB_BOOL(query->shows_sub_accounts));
    if (!usage)
        return NULL;
    g_autoptr(DbRows) doubts = db_query(db, error, sql_statement_doubts, account, resource,
                                        DB_INT(zone_midnight(query->zone, query->from)),
                                        DB_INT(zone_midnight(query->zone, query->to + 1)));
    if (!doubts)
        return NULL;
    g_autoptr(json_t) reasons = db_json(told, 0, 0);
    g_autoptr(GArray) waiting = g_array_new(FALSE, FALSE, sizeof(Movement));
    json_t *statement = statement_json(&(Draft){query, reasons, waiting, json_array()}, transfers, usage);
    json_object_update_new(statement, db_row_json(doubts, 0));
    bool is_provisional = json_get_integer(statement, "open_runs") ||
                          json_get_integer(statement, "held_runs") ||
                          json_array_size(json_object_get(statement, "unread_clusters"));
    json_object_set_new(statement, "provisional", json_boolean(is_provisional));
    return statement;
}
