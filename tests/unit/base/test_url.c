#include "lib/base/url.h"

#include <criterion/criterion.h>

Test(url, loopback_is_told_by_the_host_alone) {
    const char *const here[] = {"http://127.0.0.1:8620", "http://127.9.0.2/a", "http://[::1]:1",
                                "smtp://LocalHost", NULL};
    const char *const elsewhere[] = {"http://128.0.0.1",
                                     "http://[::2]",
                                     "http://127.0.0.1.example.org",
                                     "http://localhost@example.org",
                                     "localhost",
                                     NULL};
    for (const char *const *url = here; *url; url++)
        cr_expect(url_is_loopback(*url), "%s", *url);
    for (const char *const *url = elsewhere; *url; url++)
        cr_expect_not(url_is_loopback(*url), "%s", *url);
}
