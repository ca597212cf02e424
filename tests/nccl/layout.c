/* Where NCCL 2.30's own headers put each member on a 64-bit machine. Both directions share
 * nccl_abi.h, so no test of one against the other could notice a wrong offset. */
#include "nccl_abi.h"

#define SLOT(member, index) \
    _Static_assert(offsetof(nccl_table_t, member) == (index) * sizeof(void *), #member)
#define AT(member, offset) _Static_assert(offsetof(nccl_properties_t, member) == (offset), #member)
#define SIZE(member, bytes) \
    _Static_assert(sizeof(((nccl_properties_t *)0)->member) == (bytes), #member)

AT(v6.name, 0);
AT(v6.pci_path, 8);
AT(v6.guid, 16);
AT(v6.memory_kinds, 24);
AT(v6.port.megabits, 28);
AT(v6.port.number, 32);
AT(v6.port.microseconds, 36);
AT(v6.port.most_links, 40);
AT(v6.port.most_grouped_receives, 44);
AT(v6.port.offload, 48);
AT(v6.port.offload_version, 52);
SIZE(v6, 56);

AT(v8.memory_kinds, 24);
AT(v8.registers_globally, 28);
AT(v8.port.megabits, 32);
SIZE(v8, 64);

AT(v9.memory_kinds, 24);
AT(v9.registers_globally, 28);
AT(v9.always_flush, 32);
AT(v9.port.megabits, 36);
AT(v9.member_count, 64);
AT(v9.members, 68);
AT(v9.longest_message, 88);
AT(v9.longest_collective, 96);
AT(v9.longest_batch, 104);
SIZE(v9, 112);

AT(v12.memory_kinds, 24);
AT(v12.registers_globally, 28);
AT(v12.always_flush, 32);
AT(v12.port.megabits, 36);
AT(v12.member_count, 64);
AT(v12.members, 68);
AT(v12.longest_message, 104);
AT(v12.longest_collective, 112);
AT(v12.longest_batch, 120);
AT(v12.rail, 124);
AT(v12.plane, 126);
SIZE(v12, 128);

SLOT(name, 0);
SLOT(init, 1);
SLOT(count_devices, 2);
SLOT(describe, 3);
SLOT(listen, 4);
SLOT(connect, 5);
SLOT(accept, 6);
SLOT(enrol, 7);
SLOT(enrol_dmabuf, 8);
SLOT(withdraw, 9);
SLOT(send, 10);
SLOT(receive, 11);
SLOT(flush_to_gpu, 12);
SLOT(test, 13);
SLOT(close_sender, 14);
SLOT(close_receiver, 15);
SLOT(close_listener, 16);
SLOT(offload_region, 17);
SLOT(consume, 18);
SLOT(fuse_devices, 19);
SLOT(finalize, 20);
SLOT(take_hints, 21);
