/* The [alerts] section of the settings: see docs/alerts.md. */
#pragma once

#include "lib/base/settings_file.h"
#include "lib/policy/alerts.h"

enum {
    ALERT_SECRET_BYTES_MAX = 1024,
    STALL_POLLS_MIN = 3,
};

typedef struct AlertSettings {
    Section section;
    const char *thresholds;
    AlertRules rules;
    int stall_seconds, check_seconds, timeout_seconds;
    const char *smtp_url, *smtp_user, *smtp_password_file;
    bool monthly_mail, smtp_tls, webhook_tls;
    const char *mail_from, *admin_mail, *dashboard_url;
    const char *webhook_url, *webhook_secret_file, *webhook_proxy;
    const char *ca_file;
    char smtp_password[ALERT_SECRET_BYTES_MAX + 1], webhook_secret[ALERT_SECRET_BYTES_MAX + 1];
} AlertSettings;

static inline int alert_stall_seconds(const AlertSettings *alerts, int poll_seconds) {
    return MAX(alerts->stall_seconds, STALL_POLLS_MIN * poll_seconds);
}

extern const Setting alert_settings[];
bool finish_alerts(void *section, GError **error);
