#include "lib/base/slurm_name.h"

#include <glib.h>
#include <string.h>

enum {
    NAME_BYTES_IN_KEY = 42, /* slurmdbd takes longer names for equal if they begin alike */
};

const char *slurm_name_problem(const char *name, bool allows_capitals) {
    if (strlen(name) > NAME_BYTES_IN_KEY)
        return "Slurm tells names apart only by their first 42 characters. Use a shorter name";
    if (name[strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-.@")] || !*name || *name == '-')
        return "a name for Slurm has only ASCII letters, digits and _ - . @, and no - at its start. Use "
               "another name";
    if (!allows_capitals && strpbrk(name, G_CSET_A_2_Z))
        return "Slurm would put the name in lower case, which may be another person's. Use the exact login "
               "name";
    return NULL;
}
