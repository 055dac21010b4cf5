/* Reads an INI file into structs, as a table describes them. GKeyFile does not fit: it knows no line
 * numbers, keeps trailing comments and silently merges repeated keys. */
#pragma once

#include "lib/base/error.h"

#include <stddef.h>

typedef enum {
    SETTING_TEXT,    /* const char * */
    SETTING_NAME,    /* const char *, as name_check allows */
    SETTING_PATH,    /* const char *; a relative one starts from the file's folder */
    SETTING_ZONE,    /* const char * */
    SETTING_COMMAND, /* char **, split as a shell would; a relative program with a slash is such a path */
    SETTING_NUMBER,  /* int, from `least` through `most` */
    SETTING_DAY,     /* Day */
    SETTING_SWITCH,  /* bool */
    SETTING_CHOICE,  /* an enum: the place in `choices` */
} SettingType;

typedef struct {
    const char *key;
    size_t offset;
    SettingType type;
    const char *fallback; /* as it would be written in the file */
    int least, most;
    const char *const *choices;
} Setting;

/* The start of a row, for a key that is named like its field. */
#define SETTING(Struct, field) #field, offsetof(Struct, field)

typedef struct SectionKind SectionKind;

/* The first member of each section's struct. */
typedef struct {
    const SectionKind *kind;
    const char *name; /* what follows the kind in the heading, or NULL */
    const char *file;
    int line;
    GHashTable *lines; /* of the keys that the file sets */
} Section;

struct SectionKind {
    const char *kind;
    enum {
        SECTION_SINGLE, /* [allotd]: there is always exactly one, if only of defaults */
        SECTION_NAMED,  /* [cluster NAME] */
        SECTION_MAYBE_NAMED,
    } naming;
    size_t size;
    const Setting *settings; /* ends with a row of zeros */
    /* For what concerns several keys. May be NULL. */
    bool (*finish)(void *section, GError **error);
};

typedef struct SettingsFile SettingsFile;

/* `kinds` ends with a row of zeros. The result owns the sections and their values. */
SettingsFile *settings_file_parse(const char *path, const char *text, const SectionKind *kinds,
                                  GError **error);
SettingsFile *settings_file_load(const char *path, const SectionKind *kinds, GError **error);
void settings_file_free(SettingsFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SettingsFile, settings_file_free)

/* The sections of one kind, in the file's order. The file owns the array. */
GPtrArray *settings_file_sections(SettingsFile *file, const char *kind);

bool section_sets(const Section *section, const char *key);

/* Fails with the line of `key`, or that of the heading where `key` is NULL or not set. */
bool section_fail(const Section *section, const char *key, GError **error, const char *format, ...)
    G_GNUC_PRINTF(4, 5);
