#include "cli/frame/list.h"

static char *resource, *kind, *from, *to;
static int limit = 50;

static char *actor(const json_t *entry) {
    const char *user = json_get_text(entry, "user"), *token = json_get_text(entry, "token");
    return g_strdup(user ? user : token ? token : "allotd");
}

static char *amount(const json_t *entry) {
    const json_t *amounts = json_object_get(entry, "amounts");
    if (json_array_size(amounts) == 0)
        return NULL;
    return json_get_text(entry, "resource") ? cell_at(json_array_get(amounts, 0), "amount", CELL_AMOUNT)
                                            : charges_words(amounts);
}

static char *value_words(const json_t *value) {
    if (json_is_object(value))
        return g_strconcat("every ", json_get_text(value, "every"), NULL);
    char *text = json_is_array(value) && json_array_size(value) == 0 ? NULL : cell_text(value, CELL_TEXT);
    return text ? text : g_strdup("none");
}

static char *change_words(const json_t *change) {
    const char *field = json_get_text(change, "field");
    if (g_str_equal(field, "contact"))
        return g_strdup("contact changed");
    const json_t *was = json_object_get(change, "from");
    g_autofree char *before = value_words(was), *after = value_words(json_object_get(change, "to"));
    return was ? g_strdup_printf("%s %s -> %s", field, before, after)
               : g_strdup_printf("%s %s", field, after);
}

static char *about(const json_t *entry) {
    static const char *const named[][2] = {
        {"undone_kind", "the"}, {"grant", "grant"}, {"member", "member"}, {"other_account", "other account"}};
    g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < G_N_ELEMENTS(named); i++) {
        g_autofree char *value = cell_at(entry, named[i][0], CELL_TEXT);
        if (value)
            g_ptr_array_add(parts, g_strdup_printf("%s %s", named[i][1], value));
    }
    size_t i;
    const json_t *item, *jobs = json_object_get(entry, "jobs");
    json_array_foreach (json_object_get(entry, "changes"), i, item)
        g_ptr_array_add(parts, change_words(item));
    json_array_foreach (jobs, i, item) {
        const char *payer = json_get_text(item, "account");
        g_ptr_array_add(parts, g_strdup_printf("job %s%s%s", json_get_text(item, "job"), payer ? " of " : "",
                                               payer ? payer : ""));
    }
    if (json_array_size(jobs) > 0 && json_get_integer(entry, "runs") > (json_int_t)json_array_size(jobs))
        g_ptr_array_add(parts, g_strdup("..."));
    g_ptr_array_add(parts, NULL);
    return parts->len > 1 ? g_strjoinv(", ", (char **)parts->pdata) : NULL;
}

static const Column columns[] = {
    {"ENTRY", "id"},
    {"WHEN", "local_time"},
    {"WHO", .format = actor},
    {"ACT", "kind"},
    {"ACCOUNT", "account", .optional = true},
    {"RESOURCE", "resource", .optional = true},
    {"AMOUNT", .kind = CELL_AMOUNT, .optional = true, .format = amount},
    {"RUNS", "runs", CELL_COUNT, .optional = true},
    {"UNDOES", "undoes", .optional = true},
    {"UNDONE BY", "undone_by", .optional = true},
    {"REASON", "reason"},
    {"ABOUT", .optional = true, .format = about},
    {0},
};

static bool run(Call *call, GError **error) {
    g_autoptr(GString) target = target_new("/v1/entries");
    target_add(target, "account", call->arguments[0]);
    target_add(target, "resource", resource);
    target_add(target, "kind", kind);
    target_add(target, "from", from);
    target_add(target, "to", to);
    return list_print(call, target, &(Listing){columns, "No entries match.", limit}, error);
}

const Command journal_command = {
    .name = "journal",
    .arguments = "[ACCOUNT]",
    .summary = "List who changed what, when and why, latest first",
    .details = "Times and dates are in the ledger's time zone. An undo shows the details of what it undid.\n"
               "--json gives each entry's full details.",
    .example = "allot journal physics\nallot journal --kind refund --from 2027-03-01",
    .options = OPTIONS(TEXT_OPTION("resource", 0, resource, "Only entries about this resource", "NAME"),
                       TEXT_OPTION("kind", 0, kind, "Only this kind, such as transfer", "KIND"),
                       TEXT_OPTION("from", 0, from, "Only from this day on", "DATE"),
                       TEXT_OPTION("to", 0, to, "Only through this day", "DATE"),
                       NUMBER_OPTION("limit", 'n', limit, "At most this many (default 50; 0 for all)")),
    .has_csv = true,
    .run = run,
};
