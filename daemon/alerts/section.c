#include "daemon/alerts/section.h"

#include "lib/base/url.h"

#include <string.h>

enum {
    WEBHOOK_SECRET_BYTES_MIN = 16,
    THRESHOLD_MAX = 1000,
};

#define ADDRESS "[\\w.%+'=-]+@[A-Za-z0-9.-]*[A-Za-z0-9]"
#define RULE(field) #field, offsetof(AlertSettings, rules.field)

const Setting alert_settings[] = {
    {SETTING(AlertSettings, thresholds), SETTING_TEXT, "80, 90, 100"},
    {RULE(forecast_days), SETTING_NUMBER, "90", .least = 0, .most = 3660},
    {RULE(expiry_days), SETTING_NUMBER, "30", .least = 0, .most = 366},
    {RULE(unspent_percent), SETTING_NUMBER, "25", .least = 0, .most = 100},
    {SETTING(AlertSettings, stall_seconds), SETTING_NUMBER, "900", .least = 1, .most = 30 * 86400},
    {SETTING(AlertSettings, check_seconds), SETTING_NUMBER, "5", .least = 1, .most = 3600},
    {SETTING(AlertSettings, timeout_seconds), SETTING_NUMBER, "30", .least = 1, .most = 600},
    {SETTING(AlertSettings, monthly_mail), SETTING_SWITCH, "off"},
    {SETTING(AlertSettings, smtp_url), SETTING_TEXT},
    {SETTING(AlertSettings, smtp_tls), SETTING_SWITCH},
    {SETTING(AlertSettings, smtp_user), SETTING_TEXT},
    {SETTING(AlertSettings, smtp_password_file), SETTING_PATH},
    {SETTING(AlertSettings, mail_from), SETTING_TEXT},
    {SETTING(AlertSettings, admin_mail), SETTING_TEXT},
    {SETTING(AlertSettings, dashboard_url), SETTING_TEXT},
    {SETTING(AlertSettings, webhook_url), SETTING_TEXT},
    {SETTING(AlertSettings, webhook_tls), SETTING_SWITCH},
    {SETTING(AlertSettings, webhook_secret_file), SETTING_PATH},
    {SETTING(AlertSettings, webhook_proxy), SETTING_TEXT},
    {SETTING(AlertSettings, ca_file), SETTING_PATH},
    {0},
};

/* Each first key has no effect, or cannot work, without the second. */
static const char *const needs[][2] = {
    {"smtp_url", "mail_from"},
    {"mail_from", "smtp_url"},
    {"admin_mail", "smtp_url"},
    {"smtp_user", "smtp_url"},
    {"smtp_user", "smtp_password_file"},
    {"smtp_password_file", "smtp_user"},
    {"webhook_url", "webhook_secret_file"},
    {"webhook_secret_file", "webhook_url"},
    {"webhook_proxy", "webhook_url"},
};

static bool read_thresholds(AlertSettings *settings, GError **error) {
    if (g_ascii_strcasecmp(settings->thresholds, "none") == 0)
        return true;
    g_auto(GStrv) words = g_strsplit_set(settings->thresholds, ", %\t", 0);
    int count = 0;
    for (char **word = words; *word; word++) {
        guint64 percent;
        if (!**word)
            continue;
        if (count == THRESHOLDS_MAX ||
            !g_ascii_string_to_unsigned(*word, 10, 1, THRESHOLD_MAX, &percent, NULL))
            return section_fail(&settings->section, "thresholds", error,
                                "thresholds takes up to %d whole percentages, such as 80, 90, 100; or none",
                                THRESHOLDS_MAX);
        settings->rules.thresholds[count++] = (int)percent;
    }
    return true;
}

static bool check_spelling(const Section *section, const char *key, const char *value, const char *pattern,
                           const char *wanted, GError **error) {
    return !value || g_regex_match_simple(pattern, value, G_REGEX_RAW, 0) ||
           section_fail(section, key, error, "%s takes %s", key, wanted);
}

static bool read_secret(const Section *section, const char *key, const char *path, size_t least, char *secret,
                        GError **error) {
    g_autofree char *text = NULL;
    g_autoptr(GError) cause = NULL;
    if (!path)
        return true;
    if (!g_file_get_contents(path, &text, NULL, &cause))
        return section_fail(section, key, error, "%s", cause->message);
    size_t length = g_strlcpy(secret, g_strstrip(text), ALERT_SECRET_BYTES_MAX + 1);
    return (length >= least && length <= ALERT_SECRET_BYTES_MAX) ||
           section_fail(section, key, error, "%s must have from %zu to %d characters", path, least,
                        ALERT_SECRET_BYTES_MAX);
}

/* What leaves this host goes by TLS, unless a setting says otherwise. A proxy could pass it on to anywhere.
 */
static bool choose_tls(AlertSettings *settings, GError **error) {
    const Section *section = &settings->section;
    if (settings->smtp_url && !section_sets(section, "smtp_tls"))
        settings->smtp_tls = !url_is_loopback(settings->smtp_url);
    if (settings->webhook_url && !section_sets(section, "webhook_tls"))
        settings->webhook_tls = settings->webhook_proxy || !url_is_loopback(settings->webhook_url);
    return !settings->webhook_tls || !settings->webhook_url ||
           g_str_has_prefix(settings->webhook_url, "https://") ||
           section_fail(
               section, "webhook_url", error,
               "balances would cross the network unencrypted. Use https://, or set webhook_tls = off "
               "if you trust the network");
}

bool finish_alerts(void *pointer, GError **error) {
    AlertSettings *settings = pointer;
    const Section *section = pointer;
    for (size_t i = 0; i < G_N_ELEMENTS(needs); i++)
        if (section_sets(section, needs[i][0]) && !section_sets(section, needs[i][1]))
            return section_fail(section, needs[i][0], error, "%s needs %s", needs[i][0], needs[i][1]);
    return read_thresholds(settings, error) &&
           check_spelling(section, "smtp_url", settings->smtp_url, "^smtps?://[^\\s@/]+(/\\S*)?$",
                          "an address such as smtp://mail.example.org:587, with no password in it", error) &&
           check_spelling(section, "webhook_url", settings->webhook_url, "^https?://[^\\s/]\\S*$",
                          "an address such as https://portal.example.org/hooks/allot", error) &&
           choose_tls(settings, error) &&
           check_spelling(section, "mail_from", settings->mail_from, "^" ADDRESS "$",
                          "one plain address, such as allot@example.org", error) &&
           check_spelling(section, "admin_mail", settings->admin_mail, "^" ADDRESS "([, ]+" ADDRESS ")*$",
                          "plain addresses, separated by commas", error) &&
           read_secret(section, "smtp_password_file", settings->smtp_password_file, 1,
                       settings->smtp_password, error) &&
           read_secret(section, "webhook_secret_file", settings->webhook_secret_file,
                       WEBHOOK_SECRET_BYTES_MIN, settings->webhook_secret, error);
}
