#include "lib/base/slurm_name.h"

#include <criterion/criterion.h>
#include <glib.h>

Test(slurm_name, has_at_most_42_characters) {
    g_autofree char *name = g_strnfill(43, 'a');
    cr_expect_not_null(slurm_name_problem(name, false));
    cr_expect_null(slurm_name_problem(name + 1, false));
}
