#include "lib/sheet/charges.h"
#include "tests/fuzz/target.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    g_autoptr(GError) error = NULL;
    g_autoptr(ChargeSheet) sheet =
        charge_sheet_read((const char *)bytes, size, &(ChargeSheetOptions){0}, 366, &error);
    g_assert((sheet == NULL) == (error != NULL));
    return 0;
}
