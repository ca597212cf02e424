#include "sample.h"

void fake_kernel_square_and_add(void *argument, unsigned blocks, unsigned threads)
{
    const sample_t *task = argument;
    for (unsigned i = 0; i < blocks * threads && i < task->count; i++) {
        volatile float square = task->in[i] * task->in[i];
        task->out[i] = square + task->addend;
    }
}

void fake_kernel_do_nothing(void *argument, unsigned blocks, unsigned threads)
{
    (void)argument, (void)blocks, (void)threads;
}
