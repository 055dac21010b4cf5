/* The file that contrib/job_submit.lua reads. */
#include "daemon/enforce/enforcer.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

enum {
    FRESH_S_MIN = 300,
    FRESH_POLLS = 3,
    FILE_MODE = 0640, /* it holds balances */
};

static bool is_plain(const char *name) {
    return !strpbrk(name, ",\t\n");
}

static void free_string(void *string) {
    g_string_free(string, TRUE);
}

/* ",ada,bob," for each account. */
static GHashTable *users_by_account(const GArray *associations) {
    GHashTable *users = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_string);
    for (guint i = 0; i < associations->len; i++) {
        const PlanAssociation *at = &g_array_index(associations, PlanAssociation, i);
        if (!*at->user || !is_plain(at->user) || !is_plain(at->account))
            continue;
        if (!g_hash_table_contains(users, at->account))
            g_hash_table_insert(users, (char *)at->account, g_string_new(","));
        g_string_append_printf(g_hash_table_lookup(users, at->account), "%s,", at->user);
    }
    return users;
}

static void add_stop(GString *text, const Step *step, const GString *users) {
    const Place *place = &step->place;
    g_autofree char *account = g_ascii_strdown(place->account, -1);
    g_autofree char *member = g_strconcat(",", place->user, ",", NULL);
    g_string_append_printf(text, "%s\t%s\t%s\t%s. For more, ask %s\n", account,
                           *place->user ? member : users->str, strchr(place->limit, '/') ? place->limit : "",
                           step->want->verdict.reason, step->want->policy.ask);
}

static void add_stops(GString *text, const Survey *survey) {
    g_autoptr(GHashTable) users = users_by_account(survey->scene.associations);
    for (guint i = 0; i < survey->steps->len; i++) {
        const Step *step = step_at(survey, i);
        const GString *members = g_hash_table_lookup(users, step->place.account);
        if (members && !step->place.is_hook && is_plain(step->place.user) && step_wanted(step) == WANT_STOP &&
            (step->kind == STEP_IN_FORCE || step->kind == STEP_BY_HAND))
            add_stop(text, step, members);
    }
}

bool submit_file_write(const Enforcer *enforcer, const Survey *survey, bool is_acting, GError **error) {
    const ClusterSettings *cluster = enforcer->cluster;
    if (!cluster->submit_file)
        return true;
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "allot %" G_GINT64_FORMAT "\n",
                    instant_now() + MAX(FRESH_S_MIN, FRESH_POLLS * cluster->poll_seconds));
    if (is_acting)
        add_stops(text, survey);
    if (!g_file_set_contents_full(cluster->submit_file, text->str, (gssize)text->len,
                                  G_FILE_SET_CONTENTS_CONSISTENT, FILE_MODE, error))
        return false;
    /* The umask may have taken away what slurmctld's group needs. */
    return chmod(cluster->submit_file, FILE_MODE) == 0 ||
           fail(error, ERROR_INTERNAL, "internal", "cannot share %s: %s", cluster->submit_file,
                g_strerror(errno));
}
