#include "daemon/tasks/tasks.h"

#include "api/auth/staff.h"
#include "daemon/log.h"
#include "daemon/provision/provision.h"
#include "daemon/source/slurm.h"
#include "daemon/tasks/associations.h"
#include "daemon/tasks/capacity.h"
#include "daemon/tasks/measure.h"
#include "daemon/tasks/partitions.h"
#include "daemon/tasks/reservations.h"
#include "daemon/tasks/verify.h"
#include "lib/base/text.h"
#include "lib/corrections/reprice.h"
#include "lib/ingest/recount.h"
#include "lib/ledger/uids.h"

static json_t *reprice(const TaskContext *context, const Task *task, GError **error) {
    return repricing_run(context->db, task, context->stop, error);
}

static json_t *count_activity(const TaskContext *context, const Task *task, GError **error) {
    return recount_run(context->db, task, context->stop, error);
}

static bool retry_held(const TaskContext *context, GError **error) {
    g_autoptr(Ingest) ingest =
        ingest_new(context->db, context->cluster->id, &(IngestOptions){.stop = context->stop}, error);
    int64_t altered = 0;
    bool is_done = ingest && ingest_retry_held(ingest, &altered, error);
    if (altered)
        log_info("%s: %" G_GINT64_FORMAT " earlier runs are now priced by the tariff in force",
                 context->cluster->section.name, altered);
    return is_done;
}

/* As UidAnswer has them. */
static char *staff_groups_of(const TaskContext *context, const SlurmUser *user) {
    Staff staff = {context->settings->allotd->admins, context->settings->allotd->readers};
    g_autoptr(GString) list = g_string_new(NULL);
    for (char **group = user->groups; *group; group++) {
        g_autofree char *name = g_strjoin("@", *group, context->cluster->realm, NULL);
        if (staff_names_group(&staff, name))
            g_string_append_printf(list, "%s%s", list->len ? "," : "", name);
    }
    return list->len ? g_strdup(list->str) : NULL;
}

static bool look_up_uids(const TaskContext *context, UidChoice choice, GError **error) {
    g_autoptr(json_t) uids = uids_to_look_up(context->db, context->cluster->id, choice, error);
    if (json_array_size(uids) == 0)
        return uids;
    g_autoptr(GArray) users = slurm_get_users(context->cluster, (Bounds){context->stop}, uids, error);
    if (!users)
        return false;
    g_autoptr(DbTable) names = db_table_new(3);
    for (guint i = 0; i < users->len; i++) {
        const SlurmUser *user = &g_array_index(users, SlurmUser, i);
        g_autofree char *groups = staff_groups_of(context, user);
        db_table_add(names, DB_INT(user->uid), DB_TEXT(user->name), DB_TEXT(groups));
    }
    return uids_store(context->db, context->cluster->id, names, error);
}

static json_t *look_up_new_uids(const TaskContext *context, G_GNUC_UNUSED const Task *task, GError **error) {
    return look_up_uids(context, UIDS_ASKED_FOR, error) ? json_object() : NULL;
}

/* A uid can be given to another person. */
static bool look_up_all_uids(const TaskContext *context, GError **error) {
    return look_up_uids(context, UIDS_IN_USE, error);
}

/* So that staff who leave their group lose their rights within a poll. */
static bool look_up_staff(const TaskContext *context, GError **error) {
    return look_up_uids(context, UIDS_OF_STAFF, error);
}

static bool uses_munge(const ClusterSettings *cluster) {
    return cluster->munge;
}

const TaskKind task_kinds[] = {
    {"reconcile", reconcile_task},
    {"compare", compare_task},
    {"reprice", reprice},
    {RECOUNT_TASK, count_activity},
    {UID_TASK, look_up_new_uids},
    {"set_default", set_default_task},
    {NULL},
};

const PeriodicTask periodic_tasks[] = {
    {"held_runs", retry_held, .pause_s = 3600, .uses_tariff = true},
    {"uids", look_up_all_uids, uses_munge, .pause_s = 300},
    {"staff", look_up_staff, uses_munge, .pause_polls = 1},
    {"partitions", partitions_read, partitions_are_read, .pause_polls = 10},
    {"provision", provision_run, provision_is_wanted, .uses_tariff = true},
    {"reservations", reservations_charge, reservations_are_read, .uses_tariff = true},
    {"steps", steps_read, steps_are_read},
    {"capacity", capacity_read, .pause_polls = 60},
    {"associations", associations_sync, associations_are_followed, .pause_polls = 3, .uses_tariff = true},
    {NULL},
};
