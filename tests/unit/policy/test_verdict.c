#include "lib/policy/verdict.h"

#include <criterion/criterion.h>

#define UNITS(count) ((Amount)(count)*AMOUNT_ONE)

static Day day(const char *text) {
    Day parsed;
    cr_assert(day_parse(text, &parsed, NULL));
    return parsed;
}

static PolicyBook *book_of(const char *rules) {
    g_autofree char *text = g_strdelimit(g_strdup(rules), "'", '"');
    g_autoptr(json_t) parsed = json_loads(text, 0, NULL);
    cr_assert(parsed);
    return policy_book_new(parsed);
}

/* 1000 for 2026, of which `used` went on 10 May. */
static Balance balance_after(int used, const char *on) {
    Grant grant = {1, UNITS(1000), day("2026-01-01"), day("2026-12-31")};
    DayUsage usage = {day("2026-05-10"), UNITS(used)};
    return balance_on(&(PoolFacts){&grant, 1, &usage, 1}, day(on));
}

/* Judges whatever the facts are about. */
static void expect(const char *rules, PolicyCase facts, Wanted wanted, const char *reason) {
    g_autoptr(PolicyBook) book = book_of(rules);
    facts.account = "physics";
    facts.resource = "cpu";
    Policy policy = policy_for(book, facts.account, facts.resource);
    g_auto(Verdict) verdict = facts.account_state ? policy_judge_account(&facts)
                              : facts.has_cap     ? policy_judge_member(&policy, &facts)
                                                  : policy_judge_pool(&policy, &facts);
    cr_expect_eq(verdict.wanted, wanted, "%s: %s", rules, verdict.reason);
    cr_expect_eq(!verdict.reason, !verdict.cause);
    if (reason)
        cr_expect_str_eq(verdict.reason, reason);
}

static void expect_after(const char *rules, int used, const char *on, Wanted wanted, const char *reason) {
    Balance balance = balance_after(used, on);
    expect(rules, (PolicyCase){.balance = &balance}, wanted, reason);
}

Test(verdict, with_no_policy_a_pool_stops_at_100_percent) {
    expect_after("[]", 999, "2026-06-01", WANT_RUN, NULL);
    expect_after("[]", 1000, "2026-06-01", WANT_STOP, "physics has used 1000 of its 1000 cpu (0 left)");
    expect_after("[]", 0, "2027-01-01", WANT_STOP, "physics has no cpu grant that is live today");
}

Test(verdict, a_pace_never_stops) {
    expect_after("[{'stop_at': '-1'}]", 9000, "2026-06-01", WANT_RUN, NULL);
    expect_after("[{'stop_at': '-1'}]", 9000, "2027-06-01", WANT_RUN, NULL);
}

Test(verdict, priority_drops_before_the_stop) {
    const char *rules = "[{'lower_priority_at': '100', 'stop_at': '125'}]";
    expect_after(rules, 999, "2026-06-01", WANT_RUN, NULL);
    expect_after(rules, 1000, "2026-06-01", WANT_LOW_PRIORITY, NULL);
    expect_after(rules, 1249, "2026-06-01", WANT_LOW_PRIORITY, NULL);
    expect_after(rules, 1250, "2026-06-01", WANT_STOP,
                 "physics has used 1250 of its 1000 cpu (-250 left); jobs stop at 125%");
}

Test(verdict, grace_is_given_once) {
    const char *rules = "[{'grace_days': '7'}]";
    expect_after(rules, 1000, "2026-05-16", WANT_RUN,
                 "physics has used 1000 of its 1000 cpu (0 left); its jobs stop on 2026-05-17");
    expect_after(rules, 1000, "2026-05-17", WANT_STOP, NULL);
    expect_after(rules, 1000, "2027-01-01", WANT_STOP, NULL);
    expect_after(rules, 10, "2027-01-07", WANT_RUN, NULL);
    expect_after(rules, 10, "2027-01-08", WANT_STOP, NULL);
}

Test(verdict, reserved_counts_only_when_asked) {
    Balance balance = balance_after(900, "2026-06-01");
    balance.reserved = UNITS(100);
    expect("[]", (PolicyCase){.balance = &balance}, WANT_RUN, NULL);
    expect("[{'count_reserved': '1'}]", (PolicyCase){.balance = &balance}, WANT_STOP,
           "physics has used 900 of its 1000 cpu (100 left), and its running jobs reserve 100");
}

