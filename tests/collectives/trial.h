/* Runs any collective from a seed, and checks it against a serial reference.
 *
 *     CHECK_CALL(comm, &(test_call_t){WEFT_COLL_ALLREDUCE, 1000, WEFT_FLOAT32, .seed = 7});
 *
 * All ranks give the same call, and each works out its own inputs and results from it, so checking
 * needs no communication. Wrong data in a success, a changed input and a changed byte around a
 * block all fail the case. Threads may run trials at once. */
#ifndef WEFT_TEST_TRIAL_H
#define WEFT_TEST_TRIAL_H

#include "harness.h"

#include <weft/plugin/coll.h>

#define TEST_COLLECTIVES (WEFT_COLL_ALLTOALLV + 1)
#define TEST_TYPES (WEFT_FLOAT8_E5M2 + 1)
#define TEST_OPS (WEFT_BXOR + 1)

/* Which ranks do something. */
typedef enum test_who {
    TEST_NOBODY,
    TEST_EVERYBODY,
    TEST_SOME /* the seed decides for each */
} test_who_t;

/* The floats to reduce. Integers always take their whole range. */
typedef enum test_values {
    TEST_VALUES_EXACT,   /* any order gives one result, provided that it is rounded only once */
    TEST_VALUES_SPECIAL, /* the same, among NaN, infinities and zeros of both signs */
    TEST_VALUES_TINY,    /* up to 8 ranks, even partial results fit the type */
    TEST_VALUES_ROUGH    /* only rank order gives the result: for WEFT_REPRODUCIBLE */
} test_values_t;

/* Other memory, in which a call gets copies of its buffers. */
typedef struct test_mirror {
    void *(*allocate)(size_t bytes);
    void (*release)(void *base);
    void (*copy)(void *to, const void *from, size_t bytes);
    void *stream; /* or NULL */
    void (*await)(void *stream);
} test_mirror_t;

typedef struct test_call {
    weft_collective_t collective;
    size_t count; /* in a v-form, the most that a block may hold */
    weft_type_t type;
    weft_op_t op;
    int root;
    uint64_t seed;
    test_values_t values;
    bool sparse; /* in a v-form, most blocks are empty, and some ranks have none */
    test_who_t in_place;
    test_who_t nonblocking;
    test_who_t weft_memory; /* weft_mem_alloc instead of malloc; TEST_SOME decides by buffer */
    test_who_t unaligned;
    test_who_t scattered;        /* in a v-form, blocks lie out of order and apart */
    double timeout;              /* as in weft_opts_t */
    const test_mirror_t *mirror; /* or NULL; ranks may differ */
} test_call_t;

/* Any valid call for that many ranks, in which no block is longer than `max_bytes`. Sizes spread
 * evenly over the powers of two. */
test_call_t test_call_random(uint64_t *state, int ranks, size_t max_bytes);

/* As in weft_record_t: "allreduce", "reduce_scatterv". */
const char *test_collective_name(weft_collective_t collective);
bool test_collective_reduces(weft_collective_t collective);
bool test_op_is_valid(weft_type_t type, weft_op_t op);

/* Prepares, starts, waits and frees. Returns the call's status. */
weft_status_t test_call_run(weft_comm_t *comm, const test_call_t *call);
void test_check_call(const char *file, int line, weft_comm_t *comm, const test_call_t *call);
/* CHECK_CALL(comm, call): the same, and it must succeed. */
#define CHECK_CALL(...) test_check_call(__FILE__, __LINE__, __VA_ARGS__)

/* The latest call on the communicator, from weft_comm_history. */
weft_record_t test_last_record(const weft_comm_t *comm);

/* ---- Step by step, to have several calls pending or to do something in between ---- */

/* One rank's buffers for one call. */
typedef struct trial trial_t;

trial_t *trial_prepare(weft_comm_t *comm, const test_call_t *call);
/* Makes the call, which blocks unless this rank is among `nonblocking`. */
void trial_start(trial_t *trial);
/* Waits if need be, checks the buffers, and returns the call's status. */
weft_status_t trial_wait(trial_t *trial);
/* Checks that nothing has written to the buffers since the wait. Comes before the communicator is
 * destroyed, if the call has `weft_memory`. */
void trial_free(trial_t *trial);
/* The call and this rank's choices, for messages. */
const char *trial_describe(const trial_t *trial);

#endif
