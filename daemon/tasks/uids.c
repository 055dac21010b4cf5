#include "daemon/tasks/uids.h"

#include "daemon/source/helper.h"
#include "lib/base/text.h"
#include "lib/ledger/uids.h"

static bool take_name(const HelperRow *row, void *names, GError **error) {
    int64_t uid;
    if (!g_str_equal(row->kind, "user"))
        return true;
    if (!helper_row_number(row, 0, &uid, error))
        return false;
    const char *name = row->fields[1];
    db_table_add(names, DB_INT(uid), DB_TEXT(name && name_check("user", name, NULL) ? name : NULL));
    return true;
}

static bool look_up(const Work *work, bool all, GError **error) {
    g_autoptr(json_t) uids = uids_to_look_up(work->db, work->cluster->id, all, error);
    if (json_array_size(uids) == 0)
        return uids;
    g_autoptr(DbTable) names = db_table_new(2);
    return helper_call(work->cluster, (Bounds){work->stop}, "names", json_pack("{sO}", "uids", uids),
                       take_name, names, error) &&
           uids_store(work->db, work->cluster->id, names, error);
}

json_t *uids_task(const Work *work, G_GNUC_UNUSED const Task *task, GError **error) {
    return look_up(work, false, error) ? json_object() : NULL;
}

bool uids_duty(const Work *work, GError **error) {
    return look_up(work, true, error);
}

bool uids_are_wanted(const ClusterSettings *cluster) {
    return cluster->munge;
}