Test(verdict, what_running_jobs_have_cost_counts_unless_they_are_runaways) {
    Balance balance = balance_after(900, "2026-06-01");
    balance.running = UNITS(100);
    expect("[]", (PolicyCase){.balance = &balance}, WANT_STOP,
           "physics has used 900 of its 1000 cpu (100 left), and its running jobs have cost 100");
    balance.runaway = UNITS(1);
    expect("[]", (PolicyCase){.balance = &balance}, WANT_RUN, NULL);
    PolicyCase member = {
        .has_cap = true, .cap = UNITS(5), .member_used = UNITS(4), .member_open.running = UNITS(1)};
    expect("[]", member, WANT_STOP, NULL);
    member.member_open.runaway = UNITS(1);
    expect("[]", member, WANT_RUN, NULL);
}

Test(verdict, a_sliced_grant_is_measured_by_what_has_been_released) {
    Grant grant = {1, UNITS(365), day("2026-01-01"), day("2026-12-31"), .slice_months = 1};
    DayUsage usage = {day("2026-01-10"), UNITS(31)};
    PoolFacts facts = {&grant, 1, &usage, 1};
    Balance fresh = balance_on(&facts, day("2026-01-09")), spent = balance_on(&facts, day("2026-01-31")),
            renewed = balance_on(&facts, day("2026-02-01"));
    expect("[{'stop_at': '90'}]", (PolicyCase){.balance = &fresh}, WANT_RUN, NULL);
    expect("[]", (PolicyCase){.balance = &spent}, WANT_STOP, NULL);
    expect("[]", (PolicyCase){.balance = &renewed}, WANT_RUN, NULL);
}

Test(verdict, a_pool_that_never_had_a_grant_runs_unless_the_policy_says_so) {
    expect("[]", (PolicyCase){0}, WANT_RUN, NULL);
    expect_after("[]", 0, "2025-12-31", WANT_RUN, NULL);
    expect("[{'stop_ungranted': '1'}]", (PolicyCase){0}, WANT_STOP, "physics has no cpu grant");
}

Test(verdict, suspension_and_caps_hold_under_any_policy) {
    const char *rules = "[{'stop_at': '-1'}]";
    expect(rules, (PolicyCase){.account_state = "open"}, WANT_RUN, NULL);
    expect(rules, (PolicyCase){.account_state = "suspended"}, WANT_STOP, "physics is suspended");
    expect(rules, (PolicyCase){.account_state = "closed"}, WANT_STOP, "physics is closed");
    PolicyCase member = {
        .has_cap = true, .cap = UNITS(5), .member_used = UNITS(4), .member_open.reserved = UNITS(2)};
    expect(rules, member, WANT_RUN, NULL);
    expect("[{'count_reserved': '1'}]", member, WANT_STOP, NULL);
    member.member_used = UNITS(5);
    expect(rules, member, WANT_STOP, "this member of physics has used 5 cpu, and has a cap of 5");
}

Test(policy, the_narrowest_rule_wins_whatever_the_order) {
    g_autoptr(PolicyBook) book = book_of("[{'accounts': 'staff-*, ops', 'stop_at': '-1'},"
                                         " {'resources': 'gpu', 'stop_at': '90', 'limit': 'gres/gpu'},"
                                         " {'clusters': 'rig', 'stop_at': '110'},"
                                         " {'stop_at': '120', 'grace_days': '2'}, {'grace_days': '3'}]");
    cr_expect_eq(policy_for(book, "physics", "cpu").stop_at, 110);
    cr_expect_eq(policy_for(book, "physics", "gpu").stop_at, 90);
    cr_expect_eq(policy_for(book, "physics", NULL).stop_at, 110);
    Policy exception = policy_for(book, "Staff-Ada", "gpu");
    cr_expect_eq(exception.stop_at, PERCENT_NEVER);
    cr_expect_eq(exception.grace_days, 3);
    cr_expect_str_eq(exception.limit, "gres/gpu");
}

Test(policy, a_question_mark_stands_for_a_letter_of_any_alphabet) {
    g_autoptr(PolicyBook) book = book_of("[{'accounts': '?cologie', 'stop_at': '90'}]");
    cr_expect_eq(policy_for(book, "Écologie", "cpu").stop_at, 90);
}

Test(policy, values_are_read_as_people_type_them) {
    static const char *const cases[][3] = {
        {"stop_at", "125 %", "125"},
        {"stop_at", "Never", "-1"},
        {"stop_at", "1", NULL},
        {"stop_at", "-5%", NULL},
        {"stop_at", "99999%", NULL},
        {"limit", "grpjobs", "GrpJobs"},
        {"limit", "GRES/gpu", "gres/gpu"},
        {"limit", "GrpTRESMins", NULL},
        {"priority_limit", "qos", NULL},
        {"priority_limit", "PRIORITY", "Priority"},
        {"accounts", "A, b*", "a, b*"},
        {"accounts", ",", NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_autofree char *value = policy_value_read(cases[i][0], cases[i][1], &error);
        cr_expect_eq(g_strcmp0(value, cases[i][2]), 0, "%s", cases[i][1]);
        cr_expect_eq(!value, error != NULL);
    }
}
