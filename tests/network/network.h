/* Hosts made of network namespaces, on switches made of bridges. All of it lives inside namespaces
 * of the case's own, so nothing is left and no packet gets out.
 *
 *     static void place(void) { test_network_join(test_rank() / 2); }
 *     test_network_create(2);
 *     test_network_add_link(0, TEST_IPV4);
 *     test_job_run(&(test_job_t){4, body, .before_init = place});
 *
 * On link L, host H has the interface ethL with 10.L.0.(H+1)/24 and fd00:L::(H+1)/64. Its name is
 * hostH. Both count from 0 to 8. After test_network_create, any process may call the rest. */
#ifndef WEFT_TEST_NETWORK_H
#define WEFT_TEST_NETWORK_H

#include "harness.h"

#define TEST_IPV4 1U
#define TEST_IPV6 2U

/* For the supervisor, once, before it prepares a job. Skips the case if the machine cannot do it.
 */
void test_network_create(int hosts);
/* Connects every host to a new switch, and returns once the link is up. */
void test_network_add_link(int link, unsigned families);

/* For `before_init`: moves this rank to a host. A WEFT_ROOT on loopback is pointed at host 0's
 * address on link 0, so rank 0 belongs there. */
void test_network_join(int host);

/* Takes the host's interface down or brings it up; the host knows. */
void test_network_set_link(int host, int link, bool up);
/* Has the switch drop the host's traffic, or carry it again; nobody is told. */
void test_network_set_silent(int host, int link, bool silent);

/* Runs a shell command on the host. It must succeed. */
void test_network_run(int host, const char *format, ...) TEST_PRINTF(2);
uint64_t test_network_bytes_sent(int host, int link);

#endif
