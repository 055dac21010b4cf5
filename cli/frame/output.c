#include "cli/frame/output.h"

#include "lib/base/text.h"

#include <string.h>
#include <unistd.h>

void print_lines(FILE *stream, const char *indent, const char *format, ...) {
    va_list values;
    va_start(values, format);
    g_autofree char *text = g_strdup_vprintf(format, values);
    va_end(values);
    if (stream != stdout)
        fflush(stdout);
    if (indent)
        g_strdelimit(text, "\t", ' ');
    for (char *line = text, *end; line; line = end) {
        if ((end = indent ? strchr(line, '\n') : NULL))
            *end++ = '\0';
        g_autofree char *printable = text_printable(line);
        fprintf(stream, "%s%s\n", line == text ? "" : indent, printable);
    }
}

void print_progress(const char *format, ...) {
    va_list values;
    va_start(values, format);
    g_autofree char *text = g_strdup_vprintf(format, values), *line = text_printable(text);
    va_end(values);
    if (isatty(STDERR_FILENO))
        fprintf(stderr, "\r%s\033[K", line);
}

int text_width(const char *text) {
    int width = 0;
    for (; text && *text; text = g_utf8_next_char(text)) {
        gunichar character = g_utf8_get_char(text);
        width += g_unichar_iswide(character) ? 2 : !g_unichar_iszerowidth(character);
    }
    return width;
}

void print_json(const json_t *value) {
    json_dumpf(value, stdout, JSON_OUTPUT_FLAGS | JSON_INDENT(2));
    putchar('\n');
}

void print_json_items(json_t *items) {
    g_autoptr(json_t) list = json_pack("{sO}", "items", items);
    print_json(list);
}
