#include "lib/policy/plan.h"

#include <criterion/criterion.h>

enum {
    CPU = 1,
    GPU = 2
};

static PlanInput input;
static GHashTable *kinds;

/* An association's limits are one number, which stands for all of them. */
static int64_t read_limit(const void *limits, const char *name) {
    (void)name;
    return (intptr_t)limits;
}

static const GArray *kinds_of(void *context, const char *account) {
    return g_hash_table_lookup(context, account);
}

static void add_kind(const char *account, JobKind kind) {
    g_array_append_val(g_hash_table_lookup(kinds, account), kind);
}

static void add_account(const char *name, const char *parent, const char *payer, unsigned plain_pays,
                        unsigned gpu_pays) {
    g_hash_table_insert(kinds, (char *)name, g_array_new(FALSE, FALSE, sizeof(JobKind)));
    if (plain_pays)
        add_kind(name, (JobKind){",billing,", payer, plain_pays});
    if (gpu_pays) {
        add_kind(name, (JobKind){",gres/gpu,gres/gpu:h100,billing,", payer, gpu_pays});
        add_kind(name, (JobKind){",gres/gpu,billing,", payer, gpu_pays});
    }
    g_hash_table_add(input.payers_in_use, (char *)payer);
    PlanAssociation account = {name, "", "", parent, payer, (void *)LIMIT_UNSET};
    g_array_append_val(input.associations, account);
}

static void add_user(const char *account, const char *user, const char *partition) {
    PlanAssociation association = {account, user, partition, "", NULL, (void *)LIMIT_UNSET};
    g_array_append_val(input.associations, association);
}

static Restriction *want(const char *account, unsigned resources) {
    static const char *const names[] = {NULL, [CPU] = "cpu", [GPU] = "gpu"};
    Restriction *made = g_new(Restriction, 1);
    *made = (Restriction){{1, (int32_t)resources},
                          account,
                          names[resources],
                          .resources = resources,
                          .policy.priority_limit = "Fairshare",
                          .verdict = {WANT_STOP, "exhausted"}};
    g_ptr_array_add(input.restrictions, made);
    if (!g_hash_table_contains(input.by_payer, account))
        g_hash_table_insert(input.by_payer, (char *)account, g_ptr_array_new());
    g_ptr_array_add(g_hash_table_lookup(input.by_payer, account), made);
    return made;
}

/* Makes every limit of the first account 0, and this one allot's. */
static SavedLimit *set_limit(const char *limit, unsigned resource) {
    g_array_index(input.associations, PlanAssociation, 1).limits = 0;
    SavedLimit saved = {{"a", "", "", limit}, {1, (int32_t)resource}, STAGE_SET, WANT_STOP};
    g_array_append_val(input.saved, saved);
    return &g_array_index(input.saved, SavedLimit, input.saved->len - 1);
}

static void begin(void) {
    GPtrArray *tres = g_ptr_array_new();
    g_ptr_array_add(tres, "gres/gpu");
    g_ptr_array_add(tres, "gres/gpu:h100");
    kinds = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_array_unref);
    input = (PlanInput){
        .restrictions = g_ptr_array_new_with_free_func(g_free),
        .by_payer = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref),
        .payers_in_use = g_hash_table_new(g_str_hash, g_str_equal),
        .saved = g_array_new(FALSE, FALSE, sizeof(SavedLimit)),
        .associations = g_array_new(FALSE, FALSE, sizeof(PlanAssociation)),
        .tres = tres,
        .read_limit = read_limit,
        .kinds_of = kinds_of,
        .context = kinds};
    add_account("root", "", "root", CPU, CPU | GPU);
}

static void end(void) {
    g_ptr_array_unref(input.restrictions);
    g_hash_table_unref(input.by_payer);
    g_hash_table_unref(input.payers_in_use);
    g_array_unref(input.saved);
    g_clear_pointer(&input.associations, g_array_unref);
    g_ptr_array_unref((GPtrArray *)input.tres);
    g_hash_table_unref(kinds);
}

TestSuite(plan, .init = begin, .fini = end);

