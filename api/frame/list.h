/* Lists. A route's Lister gives one page; the frame reads `limit`, `cursor` and `format`, signs the cursors,
 * and for CSV calls the lister again and again. A typical one is a single statement:
 *
 *     return page_of_rows(page, db_query(request->db, error, sql_things, DB_SCOPE(request), DB_PAGE(page)));
 *
 *     SELECT id, name, id AS _key FROM things
 *     WHERE sees_account($1::scope, account) AND ($2::bigint IS NULL OR id > $2)
 *     ORDER BY id LIMIT $3::integer;
 *
 * A key of several columns can be a jsonb_build_array. */
#pragma once

#include "api/frame/request.h"

struct Page {
    int limit;
    char *after; /* a `next` that this lister gave for the same query, or NULL for the first page */
    bool is_csv; /* items should then be flat: what is not goes into its cell as JSON */

    char *next;      /* the lister sets this where more may follow */
    json_t *example; /* it may set this to an object with an item's keys, for the header of an empty CSV */
    json_t *beside;  /* and this to an object of further members for the JSON reply */

    struct Export *export; /* the frame's */
};

/* Two parameters: the key to go on after, and how many rows to fetch. */
#define DB_PAGE(page) DB_TEXT((page)->after), DB_INT((page)->limit + 1)

/* How many of the rows belong to the page. Sets `next` from the last column, which is the key. */
int page_take(Page *page, const DbRows *rows);

/* Adds to `example` the keys that db_row_json would give, and then `more`. Either may be NULL. */
void page_add_columns(Page *page, const DbRows *rows, const char *const *more);
#define COLUMNS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Takes an item. It goes into `items`, or for CSV straight into the reply, so that large ones never pile up.
 */
void page_add(Page *page, json_t *items, json_t *item);

/* A line of CSV, with no object made of it. Takes the values, which are in the order of `example`. */
void page_export(Page *page, const JsonMember *members, size_t count);

/* As page_add, for an item with `charges`, which it borrows. CSV gets one line for each charge, so that a
 * spreadsheet can add them up. `columns` are a charge's keys, for an item that has none. */
void page_add_charges(Page *page, json_t *items, json_t *item, const char *const *columns);

/* Those rows as db_row_json gives them. Frees `rows`, and gives NULL for NULL. */
json_t *page_of_rows(Page *page, DbRows *rows);

/* One page of a short list that is built all at once. */
json_t *page_of_items(Page *page, const json_t *all);

/* For the frame. */
extern const Field list_fields[];
json_t *list_run(Request *request, GError **error);
