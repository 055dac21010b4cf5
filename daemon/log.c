#include "daemon/log.h"

#include "lib/base/day.h"
#include "lib/base/text.h"

#include <stdio.h>

void log_line(int priority, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *line = text_printable(message);
    const char *label = priority <= LOG_ERR ? "error: " : priority == LOG_WARNING ? "warning: " : "";
    if (g_log_writer_is_journald(fileno(stderr)))
        fprintf(stderr, "<%d>%s\n", priority, line);
    else
        fprintf(stderr, "%s %s%s\n", instant_text(instant_now()).s, label, line);
}
