/* allot accounts, and allot account show, add, set, suspend, close, reopen, delegate, rename and merge. */
#include "cli/frame/list.h"
#include "cli/frame/write.h"

static char *search, *state, *tag, *title, *contact, *tags, *outside_id, *parent;
static int revision;
static char *parent_from;
static gboolean parent_follows_slurm, includes_children, excludes_children;

static char *children_words(const json_t *account) {
    return json_get_flag(account, "includes_children") ? g_strdup("included") : NULL;
}

static const Column columns[] = {
    {"ACCOUNT", "account"},
    {"STATE", "state"},
    {"TITLE", "title", .optional = true},
    {"PARENT", "parent", .optional = true},
    {"CHILDREN", .optional = true, .format = children_words},
    {"TAGS", "tags", .optional = true},
    {"CONTACT", "contact", .optional = true},
    {"OUTSIDE ID", "outside_id", .optional = true},
    {"PRICE LIST", "price_list", .optional = true},
    {"BILLING CODE", "billing_code", .optional = true},
    {0},
};

static bool list(Call *call, GError **error) {
    g_autoptr(GString) target = target_new("/v1/accounts");
    target_add(target, "search", search);
    target_add(target, "state", state);
    target_add(target, "tag", tag);
    return list_print(call, target, &(Listing){columns, "There are no such accounts."}, error);
}

static void print_account(const json_t *account) {
    table_print_fields(columns, account);
    print_line("This is revision %lld.", json_get_integer(account, "revision"));
}

static bool show(Call *call, GError **error) {
    g_autoptr(GString) target = target_new("/v1/accounts/%s", call->arguments[0]);
    return document_print(call, target, print_account, error);
}

static void set_list(json_t *body, const char *key, const char *text) {
    g_auto(GStrv) words = text ? g_strsplit(text, ",", -1) : NULL;
    if (words)
        json_object_set_new(body, key, json_array());
    for (char **word = words; word && *word; word++)
        json_array_append_new(json_object_get(body, key), json_text(g_strstrip(*word)));
}

static json_t *details_body(void) {
    json_t *body = json_object();
    body_set_or_clear(body, "title", title);
    body_set_or_clear(body, "contact", contact);
    body_set_or_clear(body, "outside_id", outside_id);
    body_set_or_clear(body, "parent", parent);
    body_set_text(body, "parent_from", parent_from);
    if (includes_children || excludes_children)
        json_object_set_new(body, "includes_children", json_boolean(includes_children));
    if (parent_follows_slurm)
        json_object_set_new(body, "parent_follows_slurm", json_true());
    set_list(body, "tags", tags);
    return body;
}

static char *budget, *resource, *ends, *members;

static bool add(Call *call, GError **error) {
    if (!budget && (resource || ends))
        return fail(error, ERROR_INVALID, "usage", "--resource and --ends need --budget");
    g_autoptr(GString) target = target_new("/v1/accounts");
    g_autoptr(json_t) body = details_body();
    body_set_text(body, "account", call->arguments[0]);
    if (budget) {
        json_t *terms = json_object();
        body_set_text(terms, "amount", budget);
        body_set_text(terms, "resource", resource);
        body_set_text(terms, "ends", g_strcmp0(ends, "never") == 0 ? NULL : ends);
        json_object_set_new(body, "budget", terms);
    }
    set_list(body, "members", members);
    g_autoptr(json_t) reply = write_send_confirmed(call, "POST", target, body, error);
    if (reply)
        write_report(call, reply, "Made %s%s%s%s%s.", json_get_text(reply, "account"),
                     parent ? " below " : "", parent ? parent : "", members ? ", for " : "",
                     members ? members : "");
    return reply;
}

static bool set(Call *call, GError **error) {
    if (includes_children && excludes_children)
        return fail(error, ERROR_INVALID, "usage",
                    "give only one of --includes-children and --no-includes-children");
    g_autoptr(GString) target = target_new("/v1/accounts/%s", call->arguments[0]);
    g_autoptr(json_t) body = details_body();
    g_autoptr(json_t) reply = write_send_at(call, "PATCH", target, body, revision, error);
    if (reply)
        write_report(call, reply, "Changed %s.", json_get_text(reply, "account"));
    return reply;
}

/* `field`, unless NULL, takes the second argument. */
static json_t *act(Call *call, const char *verb, const char *field, GError **error) {
    g_autoptr(GString) target = target_new("/v1/accounts/%s/%s", call->arguments[0], verb);
    g_autoptr(json_t) body = json_object();
    if (field)
        body_set_text(body, field, call->arguments[1]);
    return write_send(call, "POST", target, body, error);
}

static bool change_state(Call *call, const char *verb, GError **error) {
    g_autoptr(json_t) reply = act(call, verb, NULL, error);
    if (!call->json)
        notices_print(reply);
    if (reply)
        write_report(call, reply, "%s is now %s.", json_get_text(reply, "account"),
                     json_get_text(reply, "state"));
    return reply;
}

static bool suspend(Call *call, GError **error) {
    return change_state(call, "suspend", error);
}

static bool close_account(Call *call, GError **error) {
    return change_state(call, "close", error);
}

static bool reopen(Call *call, GError **error) {
    return change_state(call, "reopen", error);
}

static bool rename_account(Call *call, GError **error) {
    g_autoptr(json_t) reply = act(call, "rename", "name", error);
    if (reply)
        write_report(call, reply, "Renamed %s to %s. Both names work.", call->arguments[0],
                     call->arguments[1]);
    return reply;
}

