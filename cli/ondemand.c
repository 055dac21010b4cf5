/* One person's balances, in the format of Open OnDemand's OOD_BALANCE_PATH. */
#include "cli/frame/command.h"
#include "cli/frame/output.h"
#include "lib/base/text.h"

static char *resource, *user, *output;

static char *signed_in_user(Call *call, GError **error) {
    g_autoptr(GString) target = target_new("/v1/me");
    g_autoptr(json_t) me = client_get(call->client, target, error);
    if (!me)
        return NULL;
    if (!json_get_text(me, "user"))
        return fail_null(error, ERROR_INVALID, "usage", "this token is not a person's: give --user");
    return g_strdup(json_get_text(me, "user"));
}

static bool has(const json_t *object, const char *key, const char *value) {
    return g_strcmp0(json_get_text(object, key), value) == 0;
}

/* OnDemand warns of every low value. Nobody should be warned for ever of a closed account, or of one whose
 * jobs need no grant. */
static bool is_shown(const json_t *pool) {
    if (g_ascii_strcasecmp(json_get_text(pool, "resource"), resource) != 0 || has(pool, "standing", "closed"))
        return false;
    const json_t *outlook = json_object_get(pool, "outlook");
    bool needs_no_grant =
        json_is_true(json_object_get(pool, "billed")) || has(outlook, "code", "no_grant") ||
        (has(outlook, "code", "draws_above") && json_is_null(json_object_get(pool, "limited_by")));
    return !needs_no_grant || !json_is_null(json_object_get(pool, "stop"));
}

static json_t *balance_file(const json_t *pools, const char *person) {
    const char *at = strrchr(person, '@'), *realm = at ? at + 1 : NULL, *unit = resource;
    g_autofree char *login = name_out_of_realm(person, realm);
    json_t *balances = json_array();
    size_t i;
    const json_t *pool;
    json_array_foreach (pools, i, pool) {
        if (!is_shown(pool))
            continue;
        if (json_get_text(pool, "unit"))
            unit = json_get_text(pool, "unit");
        json_int_t whole_units = g_ascii_strtoll(json_get_text(pool, "usable"), NULL, 10);
        g_autofree char *project = name_out_of_realm(json_get_text(pool, "account"), realm);
        json_array_append_new(
            balances, json_pack("{ss ss sI}", "user", login, "project", project, "value", whole_units));
    }
    return json_pack("{si sI s{so ss} so}", "version", 1, "timestamp", (json_int_t)instant_now(), "config",
                     "unit", json_text(unit), "project_type", "project", "balances", balances);
}

static bool run(Call *call, GError **error) {
    if (!resource)
        return fail(error, ERROR_INVALID, "usage",
                    "OnDemand's file has one unit: give --resource, such as cpu");
    g_autofree char *person = user ? g_strdup(user) : signed_in_user(call, error);
    if (!person)
        return false;
    g_autoptr(GString) target = target_new("/v1/users/%s/pools", person);
    g_autoptr(json_t) pools = client_get_all(call->client, target, error);
    if (!pools)
        return false;
    g_autoptr(json_t) file = balance_file(pools, person);
    if (!output) {
        print_json(file);
        return true;
    }
    g_autofree char *text = json_dumps(file, 0);
    return g_file_set_contents_full(output, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, error);
}

const Command ondemand_command = {
    .name = "ondemand",
    .summary = "Write a person's balances for Open OnDemand",
    .details = "Each value is what the person's new jobs can still spend, in whole units.\n"
               "--output replaces the file in one step, and keeps the old one if allotd does not answer.",
    .example = "allot ondemand --resource cpu",
    .options = OPTIONS(TEXT_OPTION("resource", 0, resource, "The resource to show", "NAME"),
                       TEXT_OPTION("user", 'u', user, "Whose balances; yours by default", "NAME"),
                       {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
                        "Write this file, which only you can read", "FILE"}),
    .run = run,
};
