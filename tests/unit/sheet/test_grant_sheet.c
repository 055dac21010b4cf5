#include "lib/sheet/grants.h"

#include <criterion/criterion.h>

#define HEADER "account;resource;amount;starts;ends\n"
#define YEAR ";2027-04-01;2028-03-31\n"
#define BOTH "a cpu 1500.5 2027-04-01 2028-03-31|b gpu 20 2027-04-01 2028-03-31|"

/* The rows in one line, or the error. */
static char *outcome(const char *bytes, size_t size, GrantSheetOptions options) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GrantSheet) sheet = grant_sheet_read(bytes, size, &options, &error);
    GString *text = g_string_new(sheet ? NULL : error->message);
    for (size_t i = 0; sheet && i < sheet->row_count; i++) {
        const GrantRow *row = &sheet->rows[i];
        g_string_append_printf(text, "%s %s %s %s %s|", row->account, row->resource,
                               amount_text(row->amount).s, day_text(row->starts).s,
                               row->ends == DAY_NONE ? "never" : day_text(row->ends).s);
    }
    return g_string_free(text, FALSE);
}

static void expect_start(const char *sheet, GrantSheetOptions options, const char *expected) {
    g_autofree char *text = outcome(sheet, strlen(sheet), options);
    cr_expect(g_str_has_prefix(text, expected), "%s\ngave %s", sheet, text);
}

Test(grant_sheet, spellings_give_the_same_rows) {
    const char *sheets[] = {
        "account,resource,amount,starts,ends\na,cpu,1500.5,2027-04-01,2028-03-31\nb,gpu,20,20270401,2028/3/"
        "31",
        "\xEF\xBB\xBF"
        "Awards, 2027;;\r\n\r\n Project ;RESOURCE;Hours;Start date;End-Date\r\n;;;;\r\n"
        "a;cpu;1.500,50;01.04.2027;31.03.2028\r\nb;gpu;20;1.4.27;31.3.28\r\nTotal;;1.520,50;;\r\n",
        "sep=,\rends,starts,amount,resource,account,note\r3/31/2028,4/1/2027,\"1,500.5\",cpu,a,\"x\ry\"\r"
        "\"Mar 31, 2028\",1 April 2027,20.0,gpu,b,\r",
        "account\tresource\tamount\tfrom\tto\na\xC2\xA0\tcpu\t1\xE2\x80\xAF"
        "500,5\t1-Apr-27\t31-Mar-28\n"
        "account\tresource\tamount\tfrom\tto\nb\tgpu\t20\t2027-04-01 00:00:00\t2028-03-31T23:59:59\n",
        "account,resource,amount,starts,ends\na,cpu,1500.5,2027-04-01,2028-03-31,\nb,gpu,20,2027-04-01,2028-"
        "03-31\n",
        "account,resource,starts,ends,amount,ref\na,cpu,2027-04-01,2028-03-31,1500.5,2027001,,\n"
        "b,gpu,2027-04-01,2028-03-31,20\n",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(sheets); i++)
        expect_start(sheets[i], (GrantSheetOptions){0}, BOTH);
    size_t size;
    g_autofree char *wide = g_convert(sheets[0], -1, "UTF-16", "UTF-8", NULL, &size, NULL);
    g_autofree char *text = outcome(wide, size, (GrantSheetOptions){.encoding = "UTF-16"});
    cr_expect_str_eq(text, BOTH);
    g_autofree char *refusal = outcome(wide, size, (GrantSheetOptions){0});
    cr_expect(strstr(refusal, "or UTF-16"), "%s", refusal);
}

