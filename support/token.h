/* Random bytes that a listener hands out, to tell its peers' connections from strangers'. */
#ifndef WEFT_SUPPORT_TOKEN_H
#define WEFT_SUPPORT_TOKEN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define TOKEN_BYTES 16

/* Takes the same time wherever they differ. */
static inline bool token_equal(const uint8_t a[TOKEN_BYTES], const uint8_t b[TOKEN_BYTES])
{
    volatile unsigned difference = 0;

    for (size_t i = 0; i < TOKEN_BYTES; i++)
        difference |= a[i] ^ b[i];
    return difference == 0;
}

#endif
