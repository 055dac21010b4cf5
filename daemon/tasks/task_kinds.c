#include "daemon/tasks/work.h"

#include "daemon/tasks/associations.h"
#include "daemon/tasks/reconcile.h"
#include "daemon/tasks/uids.h"
#include "lib/corrections/reprice.h"
#include "lib/ledger/uids.h"

static json_t *reprice(const Work *work, const Task *task, GError **error) {
    return repricing_run(work->db, task, work->stop, error);
}

const TaskKind task_kinds[] = {
    {"reconcile", reconcile_task},
    {"reprice", reprice},
    {UID_TASK, uids_task},
    {"set_default", set_default_task},
    {NULL},
};