Test(grant_sheet, another_row_or_an_option_settles_a_spelling) {
    expect_start(HEADER "a;cpu;1,500" YEAR "b;cpu;2,5" YEAR, (GrantSheetOptions){0}, "a cpu 1.5 ");
    expect_start(HEADER "a;cpu;1,500" YEAR "b;cpu;2,000,000" YEAR, (GrantSheetOptions){0}, "a cpu 1500 ");
    expect_start(HEADER "a;cpu;1e+05" YEAR, (GrantSheetOptions){0}, "a cpu 100000 ");
    expect_start(HEADER "a;cpu;1,50050E+03" YEAR, (GrantSheetOptions){0}, "a cpu 1500.5 ");
    expect_start(HEADER "a;cpu;1.500" YEAR, (GrantSheetOptions){.decimal = DECIMAL_COMMA}, "a cpu 1500 ");
    expect_start(HEADER "a;cpu;1;01/04/2027;Never", (GrantSheetOptions){.date_order = ORDER_MONTH_FIRST},
                 "a cpu 1 2027-01-04 never|");
    expect_start(HEADER "\xE9;cpu;1" YEAR, (GrantSheetOptions){.encoding = "windows-1252"}, "é cpu 1 ");
    expect_start("project,hours\nTotal,5\n",
                 (GrantSheetOptions){.resource = "cpu", .starts = "2027-04-01", .ends = "never"},
                 "Total cpu 5 2027-04-01 never|");
}

Test(grant_sheet, a_row_that_sums_the_others_is_no_award) {
    const char *sheet = "project,hours\na,2\nb,3\nTotal:,5\n";
    g_autofree char *text =
        outcome(sheet, strlen(sheet), (GrantSheetOptions){NULL, "cpu", "2027-04-01", "never"});
    cr_expect_str_eq(text, "a cpu 2 2027-04-01 never|b cpu 3 2027-04-01 never|");
}

Test(grant_sheet, doubts_name_the_row_and_the_cause) {
    const char *cases[][2] = {
        {HEADER "\na;cpu;1,500" YEAR, "row 3: amount \"1,500\" is ambiguous"},
        {HEADER "a;cpu;1,5" YEAR "b;cpu;2.5" YEAR, "row 3: amount \"2.5\" is not written the way row 2 is"},
        {HEADER "a;cpu;1.23457E+11" YEAR, "row 2: amount \"1.23457E+11\" is not a number"},
        {HEADER "a;cpu;" YEAR, "row 2: amount is empty"},
        {HEADER "a;cpu;1;01/04/2027;01/04/2028", "row 2: starts \"01/04/2027\" is ambiguous"},
        {HEADER "a;cpu;1;27-04-01;28-03-31", "row 2: starts \"27-04-01\" is not a date"},
        {HEADER "a;cpu;1;2027-02-30;never", "row 2: starts \"2027-02-30\" is not a date"},
        {HEADER "a;cpu;1;2027-03-31T22:00:00Z;never", "row 2: starts \"2027-03-31T22:00:00Z\" is not a date"},
        {HEADER "a;cpu;1;46478;never", "row 2: starts \"46478\" is not a date"},
        {HEADER "a;cpu;1;2027-04-01;", "row 2: ends is empty"},
        {HEADER ";cpu;1" YEAR, "row 2: account is empty"},
        {HEADER "\"a;cpu;1" YEAR, "row 2 has a stray quote"},
        {HEADER "\xE9;cpu;1" YEAR, "the sheet is not UTF-8"},
        {HEADER, "the sheet has no rows"},
        {"account,resource,starts,ends,amount,note\na,cpu,2027-04-01,never,1,500,\nb,cpu,2027-04-01,never,2,"
         "\n",
         "row 2 has more cells"},
        {"account,resource,amount,starts\n", "the header has no ends column"},
        {"account,resource,hours,award,starts,ends\n", "row 1: both \"hours\" and \"award\""},
        {"", "the sheet has no header"},
        {"PK\3\4\x9c", "the sheet is not UTF-8 text: save the workbook as"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        expect_start(cases[i][0], (GrantSheetOptions){0}, cases[i][1]);
}

Test(grant_sheet, too_many_rows_are_refused) {
    g_autoptr(GString) sheet = g_string_new(HEADER);
    for (int i = 0; i <= SHEET_ROWS_MAX; i++) {
        g_string_append(sheet, "a;cpu;1" YEAR);
        if (i == GRANT_SHEET_ROWS_MAX)
            expect_start(sheet->str, (GrantSheetOptions){0}, "the sheet has more than 20000 awards");
    }
    expect_start(sheet->str, (GrantSheetOptions){0}, "the sheet has more than 100000 rows");
}
