/* A sheet of members: account, user, and perhaps role, email and a cap. See docs/admin.md. */
#pragma once

#include "lib/sheet/values.h"

typedef struct {
    const char *account, *user;
    const char *role;  /* "member", "manager", or NULL where the row does not say */
    const char *email; /* or NULL */
    int number;        /* as a spreadsheet shows it */
    bool has_cap;
    Amount cap;
    const char *resource; /* of the cap, or NULL */
    bool is_monthly;
} MemberRow;

/* What the sheet itself may leave open. Each is NULL or 0 where it is not given. */
typedef struct {
    const char *encoding, *account, *resource, *per;
    DecimalMark decimal;
} MemberSheetOptions;

typedef struct {
    Sheet *sheet;
    GArray *rows;   /* of MemberRow */
    bool is_export; /* the CSV of an account's members */
} MemberSheet;

/* Fails as sheet_read does. */
MemberSheet *member_sheet_read(const char *bytes, size_t size, const MemberSheetOptions *options,
                               GError **error);
void member_sheet_free(MemberSheet *members);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MemberSheet, member_sheet_free)