static bool delegate(Call *call, GError **error) {
    g_autoptr(json_t) reply = act(call, "delegate", NULL, error);
    if (reply)
        write_report(call, reply,
                     "Budgets, caps and stops that the managers of %s can now loosen: %lld more.",
                     json_get_text(reply, "account"), json_get_integer(reply, "limits"));
    return reply;
}

static bool merge(Call *call, GError **error) {
    g_autofree char *deed = g_strdup_printf("Merging %s into %s", call->arguments[0], call->arguments[1]);
    if (!confirm_final(call, deed, error))
        return false;
    g_autoptr(json_t) reply = act(call, "merge", "to_account", error);
    if (reply)
        write_report(call, reply, "Merged %s into %s, with %lld runs.", json_get_text(reply, "merged"),
                     json_get_text(reply, "account"), json_get_integer(reply, "runs"));
    return reply;
}

#define INCLUDES_CHILDREN_OPTION                                                                             \
    FLAG_OPTION("includes-children", 0, includes_children, "Its pools count the usage of all below it")

const Command accounts_command = {
    .name = "accounts",
    .summary = "List the accounts",
    .example = "allot accounts --tag physics --state open",
    .options = OPTIONS(TEXT_OPTION("search", 0, search, "Part of the name or title", "TEXT"),
                       TEXT_OPTION("state", 0, state, "open, suspended or closed", "STATE"),
                       TEXT_OPTION("tag", 0, tag, "Only those with this tag", "TAG")),
    .has_csv = true,
    .run = list,
};

const Command account_show_command = {
    .name = "account show",
    .arguments = "ACCOUNT",
    .summary = "Show an account's details",
    .example = "allot account show physics",
    .run = show,
};

const Command account_add_command = {
    .name = "account add",
    .arguments = "ACCOUNT",
    .summary = "Make an account, perhaps with a parent, a budget and members",
    .details = "A manager names a sub-account after its parent, as in the example.",
    .example = "allot account add physics-bo --parent physics --budget 5000 --members bo",
    .options = OPTIONS(
        TEXT_OPTION("parent", 0, parent, "The account above it", "ACCOUNT"), INCLUDES_CHILDREN_OPTION,
        TEXT_OPTION("title", 0, title, "What people call it", "TEXT"),
        TEXT_OPTION("budget", 0, budget, "The most that it may use, from today", "AMOUNT"),
        TEXT_OPTION("resource", 0, resource, "Of the budget, if there is more than one", "NAME"),
        TEXT_OPTION("ends", 0, ends, "The budget's last day (default: never)", "DATE"),
        TEXT_OPTION("members", 0, members, "User names, separated by commas", "LIST"), CONFIRM_OPTION),
    .writes = true,
    .run = add,
};

const Command account_delegate_command = {
    .name = "account delegate",
    .arguments = "ACCOUNT",
    .summary = "Let its managers change the limits that are now set below it",
    .details = "Otherwise they can only tighten a budget, a cap or a stop that an admin has set.",
    .example = "allot account delegate science",
    .writes = true,
    .run = delegate,
};

const Command account_set_command = {
    .name = "account set",
    .arguments = "ACCOUNT",
    .summary = "Set an account's title, contact, tags, outside id or parent",
    .details = "Fields that you do not give stay as they are. An empty value clears a field.",
    .example = "allot account set physics --title 'Plasma physics' --tags science,large --parent sciences",
    .options = OPTIONS(
        TEXT_OPTION("title", 0, title, "What people call it", "TEXT"),
        TEXT_OPTION("contact", 0, contact, "Its contact person", "TEXT"),
        TEXT_OPTION("tags", 0, tags, "All its tags, separated by commas", "LIST"),
        TEXT_OPTION("outside-id", 0, outside_id, "Its id in another system", "ID"),
        TEXT_OPTION("parent", 0, parent, "Overrides the parent that Slurm gives", "ACCOUNT"),
        TEXT_OPTION("parent-from", 0, parent_from, "The first day under that parent (default: today)",
                    "DATE"),
        INCLUDES_CHILDREN_OPTION,
        FLAG_OPTION("no-includes-children", 0, excludes_children, "Its pools count only its own usage"),
        FLAG_OPTION("parent-follows-slurm", 0, parent_follows_slurm, "Use the parent from Slurm again"),
        NUMBER_OPTION("revision", 0, revision, "Refuse if it has changed since this revision")),
    .writes = true,
    .run = set,
};

const Command account_suspend_command = {
    .name = "account suspend",
    .arguments = "ACCOUNT",
    .summary = "Stop an account's new jobs for a while",
    .example = "allot account suspend physics --reason 'report overdue'",
    .writes = true,
    .run = suspend,
};

const Command account_close_command = {
    .name = "account close",
    .arguments = "ACCOUNT",
    .summary = "Close an account; its history stays",
    .example = "allot account close physics --reason 'project ended'",
    .writes = true,
    .run = close_account,
};

const Command account_reopen_command = {
    .name = "account reopen",
    .arguments = "ACCOUNT",
    .summary = "Reopen a suspended or closed account",
    .example = "allot account reopen physics --reason 'report received'",
    .writes = true,
    .run = reopen,
};

const Command account_rename_command = {
    .name = "account rename",
    .arguments = "ACCOUNT NEW_NAME",
    .summary = "Rename an account; the old name still works",
    .example = "allot account rename physics plasma",
    .writes = true,
    .run = rename_account,
};

const Command account_merge_command = {
    .name = "account merge",
    .arguments = "ACCOUNT INTO",
    .summary = "Merge an account into another; this cannot be undone",
    .example = "allot account merge optics physics --reason 'one group now' --dry-run",
    .options = OPTIONS(CONFIRM_OPTION),
    .writes = true,
    .run = merge,
};
