/* The NICs of the Soft-RoCE guest, as on-rails sets them up, and made-up sysfs trees. */
#ifndef WEFT_TESTS_VERBS_FABRIC_H
#define WEFT_TESTS_VERBS_FABRIC_H

#include "trial.h"

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)

/* For a job on hosts "ab". A root beyond loopback lets NICs cross. */
#define TWO_HOSTS "WEFT_ROOT=10.77.0.1:29500 WEFT_SECRET=s "
#define TWO_RAILS TWO_HOSTS "0:WEFT_IB_HCA=rxe_a 1:WEFT_IB_HCA=rxe_b "

/* Skips anywhere but in the guest, and undoes what earlier cases did to the rails. */
void fabric_require(void);
/* Sets the interface of a NIC, such as "a1", up or down. */
void fabric_set_link(const char *interface, bool up);
/* What the kernel has counted leaving an interface. */
uint64_t fabric_bytes_sent(const char *interface);

/* From now on this process and its children see only the RDMA devices that sysfs_add makes. */
void sysfs_begin(void);
/* The same, with the four NICs of the rails added. */
void sysfs_begin_with_rails(void);
/* Adds a device, whose ports are those of the real one of that name if there is one. */
void sysfs_add(const char *device);
void sysfs_write(const char *device, const char *file, const char *text);
void sysfs_add_ainic(const char *device);
/* Puts a device that was added, or with NULL a GPU, on a made-up PCI bus. `path` lists the host
 * bridge, the other bridges, and then its own address. */
void sysfs_place(const char *device, const char *path, int numa_node);

/* Rank 0 sends rank 1 `count` messages, and hears that they were right. */
void send_checked(weft_comm_t *comm, size_t bytes, int count);
int count_warnings(test_run_t *run, int rank);

#endif
