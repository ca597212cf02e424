/* memcpy for payloads. */
#ifndef WEFT_SUPPORT_COPY_H
#define WEFT_SUPPORT_COPY_H

#include <stdint.h>
#include <string.h>

/* Above about 2 KiB glibc copies with `rep movsb`, which on AMD Zen 3 and 4 runs up to 20 times
 * slower if the destination's offset in its page is just past the source's: the very case of a
 * large malloc buffer (16 bytes into a page) and an aligned one. Short pieces avoid it. */
static inline void copy_bytes(void *to, const void *from, size_t bytes)
{
    enum {
        PIECE = 2048,
        PAGE = 4096,
        NEAR = 256
    };
    size_t done = 0;
    if (bytes > PIECE && ((uintptr_t)to - (uintptr_t)from - 1) % PAGE < NEAR) {
        size_t piece = PIECE;
        __asm__("" : "+r"(piece)); /* or the compiler emits the same instruction itself */
        for (; bytes - done > PIECE; done += PIECE)
            memcpy((char *)to + done, (const char *)from + done, piece);
    }
    memcpy((char *)to + done, (const char *)from + done, bytes - done);
}

/* The room that a slot of a ring takes, in multiples of `unit`. Slots of whole pages would all
 * start at one offset in their pages, which for some buffers is the slow case of copy_bytes every
 * time. */
static inline size_t drifting_slot_bytes(size_t bytes, size_t unit)
{
    size_t rounded = (bytes + unit - 1) & -unit;
    return rounded % 4096 ? rounded : rounded + 2 * unit;
}

#define SHORT_COPY_BYTES 64

/* For at most that many. Inline, so that the stores to a cache line follow each other closely: a
 * polling reader takes it away in any gap. */
static inline void copy_short(void *destination, const void *source, size_t bytes)
{
    char *to = destination;
    const char *from = source;
    if (bytes >= 16) {
        memcpy(to, from, 16);
        if (bytes > 32) {
            memcpy(to + 16, from + 16, 16);
            memcpy(to + bytes - 32, from + bytes - 32, 16);
        }
        memcpy(to + bytes - 16, from + bytes - 16, 16);
    } else if (bytes >= 8) {
        memcpy(to, from, 8);
        memcpy(to + bytes - 8, from + bytes - 8, 8);
    } else if (bytes >= 4) {
        memcpy(to, from, 4);
        memcpy(to + bytes - 4, from + bytes - 4, 4);
    } else if (bytes) {
        to[0] = from[0];
        to[bytes / 2] = from[bytes / 2];
        to[bytes - 1] = from[bytes - 1];
    }
}

/* Takes a cache line from the other cores now, so that a later store need not wait for it. */
static inline void prefetch_for_writing(const void *line)
{
#ifdef __x86_64__
    __asm__("prefetchw %0" : : "m"(*(const char *)line)); /* the built-in only reads, by default */
#else
    __builtin_prefetch(line, 1);
#endif
}

#endif
