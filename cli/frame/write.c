#include "cli/frame/write.h"

#include "cli/frame/table.h"

#include <unistd.h>

static const Column effect_columns[] = {
    {"ACCOUNT", "account"},
    {"RESOURCE", "resource"},
    {"LEFT BEFORE", "before.remaining", CELL_AMOUNT},
    {"LEFT AFTER", "after.remaining", CELL_AMOUNT},
    {"STATE", "after.state"},
    {0},
};

void body_set_text(json_t *body, const char *key, const char *text) {
    if (text)
        json_object_set_new(body, key, json_text(text));
}

void body_set_or_clear(json_t *body, const char *key, const char *text) {
    if (text)
        json_object_set_new(body, key, *text ? json_text(text) : json_null());
}

bool body_set_instant(json_t *body, const char *key, const char *text, GError **error) {
    static const char midnight[] = "0000-00-00T00:00:00";
    if (!text)
        return true;
    g_autofree char *whole = g_strconcat(text, &midnight[MIN(strlen(text), strlen(midnight))], NULL);
    g_autoptr(GTimeZone) local = g_time_zone_new_local();
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(whole, local);
    if (!time)
        return fail(error, ERROR_INVALID, "bad_time", "\"%s\" is not a time such as 2026-03-03T08:00", text);
    json_object_set_new(body, key, json_instant(g_date_time_to_unix(time)));
    return true;
}

static json_t *send_write(const Call *call, HttpRequest request, json_t *body, GError **error) {
    g_autoptr(GString) full = g_string_new(request.target->str);
    target_add(full, "dry_run", call->dry_run ? "true" : NULL);
    g_autoptr(json_t) sent = body ? json_copy(body) : call->reason ? json_object() : NULL;
    body_set_text(sent, "reason", call->reason);
    request.target = full;
    request.body = sent;
    return client_request(call->client, &request, error);
}

json_t *write_send_at(Call *call, const char *method, const GString *target, json_t *body,
                      json_int_t revision, GError **error) {
    g_autofree char *header = revision ? g_strdup_printf("If-Match: \"%lld\"", revision) : NULL;
    return send_write(call, (HttpRequest){method, target, .header = header}, body, error);
}

json_t *write_send(Call *call, const char *method, const GString *target, json_t *body, GError **error) {
    return write_send_at(call, method, target, body, 0, error);
}

json_t *write_send_file(Call *call, HttpRequest request, const char *path, GError **error) {
    g_autoptr(FILE) file = request.upload = file_open(path, error);
    return file ? client_request(call->client, &request, error) : NULL;
}

void write_report(const Call *call, const json_t *reply, const char *headline, ...) {
    if (call->json) {
        print_json(reply);
        return;
    }
    va_list values;
    va_start(values, headline);
    g_autofree char *text = g_strdup_vprintf(headline, values);
    va_end(values);
    print_line("%s%s", call->dry_run ? "Dry run: " : "", text);
    const json_t *effects = json_object_get(reply, "effects");
    if (json_array_size(effects) > 0)
        putchar('\n');
    table_print(effect_columns, effects);
    if (call->dry_run)
        puts("\nNothing was changed. Repeat without --dry-run to do it.");
}

EntryWords entry_words(const Call *call, const json_t *reply) {
    EntryWords words = {""};
    json_int_t entry = json_get_integer(reply, "entry");
    json_int_t grant = json_get_integer(reply, "id");
    if (!entry || call->dry_run)
        return words;
    if (grant)
        g_snprintf(words.s, sizeof words.s, " (grant %lld, entry %lld)", grant, entry);
    else
        g_snprintf(words.s, sizeof words.s, " (entry %lld)", entry);
    return words;
}

gboolean confirm_is_skipped;

bool confirm_is_due(const Call *call) {
    return !confirm_is_skipped && !call->dry_run && !call->json && isatty(STDIN_FILENO);
}

bool confirm_ask(GError **error) {
    char answer[16];
    fflush(stdout);
    fputs("Go ahead? [y/N] ", stderr);
    return (fgets(answer, sizeof answer, stdin) && g_ascii_tolower(answer[0]) == 'y') ||
           fail(error, ERROR_CONFLICT, "declined", "nothing was changed");
}

bool confirm_final(const Call *call, const char *action, GError **error) {
    if (!confirm_is_due(call))
        return true;
    print_line("%s cannot be undone.", action);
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
    g_autofree char *digest = NULL;
    if (asks) {
        Call trial = *call;
        trial.dry_run = TRUE;
        g_autoptr(json_t) preview =
            send_write(&trial, (HttpRequest){method, target, .preview = &digest}, body, error);
        if (!preview || (notices_print(preview) > 0 && !confirm_ask(error)))
            return NULL;
    }
    json_t *reply = send_write(call, (HttpRequest){method, target, .header = digest}, body, error);
    if (!asks && !call->json)
        notices_print(reply);
    return reply;
}
