/* The flight recorder and the counters. */
#include "calls.h"
#include "cases.h"

#include <string.h>

static void check_collective_record(weft_comm_t *comm, weft_collective_t collective)
{
    const collective_shape_t *shape = &collective_shapes[collective];
    test_context("%s", shape->name);
    CHECK_CALL(comm, &(test_call_t){collective, 40, WEFT_INT16, WEFT_BXOR, .root = 1});
    weft_record_t record = test_last_record(comm);
    CHECK(!strcmp(record.operation, shape->name) && *record.plugin && *record.algorithm);
    CHECK_EQUAL(record.sequence, collective + 1);
    CHECK_EQUAL(record.status, WEFT_OK);
    CHECK_EQUAL(record.peer, shape->send.root_only || shape->recv.root_only ? 1 : -1);
    if (collective == WEFT_COLL_ALLGATHERV || collective == WEFT_COLL_REDUCE_SCATTERV)
        CHECK(record.count > 0 && record.count <= 40);
    else
        CHECK_EQUAL(record.count, shape->varied || collective == WEFT_COLL_BARRIER ? 0 : 40);
    CHECK(record.type == WEFT_INT16 || collective == WEFT_COLL_BARRIER);
    CHECK(record.op == WEFT_BXOR || !shape->reduces);
}

static void check_message_record(weft_comm_t *comm, size_t back, const char *operation,
                                 weft_status_t status)
{
    weft_record_t record = {.size = sizeof record};
    CHECK_OK(weft_comm_history(comm, back, &record));
    CHECK(!strcmp(record.operation, operation) && !*record.plugin && !*record.algorithm);
    CHECK_EQUAL(record.status, status);
    CHECK_EQUAL(record.sequence, 0);
    CHECK_EQUAL(record.count, 5);
    CHECK_EQUAL(record.peer, 1 - test_rank());
    CHECK_EQUAL(record.tag, 42);
}

void history_describes_calls(weft_comm_t *comm)
{
    for (weft_collective_t collective = 0; collective < TEST_COLLECTIVES; collective++)
        check_collective_record(comm, collective);

    char text[5];
    weft_request_t *request = NULL;
    double start = test_now();
    test_context("messages");
    CHECK_OK(weft_recv(comm, text, 5, 1 - test_rank(), 42, NULL, &WEFT_OPTS(.request = &request)));
    check_message_record(comm, 0, "recv", WEFT_PENDING);
    test_sleep(0.05);
    double age = test_last_record(comm).age;
    CHECK_THAT(age >= 0.04 && age <= test_now() - start + 0.01, "its age is %.3f s", age);
    test_barrier();
    CHECK_OK(weft_send(comm, "hello", 5, 1 - test_rank(), 42, NULL));
    CHECK_OK(weft_wait(request));
    check_message_record(comm, 0, "send", WEFT_OK);
    check_message_record(comm, 1, "recv", WEFT_OK);
}

/* The receive's record is overwritten while it is pending, and its end must not spoil another. */
void history_keeps_the_latest(weft_comm_t *comm)
{
    const size_t calls = 2 * WEFT_HISTORY_LENGTH + 7;
    weft_request_t *request = NULL;
    CHECK_OK(weft_recv(comm, NULL, 0, 0, 0, NULL, &WEFT_OPTS(.request = &request)));
    for (size_t i = 0; i < calls; i++)
        CHECK_OK(weft_barrier(comm, NULL));
    CHECK_OK(weft_send(comm, "long", 4, 0, 0, NULL));
    CHECK_STATUS(weft_wait(request), WEFT_ERR_TRUNCATED);

    weft_record_t record = {.size = sizeof record};
    for (size_t back = 1; back < WEFT_HISTORY_LENGTH; back++) {
        CHECK_OK(weft_comm_history(comm, back, &record));
        CHECK_EQUAL(record.sequence, calls + 1 - back);
        CHECK_EQUAL(record.status, WEFT_OK);
    }
    CHECK_STATUS(weft_comm_history(comm, WEFT_HISTORY_LENGTH, &record), WEFT_ERR_INVALID);
    CHECK_STATUS(weft_comm_history(comm, SIZE_MAX, &record), WEFT_ERR_INVALID);
}

void history_outlasts_failure(weft_comm_t *comm)
{
    weft_comm_t *sub = NULL;
    CHECK_OK(weft_comm_split(comm, 0, 0, &sub));
    test_barrier();
    CHECK_STATUS(test_call_run(sub, &(test_call_t){WEFT_COLL_ALLREDUCE, 1 + (size_t)test_rank()}),
                 WEFT_ERR_MISMATCH);
    weft_record_t record = test_last_record(sub);
    CHECK_OK(weft_comm_stats(sub, &(weft_stats_t){sizeof(weft_stats_t)}));
    CHECK(weft_comm_rank(sub) == test_rank() && weft_comm_size(sub) == 2);
    weft_comm_destroy(sub);
    CHECK_EQUAL(record.status, WEFT_ERR_MISMATCH);
    CHECK_EQUAL(record.sequence, 1);
    CHECK(!strcmp(record.operation, "allreduce"));
}

static weft_peer_stats_t stats_of(weft_comm_t *comm, int peer)
{
    weft_peer_stats_t stats = {.size = sizeof stats};
    CHECK_OK(weft_comm_peer_stats(comm, peer, &stats));
    return stats;
}

/* Rank 0 sends to rank 1. Rank 2 takes no part, and must cost nobody a connection. */
void stats_count_traffic(weft_comm_t *comm)
{
    static char buffer[300000];
    const size_t sizes[] = {0, 10, sizeof buffer}, total = 10 + sizeof buffer;
    int rank = test_rank();
    for (size_t i = 0; i < TEST_COUNT(sizes) && rank < 2; i++)
        CHECK_OK(rank == 0 ? weft_send(comm, buffer, sizes[i], 1, 0, NULL)
                           : weft_recv(comm, buffer, sizeof buffer, 0, 0, NULL, NULL));
    for (int peer = 0; peer < 3; peer++) {
        weft_peer_stats_t stats = stats_of(comm, peer);
        bool sent = rank == 0 && peer == 1, received = rank == 1 && peer == 0;
        CHECK_EQUAL(stats.messages_sent, sent ? 3 : 0);
        CHECK_EQUAL(stats.bytes_sent, sent ? total : 0);
        CHECK_EQUAL(stats.messages_received, received ? 3 : 0);
        CHECK_EQUAL(stats.bytes_received, received ? total : 0);
    }
    weft_stats_t stats = {.size = sizeof stats};
    CHECK_OK(weft_comm_stats(comm, &stats));
    CHECK_EQUAL(stats.endpoints, rank < 2);
    CHECK(stats.control_links >= 2);
    test_barrier();
}
