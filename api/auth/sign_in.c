#include "api/auth/sign_in.h"

#include "api/auth/browser.h"
#include "api/auth/munge.h"
#include "lib/ledger/tokens.h"

#include <string.h>

const char *sign_in_authorization(const Request *request, const char *scheme) {
    const char *header = request_header(request, "authorization");
    size_t length = strlen(scheme);
    if (!header || g_ascii_strncasecmp(header, scheme, length) != 0 || header[length] != ' ')
        return NULL;
    return header + length + strspn(header + length, " ");
}

static bool by_bearer_token(Request *request, Credential *credential, G_GNUC_UNUSED GError **error) {
    const char *token = sign_in_authorization(request, "Bearer");
    if (token)
        credential->token_digest = request_keep(request, token_digest(token), g_free);
    return true;
}

static SignIn *const ways[] = {
    by_bearer_token,
    sign_in_by_munge,
    sign_in_by_cookie,
    sign_in_by_proxy,
};

bool sign_in(Request *request, Credential *credential, GError **error) {
    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
        if (!ways[i](request, credential, error))
            return false;
        if (credential->token_digest || credential->user)
            return true;
    }
    return fail(error, ERROR_UNAUTHENTICATED, "unauthenticated",
                "send a token, as \"Authorization: Bearer TOKEN\"");
}
