/* The ring protocol, as version 1 of gin.h compiles it into a program. Each rank fills the next
 * one's window through a ring that wraps many times, and reads it back. */
#include <stdio.h>
#include <stdlib.h>
#include <weft/gin.h>

#define WORDS 64
#define WORD sizeof(uint64_t)

static void require(weft_status_t status)
{
    if (status == WEFT_OK)
        return;
    fprintf(stderr, "%s: %s\n", weft_status_name(status), weft_last_error());
    exit(EXIT_FAILURE);
}

int main(void)
{
    static struct {
        uint64_t put[WORDS], got[WORDS], copied[WORDS];
    } memory;
    const size_t part = sizeof(memory.put);
    weft_comm_t *comm;
    weft_win_t *window;
    weft_rma_t *context;
    const weft_gin_t *gin;
    require(weft_comm_init(NULL, &comm));
    require(weft_win_create(comm, &memory, sizeof(memory), NULL, &window));
    require(weft_rma_create(comm, 1, NULL, &context));
    require(weft_gin_open(context, &WEFT_GIN_CONFIG(.slots = 16, .timeout = 60), &gin));

    weft_gin_win_t win = weft_gin_win(window);
    int next = (gin->rank + 1) % gin->ranks;
    for (size_t i = 0; i < WORDS; i++)
        require(weft_gin_put_value(gin, next, win, i * WORD, i + 1, WORD, 0, 1, 0));
    require(weft_gin_flush(gin));
    require(weft_gin_get(gin, next, win, part, win, 0, part, 1));
    require(weft_gin_wait(gin, weft_gin_counter(gin, 1), 1));
    require(weft_gin_put(gin, next, win, 2 * part, win, part, part, WEFT_NO_SIGNAL, 0, 0));
    require(weft_gin_signal_add(gin, next, 0, WORDS));
    require(weft_gin_wait(gin, weft_gin_signal(gin, 0), WORDS + WORDS));

    int wrong = 0;
    for (size_t i = 0; i < WORDS; i++)
        wrong += memory.put[i] != i + 1 || memory.got[i] != i + 1 || memory.copied[i] != i + 1;
    if (wrong)
        fprintf(stderr, "%d words are wrong\n", wrong);

    require(weft_gin_flush(gin));
    require(weft_barrier(comm, NULL));
    require(weft_rma_destroy(context));
    require(weft_win_destroy(window));
    require(weft_comm_destroy(comm));
    return wrong != 0;
}
