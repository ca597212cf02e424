/* What gin.c and its kernel share. */
#ifndef GIN_KERNEL_H
#define GIN_KERNEL_H

#include <weft/gin.h>

#define THREADS 32
#define WORDS 256 /* for each thread */

/* A rank's window, in device memory. Each thread has a row, and the signal of the same number. */
typedef struct mail {
    uint32_t outbox[THREADS][WORDS], inbox[THREADS][WORDS];
    uint32_t sums[THREADS];
    weft_status_t statuses[THREADS];
} mail_t;

typedef struct exchange {
    weft_gin_t gin;
    weft_gin_win_t win;
    mail_t *mail;
} exchange_t;

#define WORD_OF(rank, thread, index) (1U + ((unsigned)(rank)*THREADS + (thread)) * WORDS + (index))

#endif