/* "!" marks a step that raises the alarm. */
static void expect(const char *expected) {
    g_autoptr(GArray) steps = plan_make(&input);
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < steps->len; i++) {
        const Step *step = &g_array_index(steps, Step, i);
        g_string_append_printf(text, "%s%s%s %s%s%s%s %s", i ? "; " : "", step_status(step),
                               step->problem ? "!" : "", step->key.account, *step->key.user ? ":" : "",
                               step->key.user, step->key.partition, step->key.limit);
    }
    cr_expect_str_eq(text->str, expected);
}

Test(plan, an_empty_gpu_pool_stops_only_gpu_jobs) {
    add_account("a", "root", "a", CPU, CPU | GPU);
    want("a", GPU);
    expect("to_set a gres/gpu");
    want("a", CPU);
    expect("to_set a gres/gpu; to_set a GrpJobs");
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
    Restriction *cpu = want("a", CPU);
    expect("blocked! a GrpJobs");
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
    expect("blocked! a GrpJobs; blocked! b GrpJobs");
    Restriction *child = want("c", CPU);
    expect("to_set a GrpJobs; to_set b GrpJobs; to_set c GrpJobs");
    child->verdict.wanted = WANT_LOW_PRIORITY;
    expect("blocked! a GrpJobs; blocked! b GrpJobs; to_set c Fairshare");
}

Test(plan, unused_jobs_and_empty_sub_accounts_block_nothing) {
    add_account("a", "root", "a", CPU, 0);
    add_kind("a", (JobKind){",billing,", "a", 0, .is_unused = true});
    add_account("kid", "a", "kid", CPU, 0);
    g_hash_table_remove(input.payers_in_use, "kid");
    want("a", CPU);
    expect("to_set a GrpJobs");
}

Test(plan, free_jobs_with_no_billing_stay_open) {
    add_account("a", "root", "a", CPU, 0);
    add_kind("a", (JobKind){",", "a", 0});
    want("a", CPU);
    expect("to_set a billing");
    add_kind("a", (JobKind){",", "a", CPU});
    expect("blocked! a GrpJobs");
}

Test(plan, a_stop_in_force_stays_when_it_would_now_be_blocked) {
    add_account("a", "root", "a", CPU, 0);
    add_account("kid", "a", "kid", CPU, 0);
    set_limit("GrpJobs", CPU);
    Restriction *cpu = want("a", CPU);
    expect("in_force! a GrpJobs");
    cpu->verdict.wanted = WANT_LOW_PRIORITY;
    expect("blocked! a Fairshare; to_restore a GrpJobs");
}

static unsigned first_step_shares(void) {
    g_autoptr(GArray) steps = plan_make(&input);
    return g_array_index(steps, Step, 0).shared_with;
}

Test(plan, a_grant_to_a_pool_that_shared_a_limit_lifts_it) {
    add_account("a", "root", "a", CPU, GPU);
    want("a", CPU);
    Restriction *gpu = want("a", GPU);
    unsigned shared_with = first_step_shares();
    set_limit("GrpJobs", CPU)->shared_with = shared_with;
    g_ptr_array_remove(g_hash_table_lookup(input.by_payer, "a"), gpu);
    g_ptr_array_remove(input.restrictions, gpu);
    expect("blocked! a GrpJobs; to_restore a GrpJobs");
}

Test(plan, a_grant_to_a_sub_account_that_shared_a_limit_lifts_it) {
    add_account("a", "root", "a", CPU, 0);
    add_account("kid", "a", "kid", CPU, 0);
    want("a", CPU);
    Restriction *kid = want("kid", CPU);
    unsigned shared_with = first_step_shares();
    set_limit("GrpJobs", CPU)->shared_with = shared_with;
    expect("in_force a GrpJobs; to_set kid GrpJobs");
    g_hash_table_remove(input.by_payer, "kid");
    g_ptr_array_remove(input.restrictions, kid);
    expect("blocked! a GrpJobs; to_restore a GrpJobs");
}

