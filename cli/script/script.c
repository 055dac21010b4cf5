#include "cli/script/options.h"
#include "lib/records/input.h"

#include <inttypes.h>
#include <string.h>

enum {
    ASSUMED_MAX = 50,
    DIRECTIVES_MAX = 1000,
    DIRECTIVES_BYTES_MAX = 256 * 1024,
};

typedef struct {
    int64_t line;
    char *text; /* after the #SBATCH or #PBS */
    bool is_pbs;
} Directive;

typedef struct {
    GArray *directives;
    size_t bytes;
    int64_t first_command;
    bool has_sbatch, has_pbs;
} Header;

JobScript *job_script_new(void) {
    JobScript script = {.strings = g_string_chunk_new(256),
                        .assumed = g_ptr_array_new_with_free_func(g_free)};
    return g_memdup2(&script, sizeof script);
}

void job_script_free(JobScript *script) {
    if (!script)
        return;
    g_string_chunk_free(script->strings);
    g_ptr_array_unref(script->assumed);
    g_free(script);
}

void script_assume(JobScript *script, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *sentence = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    /* A script of many idle lines must not crowd out what is assumed of the job itself. */
    bool has_room = !script->is_reading || script->assumed->len < ASSUMED_MAX;
    if (has_room && !g_ptr_array_find_with_equal_func(script->assumed, sentence, g_str_equal, NULL))
        g_ptr_array_add(script->assumed, g_steal_pointer(&sentence));
}

void script_set(JobScript *script, Option option, const char *text, int64_t number) {
    script->of[option] =
        (OptionValue){g_string_chunk_insert(script->strings, text), number, !script->is_reading};
}

/* What follows the word, or NULL. */
static const char *after_word(const char *text, const char *word) {
    size_t length = strlen(word);
    return g_ascii_strncasecmp(text, word, length) == 0 && !g_ascii_isalnum(text[length]) ? text + length
                                                                                          : NULL;
}

static void take_line(JobScript *script, Header *header, Line line) {
    g_autofree char *text = g_strndup(line.text.at, line.text.length);
    const char *start = text ? text + strspn(text, " \t\r\v\f") : "";
    const char *sbatch = after_word(start, "#SBATCH"), *pbs = after_word(start, "#PBS");
    /* qsub also passes over a first line of ":". */
    if (*start && *start != '#' && !header->first_command && !(line.number == 1 && *start == ':'))
        header->first_command = line.number;
    if (!sbatch && !pbs)
        return;
    if (header->first_command) {
        script_assume(script,
                      "line %" PRId64 " has no effect: it follows the first command, on line %" PRId64,
                      line.number, header->first_command);
    } else if (sbatch ? !g_str_has_prefix(text, "#SBATCH") : !g_str_has_prefix(start, "#PBS")) {
        script_assume(script, "line %" PRId64 " has no effect: it does not begin with exactly %s",
                      line.number, sbatch ? "#SBATCH" : "#PBS");
    } else {
        g_array_append_vals(header->directives,
                            &(Directive){line.number, g_strdup(sbatch ? sbatch : pbs), pbs}, 1);
        header->bytes += line.text.length;
        header->has_pbs |= pbs != NULL;
        header->has_sbatch |= sbatch != NULL;
    }
}

static bool read_header(JobScript *script, Input *input, Header *header, int64_t *at, GError **error) {
    for (Line line; input_line(input, &line);) {
        *at = line.number;
        if (!header->first_command && !line_check_length(line, error))
            return false;
        if (!header->first_command && line.text.length && memchr(line.text.at, INPUT_NUL, line.text.length))
            return refuse_script(error, "this is not a text file: give a batch script, saved as UTF-8");
        take_line(script, header, line);
        if (header->directives->len > DIRECTIVES_MAX || header->bytes > DIRECTIVES_BYTES_MAX)
            return refuse_script(error, "a script has at most %d directives, of %d KiB in all",
                                 DIRECTIVES_MAX, DIRECTIVES_BYTES_MAX / 1024);
    }
    if (input_error(input))
        return refuse_script(error, "%s", input_error(input)->message);
    return input_bytes_read(input) > 0 || refuse_script(error, "the script is empty");
}

static bool take_directive(JobScript *script, GHashTable *resources, const Directive *directive,
                           GError **error) {
    const char *text = g_strstrip(directive->text);
    g_auto(GStrv) words = NULL;
    if (!*text || *text == '#')
        return true;
    /* GLib knows a comment only after a space. */
    if (!g_shell_parse_argv(g_strdelimit(directive->text, "\t", ' '), NULL, &words, NULL))
        return refuse_script(error, "a quotation mark is not closed, or the line ends in a backslash");
    return directive->is_pbs ? qsub_take_words(script, resources, words, error)
                             : sbatch_take_words(script, words, error);
}

static bool take_header(JobScript *script, const Header *header, int64_t *at, GError **error) {
    g_autoptr(GHashTable) resources = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    if (header->has_sbatch && header->has_pbs)
        script_assume(script, "the script is for Slurm, so its #PBS lines are left out");
    if (!header->has_sbatch && !header->has_pbs)
        script_assume(script,
                      "the script asks for nothing: it has no #SBATCH or #PBS line before its first command");
    for (guint i = 0; i < header->directives->len; i++) {
        const Directive *directive = &g_array_index(header->directives, Directive, i);
        *at = directive->line;
        if (directive->is_pbs != header->has_sbatch && !take_directive(script, resources, directive, error))
            return false;
    }
    return qsub_finish(script, resources, error);
}

static void directive_clear(void *directive) {
    g_free(((Directive *)directive)->text);
}

bool job_script_read(JobScript *script, int fd, const char *name, GError **error) {
    g_autoptr(GArray) directives = g_array_new(FALSE, FALSE, sizeof(Directive));
    g_array_set_clear_func(directives, directive_clear);
    Header header = {directives};
    Input *input = input_new(fd, JOB_SCRIPT_BYTES_MAX);
    input_head(input);
    int64_t at = 1;
    script->is_reading = true;
    bool is_read =
        read_header(script, input, &header, &at, error) && take_header(script, &header, &at, error);
    script->is_reading = false;
    input_free(input);
    if (!is_read)
        g_prefix_error(error, "%s:%" PRId64 ": ", name, at);
    return is_read;
}

const char *job_script_cluster(const JobScript *script) {
    return script->of[OPTION_CLUSTER].text;
}

const char *job_script_partition(const JobScript *script) {
    return script->of[OPTION_PARTITION].text;
}
