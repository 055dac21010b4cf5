#include "lib/policy/plan.h"

#include <criterion/criterion.h>

enum {
    CPU = 1,
    GPU = 2
};

static Scene scene;
static GPtrArray *owned;

/* An association's limits are one number, which stands for all of them. */
static int64_t read_limit(const void *limits, const char *name) {
    (void)name;
    return (intptr_t)limits;
}

static void add_account(const char *name, const char *parent, const char *payer, unsigned plain_pays,
                        unsigned gpu_pays) {
    GArray *kinds = g_array_new(FALSE, FALSE, sizeof(JobKind));
    g_ptr_array_add(owned, kinds);
    if (plain_pays)
        g_array_append_vals(kinds, (&(JobKind){NULL, payer, plain_pays}), 1);
    if (gpu_pays) {
        g_array_append_vals(kinds, (&(JobKind){"gres/gpu:h100", payer, gpu_pays, "gres/gpu"}), 1);
        g_array_append_vals(kinds, (&(JobKind){"gres/gpu", payer, gpu_pays, "gres/gpu"}), 1);
    }
    PlanAssociation account = {name, "", "", parent, kinds, (void *)LIMIT_UNSET};
    g_array_append_val(scene.associations, account);
}

static void add_user(const char *account, const char *user, const char *partition) {
    PlanAssociation association = {account, user, partition, "", NULL, (void *)LIMIT_UNSET};
    g_array_append_val(scene.associations, association);
}

static Want *want(const char *account, unsigned resources) {
    Want *made = g_new(Want, 1);
    *made = (Want){{1},
                   account,
                   resources == CPU ? "cpu"
                   : resources      ? "gpu"
                                    : NULL,
                   .resources = resources,
                   .policy.priority_limit = "Fairshare",
                   .verdict = {WANT_STOP, "exhausted"}};
    g_ptr_array_add(scene.wants, made);
    if (!g_hash_table_contains(scene.wants_by_payer, account))
        g_hash_table_insert(scene.wants_by_payer, (char *)account, g_ptr_array_new());
    g_ptr_array_add(g_hash_table_lookup(scene.wants_by_payer, account), made);
    return made;
}

static void begin(void) {
    owned = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    scene = (Scene){g_ptr_array_new_with_free_func(g_free),
                    g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref),
                    g_array_new(FALSE, FALSE, sizeof(PlanAssociation)), read_limit,
                    .memories = g_array_new(FALSE, FALSE, sizeof(Memory))};
    g_ptr_array_add(owned, scene.associations);
    g_ptr_array_add(owned, scene.memories);
    add_account("root", "", "root", CPU, CPU | GPU);
}

static void end(void) {
    g_ptr_array_unref(scene.wants);
    g_hash_table_unref(scene.wants_by_payer);
    g_ptr_array_unref(owned);
}

TestSuite(plan, .init = begin, .fini = end);

static void expect(const char *expected) {
    g_autoptr(GArray) steps = plan_make(&scene);
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < steps->len; i++) {
        const Step *step = &g_array_index(steps, Step, i);
        g_string_append_printf(text, "%s%s %s%s%s%s %s", i ? "; " : "", step_kind_name(step->kind),
                               step->place.account, *step->place.user ? ":" : "", step->place.user,
                               step->place.partition, step->place.limit);
    }
    cr_expect_str_eq(text->str, expected);
}

Test(plan, an_empty_gpu_pool_stops_only_gpu_jobs) {
    add_account("a", "root", "a", CPU, CPU | GPU);
    want("a", GPU);
    expect("to_set a gres/gpu");
    want("a", CPU);
    expect("to_set a GrpJobs; to_set a gres/gpu");
}

Test(plan, only_the_accounts_that_bill_a_pool_are_stopped) {
    add_account("a_cpu", "root", "a", CPU, 0);
    add_account("a_gpu", "root", "a", 0, GPU);
    want("a", CPU);
    expect("to_set a_cpu GrpJobs");
    want("a", 0);
    expect("to_set a_cpu GrpJobs; to_set a_gpu GrpJobs");
}

Test(plan, jobs_that_pay_another_pool_block_a_stop) {
    add_account("a", "root", "a", CPU, GPU);
    Want *cpu = want("a", CPU);
    expect("blocked a GrpJobs");
    cpu->policy.catch_other_jobs = true;
    expect("to_set a GrpJobs");
    cpu->policy.catch_other_jobs = false;
    want("a", GPU);
    expect("to_set a GrpJobs; to_set a gres/gpu");
}

