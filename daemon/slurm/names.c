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

static void write_groups_of(uint32_t uid) {
    const struct passwd *user = getpwuid(uid);
    if (!user)
        return;
    g_autofree char *name = g_strdup(user->pw_name);
    gid_t own = user->pw_gid;
    g_autofree gid_t *gids = NULL;
    int count = 32;
    do
        gids = g_renew(gid_t, gids, (size_t)count);
    while (getgrouplist(name, own, gids, &count) < 0);
    for (int i = 0; i < count; i++) {
        row_begin("member");
        row_text(group_name(gids[i]));
        row_end();
    }
}

static void write_names(const char *kind, const json_t *ids, const char *(*name_of)(uint32_t),
                        bool with_groups) {
    size_t index = 0;
    const json_t *id = NULL;
    json_array_foreach (ids, index, id) {
        json_int_t number = json_is_integer(id) ? json_integer_value(id) : -1;
        bool is_id = number >= 0 && number <= UINT32_MAX;
        row_begin(kind);
        row_number(number);
        row_text(is_id ? name_of((uint32_t)number) : NULL);
        row_end();
        if (is_id && with_groups)
            write_groups_of((uint32_t)number);
    }
}

bool operation_names(const Session *session, GError **error G_GNUC_UNUSED) {
    write_names("user", json_object_get(session->request, "uids"), user_name,
                json_get_flag(session->request, "with_groups"));
    write_names("group", json_object_get(session->request, "gids"), group_name, false);
    return true;
}
