#include "lib/base/settings_file.h"

#include "lib/base/day.h"
#include "lib/base/text.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

enum {
    FILE_BYTES_MAX = 1 << 20
};

struct SettingsFile {
    const SectionKind *kinds;
    const char *path, *folder;
    GPtrArray *sections;
    GPtrArray *blocks, *commands, *lists; /* what the sections point to */
};

#define refuse(error, ...) fail(error, ERROR_INVALID, "bad_setting", __VA_ARGS__)

static void *keep(GPtrArray *owner, void *pointer) {
    g_ptr_array_add(owner, pointer);
    return pointer;
}

static bool refuse_unknown(const char *what, const char *name, const char *const *known, GError **error) {
    const char *nearest = name_nearest(name, known);
    if (nearest)
        return refuse(error, "unknown %s \"%s\": did you mean %s?", what, name, nearest);
    g_autofree char *all = g_strjoinv(", ", (char **)known);
    return refuse(error, "unknown %s \"%s\": use one of %s", what, name, all);
}

static bool read_choice(const char *text, const char *const *choices, int *place, GError **error) {
    for (*place = 0; choices[*place]; ++*place)
        if (g_ascii_strcasecmp(text, choices[*place]) == 0)
            return true;
    return refuse_unknown("value", text, choices, error);
}

static bool read_switch(const char *text, bool *is_on, GError **error) {
    static const char *const words[] = {"off", "on", "no", "yes", "false", "true", NULL};
    int place;
    bool is_read = read_choice(text, words, &place, error);
    *is_on = place % 2;
    return is_read;
}

static bool read_number(const char *text, const Setting *setting, int *number, GError **error) {
    gint64 value;
    if (!g_ascii_string_to_signed(text, 10, setting->least, setting->most, &value, NULL))
        return refuse(error, "\"%s\" is not a whole number from %d to %d", text, setting->least,
                      setting->most);
    *number = (int)value;
    return true;
}

static bool read_command(SettingsFile *file, const char *text, char ***command, GError **error) {
    if (!g_shell_parse_argv(text, NULL, command, NULL))
        return refuse(error, "the command has a quote that is not closed");
    char **words = keep(file->commands, *command);
    if (strchr(words[0], '/')) {
        g_autofree char *program = words[0];
        words[0] = g_canonicalize_filename(program, file->folder);
    }
    return true;
}

static bool read_value(SettingsFile *file, const Setting *setting, const char *text, void *field,
                       GError **error) {
    switch (setting->type) {
    case SETTING_COMMAND:
        return read_command(file, text, field, error);
    case SETTING_NUMBER:
        return read_number(text, setting, field, error);
    case SETTING_DAY:
        return day_parse(text, field, error);
    case SETTING_SWITCH:
        return read_switch(text, field, error);
    case SETTING_CHOICE:
        return read_choice(text, setting->choices, field, error);
    case SETTING_PATH:
        *(char **)field = keep(file->blocks, g_canonicalize_filename(text, file->folder));
        return true;
    case SETTING_ZONE: {
        g_autoptr(GTimeZone) zone = zone_new(text, error);
        if (!zone)
            return false;
        break;
    }
    case SETTING_NAME:
        if (!name_check("the value", text, error))
            return false;
        break;
    default:
        break;
    }
    *(char **)field = keep(file->blocks, g_strdup(text));
    return true;
}

static void add_section(SettingsFile *file, const SectionKind *kind, const char *name, int line) {
    Section *section = keep(file->sections, g_malloc0(kind->size));
    *section = (Section){kind, keep(file->blocks, g_strdup(name)), file->path, line,
                         g_hash_table_new(g_str_hash, g_str_equal)};
    for (const Setting *setting = kind->settings; setting->key; setting++) {
        void *field = (char *)section + setting->offset;
        if (setting->fallback)
            read_value(file, setting, setting->fallback, field, NULL);
        else if (setting->type == SETTING_DAY)
            *(Day *)field = DAY_NONE;
    }
}

