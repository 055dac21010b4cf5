#include "cli/frame/client.h"

#include "cli/frame/transport.h"

#include <curl/curl.h>
#include <string.h>

GString *target_new(const char *path, ...) {
    GString *target = g_string_new(NULL);
    va_list values;
    va_start(values, path);
    for (const char *slot; (slot = strstr(path, "%s")); path = slot + 2) {
        g_string_append_len(target, path, slot - path);
        g_string_append_uri_escaped(target, va_arg(values, const char *), NULL, FALSE);
    }
    va_end(values);
    return g_string_append(target, path);
}

void target_add(GString *target, const char *name, const char *value) {
    if (!value)
        return;
    g_string_append_printf(target, "%c%s=", strchr(target->str, '?') ? '&' : '?', name);
    g_string_append_uri_escaped(target, value, NULL, FALSE);
}

enum {
    ATTEMPTS_MAX = 4,
    FIRST_PAUSE_MS = 200,
    READ_SILENCE_MAX_S = 120,
    REPLY_BYTES_MAX = 256 << 20,
    PAGE_ITEMS = 1000,
};

struct Client {
    ClientSettings settings;
    CURL *curl;
    MungeChallenge challenge; /* once its sender is verified */
};

/* A request, and the result of its latest attempt. */
typedef struct {
    Client *client;
    const HttpRequest *request;
    const char *body, *idempotency_key;
    GString *reply;
    bool downloaded; /* part of the reply is printed, so the request cannot be repeated */
    CURLcode result;
    long status;
    char failure[CURL_ERROR_SIZE];
    MungeChallenge challenge;
    GError *refusal;  /* why no credential can be sent, or no more of the reply taken */
    GError *stranger; /* see transport_set */
} HttpTransfer;

Client *client_new(void) {
    return g_new0(Client, 1);
}

void client_free(Client *client) {
    if (!client)
        return;
    curl_easy_cleanup(client->curl);
    g_free(client);
}

const char *client_url(const Client *client) {
    return client->settings.url;
}

static bool prepare(Client *client, GError **error) {
    if (client->curl)
        return true;
    if (!client_settings_load(&client->settings, error))
        return false;
    client->curl = curl_easy_init();
    return client->curl || fail(error, ERROR_INTERNAL, "internal", "cannot start libcurl");
}

/* The line after the last of these is the reply itself. */
static bool begins_with_progress(const char *text) {
    return g_str_has_prefix(text, "{\"done\":") || g_str_has_prefix(text, "{\"bytes_read\":");
}

static void take_progress(HttpTransfer *transfer) {
    GString *text = transfer->reply;
    for (const char *end; begins_with_progress(text->str) && (end = strchr(text->str, '\n'));) {
        g_autoptr(json_t) progress = json_loadb(text->str, (size_t)(end - text->str), 0, NULL);
        transfer->request->on_progress(progress);
        g_string_erase(text, 0, end + 1 - text->str);
    }
}

static size_t receive(char *bytes, size_t size, size_t count, void *data) {
    HttpTransfer *transfer = data;
    curl_easy_getinfo(transfer->client->curl, CURLINFO_RESPONSE_CODE, &transfer->status);
    if (transfer->request->download && transfer->status / 100 == 2) {
        transfer->downloaded = true;
        return fwrite(bytes, size, count, transfer->request->download);
    }
    if (transfer->reply->len + count >= REPLY_BYTES_MAX) {
        if (!transfer->refusal)
            error_set(&transfer->refusal, ERROR_TOO_LARGE, "reply_too_large",
                      "the reply has %d MiB or more: ask for less, or for --csv", REPLY_BYTES_MAX >> 20);
        return 0;
    }
    g_string_append_len(transfer->reply, bytes, (gssize)count);
    if (transfer->request->on_progress)
        take_progress(transfer);
    return count;
}

/* libcurl's own reader treats an error as the end of the file, so allotd would accept an incomplete file. */
static size_t read_upload(char *bytes, size_t size, size_t count, void *file) {
    size_t length = fread(bytes, size, count, file);
    return ferror(file) ? CURL_READFUNC_ABORT : length;
}

