/* The daemon's log, on standard error: one printable line for each message, whatever text it quotes. Under
 * systemd each line carries its priority; elsewhere, the time. Any thread may call these. */
#pragma once

#include <glib.h>
#include <syslog.h>

void log_line(int priority, const char *format, ...) G_GNUC_PRINTF(2, 3);

#define log_error(...) log_line(LOG_ERR, __VA_ARGS__)
#define log_warning(...) log_line(LOG_WARNING, __VA_ARGS__)
#define log_info(...) log_line(LOG_INFO, __VA_ARGS__)
