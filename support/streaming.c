#include "streaming.h"

#include "copy.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __x86_64__
#include <x86intrin.h>

#define LINE 64
#define PAGE 4096
#define SHORTEST_STREAM 128
#define SHORTEST_SAMPLE 2048
#define LONGEST_SAMPLE 16384
#define COPIES_PER_SAMPLE 16
#define MOST_VOTES 3
#define USUAL_CACHE_KIB (32 << 10)
#define RESULT_SHARE 8 /* of the cache, which also holds the input and other ranks' buffers */

/* Not from sysconf, which on AMD processors adds up the caches of all chiplets. */
static size_t last_level_cache_bytes(void)
{
    char text[32] = "";
    FILE *file = fopen("/sys/devices/system/cpu/cpu0/cache/index3/size", "re");
    size_t kib = file && fgets(text, sizeof text, file) ? strtoul(text, NULL, 10) : 0;
    if (file)
        fclose(file);
    return (kib ? kib : USUAL_CACHE_KIB) << 10;
}

size_t shortest_streamed_result(void)
{
    static _Atomic size_t shortest; /* every communicator asks */
    if (!shortest)
        shortest = last_level_cache_bytes() / RESULT_SHARE;
    return shortest;
}

static __attribute__((target("avx"))) void stream_lines(char *to, const char *from, size_t bytes)
{
#pragma GCC unroll 2
    for (size_t i = 0; i < bytes; i += sizeof(__m256i))
        _mm256_stream_si256((__m256i *)(to + i), _mm256_loadu_si256((const __m256i *)(from + i)));
}

void copy_streaming(void *to, const void *from, size_t bytes)
{
    size_t head = -(uintptr_t)to % LINE;
    if (bytes < head + LINE || !__builtin_cpu_supports("avx")) {
        memcpy(to, from, bytes);
        return;
    }
    size_t end = bytes - (bytes - head) % LINE;
    memcpy(to, from, head);
    stream_lines((char *)to + head, (const char *)from + head, end - head);
    memcpy((char *)to + end, (const char *)from + end, bytes - end);
    _mm_sfence();
}

static uint64_t ticks_when_stored(void)
{
    _mm_mfence();
    _mm_lfence();
    return __rdtsc();
}

/* Copies 2 * `half`, half each way. */
static void sample(copier_t *copier, char *slot, const char *from, size_t half)
{
    /* A page fault would decide the vote. */
    for (size_t at = 0; at < 2 * half; at += PAGE)
        ((volatile char *)slot)[at] = 0;
    ((volatile char *)slot)[2 * half - 1] = 0;
    uint64_t start = ticks_when_stored();
    copy_bytes(slot, from, half);
    uint64_t middle = ticks_when_stored();
    copy_streaming(slot + half, from + half, half);
    uint64_t cached = middle - start, streamed = ticks_when_stored() - middle;
    int votes = copier->votes + (cached > (copier->reluctant ? 2 : 1) * streamed ? 1 : -1);
    if (votes >= -MOST_VOTES && votes <= MOST_VOTES)
        copier->votes = votes;
}

void copy_to_slot(copier_t *copier, void *slot, const void *from, size_t bytes)
{
    size_t done = 0;
    if (bytes >= SHORTEST_SAMPLE && ++copier->copies % COPIES_PER_SAMPLE == 0) {
        size_t half = (bytes < LONGEST_SAMPLE ? bytes : LONGEST_SAMPLE) / 2 / LINE * LINE;
        sample(copier, slot, from, half);
        done = 2 * half;
    }
    if (copier->votes > 0 && bytes - done >= SHORTEST_STREAM)
        copy_streaming((char *)slot + done, (const char *)from + done, bytes - done);
    else
        copy_bytes((char *)slot + done, (const char *)from + done, bytes - done);
}
#else
size_t shortest_streamed_result(void)
{
    return SIZE_MAX;
}

void copy_streaming(void *to, const void *from, size_t bytes)
{
    copy_bytes(to, from, bytes);
}

void copy_to_slot(copier_t *copier, void *slot, const void *from, size_t bytes)
{
    (void)copier;
    copy_bytes(slot, from, bytes);
}
#endif
