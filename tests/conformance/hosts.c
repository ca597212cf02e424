/* Collectives over several hosts. */
#include "suite.h"

#include <inttypes.h>
#include <string.h>

/* A rank with nothing to send or receive passes NULL. Count 0 makes that every rank. */
static void exchange_sparsely(weft_comm_t *comm)
{
    static const size_t counts[] = {0, 1, 3, 700, 40000};
    for (uint64_t seed = 0; seed < 6 * TEST_COUNT(counts); seed++) {
        CHECK_CALL(comm, &(test_call_t){WEFT_COLL_ALLTOALLV, counts[seed % TEST_COUNT(counts)],
                                        WEFT_INT32, .seed = seed, .sparse = true,
                                        .in_place = seed % 3 ? TEST_NOBODY : TEST_SOME,
                                        .scattered = TEST_SOME});
        weft_record_t record = test_last_record(comm);
        CHECK_THAT(!strcmp(record.plugin, "hier"), "%s/%s ran seed %" PRIu64 ", not hier",
                   record.plugin, record.algorithm, seed);
    }
}

void sparse_alltoallv_through_hier(void)
{
    static const char *const layouts[] = {"aabb", "aab", "ababab", "aaabccdd"};
    for (size_t i = 0; i < TEST_COUNT(layouts); i++) {
        test_context("hosts %s", layouts[i]);
        test_job_run(&(test_job_t){(int)strlen(layouts[i]), exchange_sparsely, .hosts = layouts[i],
                                   .settings = "WEFT_ALGORITHM=hier/*"});
    }
}
