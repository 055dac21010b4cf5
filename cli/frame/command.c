#include "cli/frame/command.h"

#include "cli/frame/output.h"
#include "lib/base/text.h"

#include <errno.h>
#include <locale.h>
#include <string.h>
#include <unistd.h>

static ExitStatus status_of(const GError *error) {
    ErrorKind kind = error_kind(error);
    if (kind == ERROR_BUSY || kind == ERROR_UNAVAILABLE)
        return STATUS_UNAVAILABLE;
    return kind == ERROR_INVALID ? STATUS_BAD_INPUT : STATUS_PROBLEM;
}

static int print_version(void) {
    puts("allot " ALLOT_VERSION);
    return STATUS_OK;
}

static GOptionContext *context_new(const Command *command, const GOptionEntry *options) {
    GOptionContext *context = g_option_context_new(command->arguments);
    g_autofree char *summary =
        g_strconcat(command->summary, ".", command->details ? "\n\n" : NULL, command->details, NULL);
    g_autoptr(GString) example = g_string_new(command->example);
    g_string_prepend(example, "Example:\n");
    g_string_replace(example, "\n", "\n  ", 0);
    g_option_context_set_summary(context, summary);
    g_option_context_set_description(context, example->str);
    g_option_context_add_main_entries(context, options, NULL);
    return context;
}

static GArray *options_of(const Command *command, Call *call, gboolean *wants_version) {
    const GOptionEntry writing[] = {
        TEXT_OPTION("reason", 0, call->reason, "Why, for the journal", "TEXT"),
        FLAG_OPTION("dry-run", 0, call->dry_run, "Show the effect and change nothing"),
    };
    const GOptionEntry common[] = {
        FLAG_OPTION("json", 0, call->json, "Print JSON, for programs"),
        {"version", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, wants_version},
    };
    const GOptionEntry csv =
        FLAG_OPTION("csv", 0, call->csv, "Print the whole list as CSV, for spreadsheets");
    GArray *options = g_array_new(TRUE, TRUE, sizeof(GOptionEntry));
    for (const GOptionEntry *option = command->options; option && option->long_name; option++)
        g_array_append_vals(options, option, 1);
    if (command->has_csv)
        g_array_append_val(options, csv);
    if (command->writes)
        g_array_append_vals(options, writing, G_N_ELEMENTS(writing));
    return g_array_append_vals(options, common, G_N_ELEMENTS(common));
}

/* The known option that the first unknown one is most likely a typo of, or NULL. */
static const char *option_meant(const GOptionEntry *options, char **argv) {
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (; options->long_name; options++)
        g_ptr_array_add(names, (char *)options->long_name);
    g_ptr_array_add(names, NULL);
    for (; *argv; argv++) {
        if (!g_str_has_prefix(*argv, "--"))
            continue;
        g_autofree char *name = g_strndup(*argv + 2, strcspn(*argv + 2, "="));
        if (!g_strv_contains((const char **)names->pdata, name))
            return name_nearest(name, (const char **)names->pdata);
    }
    return NULL;
}

static const GOptionEntry *option_with_value(const GOptionEntry *options, const char *word) {
    for (; word[0] == '-' && options->long_name; options++)
        if (word[1] == '-' ? g_str_equal(word + 2, options->long_name)
                           : word[1] && word[1] == options->short_name)
            return options->arg_description ? options : NULL;
    return NULL;
}

/* A copy in which Slurm's way of writing "-N2", which GOption lacks, has become "--nodes=2". */
static char **expand_short_options(const GOptionEntry *options, char **given) {
    char **words = g_strdupv(given);
    for (char **word = words + 1; *word && !g_str_equal(*word, "--"); word++) {
        const GOptionEntry *option = option_with_value(options, *word);
        if (option && (*word)[1] != '-' && (*word)[2]) {
            g_autofree char *joined = *word;
            *word = g_strdup_printf("--%s=%s", option->long_name, joined + 2);
        } else if (option && word[1]) {
            word++;
        }
    }
    return words;
}

/* allotd names the field that it lacks, which here is an option. */
static void name_missing_option(const GOptionEntry *options, GError **error) {
    for (; error_is(*error, "missing_field") && options->long_name; options++) {
        g_autofree char *message = g_strconcat(options->long_name, " is required", NULL);
        if (g_str_equal((*error)->message, message)) {
            g_clear_error(error);
            error_set(error, ERROR_INVALID, "usage", "needs --%s %s (%s)", options->long_name,
                      options->arg_description, options->description);
        }
    }
}

