/* Events, and the outbox of what is still to be delivered. */
#pragma once

#include "lib/db/db.h"

typedef struct {
    const char *kind;
    int32_t account, resource, cluster; /* each 0 for none */
    const char *summary, *message;
    const json_t *detail;
    bool is_for_admins_too; /* they always get the events of no account */
    int32_t
        user; /* the member whom it is about, or 0. It is mailed to that member, and hidden from the others */
} Event;

typedef struct {
    bool has_webhook, has_mail;
    const char *admin_mail; /* or NULL */
} Destinations;

/* Queued, in a transaction. An account's events are mailed to its managers and its contact. */
void event_add(Db *db, const Event *event, const Destinations *destinations);
