#include "cli/frame/list.h"

static char *days;

static void print_cause(const char *cause) {
    static const char *const sentences[][2] = {
        {"unclosed_month", "Newer runs stay until their month is closed."},
        {"unread_cluster", "Newer runs stay until every cluster has been read past them. See allot status."},
        {"upgrade", "Deleting waits until the activity of older runs has been counted."},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(sentences); i++)
        if (g_strcmp0(cause, sentences[i][0]) == 0)
            print_line("%s", sentences[i][1]);
}

static void print_preview(const json_t *preview) {
    json_int_t keep_days = json_get_integer(preview, "keep_runs_days");
    const char *horizon = json_get_text(preview, "horizon");
    g_autofree char *runs = runs_words(preview);
    g_autofree char *held = cell_at(preview, "held_runs", CELL_COUNT);
    g_autofree char *totals = cell_at(preview, "named_totals", CELL_COUNT);
    if (json_get_text(preview, "deleted_before"))
        print_line("Runs from before %s are deleted, and are rejected if they come again.",
                   json_get_text(preview, "deleted_before"));
    if (!keep_days)
        print_line("keep_runs_days is off. Use --days to see what it would delete.");
    else if (!horizon)
        print_line("With keep_runs_days = %lld, allotd would delete nothing now.", keep_days);
    else
        print_line(
            "With keep_runs_days = %lld, allotd would delete %s from before %s, and remove people's names "
            "from %s daily totals.",
            keep_days, runs, horizon, totals);
    if (json_get_integer(preview, "held_runs") > 0)
        print_line("Held runs among them: %s. They would never be charged. See allot held.", held);
    print_cause(json_get_text(preview, "held_back_by"));
}

static bool run(Call *call, GError **error) {
    g_autoptr(GString) target = g_string_new("/v1/retention");
    target_add(target, "days", days);
    return document_print(call, target, print_preview, error);
}

const Command retention_command = {
    .name = "retention",
    .summary = "Show what keep_runs_days would delete",
    .details = "It changes nothing. Only allotd deletes runs, once the setting is in its file.",
    .example = "allot retention --days 730",
    .options = OPTIONS(TEXT_OPTION("days", 0, days, "Use this in place of the setting", "DAYS")),
    .run = run,
};
