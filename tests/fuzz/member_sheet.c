#include "lib/sheet/members.h"
#include "tests/fuzz/target.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    MemberSheetOptions options = {.account = size % 2 ? "course" : NULL, .resource = size % 3 ? "cpu" : NULL};
    g_autoptr(GError) error = NULL;
    g_autoptr(MemberSheet) members = member_sheet_read((const char *)bytes, size, &options, &error);
    g_assert((members == NULL) == (error != NULL));
    for (guint i = 0; members && i < members->rows->len; i++) {
        const MemberRow *row = &g_array_index(members->rows, MemberRow, i);
        g_assert(g_utf8_validate(row->account, -1, NULL) && g_utf8_validate(row->user, -1, NULL));
        g_assert(!row->has_cap || (row->cap >= 0 && row->cap <= AMOUNT_INPUT_MAX));
    }
    return 0;
}
