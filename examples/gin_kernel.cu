/* The kernel of gin.c. */
#include "gin_kernel.h"

extern "C" __global__ void pass_rows(exchange_t exchange)
{
    const weft_gin_t *gin = &exchange.gin;
    mail_t *mail = exchange.mail;
    unsigned thread = threadIdx.x;
    for (unsigned i = 0; i < WORDS; i++)
        mail->outbox[thread][i] = WORD_OF(gin->rank, thread, i);

    size_t bytes = sizeof mail->outbox[0];
    int next = (gin->rank + 1) % gin->ranks, signal = (int)thread;
    weft_status_t status =
        weft_gin_put(gin, next, exchange.win, offsetof(mail_t, inbox) + thread * bytes,
                     exchange.win, offsetof(mail_t, outbox) + thread * bytes, bytes, signal, 1, 0);
    if (status == WEFT_OK)
        status = weft_gin_wait(gin, weft_gin_signal(gin, signal), 1);

    /* The signal has risen, so the row from the rank before is there. */
    for (unsigned i = 0; status == WEFT_OK && i < WORDS; i++)
        mail->sums[thread] += mail->inbox[thread][i];
    mail->statuses[thread] = status == WEFT_OK ? weft_gin_flush(gin) : status;
}
