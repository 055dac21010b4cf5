#include "lib/records/run_texts.h"

#include "lib/base/text.h"

#include <string.h>

bool run_texts_check(const Run *run, GError **error) {
    static const char *const whats[] = {"the account", "the user",        "the group",   "the partition",
                                        "the QOS",     "the reservation", "the cluster", "the state"};
    const char *names[] = {run->account, run->user,        run->group,   run->partition,
                           run->qos,     run->reservation, run->cluster, run->state};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (names[i] && *names[i] && !name_check(whats[i], names[i], error))
            return false;
    if (run->name && strlen(run->name) > NAME_BYTES_MAX)
        ((char *)run->name)[NAME_BYTES_MAX] = '\0';
    return true;
}

static const char *name_or_null(const char *text) {
    return text && (!*text || name_check("name", text, NULL)) ? text : NULL;
}

void run_texts_drop_bad(Run *run) {
    const char **names[] = {&run->account, &run->user,        &run->group, &run->partition,
                            &run->qos,     &run->reservation, &run->state};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        *names[i] = name_or_null(*names[i]);
}
