#include "daemon/slurm/operations.h"
#include "daemon/slurm/rows.h"

#include <grp.h>
#include <pwd.h>

static const char *user_name(uint32_t uid) {
    const struct passwd *user = getpwuid(uid);
    return user ? user->pw_name : NULL;
}

static const char *group_name(uint32_t gid) {
    const struct group *group = getgrgid(gid);
    return group ? group->gr_name : NULL;
}

static void write_names(const char *kind, const json_t *ids, const char *(*name_of)(uint32_t)) {
    size_t index = 0;
    const json_t *id = NULL;
    json_array_foreach (ids, index, id) {
        json_int_t number = json_is_integer(id) ? json_integer_value(id) : -1;
        row_begin(kind);
        row_number(number);
        row_text(number >= 0 && number <= UINT32_MAX ? name_of((uint32_t)number) : NULL);
        row_end();
    }
}

bool operation_names(const Session *session, GError **error G_GNUC_UNUSED) {
    write_names("user", json_object_get(session->request, "uids"), user_name);
    write_names("group", json_object_get(session->request, "gids"), group_name);
    return true;
}
