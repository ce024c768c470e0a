/* cmocka with the headers that it needs first, and seeded random text. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <glib.h>

#define PICK(random, choices) ((choices)[g_rand_int_range(random, 0, G_N_ELEMENTS(choices))])

/* A copy with room for kernels to read past its end. The caller frees it. */
static inline char *padded(const char *text, size_t size)
{
    char *copy = g_malloc(size + 256);
    memset(copy, '\n', size + 256);
    return memcpy(copy, text, size);
}
