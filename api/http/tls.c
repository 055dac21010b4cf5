#include "api/http/tls.h"

#include <pthread.h>

enum {
    CHAIN_MAX = 16
};

typedef struct Identity {
    gnutls_pcert_st chain[CHAIN_MAX];
    unsigned length;
    gnutls_privkey_t key;
    struct Identity *earlier; /* kept, because a handshake may still be using it */
} Identity;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Identity *current;

static void identity_free(Identity *identity) {
    for (unsigned i = 0; i < identity->length; i++)
        gnutls_pcert_deinit(&identity->chain[i]);
    gnutls_privkey_deinit(identity->key);
    g_free(identity);
}

/* Going through credentials has GnuTLS check that the key is the certificate's. */
static int import(Identity *identity, gnutls_certificate_credentials_t pair) {
    gnutls_x509_privkey_t key;
    int status = gnutls_certificate_get_x509_key(pair, 0, &key);
    if (status >= 0 && (status = gnutls_privkey_init(&identity->key)) >= 0)
        status = gnutls_privkey_import_x509(identity->key, key, GNUTLS_PRIVKEY_IMPORT_AUTO_RELEASE);
    gnutls_datum_t der;
    while (status >= 0 && identity->length < CHAIN_MAX &&
           gnutls_certificate_get_crt_raw(pair, 0, identity->length, &der) >= 0) {
        status =
            gnutls_pcert_import_x509_raw(&identity->chain[identity->length], &der, GNUTLS_X509_FMT_DER, 0);
        identity->length += status >= 0;
    }
    return status;
}

bool tls_load(const char *certificate_file, const char *key_file, GError **error) {
    Identity *identity = g_new0(Identity, 1);
    gnutls_certificate_credentials_t pair;
    int status = gnutls_certificate_allocate_credentials(&pair);
    if (status >= 0) {
        status = gnutls_certificate_set_x509_key_file(pair, certificate_file, key_file, GNUTLS_X509_FMT_PEM);
        status = status < 0 ? status : import(identity, pair);
        gnutls_certificate_free_credentials(pair);
    }
    if (status < 0) {
        identity_free(identity);
        return fail(error, ERROR_INVALID, "bad_certificate",
                    "cannot use the certificate %s with the key %s: %s", certificate_file, key_file,
                    status == GNUTLS_E_FILE_ERROR
                        ? "check that both exist, and that allotd's user may read them"
                        : gnutls_strerror(status));
    }
    pthread_mutex_lock(&lock);
    identity->earlier = current;
    current = identity;
    pthread_mutex_unlock(&lock);
    return true;
}

void tls_unload(void) {
    while (current) {
        Identity *earlier = current->earlier;
        identity_free(current);
        current = earlier;
    }
}

int tls_choose_certificate(G_GNUC_UNUSED gnutls_session_t session,
                           G_GNUC_UNUSED const gnutls_datum_t *issuers, G_GNUC_UNUSED int issuer_count,
                           G_GNUC_UNUSED const gnutls_pk_algorithm_t *algorithms,
                           G_GNUC_UNUSED int algorithm_count, gnutls_pcert_st **chain, unsigned *length,
                           gnutls_privkey_t *key) {
    pthread_mutex_lock(&lock);
    *chain = current->chain;
    *length = current->length;
    *key = current->key;
    pthread_mutex_unlock(&lock);
    return 0;
}
