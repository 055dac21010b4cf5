#include "lib/sheet/grants.h"
#include "tests/fuzz/target.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GrantSheet) sheet =
        grant_sheet_read((const char *)bytes, size, &(GrantSheetOptions){0}, &error);
    g_assert((sheet == NULL) == (error != NULL));
    return 0;
}
