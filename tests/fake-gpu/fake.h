/* What a fake driver exports beyond the real one's calls. */
#ifndef WEFT_TEST_FAKE_GPU_H
#define WEFT_TEST_FAKE_GPU_H

#include "gpu.h"

/* While on, this thread's calls are the test's own: they are not counted, meet no injected fault,
 * and may copy pageable memory. */
WEFT_API void fake_gpu_act_as_program(bool on);
WEFT_API test_gpu_counts_t fake_gpu_counts(void);
WEFT_API void fake_gpu_inject(test_gpu_fault_t fault);
/* Where a NIC may touch the range, which for host memory is the address itself. NULL with ENOMEM
 * for what the peer-memory module cannot pin. */
WEFT_API void *fake_gpu_peer_memory_pin(const void *address, size_t bytes, bool *is_device);

#endif
