/* The GIN example's kernel as the fake CUDA driver runs it: one thread after the other. */
static thread_local struct {
    unsigned x;
} threadIdx;

#define __global__
#include "gin_kernel.cu"

extern "C" __attribute__((visibility("default"))) void
fake_kernel_pass_rows(void *argument, unsigned blocks, unsigned threads)
{
    for (unsigned i = 0; i < blocks * threads; i++) {
        threadIdx.x = i % threads;
        pass_rows(*static_cast<exchange_t *>(argument));
    }
}
