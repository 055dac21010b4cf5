#include "daemon/alerts/send.h"

#include "lib/base/text.h"

#include <curl/curl.h>
#include <inttypes.h>
#include <string.h>

enum {
    ENCODED_WORD_BYTES = 39, /* with "Subject: " before it, its line has at most 76 characters */
    BASE64_LINE_BYTES = 57,
    PLAIN_LINE_BYTES_MAX = 900,
};

typedef struct curl_slist CurlList;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CURL, curl_easy_cleanup)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CurlList, curl_slist_free_all)

static size_t discard(G_GNUC_UNUSED char *bytes, size_t size, size_t count, G_GNUC_UNUSED void *context) {
    return size * count;
}

static int heed_stop(void *stop, G_GNUC_UNUSED curl_off_t to_get, G_GNUC_UNUSED curl_off_t got,
                     G_GNUC_UNUSED curl_off_t to_send, G_GNUC_UNUSED curl_off_t sent) {
    return *(atomic_bool *)stop;
}

/* libcurl's error messages name the host but never the path, which can be a secret. */
static bool perform(CURL *curl, const AlertSettings *settings, atomic_bool *stop, GError **error) {
    char failure[CURL_ERROR_SIZE] = "";
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, failure);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, (long)settings->timeout_seconds);
    curl_easy_setopt(curl, CURLOPT_SERVER_RESPONSE_TIMEOUT, (long)settings->timeout_seconds);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, discard);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, heed_stop);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, stop);
    curl_easy_setopt(curl, CURLOPT_FORBID_REUSE, 1L);
    curl_easy_setopt(curl, CURLOPT_NOPROXY, ""); /* or no_proxy would overrule the settings */
    curl_easy_setopt(curl, CURLOPT_SSLVERSION, (long)CURL_SSLVERSION_TLSv1_2);
    if (settings->ca_file) {
        curl_easy_setopt(curl, CURLOPT_CAINFO, settings->ca_file);
        curl_easy_setopt(curl, CURLOPT_CAPATH, NULL); /* some builds would trust the system's as well */
    }
    CURLcode result = curl_easy_perform(curl);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, NULL);
    g_autofree char *why = text_printable(*failure ? failure : curl_easy_strerror(result));
    return result == CURLE_OK || fail(error, ERROR_UNAVAILABLE, "delivery_failed", "%s", why);
}

/* RFC 2047: each word ends with a whole character. */
static void append_encoded_words(GString *mail, const char *text) {
    for (size_t left = strlen(text), length; left > 0; text += length, left -= length) {
        length = left <= ENCODED_WORD_BYTES
                     ? left
                     : (size_t)(g_utf8_prev_char(text + ENCODED_WORD_BYTES + 1) - text);
        g_autofree char *encoded = g_base64_encode((const guchar *)text, length);
        g_string_append_printf(mail, " =?UTF-8?B?%s?=\r\n", encoded);
    }
}

/* What looks like an encoded word is encoded too, so that a mail reader shows it unchanged. */
static void append_subject(GString *mail, const char *summary) {
    g_autofree char *line = text_printable(summary), *subject = g_strconcat("[allot] ", line, NULL);
    g_string_append(mail, "Subject:");
    if (g_str_is_ascii(subject) && !strstr(subject, "=?") && strlen(subject) <= PLAIN_LINE_BYTES_MAX)
        g_string_append_printf(mail, " %s\r\n", subject);
    else
        append_encoded_words(mail, subject);
}

/* Only a monthly summary has lines of its own. Another message may quote a user's text. */
static char *printable_message(const json_t *event) {
    bool has_lines = g_str_equal(json_get_text(event, "kind"), "monthly_summary");
    g_auto(GStrv) lines = g_strsplit(json_get_text(event, "message"), "\n", has_lines ? 0 : 1);
    for (char **line = lines; *line; line++) {
        g_autofree char *raw = *line;
        *line = text_printable(raw);
    }
    return g_strjoinv("\r\n", lines);
}

static void append_body(GString *mail, const AlertSettings *settings, const json_t *event) {
    g_autofree char *summary = text_printable(json_get_text(event, "summary"));
    g_autofree char *message = printable_message(event);
    g_autofree char *body =
        g_strconcat(summary, ".\r\n\r\n", message, "\r\n", settings->dashboard_url ? "\r\n" : NULL,
                    settings->dashboard_url, "\r\n", NULL);
    size_t length = strlen(body);
    bool is_plain = g_str_is_ascii(body) && length <= PLAIN_LINE_BYTES_MAX;
    g_string_append_printf(mail,
                           "MIME-Version: 1.0\r\nContent-Type: text/plain; charset=UTF-8\r\n"
                           "Content-Transfer-Encoding: %s\r\n\r\n%s",
                           is_plain ? "7bit" : "base64", is_plain ? body : "");
    for (size_t at = 0; !is_plain && at < length; at += BASE64_LINE_BYTES) {
        g_autofree char *line =
            g_base64_encode((const guchar *)body + at, MIN(length - at, BASE64_LINE_BYTES));
        g_string_append_printf(mail, "%s\r\n", line);
    }
}

