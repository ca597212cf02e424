/* The reduction kernels as the fake drivers run them: one thread after the other. */
static thread_local unsigned this_block, this_thread;

#define DEVICE inline
#define UNROLL(...)
#define BLOCK this_block
#define THREAD this_thread
#define KERNEL(name)                                                           \
    static void name(const kernel_task_t &task);                               \
    extern "C" __attribute__((visibility("default"))) void fake_kernel_##name( \
        void *argument, unsigned blocks, unsigned threads)                     \
    {                                                                          \
        for (this_block = 0; this_block < blocks; this_block++)                \
            for (this_thread = 0; this_thread < threads; this_thread++)        \
                name(*static_cast<kernel_task_t *>(argument));                 \
    }                                                                          \
    static void name(const kernel_task_t &task)

#include "kernels.cuh"
