#include "lib/base/text.h"

#include <criterion/criterion.h>

Test(name, may_be_any_printable_text_of_bounded_length) {
    g_autofree char *too_long = g_strnfill(NAME_BYTES_MAX + 1, 'x');
    const char *good[] = {"def-ada_cpu", "Écologie marine", "物理", "a/b?c", too_long + 1};
    const char *bad[] = {"",      " a",      "a ",        "a\nb",          "a\033[2J",
                         "a\x7f", "caf\xe9", "a\xc2\x9b", "a\xe2\x80\xa8", too_long};
    for (size_t i = 0; i < G_N_ELEMENTS(good); i++)
        cr_expect(name_check("account", good[i], NULL), "good[%zu]", i);
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++) {
        g_autoptr(GError) error = NULL;
        cr_assert_not(name_check("account", bad[i], &error), "bad[%zu]", i);
        cr_expect(g_str_has_prefix(error->message, "account "));
    }
}

Test(name, folds_letter_case_in_any_script) {
    g_autofree char *plain = name_fold("RRG-Ada"), *accented = name_fold("ÉCOLE");
    cr_expect_str_eq(plain, "rrg-ada");
    cr_expect_str_eq(accented, "école");
}

Test(name, folds_the_capitals_that_a_sign_stands_for) {
    g_autofree char *folded = name_fold("ℙhysics™");
    cr_expect_str_eq(folded, "physicstm");
}

Test(name, nearest_is_offered_only_for_a_likely_slip) {
    const char *const known[] = {"hours", "nodes", "mem_gib", "partition", NULL};
    cr_expect_eq(name_nearest("huors", known), known[0]);
    cr_expect_eq(name_nearest("MEM_GB", known), known[2]);
    cr_expect_null(name_nearest("temperature", known));
}

Test(text, printable_replaces_controls_and_bad_bytes) {
    g_autofree char *line = text_printable("é\033[31m\n\xff\xc2\x9b.");
    cr_expect_str_eq(line, "é\ufffd[31m\ufffd\ufffd\ufffd.");
}

Test(text, a_byte_order_mark_is_passed_over) {
    cr_expect_str_eq(text_after_bom("\xef\xbb\xbfé"), "é");
    cr_expect_str_eq(text_after_bom("é"), "é");
}
