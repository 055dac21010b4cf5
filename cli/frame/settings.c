#include "cli/frame/settings.h"

#include "lib/base/settings_file.h"
#include "lib/base/url.h"

#include <string.h>

#define DEFAULT_URL "http://127.0.0.1:8620"

typedef struct {
    Section section;
    const char *url, *token, *token_file, *ca_file, *munge_socket;
} ClientSection;

static const Setting client_settings[] = {
    {SETTING(ClientSection, url), SETTING_TEXT, DEFAULT_URL}, {SETTING(ClientSection, token), SETTING_TEXT},
    {SETTING(ClientSection, token_file), SETTING_PATH},       {SETTING(ClientSection, ca_file), SETTING_PATH},
    {SETTING(ClientSection, munge_socket), SETTING_PATH},     {0},
};

static const SectionKind kinds[] = {{"client", SECTION_SINGLE, sizeof(ClientSection), client_settings}, {0}};

static const char *variable(const char *name) {
    const char *value = g_getenv(name);
    return value && *value ? value : NULL;
}

static char *find_file(void) {
    if (variable("ALLOT_CONFIG"))
        return g_strdup(variable("ALLOT_CONFIG"));
    g_autofree char *own = g_build_filename(g_get_user_config_dir(), "allot", "client.conf", NULL);
    const char *const paths[] = {own, SYSCONFDIR "/allot/client.conf", "/etc/allot/client.conf", NULL};
    for (const char *const *path = paths; *path; path++)
        if (g_file_test(*path, G_FILE_TEST_EXISTS))
            return g_strdup(*path);
    return NULL;
}

static const char *base_url(const char *url) {
    g_autofree char *base = g_strdup(url);
    while (g_str_has_suffix(base, "/"))
        base[strlen(base) - 1] = '\0';
    return g_intern_string(base);
}

static bool check(ClientSettings *settings, GError **error) {
    if (!g_str_has_prefix(settings->url, "http://") && !g_str_has_prefix(settings->url, "https://"))
        return fail(error, ERROR_INVALID, "bad_setting",
                    "allotd's address must begin with http:// or https://, and is \"%s\"", settings->url);
    settings->is_token_exposed = settings->token && g_str_has_prefix(settings->url, "http://") &&
                                 g_strcmp0(variable("ALLOT_PRIVATE_NETWORK"), "1") != 0;
    if (settings->is_token_exposed && !url_is_loopback(settings->url))
        return fail(error, ERROR_INVALID, "bad_setting",
                    "your token would go to %s unencrypted. Use https://, or set ALLOT_PRIVATE_NETWORK=1 if "
                    "you trust the network",
                    settings->url);
    for (const char *at = settings->token ? settings->token : ""; *at; at++)
        if (!g_ascii_isgraph(*at))
            return fail(error, ERROR_INVALID, "bad_setting",
                        "the token has a space or a special character. Copy it again");
    return true;
}

bool client_settings_load(ClientSettings *settings, GError **error) {
    g_autofree char *path = find_file();
    g_autoptr(SettingsFile) file = NULL;
    if (path)
        file = settings_file_load(path, kinds, error);
    else
        file = settings_file_parse("", "[client]", kinds, error);
    if (!file)
        return false;
    const ClientSection *client = settings_file_sections(file, "client")->pdata[0];
    *settings = (ClientSettings){base_url(variable("ALLOT_URL") ? variable("ALLOT_URL") : client->url),
                                 .ca_file = g_intern_string(client->ca_file),
                                 .munge_socket = g_intern_string(client->munge_socket)};
    g_autofree char *token = g_strdup(variable("ALLOT_TOKEN"));
    /* The file's token is sent only to the file's address. */
    if (!token && settings->url == base_url(client->url)) {
        g_autoptr(GError) cause = NULL;
        token = g_strdup(client->token);
        if (!token && client->token_file && !g_file_get_contents(client->token_file, &token, NULL, &cause))
            return section_fail(&client->section, "token_file", error, "token_file: %s", cause->message);
    }
    settings->token = token ? g_intern_string(g_strstrip(token)) : NULL;
    return check(settings, error);
}
