/* allot login. */
#include "cli/frame/command.h"
#include "cli/frame/table.h"
#include "lib/base/text.h"

static char *user;

static bool run(Call *call, GError **error) {
    if (user && !name_check("--user", user, error))
        return false;
    g_autoptr(GString) target = target_new("/v1/sign-in-links");
    g_autofree char *header = user ? g_strconcat("Allot-User: ", user, NULL) : NULL;
    g_autoptr(json_t) reply =
        client_request(call->client, &(HttpRequest){"POST", target, .header = header}, error);
    if (!reply)
        return false;
    if (!json_get_text(reply, "code"))
        return fail(error, ERROR_UNAVAILABLE, "link_lost", "the answer with the link was lost. Try again");
    g_autofree char *url =
        g_strconcat(client_url(call->client), "/#/login/", json_get_text(reply, "code"), NULL);
    json_object_set_new(reply, "url", json_text(url));
    if (call->json) {
        print_json(reply);
        return true;
    }
    g_autofree char *end = cell_at(reply, "expires_at", CELL_INSTANT);
    print_line("%s", url);
    print_note("Open it in your browser. It works once, until %s.", end);
    return true;
}

const Command login_command = {
    .name = "login",
    .summary = "Print a link that opens the dashboard as you",
    .details = "For an admin or a reader, the link opens the centre's view.",
    .example = "allot login\nallot login --user user01",
    .options = OPTIONS(TEXT_OPTION("user", 'u', user, "With a staff token: open this person's view", "NAME")),
    .run = run,
};
