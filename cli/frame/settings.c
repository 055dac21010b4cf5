#include "cli/frame/settings.h"

#include "lib/base/text.h"
#include "lib/base/url.h"

#include <string.h>

#define DEFAULT_URL "http://127.0.0.1:8620"

static const char *const known_keys[] = {"url", "token", "token_file", "ca_file", "munge_socket", NULL};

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

static bool read_file(GKeyFile *file, const char *path, GError **error) {
    g_autoptr(GError) cause = NULL;
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, &cause))
        return fail(error, ERROR_INVALID, "bad_setting", "%s", cause->message);
    const char *first = text_after_bom(text);
    /* GKeyFile's own message would quote the line, which may hold a token. */
    bool parsed = g_key_file_load_from_data(file, first, strlen(first), G_KEY_FILE_NONE, NULL);
    g_auto(GStrv) keys = g_key_file_get_keys(file, "client", NULL, NULL);
    if (!parsed || !keys)
        return fail(error, ERROR_INVALID, "bad_setting",
                    "%s must hold [client], then lines such as url = " DEFAULT_URL, path);
    for (char **key = keys; *key; key++)
        if (!g_strv_contains(known_keys, *key))
            return fail(
                error, ERROR_INVALID, "bad_setting",
                "%s: there is no setting \"%s\", only url, token, token_file, ca_file and munge_socket", path,
                *key);
    return true;
}

static char *setting(GKeyFile *file, const char *key) {
    char *value = g_key_file_get_value(file, "client", key, NULL);
    char *comment = value ? strstr(value, " #") : NULL;
    if (comment)
        *comment = '\0';
    return value ? g_strstrip(value) : NULL;
}

static char *base_url(const char *url) {
    size_t length = strlen(url);
    while (length > 0 && url[length - 1] == '/')
        length--;
    return g_strndup(url, length);
}

static bool read_token(ClientSettings *settings, GKeyFile *file, GError **error) {
    g_autofree char *path = setting(file, "token_file");
    g_autoptr(GError) cause = NULL;
    settings->token = setting(file, "token");
    if (!settings->token && path && !g_file_get_contents(path, &settings->token, NULL, &cause))
        return fail(error, ERROR_INVALID, "bad_setting", "token_file: %s", cause->message);
    return true;
}

static bool check(ClientSettings *settings, GError **error) {
    if (!g_str_has_prefix(settings->url, "http://") && !g_str_has_prefix(settings->url, "https://"))
        return fail(error, ERROR_INVALID, "bad_setting",
                    "allotd's address must begin with http:// or https://, and is \"%s\"", settings->url);
    settings->is_token_exposed = settings->token && g_str_has_prefix(settings->url, "http://") &&
                                 g_strcmp0(variable("ALLOT_PRIVATE_NETWORK"), "1") != 0;
    if (settings->is_token_exposed && !url_is_loopback(settings->url))
        return fail(error, ERROR_INVALID, "bad_setting",
                    "your token would go to %s in the clear: use https://, or set ALLOT_PRIVATE_NETWORK=1 if "
                    "nobody else can listen on the way",
                    settings->url);
    for (const char *at = settings->token ? g_strstrip(settings->token) : ""; *at; at++)
        if (!g_ascii_isgraph(*at))
            return fail(error, ERROR_INVALID, "bad_setting",
                        "the token must be one word of plain characters");
    return true;
}

bool client_settings_load(ClientSettings *settings, GError **error) {
    g_autoptr(GKeyFile) file = g_key_file_new();
    g_autofree char *path = find_file();
    if (path && !read_file(file, path, error))
        return false;
    g_autofree char *written_url = setting(file, "url");
    g_autofree char *file_url = base_url(written_url ? written_url : DEFAULT_URL);
    settings->url = base_url(variable("ALLOT_URL") ? variable("ALLOT_URL") : file_url);
    settings->ca_file = setting(file, "ca_file");
    settings->munge_socket = setting(file, "munge_socket");
    settings->token = g_strdup(variable("ALLOT_TOKEN"));
    /* The file's token is for the file's daemon, and goes to no other. */
    bool same_daemon = strcmp(settings->url, file_url) == 0;
    if (!settings->token && same_daemon && !read_token(settings, file, error))
        return false;
    return check(settings, error);
}

void client_settings_clear(ClientSettings *settings) {
    g_clear_pointer(&settings->url, g_free);
    g_clear_pointer(&settings->token, g_free);
    g_clear_pointer(&settings->ca_file, g_free);
    g_clear_pointer(&settings->munge_socket, g_free);
}