Test(plan, a_funded_descendant_blocks_a_stop) {
    add_account("a", "root", "a", CPU, 0);
    add_account("b", "a", "a", CPU, 0);
    add_account("c", "b", "c", CPU, 0);
    want("a", CPU)->policy.catch_other_jobs = true;
    expect("blocked a GrpJobs; blocked b GrpJobs");
    Want *child = want("c", CPU);
    expect("to_set a GrpJobs; to_set b GrpJobs; to_set c GrpJobs");
    child->verdict.wanted = WANT_LOW_PRIORITY;
    expect("blocked a GrpJobs; blocked b GrpJobs; to_set c Fairshare");
}

Test(plan, the_root_is_never_stopped) {
    want("root", 0);
    expect("unmatched  ");
}

Test(plan, a_cap_stops_each_association_of_that_member) {
    add_account("a", "root", "a", CPU, 0);
    add_account("b", "a", "b", CPU, 0);
    add_user("a", "ada", "@short");
    add_user("a", "ada", "@long");
    add_user("a", "bob", "");
    add_user("b", "ada", "");
    want("a", CPU)->user = "ada";
    expect("to_set a:ada@short GrpJobs; to_set a:ada@long GrpJobs");
}

Test(plan, what_an_admin_set_is_left_alone_and_a_crash_loses_nothing) {
    static const struct {
        int stage; /* -1 for no memory */
        intptr_t actual;
        const char *wanted, *unwanted;
    } cases[] = {
        {-1, 10, "to_set", NULL},
        {-1, 0, "set_by_hand", NULL},
        {STAGE_SETTING, 10, "to_set", "to_forget"},
        {STAGE_SETTING, 0, "in_force", "to_restore"},
        {STAGE_SET, 0, "in_force", "to_restore"},
        {STAGE_SET, 3, "overridden", "to_forget"},
        {STAGE_SET, LIMIT_UNSET, "overridden", "to_forget"},
        {STAGE_RESTORING, 0, "in_force", "to_restore"},
        {STAGE_RESTORING, 10, "to_set", "to_forget"},
        {STAGE_OVERRIDDEN, 3, "overridden", "to_forget"},
        {STAGE_OVERRIDDEN, 0, "set_by_hand", "to_forget"},
    };
    add_account("a", "root", "a", CPU, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_array_index(scene.associations, PlanAssociation, 1).limits = (void *)cases[i].actual;
        Memory memory = {{"a", "", "", "GrpJobs"}, {1}, cases[i].stage, WANT_STOP, 10};
        g_array_set_size(scene.memories, 0);
        g_array_append_vals(scene.memories, &memory, cases[i].stage >= 0);
        want("a", CPU);
        g_autofree char *wanted = g_strconcat(cases[i].wanted, " a GrpJobs", NULL);
        expect(wanted);
        g_hash_table_remove_all(scene.wants_by_payer);
        g_ptr_array_set_size(scene.wants, 0);
        g_autofree char *unwanted = g_strconcat(cases[i].unwanted, " a GrpJobs", NULL);
        expect(unwanted ? unwanted : "");
    }
}

Test(plan, a_hook_is_told_each_change_until_it_has_heard) {
    scene.associations = NULL;
    scene.has_hook = true;
    Want *cpu = want("a", CPU);
    cpu->names = &(GSList){"a"};
    g_array_append_vals(scene.memories,
                        (&(Memory){{"a", "", "", "cpu", true}, {1}, STAGE_SETTING, WANT_STOP}), 1);
    g_array_append_vals(scene.memories,
                        (&(Memory){{"b", "", "", "cpu", true}, {2}, STAGE_SETTING, WANT_STOP}), 1);
    expect("to_set a cpu; to_restore b cpu");
    g_array_index(scene.memories, Memory, 0).stage = STAGE_SET;
    expect("in_force a cpu; to_restore b cpu");
    cpu->verdict.wanted = WANT_LOW_PRIORITY;
    expect("to_set a cpu; to_restore b cpu");
}

static int count_unconfirmed(GHashTable *confirmed, size_t running_count) {
    g_autoptr(GArray) steps = plan_make(&scene);
    plan_hold_mass_stop(steps, confirmed, running_count, 10);
    int count = 0;
    for (guint i = 0; i < steps->len; i++)
        count += g_array_index(steps, Step, i).kind == STEP_UNCONFIRMED;
    return count;
}

Test(plan, a_mass_stop_needs_more_than_five_accounts_and_more_than_the_share) {
    static const char *const names[] = {"a", "b", "c", "d", "e", "f"};
    g_autoptr(GHashTable) confirmed = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        cr_expect_eq(count_unconfirmed(confirmed, 0), 0);
        add_account(names[i], "root", names[i], CPU, CPU | GPU);
        want(names[i], CPU);
        want(names[i], GPU);
    }
    cr_expect_eq(count_unconfirmed(confirmed, 53), 12);
    cr_expect_eq(count_unconfirmed(confirmed, 54), 0);
    g_hash_table_add(confirmed, "a");
    cr_expect_eq(count_unconfirmed(confirmed, 0), 0);
}