static const Section *find_section(const SettingsFile *file, const SectionKind *kind, const char *name) {
    for (guint i = 0; i < file->sections->len; i++) {
        const Section *section = file->sections->pdata[i];
        if (section->kind == kind && g_ascii_strcasecmp(section->name ? section->name : "", name) == 0)
            return section;
    }
    return NULL;
}

static bool open_section(SettingsFile *file, const SectionKind *kind, const char *name, int line,
                         GError **error) {
    if (*name && kind->naming == SECTION_SINGLE)
        return refuse(error, "[%s] takes no name", kind->kind);
    if (!*name && kind->naming == SECTION_NAMED)
        return refuse(error, "this section needs a name, as in [%s NAME]", kind->kind);
    if (*name && !name_check("the section's name", name, error))
        return false;
    const Section *earlier = find_section(file, kind, name);
    if (earlier)
        return refuse(error, "this section is already on line %d: merge the two sections", earlier->line);
    add_section(file, kind, *name ? name : NULL, line);
    return true;
}

/* Quotes around a whole value are a habit from other formats. */
static char *unquote(char *text) {
    size_t length = strlen(text);
    if (length < 2 || !strchr("\"'", *text) || strchr(text + 1, *text) != text + length - 1)
        return text;
    text[length - 1] = '\0';
    return text + 1;
}

static bool read_heading(SettingsFile *file, char *text, int line, GError **error) {
    if (!g_str_has_suffix(text, "]"))
        return refuse(error, "a section's heading must end with ]");
    text[strlen(text) - 1] = '\0';
    char *word = g_strstrip(text + 1), *name = word + strcspn(word, " \t");
    if (*name)
        *name++ = '\0';
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    for (const SectionKind *kind = file->kinds; kind->kind; kind++) {
        if (g_ascii_strcasecmp(word, kind->kind) == 0)
            return open_section(file, kind, unquote(g_strstrip(name)), line, error);
        g_ptr_array_add(known, (char *)kind->kind);
    }
    g_ptr_array_add(known, NULL);
    return refuse_unknown("section", word, (const char *const *)known->pdata, error);
}

static bool set(SettingsFile *file, Section *section, const Setting *setting, char *value, int line,
                GError **error) {
    int earlier = GPOINTER_TO_INT(g_hash_table_lookup(section->lines, setting->key));
    if (earlier)
        return refuse(error, "%s is already set on line %d", setting->key, earlier);
    g_hash_table_insert(section->lines, (char *)setting->key, GINT_TO_POINTER(line));
    if (!*value)
        return refuse(error, "%s has no value: give one, or remove the line", setting->key);
    if (read_value(file, setting, value, (char *)section + setting->offset, error))
        return true;
    g_prefix_error(error, "%s: ", setting->key);
    return false;
}

static bool read_assignment(SettingsFile *file, char *text, int line, GError **error) {
    char *equals = strchr(text, '=');
    if (!equals)
        return refuse(error, "expected \"key = value\" or a [section]");
    if (file->sections->len == 0)
        return refuse(error, "a setting must follow a heading such as [%s]", file->kinds->kind);
    *equals = '\0';
    const char *key = g_strstrip(text);
    Section *section = file->sections->pdata[file->sections->len - 1];
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    for (const Setting *setting = section->kind->settings; setting->key; setting++) {
        if (g_ascii_strcasecmp(key, setting->key) == 0)
            return set(file, section, setting, unquote(g_strstrip(equals + 1)), line, error);
        g_ptr_array_add(known, (char *)setting->key);
    }
    g_ptr_array_add(known, NULL);
    g_autofree char *what = g_strdup_printf("[%s] setting", section->kind->kind);
    return refuse_unknown(what, key, (const char *const *)known->pdata, error);
}

/* A comment begins a line, or follows a space outside quotes. */
static void cut_comment(char *text) {
    char quote = '\0';
    for (char *at = text; *at; at++) {
        if (quote ? *at == quote : strchr("\"'", *at) && strchr(at + 1, *at)) {
            quote = quote ? '\0' : *at;
        } else if (!quote && strchr("#;", *at) && (at == text || g_ascii_isspace(at[-1]))) {
            *at = '\0';
            return;
        }
    }
}