/* The same text at each attempt. allotd sets no locale, so the date is in English. */
static GString *compose(const AlertSettings *settings, const json_t *event, const char *address) {
    g_autoptr(GDateTime) at = g_date_time_new_from_iso8601(json_get_text(event, "at"), NULL);
    g_autofree char *date = g_date_time_format(at, "%a, %d %b %Y %H:%M:%S +0000");
    GString *mail = g_string_new(NULL);
    g_string_printf(
        mail,
        "From: allot <%s>\r\nTo: %s\r\nDate: %s\r\nMessage-ID: <%s%s>\r\nAuto-Submitted: auto-generated\r\n",
        settings->mail_from, address, date, json_get_text(event, "uid"), strchr(settings->mail_from, '@'));
    append_subject(mail, json_get_text(event, "summary"));
    append_body(mail, settings, event);
    return mail;
}

static size_t give(char *bytes, size_t size, size_t count, void *context) {
    GString *left = context;
    size_t length = MIN(size * count, left->len);
    memcpy(bytes, left->str, length);
    g_string_erase(left, 0, (gssize)length);
    return length;
}

bool send_mail(const AlertSettings *settings, const json_t *event, const char *address, atomic_bool *stop,
               GError **error) {
    g_autoptr(GString) mail = compose(settings, event, address);
    g_autoptr(CurlList) recipients = curl_slist_append(NULL, address);
    g_autoptr(CURL) curl = curl_easy_init();
    curl_easy_setopt(curl, CURLOPT_URL, settings->smtp_url);
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_USE_SSL,
                     settings->smtp_tls ? (long)CURLUSESSL_ALL : (long)CURLUSESSL_NONE);
    curl_easy_setopt(curl, CURLOPT_USERNAME, settings->smtp_user);
    curl_easy_setopt(curl, CURLOPT_PASSWORD, settings->smtp_user ? settings->smtp_password : NULL);
    curl_easy_setopt(curl, CURLOPT_MAIL_FROM, settings->mail_from);
    curl_easy_setopt(curl, CURLOPT_MAIL_RCPT, recipients);
    curl_easy_setopt(curl, CURLOPT_UPLOAD, 1L);
    curl_easy_setopt(curl, CURLOPT_READFUNCTION, give);
    curl_easy_setopt(curl, CURLOPT_READDATA, mail);
    return perform(curl, settings, stop, error);
}

static CurlList *signed_headers(const char *secret, const char *uid, const char *body) {
    int64_t now = instant_now();
    g_autofree char *signed_text = g_strdup_printf("%" PRId64 ".%s", now, body);
    g_autofree char *digest =
        g_compute_hmac_for_string(G_CHECKSUM_SHA256, (const guchar *)secret, strlen(secret), signed_text, -1);
    g_autofree char *id = g_strconcat("Allot-Event: ", uid, NULL);
    g_autofree char *time = g_strdup_printf("Allot-Timestamp: %" PRId64, now);
    g_autofree char *signature = g_strconcat("Allot-Signature: sha256=", digest, NULL);
    const char *lines[] = {"Content-Type: application/json", "Expect:", id, time, signature};
    CurlList *headers = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++)
        headers = curl_slist_append(headers, lines[i]);
    return headers;
}

bool send_webhook(const AlertSettings *settings, const json_t *event, atomic_bool *stop, GError **error) {
    g_autofree char *body = json_dumps(event, JSON_COMPACT);
    g_autoptr(CurlList) headers = signed_headers(settings->webhook_secret, json_get_text(event, "uid"), body);
    g_autoptr(CURL) curl = curl_easy_init();
    curl_easy_setopt(curl, CURLOPT_URL, settings->webhook_url);
    curl_easy_setopt(curl, CURLOPT_PROXY, settings->webhook_proxy ? settings->webhook_proxy : "");
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "allot/" ALLOT_VERSION);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, body);
    if (!perform(curl, settings, stop, error))
        return false;
    long status = 0;
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    return status / 100 == 2 || fail(error, ERROR_UNAVAILABLE, "delivery_failed", "it answered %ld", status);
}
