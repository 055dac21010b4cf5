#include "daemon/settings.h"
#include "tests/fuzz/target.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    g_autofree char *text = text_of(bytes, size);
    /* Such a setting would have this read whatever file the fuzzer happens to spell. */
    if (strcasestr(text, "secret_file") || strcasestr(text, "password_file") || strcasestr(text, "service"))
        return 0;
    int fd = file_of("", bytes, size);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    g_autoptr(GError) error = NULL;
    g_autoptr(Settings) settings = settings_load(path, &error);
    g_assert(settings ? !error : strstr(error->message, path) != NULL);
    close(fd);
    return 0;
}
