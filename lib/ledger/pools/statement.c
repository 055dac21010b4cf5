#include "lib/ledger/pools/statement.h"

#include "sql/ledger/pools/statement.sql.h"

enum {
    SOURCE,
    RECEIVED,
    DAY,
    AMOUNT,
    GIVER,
    TAKER
};

typedef struct {
    const StatementQuery *query;
    const DbRows *transfers;
    Grant *grants; /* as they stood, net of the transfers made so far */
    json_t *lines;
    Amount balance; /* the sum of the lines as they are printed */
} Draft;

/* The nearest amount that six decimals hold, in millionths. */
static Amount printed(Amount amount) {
    return amount_scale(amount, 1000000, AMOUNT_ONE);
}

static json_t *printed_json(Amount millionths) {
    return json_amount(amount_scale(millionths, AMOUNT_ONE, 1000000));
}

/* Takes `fields`, which may be NULL. */
static void add_printed(Draft *draft, const char *kind, Amount millionths, json_t *fields) {
    json_t *line =
        json_pack("{ss sn sn sn sn sn so so}", "kind", kind, "day", "grant", "account", "user", "runs",
                  "amount", printed_json(millionths), "balance", printed_json(draft->balance += millionths));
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

static Grant *find_grant(const Draft *draft, int64_t id) {
    for (size_t i = 0; i < draft->query->pool->facts.grant_count; i++)
        if (draft->grants[i].id == id)
            return &draft->grants[i];
    return NULL;
}

static Balance balance_so_far(const Draft *draft, Day on) {
    PoolFacts facts = draft->query->pool->facts;
    facts.grants = draft->grants;
    return balance_on(&facts, on);
}

/* Makes a grant's next transfer (1), or takes its latest back (-1). */
static void shift_transfer(const Draft *draft, Grant *source, int row, int sign) {
    source->amount -= sign * db_amount(draft->transfers, row, AMOUNT);
    if (source->cuts)
        source->cut_count += (size_t)sign;
}

/* A transfer lowers its grant for all days. A statement shows it on its own day, so that last month's closing
 * balance is still this month's opening. */
static void put_back_transfers(Draft *draft) {
    for (int row = 0; row < db_count(draft->transfers); row++) {
        Grant *source = find_grant(draft, db_int(draft->transfers, row, SOURCE));
        if (source && db_day(draft->transfers, row, DAY) >= draft->query->from)
            shift_transfer(draft, source, row, -1);
    }
}

static json_t *grant_fields(const Draft *draft, const Grant *grant, Day day, const char *other_account) {
    return json_pack("{so sI so}", "day", json_day(day), "grant", (json_int_t)grant->id, "account",
                     json_text(draft->query->shows_other_accounts ? other_account : NULL));
}

static void add_grant(Draft *draft, const Grant *grant) {
    const StatementQuery *query = draft->query;
    const char *giver = NULL;
    for (int row = 0; row < db_count(draft->transfers); row++)
        if (db_int(draft->transfers, row, RECEIVED) == grant->id)
            giver = db_text(draft->transfers, row, GIVER);
    add_line(draft, giver ? "transfer_in" : "grant", grant_released(grant, query->from, query->to),
             grant_fields(draft, grant, grant->slice_months ? DAY_NONE : grant->starts, giver));
}

static void add_transfers_out(Draft *draft) {
    const StatementQuery *query = draft->query;
    for (int row = 0; row < db_count(draft->transfers); row++) {
        Grant *source = find_grant(draft, db_int(draft->transfers, row, SOURCE));
        Day day = db_day(draft->transfers, row, DAY);
        if (!source || day < query->from || day > query->to)
            continue;
        Amount before = grant_released(source, DAY_MIN, query->to);
        shift_transfer(draft, source, row, 1);
        add_line(draft, "transfer_out", grant_released(source, DAY_MIN, query->to) - before,
                 grant_fields(draft, source, day, db_text(draft->transfers, row, TAKER)));
    }
}

static void add_ending(Draft *draft, const Movements *moved) {
    add_line(draft, "unfunded", moved->unfunded, NULL);
    add_line(draft, "expired", -moved->expired, NULL);
    add_line(draft, "written_off", moved->written_off, NULL);
    if (printed(moved->closing) != draft->balance)
        add_printed(draft, "rounding", printed(moved->closing) - draft->balance, NULL);
    add_printed(draft, "closing", 0, json_pack("{so sn}", "day", json_day(draft->query->to), "amount"));
}

static int compare_starts(const void *left, const void *right) {
    const Grant *a = left, *b = right;
    return a->starts != b->starts ? a->starts - b->starts : (a->id > b->id) - (a->id < b->id);
}

static json_t *draw_up(Draft *draft, const DbRows *usage) {
    const StatementQuery *query = draft->query;
    put_back_transfers(draft);
    Balance opening = balance_so_far(draft, query->from - 1);
    add_printed(draft, "opening", printed(opening.remaining),
                json_pack("{so}", "day", json_day(query->from)));
    for (size_t i = 0; i < query->pool->facts.grant_count; i++)
        add_grant(draft, &draft->grants[i]);
    add_transfers_out(draft);
    for (int row = 0; row < db_count(usage); row++)
        add_line(draft, db_text(usage, row, 0), db_amount(usage, row, 4), db_row_json(usage, row));
    Balance closing = balance_so_far(draft, query->to), next = balance_so_far(draft, query->to + 1);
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
    g_autoptr(DbRows) transfers = db_query(db, error, sql_statement_transfers, account, resource);
    g_autoptr(DbRows) usage =
        !transfers ? NULL
                   : db_query(db, error, sql_statement_usage, account, resource, DB_DAY(query->from),
                              DB_DAY(query->to), DB_BOOL(query->shows_every_user), DB_ID(query->user));
    g_autoptr(DbRows) doubts = !usage ? NULL
                                      : db_query(db, error, sql_statement_doubts, account, resource,
                                                 DB_INT(zone_midnight(query->zone, query->from)),
                                                 DB_INT(zone_midnight(query->zone, query->to + 1)));
    if (!doubts)
        return NULL;
    const PoolFacts *facts = &query->pool->facts;
    g_autofree Grant *grants = g_memdup2(facts->grants, facts->grant_count * sizeof(Grant));
    if (grants)
        qsort(grants, facts->grant_count, sizeof(Grant), compare_starts);
    json_t *statement = draw_up(&(Draft){query, transfers, grants, json_array()}, usage);
    json_object_update_new(statement, db_row_json(doubts, 0));
    bool is_provisional = json_get_integer(statement, "open_runs") ||
                          json_get_integer(statement, "held_runs") ||
                          json_array_size(json_object_get(statement, "unread_clusters"));
    json_object_set_new(statement, "provisional", json_boolean(is_provisional));
    return statement;
}
