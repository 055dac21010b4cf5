/* allot members and caps, allot member add, remove, cap and import, and allot user set and erase. */
#include "cli/frame/list.h"
#include "cli/frame/write.h"

static char *role, *account, *encoding, *email, *resource, *per, *decimal;

#define PER_OPTION TEXT_OPTION("per", 0, per, "month, or the pool's period (the default)", "SPAN")
static gboolean replace;

static bool list_members(Call *call, GError **error) {
    static const Column columns[] = {
        {"USER", "user"},
        {"ROLE", "role"},
        {"E-MAIL", "email", .optional = true},
        {"IN SLURM ON", "clusters", .optional = true},
        {"ADDED AS", "admin_role", .optional = true},
        {0},
    };
    g_autoptr(GString) target = target_new("/v1/accounts/%s/members", call->arguments[0]);
    return list_print(call, target, &(Listing){columns, "The account has no members."}, error);
}

static bool add_member(Call *call, GError **error) {
    g_autoptr(GString) target =
        target_new("/v1/accounts/%s/members/%s", call->arguments[0], call->arguments[1]);
    g_autoptr(json_t) body = json_object();
    body_set_text(body, "role", role ? role : "member");
    g_autoptr(json_t) reply = write_send_confirmed(call, "PUT", target, body, error);
    if (reply)
        write_report(call, reply, "%s is a %s of %s.", json_get_text(reply, "user"),
                     json_get_text(reply, "role"), json_get_text(reply, "account"));
    return reply;
}

static bool remove_member(Call *call, GError **error) {
    g_autoptr(GString) target =
        target_new("/v1/accounts/%s/members/%s", call->arguments[0], call->arguments[1]);
    g_autoptr(json_t) reply = write_send_confirmed(call, "DELETE", target, NULL, error);
    if (reply)
        write_report(call, reply, "Removed %s from %s.", call->arguments[1], json_get_text(reply, "account"));
    return reply;
}

static char *cap_notes(const json_t *cap) {
    bool is_monthly = g_strcmp0(json_get_text(cap, "per"), "month") == 0;
    if (json_get_flag(cap, "is_default"))
        return g_strdup(is_monthly ? "default, each month" : "default");
    return is_monthly ? g_strdup("each month") : NULL;
}

static bool list_caps(Call *call, GError **error) {
    static const Column columns[] = {
        {"USER", "user"},
        {"RESOURCE", "resource"},
        {"CAP", "cap", CELL_AMOUNT},
        {"USED", "used", CELL_AMOUNT},
        {"RESERVED", "reserved", CELL_AMOUNT, .optional = true},
        {"NOTE", .optional = true, .format = cap_notes},
        {0},
    };
    g_autoptr(GString) target = target_new("/v1/accounts/%s/caps", call->arguments[0]);
    return list_print(call, target, &(Listing){columns, "No member has a cap."}, error);
}

static bool set_cap(Call *call, GError **error) {
    char **words = call->arguments;
    g_autoptr(GString) target = target_new("/v1/accounts/%s/caps/%s/%s", words[0], words[1], words[2]);
    bool lifts = g_str_equal(words[3], "none");
    g_autoptr(json_t) body = json_object();
    body_set_text(body, "amount", lifts ? NULL : words[3]);
    body_set_text(body, "per", lifts ? NULL : per);
    g_autoptr(json_t) reply = write_send_confirmed(call, lifts ? "DELETE" : "PUT", target, body, error);
    if (reply)
        write_report(call, reply, "The cap on %s's use of %s in %s is now %s%s.",
                     g_str_equal(words[1], "*") ? "each member" : words[1], words[2], words[0], words[3],
                     !lifts && g_strcmp0(per, "month") == 0 ? " a month" : "");
    return reply;
}

static bool import(Call *call, GError **error) {
    static const Column columns[] = {
        {"ACCOUNT", "account"}, {"USER", "user"}, {"WAS", "was", .optional = true}, {"NOW", "role"}, {0}};
    static const Column caps[] = {{"ACCOUNT", "account"},
                                  {"USER", "user"},
                                  {"RESOURCE", "resource"},
                                  {"CAP WAS", "was", CELL_AMOUNT, .optional = true},
                                  {"CAP NOW", "cap", CELL_AMOUNT},
                                  {"PER", "per"},
                                  {0}};
    g_autoptr(GString) target = target_new("/v1/members/import");
    target_add(target, "resource", resource);
    target_add(target, "per", per);
    target_add(target, "decimal", decimal);
    target_add(target, "account", account);
    target_add(target, "encoding", encoding);
    target_add(target, "replace", replace ? "true" : NULL);
    target_add(target, "reason", call->reason);
    target_add(target, "dry_run", call->dry_run ? "true" : NULL);
    g_autoptr(json_t) reply = write_send_file(call, (HttpRequest){"POST", target, .content_type = "text/csv"},
                                              call->arguments[0], error);
    if (!reply)
        return false;
    if (!call->json) {
        notices_print(reply);
        table_print(columns, json_object_get(reply, "rows"));
        table_print(caps, json_object_get(reply, "caps"));
    }
    write_report(call, reply,
                 "%lld added, %lld changed, %lld removed, %lld e-mail addresses and %zu caps set.",
                 json_get_integer(reply, "added"), json_get_integer(reply, "changed"),
                 json_get_integer(reply, "removed"), json_get_integer(reply, "emails"),
                 json_array_size(json_object_get(reply, "caps")));
    return true;
}

