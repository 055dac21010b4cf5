/* source = slurmdbd: through allot-slurm. */
#include "daemon/source/helper.h"
#include "daemon/source/source.h"
#include "daemon/thread.h"
#include "lib/base/text.h"

enum {
    NAMES_LAST_MS = 3600 * 1000
};

/* The names of groups, and of users that slurmdbd knows only by uid. They are kept here because a helper
 * lives for one window, and each would ask the directory for the same thousands. */
typedef struct {
    pthread_mutex_t lock;
    GHashTable *users, *groups; /* from an id to its name, or to NULL where it has none */
    int64_t expires_ms;
    int readers; /* answers whose names are being looked up */
} Directory;

typedef struct {
    void *uid, *gid;
} Owner;

typedef struct {
    Answer *answer;
    GArray *owners; /* one for each job */
    GString *buffer;
} Reading;

static void *directory_new(const ClusterSettings *cluster G_GNUC_UNUSED) {
    Directory *directory = g_new(Directory, 1);
    *directory = (Directory){PTHREAD_MUTEX_INITIALIZER, g_hash_table_new_full(NULL, NULL, NULL, g_free),
                             g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    return directory;
}

static void directory_free(void *state) {
    Directory *directory = state;
    g_hash_table_unref(directory->users);
    g_hash_table_unref(directory->groups);
    g_free(directory);
}

static bool take_name(const HelperRow *row, void *context, GError **error) {
    Directory *directory = context;
    int64_t id = 0;
    if (!helper_row_number(row, 0, &id, error))
        return false;
    const char *name = row->fields[1] && name_check("name", row->fields[1], NULL) ? row->fields[1] : NULL;
    bool is_user = g_str_equal(row->kind, "user");
    pthread_mutex_lock(&directory->lock);
    g_hash_table_insert(is_user ? directory->users : directory->groups, GUINT_TO_POINTER((uint32_t)id),
                        is_user && !name ? g_strdup(row->fields[0]) : g_strdup(name));
    pthread_mutex_unlock(&directory->lock);
    return true;
}

static json_t *unknown_ids(GHashTable *names, const Reading *reading, bool of_users) {
    json_t *ids = json_array();
    g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < reading->owners->len; i++) {
        const Owner *owner = &g_array_index(reading->owners, Owner, i);
        void *id = of_users ? owner->uid : owner->gid;
        if (!(of_users && answer_job(reading->answer, i)->run.user) && !g_hash_table_contains(names, id) &&
            g_hash_table_add(listed, id))
            json_array_append_new(ids, json_integer(GPOINTER_TO_UINT(id)));
    }
    return ids;
}

/* Gives the request for the names that are missing, or NULL. None is forgotten until finish_naming. */
static json_t *start_naming(Directory *directory, const Reading *reading) {
    pthread_mutex_lock(&directory->lock);
    if (directory->readers++ == 0 && steady_ms() > directory->expires_ms) {
        g_hash_table_remove_all(directory->users);
        g_hash_table_remove_all(directory->groups);
        directory->expires_ms = steady_ms() + NAMES_LAST_MS;
    }
    g_autoptr(json_t) uids = unknown_ids(directory->users, reading, true);
    g_autoptr(json_t) gids = unknown_ids(directory->groups, reading, false);
    pthread_mutex_unlock(&directory->lock);
    return json_array_size(uids) + json_array_size(gids) ? json_pack("{s:O, s:O}", "uids", uids, "gids", gids)
                                                         : NULL;
}

static void finish_naming(Directory *directory, const Reading *reading) {
    pthread_mutex_lock(&directory->lock);
    for (guint i = 0; i < reading->owners->len; i++) {
        const Owner *owner = &g_array_index(reading->owners, Owner, i);
        Run *run = &answer_job(reading->answer, i)->run;
        run->group = answer_keep(reading->answer, g_hash_table_lookup(directory->groups, owner->gid));
        if (!run->user)
            run->user = answer_keep(reading->answer, g_hash_table_lookup(directory->users, owner->uid));
    }
    directory->readers--;
    pthread_mutex_unlock(&directory->lock);
}

static bool take_job(Reading *reading, const HelperRow *row, GError **error) {
    HelperJob job;
    if (!helper_row_job(row, &job, reading->buffer, error))
        return false;
    Owner owner = {GUINT_TO_POINTER((uint32_t)job.uid), GUINT_TO_POINTER((uint32_t)job.gid)};
    if (answer_add(reading->answer, &job.run, job.count))
        g_array_append_val(reading->owners, owner);
    return true;
}

static bool take_row(const HelperRow *row, void *context, GError **error) {
    Reading *reading = context;
    Answer *answer = reading->answer;
    if (g_str_equal(row->kind, "job"))
        return take_job(reading, row, error);
    if (g_str_equal(row->kind, "tres") && row->fields[0])
        g_ptr_array_add(answer->tracked, (char *)answer_keep(answer, row->fields[0]));
    if (g_str_equal(row->kind, "config"))
        answer_set_config(answer, row->fields[0], row->fields[1]);
    if (g_str_equal(row->kind, "reservation")) {
        Reservation reservation = {.name = answer_keep(answer, row->fields[2])};
        if (!helper_row_number(row, 0, &reservation.id, error) ||
            !helper_row_number(row, 1, &reservation.start, error))
            return false;
        g_array_append_val(answer->reservations, reservation);
    }
    if (g_str_equal(row->kind, "overtime")) {
        int64_t minutes;
        if (!helper_row_number(row, 1, &minutes, error))
            return false;
        answer_set_overtime(answer, row->fields[0], minutes);
    }
    return true;
}

static json_t *request_for(const Question *question) {
    json_t *ids = json_array();
    for (size_t i = 0; i < question->id_count; i++)
        json_array_append_new(ids, json_integer(question->ids[i]));
    return json_pack("{s:I, s:I, s:o}", "from", (json_int_t)question->span.from, "to",
                     (json_int_t)question->span.to, "ids", ids);
}

static bool ask(void *directory, const ClusterSettings *cluster, const Question *question, Bounds bounds,
                Answer *answer, GError **error) {
    static const char *const operations[] = {[ASK_PROBE] = "probe",
                                             [ASK_ENDED] = "ended",
                                             [ASK_OPEN] = "open",
                                             [ASK_IDS] = "jobs",
                                             [ASK_RESERVATIONS] = "reservations",
                                             [ASK_OVERTIME] = "overtime"};
    g_autoptr(GArray) owners = g_array_new(FALSE, FALSE, sizeof(Owner));
    g_autoptr(GString) buffer = g_string_new(NULL);
    Reading reading = {answer, owners, buffer};
    if (!helper_call(cluster, bounds, operations[question->ask], request_for(question), take_row, &reading,
                     error))
        return false;
    json_t *missing = start_naming(directory, &reading);
    bool is_named = !missing || helper_call(cluster, bounds, "names", missing, take_name, directory, error);
    finish_naming(directory, &reading);
    return is_named;
}

const SourceKind slurmdbd_source = {directory_new, directory_free, ask, .can_fail_silently = true};