/* A refused field is named first, as the API knows it: "group_by[0] must be..." is about --by. */
static void name_refused_option(const GOptionEntry *options, GError **error) {
    if (error_kind(*error) != ERROR_INVALID || error_is(*error, "usage"))
        return;
    const char *message = (*error)->message;
    g_autofree char *field = g_strndup(message, strcspn(message, " :["));
    const char *rest = message + strcspn(message, " :");
    if (!strchr(field, '_') && !g_str_has_prefix(rest, ":") && !g_str_has_prefix(rest, " must "))
        return;
    g_autofree char *spelled = g_strdelimit(g_strconcat("-", field, NULL), "_", '-');
    for (; options->long_name; options++) {
        g_autofree char *ending = g_strconcat("-", options->long_name, NULL);
        if (g_str_has_suffix(spelled, ending)) {
            char *renamed = g_strconcat("-", ending, rest, NULL);
            g_free((*error)->message);
            (*error)->message = renamed;
            return;
        }
    }
}

static bool parse_options(const Command *command, const GOptionEntry *options, char ***words,
                          GError **error) {
    g_autoptr(GOptionContext) context = context_new(command, options);
    const char *meant = option_meant(options, *words);
    g_autoptr(GError) cause = NULL;
    if (!g_option_context_parse_strv(context, words, &cause)) {
        if (meant)
            return fail(error, ERROR_INVALID, "usage", "%s; did you mean --%s?", cause->message, meant);
        return fail(error, ERROR_INVALID, "usage", "%s; see %s --help", cause->message, g_get_prgname());
    }
    /* GOption leaves "--" in place when an argument after it looks like an option. */
    for (char **word = *words; *word; word++)
        if (strcmp(*word, "--") == 0) {
            g_free(*word);
            memmove(word, word + 1, (g_strv_length(word + 1) + 1) * sizeof *word);
            break;
        }
    return true;
}

static bool take_arguments(const Command *command, Call *call, char **arguments, GError **error) {
    call->arguments = arguments;
    call->argument_count = (int)g_strv_length(arguments);
    const char *usage = command->arguments ? command->arguments : "";
    g_auto(GStrv) names = g_strsplit(usage, " ", 0);
    int least = 0, most = (int)g_strv_length(names);
    while (least < most && names[least][0] != '[')
        least++;
    if (call->argument_count > most && !g_str_has_suffix(usage, "..."))
        return fail(error, ERROR_INVALID, "usage", "unexpected argument \"%s\"; see %s --help",
                    arguments[most], g_get_prgname());
    if (call->argument_count < least)
        return fail(error, ERROR_INVALID, "usage", "needs %s. For example:\n%s", command->arguments,
                    command->example);
    return true;
}

static bool run_command(const Command *command, Call *call, char **arguments, GError **error) {
    if (!take_arguments(command, call, arguments, error) || !command->run(call, error))
        return false;
    if (fflush(stdout) != 0 || ferror(stdout))
        return fail(error, ERROR_INTERNAL, "output", "cannot write the output: %s", g_strerror(errno));
    return true;
}

static int execute(const Command *command, const char *program, char **words) {
    /* Names are UTF-8 whatever the caller's locale, and numbers keep their point. */
    (void)setlocale(LC_CTYPE, "C.UTF-8");
    g_set_prgname(program);
    g_autoptr(Client) client = client_new();
    Call call = {.client = client};
    gboolean wants_version = FALSE;
    g_autoptr(GArray) options = options_of(command, &call, &wants_version);
    const GOptionEntry *entries = &g_array_index(options, GOptionEntry, 0);
    g_auto(GStrv) left = expand_short_options(entries, words);
    g_autoptr(GError) error = NULL;
    bool ok = parse_options(command, entries, &left, &error);
    G_GNUC_UNUSED g_autofree char *reason = call.reason;
    if (ok && wants_version)
        return print_version();
    if (ok && run_command(command, &call, left + 1, &error))
        return (int)call.status;
    name_missing_option(entries, &error);
    name_refused_option(entries, &error);
    print_lines(stderr, "  ", "%s: %s", program, error->message);
    return (int)(call.status ? call.status : status_of(error));
}

int command_main(const Command *command, int argc, char **argv) {
    return argc > 0 ? execute(command, command->name, argv) : STATUS_BAD_INPUT;
}

/* Those whose name begins with `prefix`. Returns how many. */
static int list_commands(FILE *stream, const Command *const *commands, const char *prefix) {
    int count = 0;
    for (; *commands; commands++) {
        if (!g_str_has_prefix((*commands)->name, prefix))
            continue;
        if (count++ == 0)
            fputs("Usage: allot COMMAND [OPTION...]\n\n", stream);
        fprintf(stream, "  %-20s %s\n", (*commands)->name, (*commands)->summary);
    }
    if (count > 0)
        fputs("\nEvery command takes --json, and --help, which shows an example.\n"
              "ALLOT_URL and ALLOT_TOKEN, or ~/.config/allot/client.conf, say where allotd is and who you "
              "are.\n",
              stream);
    return count;
}

