/* A sheet of members: account, user, and perhaps role and email. See docs/admin.md. */
#pragma once

#include "lib/sheet/sheet.h"

typedef struct {
    const char *account, *user;
    const char *role;  /* "member", "manager", or NULL where the row does not say */
    const char *email; /* or NULL */
} MemberRow;

typedef struct {
    Sheet *sheet;
    GArray *rows;   /* of MemberRow */
    bool is_export; /* the CSV of an account's members */
} MemberSheet;

/* `account` is the default if the sheet has no such column, and may be NULL. Fails as sheet_read does. */
MemberSheet *member_sheet_read(const char *bytes, size_t size, const char *encoding, const char *account,
                               GError **error);
void member_sheet_free(MemberSheet *members);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MemberSheet, member_sheet_free)
