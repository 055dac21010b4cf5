#include "cli/frame/confirm.h"

#include "cli/frame/output.h"
#include "cli/frame/write.h"

#include <unistd.h>

gboolean confirm_is_waived;

bool confirm_is_due(const Call *call) {
    return !confirm_is_waived && !call->dry_run && !call->json && isatty(STDIN_FILENO);
}

bool confirm_ask(GError **error) {
    char answer[16];
    fflush(stdout);
    fputs("Go ahead? [y/N] ", stderr);
    return (fgets(answer, sizeof answer, stdin) && g_ascii_tolower(answer[0]) == 'y') ||
           fail(error, ERROR_CONFLICT, "declined", "nothing was changed");
}

bool confirm_final(const Call *call, const char *deed, GError **error) {
    if (!confirm_is_due(call))
        return true;
    print_line("%s cannot be undone.", deed);
    return confirm_ask(error);
}

size_t notices_print(const json_t *reply) {
    const json_t *notices = json_object_get(reply, "notices");
    for (size_t i = 0; i < json_array_size(notices); i++)
        print_note("Note: %s.", json_get_text(json_array_get(notices, i), "detail"));
    return json_array_size(notices);
}

json_t *write_send_confirmed(Call *call, const char *method, const GString *target, json_t *body,
                             GError **error) {
    bool asks = confirm_is_due(call);
    if (asks) {
        Call trial = *call;
        trial.dry_run = TRUE;
        g_autoptr(json_t) preview = write_send(&trial, method, target, body, error);
        if (!preview || (notices_print(preview) > 0 && !confirm_ask(error)))
            return NULL;
    }
    json_t *reply = write_send(call, method, target, body, error);
    if (!asks && !call->json)
        notices_print(reply);
    return reply;
}
