#include "cli/efficiency.h"
#include "cli/frame/command.h"
#include "cli/jobs.h"

/* A larger job gets a table of its parts. */
enum {
    RUNS_EXPLAINED_MAX = 10
};

static char *cluster;

static char *allocation(const json_t *run) {
    static const struct {
        const char *key, *one, *many;
    } parts[] = {{"nodes", "node", "nodes"},
                 {"cpus", "CPU", "CPUs"},
                 {"mem_gib", "GiB", "GiB"},
                 {"gpus", "GPU", "GPUs"}};
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        g_autofree char *count = cell_at(run, parts[i].key, CELL_EXACT);
        if (count && !g_str_equal(count, "0"))
            g_string_append_printf(text, "%s%s %s", text->len ? ", " : "", count,
                                   g_str_equal(count, "1") ? parts[i].one : parts[i].many);
    }
    const char *others = json_get_text(run, "tres");
    if (others && *others)
        g_string_append_printf(text, " (%s)", others);
    return g_string_free(text, FALSE);
}

static const Column facts[] = {
    {"  Name", "name", .optional = true},
    {"  User", "user", .optional = true},
    {"  Account", "account"},
    {"  Partition", "partition", .optional = true},
    {"  QOS", "qos", .optional = true},
    {"  Allocated", .optional = true, .format = allocation},
    {"  Started", "start", CELL_INSTANT},
    {"  Ended", "end", CELL_INSTANT},
    {"  State", "state", .optional = true},
    {"  Billed time", "explanation.billed_seconds", CELL_DURATION, .optional = true},
    {0},
};

static void print_rule(const json_t *rule, const char *text_key) {
    putchar('\n');
    print_lines(stdout, "    ", "  Tariff line %lld: %s", json_get_integer(rule, "line"),
                json_get_text(rule, text_key));
}

static void print_arithmetic(const json_t *charge) {
    print_rule(charge, "rule");
    const char *name;
    json_t *value, *steps = json_object_get(charge, "steps");
    json_object_foreach (json_object_get(charge, "values"), name, value) {
        if (!json_object_get(steps, name))
            print_lines(stdout, "      ", "    %s = %s", name, json_string_value(value));
    }
    json_object_foreach (steps, name, value)
        print_lines(stdout, "      ", "    %s = %s", name, json_string_value(value));
    print_line("    %s = %s %s", json_get_text(charge, "resource"), json_get_text(charge, "arithmetic"),
               json_get_text(charge, "unit"));
}

static void print_explanation(const json_t *explanation) {
    const json_t *free_rule = json_object_get(explanation, "free"),
                 *charges = json_object_get(explanation, "charges");
    const char *omitted = json_get_text(explanation, "omitted");
    if (omitted)
        print_line("  %s", omitted);
    const char *reservation = json_get_text(explanation, "paid_by_reservation");
    if (reservation)
        print_line("  The reservation %s pays for it.", *reservation ? reservation : "that it ran in");
    if (json_is_object(free_rule))
        print_rule(free_rule, "text");
    for (size_t i = 0; i < json_array_size(charges); i++)
        print_arithmetic(json_array_get(charges, i));
}

static void print_charges(const json_t *run) {
    const json_t *charges = json_object_get(run, "charges");
    if (json_array_size(charges) == 0)
        print_line("  It cost nothing.");
    for (size_t i = 0; i < json_array_size(charges); i++) {
        const json_t *charge = json_array_get(charges, i);
        g_autofree char *amount = cell_at(charge, "amount", CELL_EXACT);
        g_autofree char *refunded = cell_at(charge, "refunded", CELL_EXACT);
        print_line("  Charged %s %s to %s.", amount, json_get_text(charge, "resource"),
                   json_get_text(run, "account"));
        if (amount_at(charge, "refunded") != 0)
            print_line("  Of that, %s was refunded.", refunded);
    }
}

static char *version_text(const json_t *version) {
    g_autofree char *charges = amounts_words(json_object_get(version, "charges"));
    if (!charges)
        return g_strdup("no charge");
    GString *text = g_string_new(charges);
    const char *account = json_get_text(version, "account");
    g_string_append_printf(text, " to %s", account ? account : "another account");
    if (amount_at(version, "refund_share") != 0)
        g_string_append_printf(text, ", %s%% refunded",
                               amount_text(100 * amount_at(version, "refund_share")).s);
    return g_string_free(text, FALSE);
}