static struct curl_slist *add_header(struct curl_slist *headers, const char *start, const char *value) {
    g_autofree char *line = g_strconcat(start, value, NULL);
    return value ? curl_slist_append(headers, line) : headers;
}

/* Says who is calling. It runs for each attempt, so a credential may be good for one use only. */
static struct curl_slist *sign_in(HttpTransfer *transfer) {
    const Client *client = transfer->client;
    const HttpRequest *request = transfer->request;
    if (!*client->challenge.ledger)
        return add_header(NULL, "Authorization: Bearer ", client->settings.token);
    g_autofree char *credential = munge_credential(&client->settings, &client->challenge, request->method,
                                                   request->target->str, transfer->body, &transfer->refusal);
    return add_header(NULL, "Authorization: Munge ", credential);
}

/* With no token, allotd's first refusal says what to make MUNGE credentials for. */
static bool take_challenge(HttpTransfer *transfer) {
    Client *client = transfer->client;
    if (client->settings.token || *client->challenge.ledger || !*transfer->challenge.ledger ||
        transfer->request->upload ||
        !munge_check_challenger(client->curl, &client->settings, &transfer->challenge, &transfer->refusal))
        return false;
    client->challenge = transfer->challenge;
    return true;
}

static struct curl_slist *headers_of(HttpTransfer *transfer) {
    const HttpRequest *request = transfer->request;
    const char *upload_type = request->content_type ? request->content_type : "application/octet-stream";
    struct curl_slist *headers = sign_in(transfer);
    headers = add_header(headers, "Content-Type: ",
                         request->upload ? upload_type
                         : request->body ? "application/json"
                                         : "");
    headers = add_header(headers, "Idempotency-Key: ", transfer->idempotency_key);
    return add_header(headers, "", request->header);
}

static void set_method(CURL *curl, const HttpTransfer *transfer) {
    const HttpRequest *request = transfer->request;
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request->method);
    /* libcurl repeats any request by itself if a reused connection gives no answer. */
    curl_easy_setopt(curl, CURLOPT_FRESH_CONNECT, (long)(strcmp(request->method, "GET") != 0));
    if (request->upload) {
        curl_easy_setopt(curl, CURLOPT_UPLOAD, 1L);
        curl_easy_setopt(curl, CURLOPT_READFUNCTION, read_upload);
        curl_easy_setopt(curl, CURLOPT_READDATA, request->upload);
    } else if (strcmp(request->method, "GET") != 0) {
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, transfer->body ? transfer->body : "");
    } else {
        curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
        curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, (long)READ_SILENCE_MAX_S);
    }
}

static size_t read_header(char *line, size_t size, size_t count, void *data) {
    static const char preview[] = "Allot-Preview:";
    HttpTransfer *transfer = data;
    char **wanted = transfer->request->preview;
    if (wanted && count > strlen(preview) && g_ascii_strncasecmp(line, preview, strlen(preview)) == 0) {
        g_free(*wanted);
        *wanted = g_strchomp(g_strndup(line, count));
    }
    return munge_read_header(line, size, count, &transfer->challenge);
}

/* Returns whether to send it again with a MUNGE credential. */
static bool attempt(HttpTransfer *transfer) {
    CURL *curl = transfer->client->curl;
    g_autofree char *url = g_strconcat(client_url(transfer->client), transfer->request->target->str, NULL);
    struct curl_slist *headers = headers_of(transfer);
    g_string_truncate(transfer->reply, 0);
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, transfer);
    curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, read_header);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, transfer);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, transfer->failure);
    transport_set(curl, &transfer->client->settings, &transfer->stranger);
    set_method(curl, transfer);
    transfer->result = curl_easy_perform(curl);
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &transfer->status);
    if (transfer->result == CURLE_COULDNT_CONNECT && !transfer->refusal)
        transfer->refusal = g_steal_pointer(&transfer->stranger);
    g_clear_error(&transfer->stranger);
    bool is_challenged = take_challenge(transfer);
    curl_easy_reset(curl);
    curl_slist_free_all(headers);
    return is_challenged;
}

