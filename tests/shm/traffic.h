/* Checked traffic for the tests of the shm plugin. */
#ifndef WEFT_TESTS_SHM_TRAFFIC_H
#define WEFT_TESTS_SHM_TRAFFIC_H

#include "harness.h"

/* Sends to the next rank and receives from the one before, at sizes for each of the plugin's ways
 * to move a message, from malloc and from weft_mem_alloc memory. */
void pass_messages(weft_comm_t *comm);
/* Those, then a large all-reduce; and every other rank must be reached by shm. */
void use_shm(weft_comm_t *comm);
void check_net(weft_comm_t *comm, const char *name);

/* Confines this process and its children to one core. Crowded ranks take every long message by
 * single copy if they can. */
void crowd_ranks(void);
/* From now on, in all threads, the system call gives `action`, one of SCMP_ACT_*. */
void deny_system_call(int number, uint32_t action);

#endif