Test(plan, the_stop_of_a_suspension_does_not_outlast_it) {
    add_account("a", "root", "a", CPU, GPU);
    set_limit("GrpJobs", 0);
    want("a", CPU);
    expect("blocked! a GrpJobs; to_restore a GrpJobs");
}

Test(plan, a_limit_goes_only_when_another_does_its_work) {
    add_account("a", "root", "a", CPU, GPU);
    set_limit("gres/gpu", GPU);
    add_kind("a", (JobKind){",billing,", "a", GPU});
    Restriction *gpu = want("a", GPU);
    expect("in_force a gres/gpu; blocked! a GrpJobs");
    gpu->policy.catch_other_jobs = true;
    set_limit("GrpJobs", GPU);
    expect("in_force a GrpJobs; to_restore a gres/gpu");
}

Test(plan, only_a_new_tariff_lifts_a_stop_that_no_job_seems_to_need) {
    add_account("a", "root", "a", 0, 0);
    add_kind("a", (JobKind){",billing,", "a", 0});
    SavedLimit *saved = set_limit("GrpJobs", CPU);
    want("a", CPU);
    expect("in_force! a GrpJobs");
    saved->has_old_tariff = true;
    expect("to_restore a GrpJobs; unmatched!  ");
}

Test(plan, the_root_is_never_stopped) {
    want("root", 0);
    expect("unmatched!  ");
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
        int stage; /* -1 for no saved */
        intptr_t actual;
        const char *wanted, *unwanted;
    } cases[] = {
        {-1, 10, "to_set", NULL},
        {-1, 0, "set_by_hand", NULL},
        {STAGE_SETTING, 10, "to_set", "to_forget"},
        {STAGE_SETTING, 0, "in_force", "to_restore"},
        {STAGE_SET, 0, "in_force", "to_restore"},
        {STAGE_SET, 3, "overridden!", "to_forget"},
        {STAGE_SET, LIMIT_UNSET, "overridden!", "to_forget"},
        {STAGE_RESTORING, 0, "in_force", "to_restore"},
        {STAGE_RESTORING, 10, "to_set", "to_forget"},
        {STAGE_OVERRIDDEN, 3, "overridden!", "to_forget"},
        {STAGE_OVERRIDDEN, 0, "set_by_hand", "to_forget"},
    };
    add_account("a", "root", "a", CPU, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_array_index(input.associations, PlanAssociation, 1).limits = (void *)cases[i].actual;
        SavedLimit saved = {{"a", "", "", "GrpJobs"}, {1, CPU}, cases[i].stage, WANT_STOP, 10};
        g_array_set_size(input.saved, 0);
        g_array_append_vals(input.saved, &saved, cases[i].stage >= 0);
        want("a", CPU);
        g_autofree char *wanted = g_strconcat(cases[i].wanted, " a GrpJobs", NULL);
        expect(wanted);
        g_hash_table_remove_all(input.by_payer);
        g_ptr_array_set_size(input.restrictions, 0);
        g_autofree char *unwanted = g_strconcat(cases[i].unwanted, " a GrpJobs", NULL);
        expect(unwanted ? unwanted : "");
    }
}

Test(plan, a_hook_is_told_each_change_until_it_has_heard) {
    g_clear_pointer(&input.associations, g_array_unref);
    input.has_hook = true;
    Restriction *cpu = want("a", CPU);
    cpu->names = &(GSList){"a"};
    g_array_append_vals(input.saved,
                        (&(SavedLimit){{"a", "", "", "cpu", true}, {1}, STAGE_SETTING, WANT_STOP}), 1);
    g_array_append_vals(input.saved,
                        (&(SavedLimit){{"b", "", "", "cpu", true}, {2}, STAGE_SETTING, WANT_STOP}), 1);
    expect("to_set a cpu; to_restore b cpu");
    g_array_index(input.saved, SavedLimit, 0).stage = STAGE_SET;
    expect("in_force a cpu; to_restore b cpu");
    cpu->verdict.wanted = WANT_LOW_PRIORITY;
    expect("to_set a cpu; to_restore b cpu");
}

static int count_unconfirmed(GHashTable *confirmed, size_t running_count) {
    g_autoptr(GArray) steps = plan_make(&input);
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
