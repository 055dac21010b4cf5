#include "cli/frame/munge.h"

#include "cli/frame/peer.h"
#include "lib/base/json.h"
#include "lib/base/slurm_conf.h"

#include <munge.h>
#include <stdlib.h>
#include <string.h>

size_t munge_read_header(char *line, size_t size, size_t count, void *data) {
    MungeChallenge *challenge = data;
    if (g_ascii_strncasecmp(line, "WWW-Authenticate:", MIN(count, strlen("WWW-Authenticate:"))) != 0)
        return size * count;
    g_autoptr(GRegex) regex = g_regex_new("Munge ledger=(\\w{1,64}), uid=(\\d{1,10})", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (g_regex_match_full(regex, line, (gssize)count, 0, 0, &match, NULL)) {
        g_autofree char *ledger = g_match_info_fetch(match, 1), *uid = g_match_info_fetch(match, 2);
        g_strlcpy(challenge->ledger, ledger, sizeof challenge->ledger);
        challenge->uid = (unsigned)g_ascii_strtoull(uid, NULL, 10);
    }
    return size * count;
}

/* Could another listener name Slurm's uid, or the true allotd's,
 * it would get credentials with which to act as whoever called. */
bool munge_check_challenger(CURL *curl, const ClientSettings *settings, const MungeChallenge *challenge,
                            GError **error) {
    curl_socket_t connection = CURL_SOCKET_BAD;
    curl_easy_getinfo(curl, CURLINFO_ACTIVESOCKET, &connection);
    if (g_str_has_prefix(settings->url, "https://") || peer_owner(connection) == challenge->uid)
        return true;
    return fail(
        error, ERROR_UNAUTHENTICATED, "unproven_daemon",
        "nothing proves that %s is allotd, so it gets no MUNGE credential: use an https:// address, or set "
        "ALLOT_TOKEN",
        settings->url);
}

static char *encode(munge_ctx_t context, const char *socket, uid_t reader, const char *payload,
                    GError **error) {
    char *credential = NULL;
    if ((socket && munge_ctx_set(context, MUNGE_OPT_SOCKET, socket) != EMUNGE_SUCCESS) ||
        munge_ctx_set(context, MUNGE_OPT_UID_RESTRICTION, reader) != EMUNGE_SUCCESS ||
        munge_encode(&credential, context, payload, (int)strlen(payload)) != EMUNGE_SUCCESS)
        return fail_null(
            error, ERROR_UNAUTHENTICATED, "no_munge",
            "MUNGE cannot say who you are here: %s\nRun this on one of the cluster's hosts, or set "
            "ALLOT_TOKEN.",
            munge_ctx_strerror(context));
    return credential;
}

char *munge_credential(const ClientSettings *settings, const MungeChallenge *challenge, const char *method,
                       const char *target, const char *body, GError **error) {
    g_autofree char *nonce = g_uuid_string_random();
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, body ? body : "", -1);
    g_autoptr(json_t) purpose = json_pack("{ss ss ss ss ss}", "ledger", challenge->ledger, "method", method,
                                          "target", target, "body_sha256", digest, "nonce", nonce);
    g_autofree char *payload = json_dumps(purpose, JSON_COMPACT);
    g_autofree char *slurm_socket =
        settings->munge_socket ? NULL : slurm_conf_munge_socket(slurm_conf_path());
    munge_ctx_t context = munge_ctx_create();
    char *credential = encode(context, settings->munge_socket ? settings->munge_socket : slurm_socket,
                              challenge->uid, payload, error);
    munge_ctx_destroy(context);
    return credential;
}
