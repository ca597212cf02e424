/* The rules of device plugins. Their cases call the slots, and use the GPU's driver as a program.
 */
#include "check.h"
#include "rig.h"

#include <stdlib.h>

static const rule_t rules[] = {
    {"device.start", "A plugin whose probe succeeds has a score and a kind of memory, and opens.",
     "plugin.h: probe; device.h: open", .gate = "plugin_starts", .is_basic = true},
    {"device.lazy", "A program that uses only host memory never meets the driver.",
     "device.h: device_at, describe, device_current", "host_programs_meet_no_driver"},
    {"device.devices", "Each GPU is listed once, and stays where it is.",
     "device.h: device_at, weft_device", "devices_are_listed", .gate = "gpu_is_there",
     .is_basic = true},
    {"device.describe",
     "An address gives its allocation or segment, with an id that nothing there had before.",
     "device.h: describe",
     "kinds_of_memory_are_told_apart reused_addresses_get_new_ids driver_is_noticed_late",
     .is_basic = true},
    {"device.allocate", "Memory comes zeroed and page-aligned.", "device.h: allocate, release",
     "allocations_are_zeroed_and_aligned"},
    {"device.queues", "A queue works in order, and a mark is reached only once its work is done.",
     "device.h: copy, mark, reached", "marks_follow_the_copies virtual_mappings_come_by_segment",
     .is_basic = true},
    {"device.ipc", "A handle opens a whole allocation to another process.",
     "device.h: ipc_export, ipc_open, ipc_close", "handles_open_in_another_process"},
    {"device.dmabuf", "A DMA-BUF is close-on-exec, and has the allocation at the offset given.",
     "device.h: dmabuf_export", "dmabufs_hold_the_memory"},
    {"device.kernels", "Kernels load, reach pinned memory, and round as the host does.",
     "device.h: kernel_load, launch, pin", "kernels_round_as_the_host"},
    {"device.streams", "A queue works beside a held stream, and a graph's capture stays intact.",
     "device.h: queue_open, stream_check, stream_write, stream_wait",
     "work_passes_a_held_stream captures_survive"},
    {"device.threads", "Slots come from any thread, and leave its current device as it was.",
     "device.h: device_current", "thread_keeps_its_device"},
    {0},
};

static void gpu_is_there(void)
{
    test_gpu_start(0);
}

static const test_case_t cases[] = {{"gpu_is_there", .job = {1, .main = gpu_is_there}}};
static const test_suite_t own_suite = {cases, TEST_COUNT(cases)};

static void (*case_main)(void);

static void run_on_the_rig(const weft_plugin_t *plugin, const weft_host_t *host,
                           const weft_job_t *job)
{
    weft_probe_t probe = {.size = sizeof probe, .named = true};
    CHECK_OK(plugin->probe(host, job, &probe));
    if (probe.memory != WEFT_MEMORY_CUDA && probe.memory != WEFT_MEMORY_HIP)
        test_skip("the cases know only the drivers of CUDA and HIP");
    setenv("TEST_GPU", probe.memory == WEFT_MEMORY_CUDA ? "cuda" : "hip", 0);
    rig_adopt(plugin, host, job);
    case_main();
}

static void run_main(void (*rank_main)(void))
{
    case_main = rank_main;
    subject_borrow(run_on_the_rig);
}

static void select_device(void)
{
    setenv("WEFT_DEVICE", subject->name, 1);
    name_plugins("WEFT_NET", subject->needs_net, "socket");
}

const kind_t device_kind = {"device",      WEFT_KIND_DEVICE, rules, {&own_suite, &device_suite},
                            select_device, run_main};
