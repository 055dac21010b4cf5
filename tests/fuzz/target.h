/* What libFuzzer calls. Each .c file of this folder is one target of `./dev fuzz`. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* Takes the place of g_intern_string, whose table leaks on purpose when it grows. */
const char *intern_string(const char *text) __asm__("__wrap_g_intern_string");
const char *intern_string(const char *text) {
    static GStringChunk *strings;
    if (!strings)
        strings = g_string_chunk_new(4096);
    return text ? g_string_chunk_insert_const(strings, text) : NULL;
}

/* Up to the first NUL. */
static inline char *text_of(const uint8_t *bytes, size_t size) {
    return g_strndup(size ? (const char *)bytes : "", size);
}

/* A file in memory that holds `prefix` and then the bytes. The caller closes it. */
static inline int file_of(const char *prefix, const uint8_t *bytes, size_t size) {
    int fd = memfd_create("input", 0);
    size_t at = strlen(prefix);
    bool is_written =
        pwrite(fd, prefix, at, 0) == (ssize_t)at && pwrite(fd, bytes, size, (off_t)at) == (ssize_t)size;
    g_assert(is_written);
    return fd;
}
