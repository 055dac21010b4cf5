#include "api/frame/router.h"
#include "daemon/check.h"
#include "daemon/log.h"
#include "daemon/serve.h"
#include "daemon/startup.h"

#include <locale.h>

typedef struct {
    char *config;
    gboolean check, new_admin_token, routes, version;
} Options;

static bool read_options(Options *options, int count, char **arguments, GError **error) {
    const GOptionEntry entries[] = {
        {"config", 'c', 0, G_OPTION_ARG_FILENAME, &options->config,
         "The settings; without it, poll the cluster of the local slurm.conf", "FILE"},
        {"check", 0, 0, G_OPTION_ARG_NONE, &options->check,
         "Try the settings, the database and each cluster, change nothing, and exit"},
        {"new-admin-token", 0, 0, G_OPTION_ARG_NONE, &options->new_admin_token,
         "Print a new admin token, and exit"},
        {"routes", 0, 0, G_OPTION_ARG_NONE, &options->routes,
         "Print each route and who may call it, as JSON"},
        {"version", 0, 0, G_OPTION_ARG_NONE, &options->version, "Print the version"},
        {0},
    };
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_summary(context,
                                 "Charges a centre's finished jobs to its pools, and serves their balances.");
    g_option_context_set_description(context, "Example:\n  allotd --config /etc/allot/allotd.conf");
    g_option_context_add_main_entries(context, entries, NULL);
    /* Only for as long as --help may print, whose text is not ASCII. */
    (void)setlocale(LC_CTYPE, "C.UTF-8");
    bool is_parsed = g_option_context_parse(context, &count, &arguments, error);
    (void)setlocale(LC_CTYPE, "C");
    if (!is_parsed)
        return false;
    return count == 1 ||
           fail(error, ERROR_INVALID, "usage", "unexpected \"%s\": see allotd --help", arguments[1]);
}

static bool print(const char *text, GError **error) {
    return (puts(text) >= 0 && fflush(stdout) == 0) ||
           fail(error, ERROR_INTERNAL, "internal", "cannot write the output");
}

static bool run(const Options *options, GError **error) {
    if (options->version)
        return print("allotd " ALLOT_VERSION, error);
    if (options->routes) {
        g_autoptr(json_t) routes = router_describe();
        g_autofree char *text = json_dumps(routes, JSON_INDENT(2));
        return print(text, error);
    }
    g_autoptr(Settings) settings = settings_load(options->config, error);
    if (!settings)
        return false;
    if (options->check)
        return check_settings(settings, error);
    if (!options->new_admin_token)
        return serve(settings, error);
    g_autofree char *token = startup_new_admin_token(settings, error);
    return token && print(token, error);
}

int main(int count, char **arguments) {
    json_object_seed(0); /* before there are threads */
    Options options = {0};
    g_autoptr(GError) error = NULL;
    bool is_understood = read_options(&options, count, arguments, &error);
    bool is_done = is_understood && run(&options, &error);
    if (!is_done)
        log_error("%s", error->message);
    g_free(options.config);
    return is_done ? 0 : is_understood ? 1 : 2;
}
