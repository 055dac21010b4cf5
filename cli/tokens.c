/* allot tokens, token create and token revoke. */
#include "cli/frame/list.h"
#include "cli/frame/write.h"

static char *role, *user, *cluster, *expires;
static char **accounts;

static const Column columns[] = {
    {"ID", "id"},
    {"NAME", "name"},
    {"ROLE", "role"},
    {"USER", "user", .optional = true},
    {"CLUSTER", "cluster", .optional = true},
    {"ACCOUNTS", "accounts", .optional = true},
    {"LAST USED", "last_used_at", CELL_INSTANT},
    {"EXPIRES", "expires_at", CELL_INSTANT, .optional = true},
    {"REVOKED", "revoked_at", CELL_INSTANT, .optional = true},
    {0},
};

static json_t *body_of(const char *name, GError **error) {
    g_autoptr(json_t) body = json_object();
    body_set_text(body, "name", name);
    body_set_text(body, "role", role);
    body_set_text(body, "user", user);
    body_set_text(body, "cluster", cluster);
    if (accounts)
        json_object_set_new(body, "accounts", json_array());
    for (char **glob = accounts; glob && *glob; glob++)
        json_array_append_new(json_object_get(body, "accounts"), json_text(*glob));
    return body_set_instant(body, "expires_at", expires, error) ? g_steal_pointer(&body) : NULL;
}

/* The token alone goes to standard output, so that it can be sent straight to a file. */
static bool create(Call *call, GError **error) {
    g_autoptr(json_t) body = body_of(call->arguments[0], error);
    g_autoptr(GString) target = target_new("/v1/tokens");
    g_autoptr(json_t) reply = body ? write_send(call, "POST", target, body, error) : NULL;
    if (!reply)
        return false;
    json_int_t id = json_get_integer(reply, "id");
    if (!call->dry_run && !json_get_text(reply, "token"))
        return fail(
            error, ERROR_CONFLICT, "token_lost",
            "token %lld was made, but the reply with its secret was lost: revoke it, and make another", id);
    if (call->json || call->dry_run) {
        write_report(call, reply, "Made the token %s.", call->arguments[0]);
        return true;
    }
    print_line("%s", json_get_text(reply, "token"));
    print_note("That is token %lld. It cannot be shown again.", id);
    return true;
}

static bool list(Call *call, GError **error) {
    g_autoptr(GString) target = target_new("/v1/tokens");
    return list_print(call, target, &(Listing){columns, "There are no tokens."}, error);
}

static bool revoke_token(Call *call, GError **error) {
    g_autoptr(GString) target = target_new("/v1/tokens/%s", call->arguments[0]);
    g_autoptr(json_t) reply = write_send(call, "DELETE", target, NULL, error);
    if (reply)
        write_report(call, reply, "Revoked the token %s.", json_get_text(reply, "name"));
    return reply;
}

const Command token_create_command = {
    .name = "token create",
    .arguments = "NAME",
    .summary = "Make a token, and print it once",
    .example = "allot token create portal --role portal > portal.token\n"
               "allot token create dean --role reader --account 'phys*' --expires 2027-04-01",
    .options = OPTIONS(
        TEXT_OPTION("role", 0, role, "admin, reader, portal, ingest or user", "ROLE"),
        {"account", 'A', 0, G_OPTION_ARG_STRING_ARRAY, &accounts, "Only these accounts; may be repeated",
         "GLOB"},
        TEXT_OPTION("expires", 0, expires, "A time, or the start of a day, in your time zone", "TIME"),
        TEXT_OPTION("user", 'u', user, "Its user, for the role user", "NAME"),
        TEXT_OPTION("cluster", 'M', cluster, "Its cluster, for the role ingest", "NAME")),
    .writes = true,
    .run = create,
};

const Command tokens_command = {
    .name = "tokens",
    .summary = "List the tokens, with their last use",
    .example = "allot tokens",
    .has_csv = true,
    .run = list,
};

const Command token_revoke_command = {
    .name = "token revoke",
    .arguments = "ID",
    .summary = "Revoke a token at once",
    .example = "allot token revoke 7 --reason 'laptop lost'",
    .writes = true,
    .run = revoke_token,
};
