#include "staging.h"

#include "copy.h"

#include <stdint.h>
#include <string.h>

#ifdef __x86_64__
#include <x86intrin.h>

#define LINE 64
#define SHORTEST_STREAM 2048
#define SAMPLE_BYTES 8192
#define COPIES_PER_SAMPLE 16
#define MOST_VOTES 3

static void stream(char *to, const char *from, size_t bytes)
{
    size_t at = -(uintptr_t)to % LINE;
    memcpy(to, from, at);
    for (; at + LINE <= bytes; at += LINE) {
#pragma GCC unroll 4
        for (size_t i = at; i < at + LINE; i += sizeof(__m128i))
            _mm_stream_si128((__m128i *)(to + i), _mm_loadu_si128((const __m128i *)(from + i)));
    }
    memcpy(to + at, from + at, bytes - at);
    /* Streaming stores are not ordered before the stamp otherwise. */
    _mm_sfence();
}

static uint64_t ticks_when_stored(void)
{
    _mm_mfence();
    _mm_lfence();
    return __rdtsc();
}

/* Copies 2 * SAMPLE_BYTES, half each way. Streaming must win clearly, as it slows the readers. */
static void sample(copier_t *copier, char *slot, const char *from)
{
    uint64_t start = ticks_when_stored();
    copy_bytes(slot, from, SAMPLE_BYTES);
    uint64_t middle = ticks_when_stored();
    stream(slot + SAMPLE_BYTES, from + SAMPLE_BYTES, SAMPLE_BYTES);
    uint64_t cached = middle - start, streamed = ticks_when_stored() - middle;
    int votes = copier->votes + (4 * cached > 5 * streamed ? 1 : -1);
    if (votes >= -MOST_VOTES && votes <= MOST_VOTES)
        copier->votes = votes;
}

void copy_to_slot(copier_t *copier, char *slot, const char *from, size_t bytes)
{
    size_t done = 0;
    if (bytes >= 2 * SAMPLE_BYTES && ++copier->copies % COPIES_PER_SAMPLE == 0) {
        sample(copier, slot, from);
        done = 2 * SAMPLE_BYTES;
    }
    if (copier->votes > 0 && bytes - done >= SHORTEST_STREAM)
        stream(slot + done, from + done, bytes - done);
    else
        copy_bytes(slot + done, from + done, bytes - done);
}
#else
void copy_to_slot(copier_t *copier, char *slot, const char *from, size_t bytes)
{
    (void)copier;
    copy_bytes(slot, from, bytes);
}
#endif
