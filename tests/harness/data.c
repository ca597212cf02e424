/* Seeded numbers and recognisable buffers. */
#include "harness.h"

#include <stdlib.h>
#include <string.h>

#define GOLDEN_RATIO 0x9e3779b97f4a7c15U

uint64_t test_number(const char *variable, uint64_t otherwise)
{
    const char *text = getenv(variable);
    return text ? strtoull(text, NULL, 0) : otherwise;
}

/* SplitMix64. */
uint64_t test_random(uint64_t *state)
{
    uint64_t mixed = *state += GOLDEN_RATIO;
    mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9U;
    mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111ebU;
    return mixed ^ (mixed >> 31);
}

void *test_malloc(size_t bytes)
{
    void *memory = malloc(bytes ? bytes : 1);
    CHECK_THAT(memory, "no memory for %zu bytes", bytes);
    return memory;
}

void test_fill(void *buffer, size_t bytes, uint64_t seed)
{
    uint8_t *out = buffer;
    uint64_t word = test_random(&seed);
    for (; bytes >= sizeof word; bytes -= sizeof word, out += sizeof word, word += GOLDEN_RATIO)
        memcpy(out, &word, sizeof word);
    if (bytes)
        memcpy(out, &word, bytes);
}

size_t test_filled_length(const void *buffer, size_t bytes, uint64_t seed)
{
    const uint8_t *got = buffer;
    uint64_t word = test_random(&seed);
    size_t at = 0;
    for (; bytes - at >= sizeof word; at += sizeof word, word += GOLDEN_RATIO) {
        uint64_t found;
        memcpy(&found, got + at, sizeof found);
        if (found != word)
            break;
    }
    for (; at < bytes && got[at] == (uint8_t)word; word >>= 8)
        at++;
    return at;
}

void test_check_filled(const char *file, int line, const void *buffer, size_t bytes, uint64_t seed)
{
    size_t right = test_filled_length(buffer, bytes, seed);
    if (right < bytes)
        test_fail(file, line, "byte %zu of %zu is wrong (0x%02x)", right, bytes,
                  ((const uint8_t *)buffer)[right]);
}
