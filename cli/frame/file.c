#include "cli/frame/file.h"

#include <errno.h>
#include <unistd.h>

FILE *file_open(const char *path, GError **error) {
    bool is_standard_input = g_str_equal(path, "-");
    if (!is_standard_input && g_file_test(path, G_FILE_TEST_IS_DIR))
        return fail_null(error, ERROR_INVALID, "unreadable", "%s is a folder; name the files in it", path);
    FILE *file = is_standard_input ? fdopen(dup(STDIN_FILENO), "rb") : fopen(path, "rbe");
    return file
               ? file
               : fail_null(error, ERROR_INVALID, "unreadable", "cannot read %s: %s", path, g_strerror(errno));
}
