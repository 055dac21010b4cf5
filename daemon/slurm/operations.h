/* What allot-slurm can be asked. Each names the members of its request, then the rows that it writes. */
#pragma once

#include "daemon/slurm/session.h"

typedef bool Operation(const Session *session, GError **error);

/* Fails unless the cluster exists and the user is an operator.
 * "tres": name. "config": key, value, for slurmdbd's SLURMDBD_VERSION, DbdHost and DbdPort. */
Operation operation_probe;

/* from, to: instants, both included. "job" for each run that ended then. */
Operation operation_ended;

/* "job" for each that has no end. Only an operator gets an answer. */
Operation operation_open;

/* ids: raw job ids. "job" for each of their runs, and for those of the arrays that they head. */
Operation operation_jobs;

/* ids: reservation ids. "reservation": id, start, name. A reservation that was changed has several rows. */
Operation operation_reservations;

/* "line" for each that SCONTROL_SCRIPT prints. */
Operation operation_partitions;

/* with_users, with_qos, with_qos_limits.
 * "association": account, user, partition, parent, is default, QoS list, default QoS, GrpJobs,
 * priority, GrpTRES, fairshare, GrpTRESMins.
 * "ignores": limits, qos, fairshare or priority, for each that slurm.conf does not apply.
 * With users, "coordinator": account, user. With QoS, "tres": name.
 * With QoS limits, "qos" for each that has one: name, GrpJobs, GrpTRES. */
Operation operation_associations;

/* uids, gids. "user" and "group": id, name (absent where there is none). It needs no slurmdbd. */
Operation operation_names;

/* words: a command of Slurm. The helper becomes that command, so the answer is its output and its status. */
Operation operation_command;

/* user, account. No rows: it fails unless the change reads back. */
Operation operation_set_default;

/* accounts, and optionally user, partition ("" for none), grp_jobs, priority, fairshare and
 * grp_tres (an object by TRES name). A limit of -1 is cleared. No rows: it fails unless the change reads
 * back. */
Operation operation_set_limits;

/* The same request, with one account and one limit. "admin": name, if an operator or an admin was the last to
 * change that limit. */
Operation operation_limit_author;

/* The cluster's associations, with only the limits that are their own. `accounts` and `user` may be NULL for
 * all; a user of "" gives the accounts' own. */
SlurmList *associations_get(const Session *session, SlurmList *accounts, const char *user, GError **error);

/* Fails as "not_operator" where slurmdbd would show this user only a part. */
bool check_operator(const Session *session, GError **error);
