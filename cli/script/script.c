#include "cli/script/options.h"
#include "lib/records/input.h"

#include <inttypes.h>
#include <string.h>

enum {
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
} ScriptHeader;

JobScript *job_script_new(void) {
    JobScript *script = g_new0(JobScript, 1);
    script->component_count = 1;
    script->strings = g_string_chunk_new(256);
    script->notes = g_ptr_array_new_with_free_func(g_free);
    return script;
}

void job_script_free(JobScript *script) {
    if (!script)
        return;
    g_string_chunk_free(script->strings);
    g_ptr_array_unref(script->notes);
    g_free(script);
}

/* What follows the word, or NULL. */
static const char *after_word(const char *text, const char *word) {
    size_t length = strlen(word);
    return g_ascii_strncasecmp(text, word, length) == 0 && !g_ascii_isalnum(text[length]) ? text + length
                                                                                          : NULL;
}

static void take_line(JobScript *script, ScriptHeader *header, int64_t number, const char *text) {
    const char *start = text + strspn(text, " \t\r\v\f");
    const char *sbatch = after_word(start, "#SBATCH"), *pbs = after_word(start, "#PBS");
    /* qsub also skips a first line of ":". */
    if (*start && *start != '#' && !header->first_command && !(number == 1 && *start == ':'))
        header->first_command = number;
    if (!sbatch && !pbs)
        return;
    if (header->first_command) {
        script_note(script, "line %" PRId64 " has no effect: it follows the first command, on line %" PRId64,
                    number, header->first_command);
    } else if (sbatch ? !g_str_has_prefix(text, "#SBATCH") : !g_str_has_prefix(start, "#PBS")) {
        script_note(script, "line %" PRId64 " has no effect: it does not begin with exactly %s", number,
                    sbatch ? "#SBATCH" : "#PBS");
    } else {
        g_array_append_vals(
            header->directives,
            &(Directive){number, g_string_chunk_insert(script->strings, sbatch ? sbatch : pbs), pbs}, 1);
        header->bytes += strlen(text);
        header->has_pbs |= pbs != NULL;
        header->has_sbatch |= sbatch != NULL;
    }
}

/* qsub continues a directive that ends in a backslash on the next line. */
static void join_continued_lines(Input *input, GString *text) {
    bool is_pbs = g_str_has_prefix(text->str + strspn(text->str, " \t"), "#PBS");
    for (InputLine next; is_pbs && text->str[text->len - 1] == '\\' && input_line(input, &next);)
        g_string_append_len(g_string_truncate(text, text->len - 1), next.text.at, (gssize)next.text.length);
}

static bool read_header(JobScript *script, Input *input, ScriptHeader *header, int64_t *at, GError **error) {
    for (InputLine line; input_line(input, &line);) {
        *at = line.number;
        if (!header->first_command && !line_check_length(line, error))
            return false;
        if (!header->first_command && line.text.length && memchr(line.text.at, INPUT_NUL, line.text.length))
            return refuse_script(error, "this is not a text file: give a batch script, saved as UTF-8");
        g_autoptr(GString) text = g_string_new_len(line.text.at, (gssize)line.text.length);
        if (!header->first_command)
            join_continued_lines(input, text);
        take_line(script, header, line.number, text->str);
        if (header->directives->len > DIRECTIVES_MAX || header->bytes > DIRECTIVES_BYTES_MAX)
            return refuse_script(error, "a script has at most %d directives, of %d KiB in all",
                                 DIRECTIVES_MAX, DIRECTIVES_BYTES_MAX / 1024);
    }
    if (input_error(input))
        return refuse_script(error, "%s", input_error(input)->message);
    return input_bytes_read(input) > 0 || refuse_script(error, "the script is empty");
}

/* sbatch ends a line at any # outside quotes, and drops a last backslash. For qsub the # must begin a word.
 */
static char *without_comment(char *text, bool is_pbs) {
    char quote = '\0', *at = text;
    for (; *at && !(*at == '\\' && !at[1]); at++) {
        if (*at == '\\')
            at++;
        else if (quote ? *at == quote : *at == '"' || *at == '\'')
            quote = quote ? '\0' : *at;
        else if (!quote && *at == '#' && (!is_pbs || at == text || g_ascii_isspace(at[-1])))
            break;
    }
    *at = '\0';
    return g_strstrip(text);
}

static bool take_directive(JobScript *script, GHashTable *resources, const Directive *directive,
                           GError **error) {
    const char *text = without_comment(directive->text, directive->is_pbs);
    g_auto(GStrv) words = NULL;
    if (!*text)
        return true;
    if (!g_shell_parse_argv(text, NULL, &words, NULL))
        return refuse_script(error, "a quotation mark is not closed");
    if (directive->is_pbs)
        return qsub_take_words(script, resources, words, error);
    return sbatch_take_words(script, words, error);
}

static bool take_header(JobScript *script, const ScriptHeader *header, int64_t *at, GError **error) {
    g_autoptr(GHashTable) resources = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    if (header->has_sbatch && header->has_pbs)
        script_note(script, "the script is for Slurm, so its #PBS lines are left out");
    if (!header->has_sbatch && !header->has_pbs)
        script_note(script,
                    "the script asks for nothing: it has no #SBATCH or #PBS line before its first command");
    script->is_pbs = header->has_pbs && !header->has_sbatch;
    for (guint i = 0; i < header->directives->len; i++) {
        const Directive *directive = &g_array_index(header->directives, Directive, i);
        *at = directive->line;
        if (directive->is_pbs != header->has_sbatch && !take_directive(script, resources, directive, error))
            return false;
    }
    if (script->is_pbs)
        qsub_finish(script, resources);
    return true;
}

bool job_script_read(JobScript *script, int fd, const char *name, GError **error) {
    g_autoptr(GArray) directives = g_array_new(FALSE, FALSE, sizeof(Directive));
    ScriptHeader header = {directives};
    Input *input = input_new(fd, JOB_SCRIPT_BYTES_MAX);
    input_head(input);
    int64_t at = 1;
    bool is_read =
        read_header(script, input, &header, &at, error) && take_header(script, &header, &at, error);
    input_free(input);
    if (!is_read)
        g_prefix_error(error, "%s:%" PRId64 ": ", name, at);
    return is_read;
}

/* As in sbatch, a component inherits these options, and no others. */
JobRequest job_script_request(const JobScript *script, int index) {
    JobRequest request = script->components[index].request;
    if (index == 0)
        return request;
    JobRequest before = job_script_request(script, index - 1);
    request.account = request.account ? request.account : before.account;
    request.group = request.group ? request.group : before.group;
    request.qos = request.qos ? request.qos : before.qos;
    request.reservation = request.reservation ? request.reservation : before.reservation;
    request.excluded_nodes = request.excluded_nodes ? request.excluded_nodes : before.excluded_nodes;
    request.limit_s = request.limit_s ? request.limit_s : before.limit_s;
    if (!request.memory.kib && before.memory.per == MEMORY_PER_NODE)
        request.memory = before.memory;
    return request;
}
