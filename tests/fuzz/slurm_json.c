#include "tests/fuzz/job_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    read_job_file("{\"jobs\": []}", bytes, size, (ReaderOptions){0});
    return 0;
}
