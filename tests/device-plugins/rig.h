/* Stands in for the core, so that a case calls the slots of TEST_GPU's plugin itself. */
#ifndef WEFT_TEST_DEVICE_RIG_H
#define WEFT_TEST_DEVICE_RIG_H

#include "gpu.h"

#include <weft/plugin/device.h>

extern const weft_device_vtable_t *calls;
extern void *state;
extern const weft_device_t *device;
extern void *queue;
/* What the plugin last gave as the reason for a failure. */
extern _Thread_local char reason[1024];

#define CHECK_FAILS(call, status, part) \
    (CHECK_STATUS(call, status), CHECK_CONTAINS(reason, is_vendors() ? "" : (part)))
#define MUST(call) (CHECK_THAT((call) == WEFT_OK, "%s failed: %s", #call, reason))

/* Takes a vendor's plugin instead, which may word its failures as it likes, and gives it the core's
 * services. */
void rig_adopt(const weft_plugin_t *plugin, const weft_host_t *core, const weft_job_t *core_job);
bool is_vendors(void);

weft_status_t rig_probe(bool named);
/* Opens the plugin, and leaves the driver alone. */
void rig_open(void);
/* Also starts the first device, and opens a queue on it. */
void rig_start(void);
/* On a fake, checks that the plugin has left nothing behind. */
void rig_close(void);

bool is_cuda(void);
void require_fake(void);
weft_allocation_t describe(const void *address);
void wait_for_mark(uint64_t mark);
void finish_queue(void);
void fill_device(void *to, size_t bytes, uint64_t seed);
void check_device(const void *from, size_t bytes, uint64_t seed);
void on_another_thread(void *(*function)(void *), void *argument);

/* X(case, ranks) */
#define DEVICE_CASES(X)                      \
    X(host_programs_meet_no_driver, 1)       \
    X(driver_is_noticed_late, 1)             \
    X(absent_gpu_is_explained, 1)            \
    X(devices_are_listed, 1)                 \
    X(thread_keeps_its_device, 1)            \
    X(own_context_is_used, 1)                \
    X(last_error_stays_the_programs, 1)      \
    X(shared_queues_forbid_holding, 1)       \
    X(failures_are_explained, 1)             \
    X(kinds_of_memory_are_told_apart, 1)     \
    X(reused_addresses_get_new_ids, 1)       \
    X(virtual_mappings_come_by_segment, 1)   \
    X(allocations_are_zeroed_and_aligned, 1) \
    X(handles_open_in_another_process, 2)    \
    X(dmabufs_hold_the_memory, 1)            \
    X(marks_follow_the_copies, 1)            \
    X(kernels_round_as_the_host, 1)          \
    X(ptx_is_preferred, 1)                   \
    X(bad_kernels_are_explained, 1)          \
    X(work_passes_a_held_stream, 1)          \
    X(low_priority_is_refused_on_hip, 1)     \
    X(captures_survive, 1)                   \
    X(fake_punishes_misuse, 1)

#define AS_DECLARATION(name, ranks) void name(void);
DEVICE_CASES(AS_DECLARATION)

#endif
