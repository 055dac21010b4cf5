/* The server's certificate, which can be replaced while it runs. There is one for the process, since GnuTLS's
 * callback takes no context. */
#pragma once

#include "lib/base/error.h"

#include <gnutls/abstract.h>

/* Both are PEM files. After a failure, the certificate from before stays in use. */
bool tls_load(const char *certificate_file, const char *key_file, GError **error);

/* Once no connection is left. */
void tls_unload(void);

gnutls_certificate_retrieve_function2 tls_choose_certificate;