static bool answer_was_lost(const HttpTransfer *transfer) {
    CURLcode result = transfer->result;
    return result == CURLE_GOT_NOTHING || result == CURLE_SEND_ERROR || result == CURLE_RECV_ERROR ||
           result == CURLE_PARTIAL_FILE || transfer->status == 502 || transfer->status == 504;
}

static bool is_repeatable(const HttpTransfer *transfer) {
    const char *method = transfer->request->method;
    return !transfer->request->upload && !transfer->downloaded &&
           (transfer->idempotency_key || strcmp(method, "GET") == 0 || strcmp(method, "PUT") == 0);
}

/* Returns whether allotd may have received an attempt whose answer was lost. */
static bool send_with_retries(HttpTransfer *transfer) {
    bool lost = false;
    for (int tried = 0; tried < ATTEMPTS_MAX; tried++) {
        if (tried > 0)
            g_usleep((gulong)FIRST_PAUSE_MS * 1000 << tried);
        if (attempt(transfer))
            attempt(transfer);
        lost = lost || answer_was_lost(transfer);
        bool again = answer_was_lost(transfer) || transfer->status == 429 || transfer->status == 503 ||
                     (lost && transfer->result == CURLE_COULDNT_CONNECT);
        if (!again || transfer->refusal || !is_repeatable(transfer))
            break;
    }
    return lost;
}

