/* What allot-slurm can be asked. Each names the members of its request, then the rows that it writes. */
#pragma once

#include "daemon/slurm/session.h"

typedef bool Operation(const Session *session, GError **error);

/* Fails unless the cluster exists and the user is an operator.
 * "tres": name. "config": key, value, for slurmdbd's SLURMDBD_VERSION, DbdHost and DbdPort. */
Operation operation_probe;

/* from, to: instants, both included. "job" for each run that ended then.
 * With with_steps, "step" for each of its steps before it: elapsed, seconds and microseconds of processor
 * time, TRES usage. */
Operation operation_ended;

/* "job" for each that has no end. Only an operator gets an answer. */
Operation operation_open;

/* ids: raw job ids. "job" for each of their runs, and for those of the arrays that they head. */
Operation operation_jobs;

/* ids: reservation ids. "reservation": id, start, name. A reservation that was changed has several rows. */
Operation operation_reservations;

/* Fails unless the cluster exists and the user is an operator. No rows. */
Operation operation_access;

/* accounts (empty for all), with_users, with_qos (and all else that is inherited), and the flags below.
 * "association": account, user, partition, parent, is default, QoS list, default QoS, GrpJobs,
 * priority, GrpTRES, fairshare, GrpTRESMins, id. A limit that is not set is -1.
 * with_coordinators, "coordinator": account, user. with_tres, "tres": name.
 * with_qos_limits, "qos": name, GrpJobs, GrpTRES.
 * with_config, "config": settings of slurm.conf as scontrol shows them, where they are known. */
Operation operation_associations;

/* uids, gids, with_groups. "user" and "group": id, name (absent where there is none). With groups, each user
 * is followed by "member": name, for each of the user's groups. It needs no slurmdbd. */
Operation operation_names;

/* words: a command of Slurm. The helper becomes that command, so the answer is its output and its status. */
Operation operation_command;

/* user, account. No rows. */
Operation operation_set_default;

/* ids of associations, of_users, name (GrpJobs, Priority, Fairshare or a TRES), value (-1 clears). No rows.
 */
Operation operation_set_limits;

/* account. "change" for each of its transactions: id, actor, where, info. */
Operation operation_changes;

/* user. If slurmdbd knows the user, "rights": whether as an operator or an admin. */
Operation operation_rights;

/* Fails as "not_operator" where slurmdbd would show this user only a part. */
bool check_operator(const Session *session, GError **error);
