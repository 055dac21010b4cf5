#include "lib/sheet/members.h"

#include "lib/base/text.h"

enum {
    COLUMN_ACCOUNT,
    COLUMN_USER,
    COLUMN_ROLE,
    COLUMN_EMAIL,
    COLUMN_ADMIN_ROLE,
    COLUMN_CAP,
    COLUMN_RESOURCE,
    COLUMN_PER,
};

void member_sheet_free(MemberSheet *members) {
    if (!members)
        return;
    sheet_free(members->sheet);
    g_array_unref(members->rows);
    g_free(members);
}

static bool read_role(const Sheet *sheet, size_t row, const char **role, GError **error) {
    const char *cell = sheet_cell(sheet, row, COLUMN_ROLE);
    if (!cell)
        return true;
    if (word_is_among(cell, (const char *const[]){"manager", "coordinator", "pi", "owner", NULL}))
        *role = "manager";
    else if (word_is_among(cell, (const char *const[]){"member", "user", NULL}))
        *role = "member";
    return *role || sheet_fail(sheet, row, COLUMN_ROLE, error, "is neither member nor manager");
}

/* `known` has each user's address so far. */
static bool read_email(const Sheet *sheet, size_t row, MemberRow *member, GHashTable *known, GError **error) {
    const char *earlier = g_hash_table_lookup(known, member->user);
    if (!(member->email = sheet_cell(sheet, row, COLUMN_EMAIL)))
        return true;
    if (!email_is_plain(member->email))
        return sheet_fail(sheet, row, COLUMN_EMAIL, error, "is not one address, such as ada@example.org");
    if (earlier && g_ascii_strcasecmp(earlier, member->email) != 0)
        return sheet_fail(sheet, row, COLUMN_EMAIL, error,
                          "differs from the address of %s in an earlier row: %s", member->user, earlier);
    g_hash_table_insert(known, (char *)member->user, (char *)member->email);
    return true;
}

static bool read_cap(const Sheet *sheet, size_t row, DecimalMark decimal, MemberRow *member, GError **error) {
    const char *cap = sheet_cell(sheet, row, COLUMN_CAP), *per = sheet_cell(sheet, row, COLUMN_PER);
    member->has_cap = cap;
    if (!cap)
        return true;
    if (!sheet_amount(cap, decimal, &member->cap) || member->cap < 0 || member->cap > AMOUNT_INPUT_MAX)
        return sheet_fail(sheet, row, COLUMN_CAP, error, "is not an amount of 0 or more");
    member->is_monthly = per && word_is_among(per, (const char *const[]){"month", "monthly", NULL});
    if (per && !member->is_monthly && g_ascii_strcasecmp(per, "period") != 0)
        return sheet_fail(sheet, row, COLUMN_PER, error, "is not month, period or empty");
    return sheet_name(sheet, row, COLUMN_RESOURCE, &member->resource, error);
}

MemberSheet *member_sheet_read(const char *bytes, size_t size, const MemberSheetOptions *options,
                               GError **error) {
    const SheetColumn columns[] = {
        [COLUMN_ACCOUNT] = {"account", "project|project id|service|allocation", true, options->account},
        [COLUMN_USER] = {"user", "user name|login|member", true},
        [COLUMN_ROLE] = {"role"},
        [COLUMN_EMAIL] = {"email", "mail|email address"},
        [COLUMN_ADMIN_ROLE] = {"admin_role"},
        [COLUMN_CAP] = {"cap", .is_number = true},
        [COLUMN_RESOURCE] = {"resource", .fallback = options->resource},
        [COLUMN_PER] = {"per", .fallback = options->per},
        {0},
    };
    g_autoptr(MemberSheet) members = g_new(MemberSheet, 1);
    *members = (MemberSheet){NULL, g_array_new(FALSE, FALSE, sizeof(MemberRow))};
    const Sheet *sheet = members->sheet = sheet_read(bytes, size, options->encoding, columns, error);
    DecimalMark decimal = options->decimal;
    if (!sheet || !sheet_detect_decimal(sheet, (const int[]){COLUMN_CAP, -1}, &decimal, error))
        return NULL;
    members->is_export = sheet_has_column(sheet, COLUMN_ADMIN_ROLE);
    g_autoptr(GHashTable) emails = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t row = 0; row < sheet_row_count(sheet); row++) {
        MemberRow member = {.number = sheet_row_number(sheet, row)};
        if (!sheet_name(sheet, row, COLUMN_ACCOUNT, &member.account, error) ||
            !sheet_name(sheet, row, COLUMN_USER, &member.user, error) ||
            !read_role(sheet, row, &member.role, error) || !read_email(sheet, row, &member, emails, error) ||
            !read_cap(sheet, row, decimal, &member, error))
            return NULL;
        g_array_append_val(members->rows, member);
    }
    return g_steal_pointer(&members);
}