/* The arithmetic after a step is that before the next, or the present one. */
static void print_step(const json_t *step) {
    g_autofree char *at = cell_at(step, "at", CELL_INSTANT);
    g_autofree char *entry = cell_at(step, "entry", CELL_TEXT);
    g_autofree char *undoes = cell_at(step, "undoes", CELL_TEXT);
    g_autofree char *before = version_text(json_object_get(step, "before"));
    g_autofree char *after = version_text(json_object_get(step, "after"));
    const char *reason = json_get_text(step, "reason");
    putchar('\n');
    print_line("  %s, entry %s, %s%s%s: %s", at, entry, json_get_text(step, "kind"),
               undoes ? " of entry " : "", undoes ? undoes : "", reason ? reason : "no reason given");
    print_line("    Before: %s", before);
    print_line("    After:  %s", after);
    const json_t *explanation = json_at(step, "before.explanation");
    if (!explanation)
        return;
    const char *hold_reason = json_get_text(explanation, "hold_reason");
    print_line("    Until then%s%s", hold_reason ? " it was held: " : ":", hold_reason ? hold_reason : "");
    print_explanation(explanation);
}

static void print_history(const json_t *steps) {
    if (json_array_size(steps) > 0)
        puts("\nWhat has been done to it:");
    for (size_t i = 0; i < json_array_size(steps); i++)
        print_step(json_array_get(steps, i));
}

static void print_run(const json_t *run, size_t number, size_t count) {
    g_autofree char *which = count > 1 ? g_strdup_printf(", run %zu of %zu", number, count) : g_strdup("");
    if (number > 1)
        putchar('\n');
    print_line("Job %s on %s%s", json_get_text(run, "job"), json_get_text(run, "cluster"), which);
    table_print_fields(facts, run);
    if (json_get_text(run, "hold")) {
        putchar('\n');
        print_line("  Held, so not charged yet: %s", json_get_text(run, "hold_reason"));
        print_line("  For an admin: %s", json_get_text(run, "remedy"));
        return;
    }
    print_explanation(json_object_get(run, "explanation"));
    putchar('\n');
    print_charges(run);
    print_run_efficiency(run);
}

static GString *job_target(const char *path, const char *job, const char *on_cluster) {
    GString *target = g_string_new(path);
    target_add(target, "job", job);
    target_add(target, "cluster", on_cluster);
    return target;
}

static json_t *get_parts(Client *client, const char *path, const char *job, GError **error) {
    g_autoptr(GString) target = job_target(path, job, cluster);
    return client_get_all(client, target, error);
}

static bool print_total(Client *client, const char *path, const char *job, const json_t *parts,
                        void (*print)(const json_t *), GError **error) {
    g_autoptr(GString) target = job_target(path, job, json_get_text(json_array_get(parts, 0), "cluster"));
    g_autoptr(json_t) total = client_get(client, target, error);
    if (!total)
        return false;
    putchar('\n');
    print(total);
    return true;
}

/* Earliest first. */
static json_t *explained_runs(Client *client, const json_t *latest_first, GError **error) {
    g_autoptr(json_t) runs = json_array();
    for (size_t i = json_array_size(latest_first); i-- > 0;) {
        g_autoptr(GString) one =
            target_new("/v1/runs/%s", json_get_text(json_array_get(latest_first, i), "id"));
        json_t *explained = client_get(client, one, error);
        if (!explained)
            return NULL;
        json_array_append_new(runs, explained);
    }
    return g_steal_pointer(&runs);
}

static bool has_several_ids(const json_t *runs) {
    const json_t *first = json_object_get(json_array_get(runs, 0), "job");
    for (size_t i = 1; i < json_array_size(runs); i++)
        if (!json_equal(first, json_object_get(json_array_get(runs, i), "job")))
            return true;
    return false;
}

