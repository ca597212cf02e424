/* TEST_GPU's device as its plugin drives it, with a queue and the reduction kernels. */
#ifndef WEFT_TEST_KERNELS_DEVICE_H
#define WEFT_TEST_KERNELS_DEVICE_H

#include "gpu.h"
#include "launch.h"

typedef struct test_device {
    void *state, *queue;
    gpu_kernels_t kernels;
} test_device_t;

test_device_t test_device_open(void);
/* Until the queue has done its work. */
void test_device_wait(const test_device_t *gpu);
void test_device_close(const test_device_t *gpu);

#endif
