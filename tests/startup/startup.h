/* What the start-up tests share. */
#ifndef WEFT_TEST_STARTUP_H
#define WEFT_TEST_STARTUP_H

#include "harness.h"

/* Free in a network namespace of the case's own. */
#define ROOT_PORT 29500
#define AT_ROOT "WEFT_ROOT=127.0.0.1:29500 "

/* An all-reduce, checked. */
void sums_ranks(weft_comm_t *comm);
/* Init, that all-reduce, and destroy. */
void lives_well(void);
/* Init from the environment gives `status`, and an error with each of the strings. */
#define CHECK_INIT_FAILS(status, ...) \
    CHECK_ERROR(weft_comm_init(NULL, &(weft_comm_t *){NULL}), status, __VA_ARGS__)

/* Prepares the job and starts its ranks from `first` up to, but not including, `end`. */
test_run_t *start_ranks(const test_job_t *job, int first, int end);
int count_descriptors(pid_t pid);
/* Blocking sockets on 127.0.0.1. */
int listen_on(int port);
int connect_to(int port);

/* For a network namespace of the case's own. A rank listens on a port from its admission on. */
#define MAX_LISTENERS 64
int list_listening_ports(int ports[MAX_LISTENERS]);
void await_listening_ports(int count);
int count_connections_to(int port);

#endif
