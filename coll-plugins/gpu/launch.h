/* The reductions of reduce.h as kernels on a device, with the same bits. */
#ifndef WEFT_GPU_LAUNCH_H
#define WEFT_GPU_LAUNCH_H

#include "reduce.h"

#include <weft/plugin/device.h>

#define GPU_MAX_INPUTS 16

typedef struct gpu_kernels {
    const weft_device_t *device;
    void *by_type[WEFT_FLOAT8_E5M2 + 1];
} gpu_kernels_t;

extern const weft_device_code_t gpu_kernel_code;

/* Loads all of them, as the device's `kernel_load` does. */
weft_status_t gpu_kernels_load(gpu_kernels_t *kernels, const weft_device_t *device);
/* Queues a task of at least one element and at most GPU_MAX_INPUTS inputs, all in device memory. */
weft_status_t gpu_reduce(const gpu_kernels_t *kernels, void *queue, const reduce_task_t *task);

#endif
