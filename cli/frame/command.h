/* A command: its options, help, errors and exit status. A new one is a file in cli/ that defines a Command,
 * and a row in cli/commands.def. */
#pragma once

#include "cli/frame/client.h"
#include "lib/base/error.h"

#include <stdio.h>

typedef enum {
    STATUS_OK = 0,
    STATUS_PROBLEM = 1,     /* refused, not found, or done with findings */
    STATUS_BAD_INPUT = 2,   /* ERROR_INVALID */
    STATUS_UNAVAILABLE = 3, /* ERROR_UNAVAILABLE and ERROR_BUSY: worth trying again */
} ExitStatus;

/* One use of a command. */
typedef struct {
    char **arguments; /* what is left after the options; ends with NULL */
    int argument_count;
    gboolean json;
    gboolean csv;     /* only where the command `has_csv` */
    gboolean dry_run; /* this and the next only where the command `writes` */
    char *reason;
    Client *client;    /* reads its settings and connects on first use */
    ExitStatus status; /* a command may set it; else the error's kind decides */
} Call;

/* clang-format off */
#define OPTIONS(...) (const GOptionEntry[]){__VA_ARGS__, {0}}
#define TEXT_OPTION(name, letter, variable, help, value) \
    {name, letter, 0, G_OPTION_ARG_STRING, &(variable), help, value}
#define NUMBER_OPTION(name, letter, variable, help) \
    {name, letter, 0, G_OPTION_ARG_INT, &(variable), help, "N"}
#define FLAG_OPTION(name, letter, variable, help) \
    {name, letter, 0, G_OPTION_ARG_NONE, &(variable), help}
/* clang-format on */

typedef struct {
    const char *name;      /* one word or two: "tariff check" */
    const char *arguments; /* "ACCOUNT [JOB]" or "FILE...", from which their number follows; or NULL */
    const char *summary;   /* one line, with no full stop */
    const char *details;   /* more for --help, or NULL */
    const char *example;   /* one or more lines */
    const GOptionEntry *options;
    bool writes;  /* adds --dry-run and --reason: see write.h */
    bool has_csv; /* adds --csv: see list.h */
    bool (*run)(Call *call, GError **error);
} Command;

/* main() for a program with many commands. `commands` ends with NULL. */
int command_dispatch(const Command *const *commands, int argc, char **argv);

/* main() for a program that is one command, whose `name` is the program's. */
int command_main(const Command *command, int argc, char **argv);

/* The cluster that --cluster names, or else the only one that there is. */
char *cluster_choose(Call *call, const char *named, GError **error);

/* The same, but of several it takes the one called `likely`, which may be NULL. Not for a write, where a
 * wrong guess would charge the wrong cluster. */
char *cluster_guess(Call *call, const char *named, const char *likely, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

/* Opens a file that the command line names, for reading. "-" is standard input. */
FILE *file_open(const char *path, GError **error);
