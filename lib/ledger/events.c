#include "lib/ledger/events.h"

#include "lib/db/locks.h"
#include "sql/ledger/events.sql.h"

void event_add(Db *db, const Event *event, const Destinations *destinations) {
    lock_exclusive(db, LOCK_EVENTS, 0);
    db_queue(db, sql_add_event, DB_TEXT(event->kind), DB_ID(event->account), DB_ID(event->resource),
             DB_ID(event->cluster), DB_TEXT(event->summary), DB_TEXT(event->message), DB_JSON(event->detail),
             DB_BOOL(destinations->has_webhook), DB_BOOL(destinations->has_mail),
             DB_TEXT(!event->account || event->is_for_admins_too ? destinations->admin_mail : NULL),
             DB_ID(event->user));
}
