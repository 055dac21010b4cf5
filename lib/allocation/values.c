#include "lib/allocation/values.h"

#include "lib/base/day.h"
#include "lib/base/quantity.h"
#include "lib/base/run.h"

#include <string.h>

enum {
    COUNT_MAX = 1000 * 1000 * 1000
};

/* Gives how many numbers there were, or 0. */
static int take_clock(const char *text, int64_t *total) {
    *total = 0;
    for (int parts = 1; parts <= 3; parts++, text++) {
        int64_t part;
        text = digits_take(text, &part);
        if (!text || part > COUNT_MAX)
            break;
        *total = *total * 60 + part;
        if (*text != ':')
            return *text ? 0 : parts;
    }
    return 0;
}

/* After days the first number is hours; a lone number is minutes. Slurm rounds up to a minute. */
bool slurm_time_parse(const char *text, int64_t *seconds) {
    int64_t days = *seconds = 0;
    if (!g_ascii_strcasecmp(text, "infinite") || !g_ascii_strcasecmp(text, "unlimited") ||
        !strcmp(text, "-1"))
        return true;
    const char *dash = strchr(text, '-');
    if (dash && (digits_take(text, &days) != dash || days > COUNT_MAX))
        return false;
    int parts = take_clock(dash ? dash + 1 : text, seconds);
    *seconds *= parts == 1 ? (dash ? 3600 : 60) : parts == 2 && dash ? 60 : 1;
    *seconds = (days * SECONDS_PER_DAY + *seconds + 59) / 60 * 60;
    return parts > 0;
}

bool slurm_count_parse(const char *text, int64_t *count) {
    const char *end = digits_take(text, count);
    return end && !*end && *count >= 1 && *count <= COUNT_MAX;
}

/* Slurm counts whole MiB, and takes no fraction. */
bool slurm_memory_parse(const char *text, int64_t *kib) {
    Quantity quantity;
    const char *end = strchr(text, '.') ? NULL : quantity_take(text, &quantity);
    if (!end || !quantity_in(quantity, UNIT_MEGA, UNIT_KILO, kib))
        return false;
    *kib = (*kib + KIB_PER_MIB - 1) / KIB_PER_MIB * KIB_PER_MIB;
    return !*end || (quantity.unit != UNIT_UNSTATED && g_ascii_strcasecmp(end, "b") == 0);
}