static bool read_line(SettingsFile *file, char *text, int line, GError **error) {
    /* Text copied from a web page has non-breaking spaces. */
    for (char *space = text; (space = strstr(space, "\u00A0"));)
        space[0] = space[1] = ' ';
    cut_comment(text);
    if (!*g_strstrip(text))
        return true;
    if (!g_utf8_validate(text, -1, NULL))
        return refuse(error, "this line is not UTF-8: save the file as UTF-8");
    if (*text == '[')
        return read_heading(file, text, line, error);
    return read_assignment(file, text, line, error);
}

static bool finish(SettingsFile *file, GError **error) {
    if (file->sections->len == 0)
        return refuse(error, "%s: it has no section. Begin it with [%s]", file->path, file->kinds->kind);
    for (const SectionKind *kind = file->kinds; kind->kind; kind++)
        if (kind->naming == SECTION_SINGLE && !find_section(file, kind, ""))
            add_section(file, kind, NULL, 1);
    for (guint i = 0; i < file->sections->len; i++) {
        Section *section = file->sections->pdata[i];
        if (section->kind->finish && !section->kind->finish(section, error))
            return false;
    }
    return true;
}

static void free_section(void *pointer) {
    g_hash_table_unref(((Section *)pointer)->lines);
    g_free(pointer);
}

SettingsFile *settings_file_parse(const char *path, const char *text, const SectionKind *kinds,
                                  GError **error) {
    g_autoptr(SettingsFile) file = g_new(SettingsFile, 1);
    *file = (SettingsFile){.kinds = kinds,
                           .sections = g_ptr_array_new_with_free_func(free_section),
                           .blocks = g_ptr_array_new_with_free_func(g_free),
                           .commands = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev),
                           .lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref)};
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    file->path = keep(file->blocks, g_strdup(path));
    file->folder = keep(file->blocks, g_path_get_dirname(absolute));
    g_auto(GStrv) lines = g_regex_split_simple("\r\n|[\r\n]", text_after_bom(text), G_REGEX_RAW, 0);
    for (int i = 0; lines[i]; i++) {
        if (!read_line(file, lines[i], i + 1, error)) {
            g_prefix_error(error, "%s:%d: ", path, i + 1);
            return NULL;
        }
    }
    return finish(file, error) ? g_steal_pointer(&file) : NULL;
}

SettingsFile *settings_file_load(const char *path, const SectionKind *kinds, GError **error) {
    g_autofree char *text = g_malloc0(FILE_BYTES_MAX + 2);
    FILE *stream = fopen(path, "re");
    size_t length = stream ? fread(text, 1, FILE_BYTES_MAX + 1, stream) : 0;
    const char *problem = !stream || ferror(stream) ? g_strerror(errno)
                          : length > FILE_BYTES_MAX ? "it is larger than 1 MiB"
                          : strlen(text) < length   ? "it is UTF-16, or not text: save it as UTF-8"
                                                    : NULL;
    if (stream)
        fclose(stream);
    if (problem)
        return fail_null(error, ERROR_INVALID, "bad_setting", "cannot read %s: %s", path, problem);
    return settings_file_parse(path, text, kinds, error);
}

void settings_file_free(SettingsFile *file) {
    if (!file)
        return;
    g_ptr_array_unref(file->sections);
    g_ptr_array_unref(file->blocks);
    g_ptr_array_unref(file->commands);
    g_ptr_array_unref(file->lists);
    g_free(file);
}

GPtrArray *settings_file_sections(SettingsFile *file, const char *kind) {
    GPtrArray *found = keep(file->lists, g_ptr_array_new());
    for (guint i = 0; i < file->sections->len; i++)
        if (g_str_equal(((Section *)file->sections->pdata[i])->kind->kind, kind))
            g_ptr_array_add(found, file->sections->pdata[i]);
    return found;
}

bool section_sets(const Section *section, const char *key) {
    return g_hash_table_contains(section->lines, key);
}

bool section_fail(const Section *section, const char *key, GError **error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    int line = key ? GPOINTER_TO_INT(g_hash_table_lookup(section->lines, key)) : 0;
    return refuse(error, "%s:%d: %s", section->file, line ? line : section->line, message);
}