static bool print_finished(Client *client, const char *job, const json_t *listed, GError **error) {
    size_t count = json_array_size(listed);
    const json_t *latest = json_array_get(listed, 0);
    if (count > RUNS_EXPLAINED_MAX && has_several_ids(listed)) {
        table_print(run_columns, listed);
        putchar('\n');
        print_line("For one part's arithmetic: allot explain %s", json_get_text(latest, "job"));
    } else {
        g_autoptr(json_t) runs = explained_runs(client, listed, error);
        if (!runs)
            return false;
        for (size_t i = 0; i < count; i++) {
            print_run(json_array_get(runs, i), i + 1, count);
            print_history(json_object_get(json_array_get(runs, i), "history"));
        }
    }
    bool is_refunded = amount_at(json_array_get(json_object_get(latest, "charges"), 0), "refunded") != 0;
    if (count == 1 && !is_refunded)
        return true;
    return print_total(client, "/v1/runs/total", job, listed, print_run_total, error);
}

static json_t *parts_on(const json_t *parts, const char *name) {
    json_t *own = json_array();
    for (size_t i = 0; i < json_array_size(parts); i++)
        if (g_str_equal(json_get_text(json_array_get(parts, i), "cluster"), name))
            json_array_append(own, json_array_get(parts, i));
    return own;
}

static bool print_job(Client *client, const char *job, const json_t *runs, const json_t *open,
                      GError **error) {
    if (json_array_size(runs) > 0 && !print_finished(client, job, runs, error))
        return false;
    if (json_array_size(open) == 0)
        return true;
    if (json_array_size(runs) > 0)
        putchar('\n');
    print_line("Job %s has not finished. Each run is charged when it ends.", job);
    table_print(open_job_columns, open);
    return print_total(client, "/v1/open-jobs/total", job, open, print_open_total, error);
}

/* The same id on another cluster is another job, with a total of its own. */
static bool print_each_cluster(Client *client, const char *job, json_t *runs, json_t *open, GError **error) {
    g_autoptr(json_t) parts = json_copy(runs), done = json_object();
    json_array_extend(parts, open);
    for (size_t i = 0; i < json_array_size(parts); i++) {
        const char *name = json_get_text(json_array_get(parts, i), "cluster");
        if (json_object_get(done, name))
            continue;
        json_object_set_new(done, name, json_true());
        if (i > 0)
            putchar('\n');
        g_autoptr(json_t) own_runs = parts_on(runs, name), own_open = parts_on(open, name);
        if (!print_job(client, job, own_runs, own_open, error))
            return false;
    }
    return true;
}

static bool print_as_json(Client *client, const char *job, const json_t *listed, json_t *open,
                          GError **error) {
    g_autoptr(GString) target = job_target("/v1/runs/total", job, cluster);
    g_autoptr(json_t) runs = explained_runs(client, listed, error);
    g_autoptr(json_t) total = runs ? client_get(client, target, error) : NULL;
    if (!total)
        return false;
    g_autoptr(json_t) reply = json_pack("{sO sO sO}", "items", runs, "total", total, "open_jobs", open);
    print_json(reply);
    return true;
}

static bool run(Call *call, GError **error) {
    const char *job = call->arguments[0];
    /* In this order, a job that ends meanwhile is not missed. */
    g_autoptr(json_t) open = get_parts(call->client, "/v1/open-jobs", job, error);
    g_autoptr(json_t) runs = open ? get_parts(call->client, "/v1/runs", job, error) : NULL;
    if (!runs)
        return false;
    if (json_array_size(runs) + json_array_size(open) == 0)
        return fail(error, ERROR_NOT_FOUND, "unknown_run",
                    "job %s has no finished run that you may see, and is not running or waiting\n"
                    "A new job appears after the next poll. One that never started costs nothing.",
                    job);
    if (call->json)
        return print_as_json(call->client, job, runs, open, error);
    return print_each_cluster(call->client, job, runs, open, error);
}

const Command explain_command = {
    .name = "explain",
    .arguments = "JOB",
    .summary = "Show the arithmetic behind a job's charge",
    .details =
        "A requeued or resized job has several runs, and the id of an array or a heterogeneous job means "
        "all\n"
        "its parts. They are shown with their total after refunds, and with any that still run or wait.",
    .example = "allot explain 4815162\nallot explain 4815170_3 --cluster rorqual",
    .options =
        OPTIONS(TEXT_OPTION("cluster", 'M', cluster, "The cluster, if several have this job id", "NAME")),
    .run = run,
};