static ErrorKind kind_of(long status) {
    static const struct {
        long status;
        ErrorKind kind;
    } kinds[] = {
        {401, ERROR_UNAUTHENTICATED},
        {403, ERROR_FORBIDDEN},
        {404, ERROR_NOT_FOUND},
        {409, ERROR_CONFLICT},
        {412, ERROR_STALE},
        {413, ERROR_TOO_LARGE},
        {429, ERROR_BUSY},
        {502, ERROR_UNAVAILABLE},
        {503, ERROR_UNAVAILABLE},
        {504, ERROR_UNAVAILABLE},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (kinds[i].status == status)
            return kinds[i].kind;
    return status / 100 == 4 ? ERROR_INVALID : ERROR_INTERNAL;
}

/* The cause of a refusal may be that the caller is signed in as someone else. */
static char *advice_on_sign_in(const Client *client, long status) {
    if (status == 401)
        return g_strdup("\nSet ALLOT_TOKEN, or token in ~/.config/allot/client.conf.");
    if ((status == 403 || status == 404) && *client->challenge.ledger)
        return g_strdup_printf("\nMUNGE signed you in as %s. To act as an admin, set ALLOT_TOKEN.",
                               g_get_user_name());
    return g_strdup("");
}

static json_t *read_reply(const HttpTransfer *transfer, GError **error) {
    const GString *text = transfer->reply;
    g_autoptr(json_t) reply =
        text->len || !transfer->request->download ? json_loadb(text->str, text->len, 0, NULL) : json_null();
    /* After lines of progress, only the last line can say that it failed. */
    const json_t *late_status = transfer->request->on_progress ? json_object_get(reply, "status") : NULL;
    long status = late_status ? (long)json_integer_value(late_status) : transfer->status;
    if (status / 100 == 2 && reply)
        return g_steal_pointer(&reply);
    const char *code = json_get_text(reply, "code"), *detail = json_get_text(reply, "detail");
    if (!code || !detail)
        return fail_null(error, status >= 500 ? kind_of(status) : ERROR_INTERNAL, "bad_reply",
                         "%s answered with status %ld, and does not seem to be allotd. Check ALLOT_URL",
                         client_url(transfer->client), status);
    if (status == 401 && !transfer->client->settings.token && !*transfer->challenge.ledger)
        detail = "you have no token, and sign-in by MUNGE is off in this allotd (its munge setting)";
    g_autofree char *advice = advice_on_sign_in(transfer->client, status);
    return fail_null(error, kind_of(status), g_intern_string(code), "%s%s", detail, advice);
}

static json_t *explain_failure(const HttpTransfer *transfer, bool lost, GError **error) {
    const HttpRequest *request = transfer->request;
    if (request->download && ferror(request->download))
        return fail_null(error, ERROR_INTERNAL, "output", "cannot write the output");
    if (request->upload && ferror(request->upload))
        return fail_null(error, ERROR_INVALID, "unreadable", "cannot read the file to its end");
    const char *advice = "Check that allotd is running, and that ALLOT_URL is its address.";
    if (lost && strcmp(request->method, "GET") != 0)
        advice = "The change may have been made. Check that before you repeat it.";
    else if (transfer->downloaded)
        advice = "The output is incomplete.";
    else if (transfer->result == CURLE_PEER_FAILED_VERIFICATION)
        advice = "Use the host name from allotd's certificate, and set ca_file in client.conf to the "
                 "certificate's authority.";
    else if (lost && g_str_has_prefix(client_url(transfer->client), "http://"))
        advice = "If allotd uses TLS, give its https:// address as ALLOT_URL, or as url in client.conf.";
    return fail_null(error, ERROR_UNAVAILABLE, "unreachable", "no answer from allotd at %s: %s\n%s",
                     client_url(transfer->client),
                     *transfer->failure ? transfer->failure : curl_easy_strerror(transfer->result), advice);
}

/* libcurl 8 closes the connection when a write is refused, and its owner can then not be verified. */
static void fetch_challenge(Client *client) {
    g_autoptr(GString) target = g_string_new("/v1/clusters");
    g_autoptr(GString) reply = g_string_new(NULL);
    HttpTransfer transfer = {.client = client, .request = &(HttpRequest){"GET", target}, .reply = reply};
    attempt(&transfer);
    g_clear_error(&transfer.refusal);
}

json_t *client_request(Client *client, const HttpRequest *request, GError **error) {
    if (!prepare(client, error))
        return NULL;
    if (!client->settings.token && !*client->challenge.ledger && strcmp(request->method, "GET") != 0 &&
        !request->upload)
        fetch_challenge(client);
    g_autofree char *body = request->body ? json_dumps(request->body, JSON_COMPACT) : NULL;
    g_autofree char *key =
        strcmp(request->method, "POST") == 0 && !request->upload ? g_uuid_string_random() : NULL;
    g_autoptr(GString) reply = g_string_new(NULL);
    HttpTransfer transfer = {
        .client = client, .request = request, .body = body, .idempotency_key = key, .reply = reply};
    bool lost = send_with_retries(&transfer);
    if (transfer.refusal) {
        g_propagate_error(error, transfer.refusal);
        return NULL;
    }
    if (transfer.result != CURLE_OK)
        return explain_failure(&transfer, lost, error);
    return read_reply(&transfer, error);
}

json_t *client_get(Client *client, const GString *target, GError **error) {
    return client_request(client, &(HttpRequest){"GET", target}, error);
}

bool client_download(Client *client, const GString *target, FILE *stream, GError **error) {
    g_autoptr(json_t) nothing =
        client_request(client, &(HttpRequest){"GET", target, .download = stream}, error);
    return nothing != NULL;
}

bool client_each(Client *client, const GString *target, int most, ItemVisitor visit, void *data, bool *more,
                 GError **error) {
    g_autofree char *cursor = NULL;
    int left = most > 0 ? most : G_MAXINT;
    do {
        g_autoptr(GString) page_target = g_string_new(target->str);
        target_add(page_target, "limit", amount_raw_text(MIN(left, PAGE_ITEMS)).s);
        target_add(page_target, "cursor", cursor);
        g_autoptr(json_t) page = client_get(client, page_target, error);
        if (!page)
            return false;
        json_t *items = json_object_get(page, "items");
        for (size_t i = 0; i < json_array_size(items); i++, left--)
            visit(json_array_get(items, i), data);
        g_free(cursor);
        cursor = g_strdup(json_get_text(page, "next"));
    } while (cursor && left > 0);
    if (more)
        *more = cursor != NULL;
    return true;
}

static void collect(json_t *item, void *items) {
    json_array_append(items, item);
}

json_t *client_get_all(Client *client, const GString *target, GError **error) {
    g_autoptr(json_t) items = json_array();
    return client_each(client, target, 0, collect, items, NULL, error) ? g_steal_pointer(&items) : NULL;
}