static const Command *find_command(const Command *const *commands, const char *name) {
    for (; *commands; commands++)
        if (strcmp((*commands)->name, name) == 0)
            return *commands;
    return NULL;
}

static int refuse_command(const Command *const *commands, const char *one_word, const char *two_words) {
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (; *commands; commands++)
        g_ptr_array_add(names, (char *)(*commands)->name);
    g_ptr_array_add(names, NULL);
    const char *meant = name_nearest(one_word, (const char **)names->pdata);
    if (!meant)
        meant = name_nearest(two_words, (const char **)names->pdata);
    if (meant)
        print_note("allot: there is no command \"%s\"; did you mean \"%s\"?", one_word, meant);
    else
        print_note("allot: there is no command \"%s\"; allot --help lists them", one_word);
    return STATUS_BAD_INPUT;
}

static bool asks_for_help(const char *word) {
    return word && g_strv_contains((const char *const[]){"--help", "-h", "help", NULL}, word);
}

int command_dispatch(const Command *const *commands, int argc, char **argv) {
    if (argc > 2 && g_str_equal(argv[1], "help")) {
        /* allot help grant is allot grant --help. */
        memmove(argv + 1, argv + 2, (size_t)(argc - 2) * sizeof *argv);
        argv[argc - 1] = (char *)"--help";
    }
    if (argc < 2 || asks_for_help(argv[1])) {
        list_commands(argc < 2 ? stderr : stdout, commands, "");
        return argc < 2 ? STATUS_BAD_INPUT : STATUS_OK;
    }
    if (strcmp(argv[1], "--version") == 0)
        return print_version();
    g_autofree char *plural = g_strconcat(argv[1], "s", NULL);
    if (argc == 3 && g_str_equal(argv[2], "list") && find_command(commands, plural)) {
        print_note("allot: there is no command \"%s list\"; did you mean \"%s\"?", argv[1], plural);
        return STATUS_BAD_INPUT;
    }
    g_autofree char *two_words = g_strconcat(argv[1], " ", argv[2], NULL);
    const Command *command = find_command(commands, two_words);
    char **last_word = command ? argv + 2 : argv + 1;
    if (!command)
        command = find_command(commands, argv[1]);
    if (command) {
        g_autofree char *program = g_strconcat("allot ", command->name, NULL);
        return execute(command, program, last_word);
    }
    g_autofree char *family = g_strconcat(argv[1], " ", NULL);
    if (list_commands(asks_for_help(argv[2]) ? stdout : stderr, commands, family) > 0)
        return asks_for_help(argv[2]) ? STATUS_OK : STATUS_BAD_INPUT;
    return refuse_command(commands, argv[1], two_words);
}

char *cluster_guess(Call *call, const char *named, const char *likely, GError **error) {
    if (named)
        return g_strdup(named);
    g_autoptr(GString) target = target_new("/v1/clusters");
    g_autoptr(GError) failure = NULL;
    g_autoptr(json_t) reply = client_get(call->client, target, &failure);
    if (failure && error_kind(failure) != ERROR_FORBIDDEN) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return NULL;
    }
    const json_t *clusters = json_object_get(reply, "items");
    for (size_t i = 0; i < json_array_size(clusters); i++) {
        const char *name = json_get_text(json_array_get(clusters, i), "cluster");
        if (json_array_size(clusters) == 1 || (likely && g_ascii_strcasecmp(name, likely) == 0))
            return g_strdup(name);
    }
    return fail_null(error, ERROR_INVALID, "missing_option", "name the cluster with --cluster");
}

char *cluster_choose(Call *call, const char *named, GError **error) {
    return cluster_guess(call, named, NULL, error);
}

FILE *file_open(const char *path, GError **error) {
    bool is_standard_input = g_str_equal(path, "-");
    if (!is_standard_input && g_file_test(path, G_FILE_TEST_IS_DIR))
        return fail_null(error, ERROR_INVALID, "unreadable", "%s is a folder; name the files in it", path);
    FILE *file = is_standard_input ? fdopen(dup(STDIN_FILENO), "rb") : fopen(path, "rbe");
    if (!file)
        return fail_null(error, ERROR_INVALID, "unreadable", "cannot read %s: %s", path, g_strerror(errno));
    return file;
}
