/* The names behind slurmdbd's ids of TRES and QoS, deleted ones included. */
#pragma once

#include "daemon/slurm/session.h"

/* From GUINT_TO_POINTER(id) to a name such as "gres/gpu". */
GHashTable *catalog_tres(const Session *session, bool with_deleted, GError **error);
GHashTable *catalog_qos(const Session *session, GError **error);

/* NULL for an id that is not there. */
const char *catalog_name(GHashTable *catalog, unsigned long id);

/* Turns "1=4,1001=2", or NULL, into "cpu=4,gres/gpu=2". The text is in `buffer`. */
const char *catalog_spell_tres(GHashTable *tres, const char *list, GString *buffer);