static bool set_user(Call *call, GError **error) {
    g_autoptr(GString) target = target_new("/v1/users/%s", call->arguments[0]);
    g_autoptr(json_t) body = json_object();
    body_set_or_clear(body, "email", email);
    g_autoptr(json_t) reply = write_send(call, "PATCH", target, body, error);
    if (reply)
        write_report(call, reply, "Changed %s's e-mail address.", call->arguments[0]);
    return reply;
}

static bool erase(Call *call, GError **error) {
    g_autofree char *deed = g_strdup_printf("Erasing %s", call->arguments[0]);
    if (!confirm_final(call, deed, error))
        return false;
    g_autoptr(GString) target = target_new("/v1/users/%s/erase", call->arguments[0]);
    g_autoptr(json_t) body = json_object();
    g_autoptr(json_t) reply = write_send(call, "POST", target, body, error);
    if (reply && !call->json)
        notices_print(reply);
    if (reply)
        write_report(call, reply, "Erased. Their %lld runs are now those of %s.",
                     json_get_integer(reply, "runs"), json_get_text(reply, "user"));
    return reply;
}

const Command members_command = {
    .name = "members",
    .arguments = "ACCOUNT",
    .summary = "List an account's members",
    .example = "allot members physics",
    .has_csv = true,
    .run = list_members,
};

const Command member_add_command = {
    .name = "member add",
    .arguments = "ACCOUNT USER",
    .summary = "Make someone a member or a manager",
    .example = "allot member add physics ada --role manager",
    .options =
        OPTIONS(TEXT_OPTION("role", 0, role, "member (the default) or manager", "ROLE"), CONFIRM_OPTION),
    .writes = true,
    .run = add_member,
};

const Command member_remove_command = {
    .name = "member remove",
    .arguments = "ACCOUNT USER",
    .summary = "Remove a member that an admin added",
    .example = "allot member remove physics ada",
    .options = OPTIONS(CONFIRM_OPTION),
    .writes = true,
    .run = remove_member,
};

const Command member_import_command = {
    .name = "member import",
    .arguments = "FILE",
    .summary = "Load a sheet of members, e-mail addresses and caps, all or nothing",
    .details = "The columns are account, user and, if you have them, role, email and cap.",
    .example = "allot member import people.csv --dry-run",
    .options = OPTIONS(
        TEXT_OPTION("account", 'A', account, "For a sheet with no account column", "NAME"),
        TEXT_OPTION("resource", 0, resource, "Of the caps, if there is more than one", "NAME"), PER_OPTION,
        TEXT_OPTION("decimal", 0, decimal, "point or comma, if the numbers are ambiguous", "MARK"),
        FLAG_OPTION("replace", 0, replace, "Remove members that the sheet does not list"),
        TEXT_OPTION("encoding", 0, encoding, "The file's encoding (default: UTF-8)", "NAME")),
    .writes = true,
    .run = import,
};

const Command member_cap_command = {
    .name = "member cap",
    .arguments = "ACCOUNT USER RESOURCE AMOUNT",
    .summary = "Cap one member's use of a pool; \"none\" removes the cap",
    .details = "The user '*' sets a default cap for everyone who has none of their own.",
    .example = "allot member cap physics ada cpu 20000\nallot member cap free '*' cpu 1000 --per month",
    .options = OPTIONS(PER_OPTION, CONFIRM_OPTION),
    .writes = true,
    .run = set_cap,
};

const Command caps_command = {
    .name = "caps",
    .arguments = "ACCOUNT",
    .summary = "List an account's caps, and how much of each is used",
    .example = "allot caps physics",
    .has_csv = true,
    .run = list_caps,
};

const Command user_set_command = {
    .name = "user set",
    .arguments = "USER",
    .summary = "Set a person's e-mail address",
    .example = "allot user set ada --email ada@example.org",
    .options = OPTIONS(TEXT_OPTION("email", 0, email, "Empty to clear it", "ADDRESS")),
    .writes = true,
    .run = set_user,
};

const Command user_erase_command = {
    .name = "user erase",
    .arguments = "USER",
    .summary = "Erase a person's name, address and job names; every total stays",
    .example = "allot user erase ada --reason 'request 2027-14'",
    .options = OPTIONS(CONFIRM_OPTION),
    .writes = true,
    .run = erase,
};
