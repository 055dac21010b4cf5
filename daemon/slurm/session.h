/* One request, and the connection to slurmdbd that serves it. The process ends with the request, so memory
 * from libslurm is not freed. */
#pragma once

#include "lib/base/json.h"

#include <slurm/slurm.h>
#include <slurm/slurmdb.h>

/* The only name of the list type that works in every release. */
typedef struct xlist SlurmList;

/* slurm.conf as libslurm read it. No public header declares it. */
extern slurm_conf_t slurm_conf;

typedef struct {
    json_t *request;
    const char *cluster;
    void *connection;
} Session;

/* Makes libslurm and Slurm's commands read the request's slurm_conf, if it has one. */
bool session_use_conf(const Session *session, GError **error);

bool session_connect(Session *session, GError **error);

/* The error for a call to libslurm that has just failed. `doing` is such as "list jobs". */
bool session_fail(const char *doing, GError **error);

/* slurmdbd answers about a cluster that it does not know with success and no rows. */
bool session_check_cluster(const Session *session, GError **error);

/* Whether slurm.conf is this cluster's. Otherwise it and its slurmctld say nothing about the cluster. */
bool session_has_own_conf(const Session *session);

/* A list of one string, which it borrows. */
SlurmList *list_of(const char *text);

/* A member of the request that must be a string, and not an empty one. */
const char *session_text(const Session *session, const char *key, GError **error);

#define fail_request(error, ...) fail(error, ERROR_INVALID, "bad_request", __VA_ARGS__)
