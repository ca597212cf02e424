/* Sizes, order and matching. */
#include "suite.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/mman.h>

#define MARGIN 128
#define UNTOUCHED 0xee

static const size_t unlike_sizes[] = {LARGE, 1, 70000, 0, 4096, 300000, 8, 4097, 17000, 3};
#define UNLIKE_SIZES TEST_COUNT(unlike_sizes)

static size_t unlike_size(size_t index)
{
    return unlike_sizes[index % UNLIKE_SIZES];
}

static void check_untouched(const uint8_t *bytes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        CHECK_THAT(bytes[i] == UNTOUCHED, "a receive wrote outside its message");
}

void plugin_carries_the_traffic(weft_comm_t *comm)
{
    int peer = 1 - test_rank();
    if (test_rank() == 0)
        send_filled(comm, LARGE, peer, 0, 1);
    else
        recv_filled(comm, LARGE, peer, 0, 1);
    const char *net = weft_comm_net(comm, peer);
    CHECK(net && strcmp(net, "self") != 0);
    CHECK_THAT(strchr(test_net(), '/') || !strcasecmp(net, test_net()), "%s was used", net);

    weft_peer_stats_t stats = {.size = sizeof stats};
    CHECK_OK(weft_comm_peer_stats(comm, peer, &stats));
    CHECK((test_rank() == 0 ? stats.bytes_sent : stats.bytes_received) >= LARGE);
}

/* One message is under way at a time, so that their order plays no part. */
static void send_singly(weft_comm_t *comm, bool wipes_at_once)
{
    uint8_t *buffer = test_malloc(4 * MIB);
    for (size_t bytes = 0; bytes <= 4 * MIB; bytes += bytes / 2 + 1) {
        test_context("%zu bytes", bytes);
        if (test_rank() == 0) {
            test_fill(buffer, bytes, bytes);
            CHECK_OK(weft_send(comm, buffer, bytes, 1, 0, NULL));
            if (wipes_at_once)
                memset(buffer, 0, bytes);
            recv_filled(comm, 0, 1, 0, 0);
        } else {
            recv_filled(comm, bytes, 0, 0, bytes);
            send_filled(comm, 0, 0, 0, 0);
        }
    }
    free(buffer);
}

/* These two tell a damaged message from a send that ends too soon, which other cases cannot. */
void each_size_arrives_whole(weft_comm_t *comm)
{
    send_singly(comm, false);
}

void ended_sends_free_their_buffer(weft_comm_t *comm)
{
    send_singly(comm, true);
}

/* There and back, at odd alignments and into more room than it needs. */
static void bounce(weft_comm_t *comm, uint8_t *memory, size_t bytes)
{
    test_context("%zu bytes", bytes);
    for (int sender = 0; sender < 2; sender++) {
        uint64_t seed = 2 * bytes + (size_t)sender;
        uint8_t *buffer = memory + MARGIN - (bytes * 7 + (size_t)test_rank()) % 64;
        if (test_rank() == sender) {
            test_fill(buffer, bytes, seed);
            CHECK_OK(weft_send(comm, buffer, bytes, 1 - sender, 0, NULL));
        } else {
            size_t received = SIZE_MAX;
            memset(memory, UNTOUCHED, bytes + 2 * MARGIN);
            CHECK_OK(weft_recv(comm, buffer, bytes + bytes % 3, sender, 0, &received, NULL));
            CHECK_EQUAL(received, bytes);
            CHECK_FILLED(buffer, bytes, seed);
            check_untouched(memory, (size_t)(buffer - memory));
            check_untouched(buffer + bytes, MARGIN);
        }
    }
}

/* A plugin's thresholds are its own affair, but they lie at a power of two, less some header. */
void sizes_around_powers_of_two(weft_comm_t *comm)
{
    const size_t most = TEST_SANITIZED ? 4 * MIB : 16 * MIB;
    uint8_t *memory = test_malloc(2 * most);
    for (size_t power = 256; power <= most; power *= 2) {
        size_t below = power <= 256 * KIB ? 72 : 1;
        for (size_t bytes = power - below; bytes <= power + 1; bytes++)
            bounce(comm, memory, bytes);
        bounce(comm, memory, power + power / 2 + 1);
    }
    free(memory);
}

void every_small_size(weft_comm_t *comm)
{
    uint8_t memory[600 + 2 * MARGIN];
    for (size_t bytes = 0; bytes <= 600; bytes++)
        bounce(comm, memory, bytes);
    if (test_rank() == 0)
        CHECK_OK(weft_send(comm, NULL, 0, 1, 0, NULL));
    else
        CHECK_OK(weft_recv(comm, NULL, 0, 0, 0, NULL, NULL));
}

/* Each round's memory is likely to get the address of the last, which must not be remembered. */
void weft_memory_on_either_side(weft_comm_t *comm)
{
    for (int round = 0; round < 8; round++) {
        bool special = round >> test_rank() & 1;
        void *memory = special ? NULL : test_malloc(2 * LARGE);
        if (special)
            CHECK_OK(weft_mem_alloc(comm, 2 * LARGE, NULL, &memory));
        for (size_t i = 0; i < UNLIKE_SIZES; i++)
            bounce(comm, memory, unlike_size(i) + (size_t)round);
        if (special)
            CHECK_OK(weft_mem_free(comm, memory));
        else
            free(memory);
    }
}

/* Such as weights that are mapped from a file. A NIC cannot register them for writing. */
void read_only_buffers_are_sent(weft_comm_t *comm)
{
    static const size_t sizes[] = {4000, 8000, 20000, 300000, LARGE};
    void *buffer = mmap(NULL, LARGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(buffer != MAP_FAILED);
    test_fill(buffer, LARGE, 0);
    CHECK(!mprotect(buffer, LARGE, PROT_READ));
    for (size_t i = 0; i < TEST_COUNT(sizes); i++)
        if (test_rank() == 0)
            CHECK_OK(weft_send(comm, buffer, sizes[i], 1, 0, NULL));
        else
            recv_filled(comm, sizes[i], 0, 0, 0);
    munmap(buffer, LARGE);
}

static int slow_rank;

static void pass_unlike_sizes_along(weft_comm_t *comm)
{
    int rank = test_rank();
    for (size_t i = 0; i < 2 * UNLIKE_SIZES; i++) {
        if (rank == slow_rank && i % 7 == 0)
            test_sleep(0.02);
        if (rank > 0)
            recv_filled(comm, unlike_size(i + 1), rank - 1, 0, i);
        if (rank < test_ranks() - 1)
            send_filled(comm, unlike_size(i + 1), rank + 1, 0, i);
    }
}

void unlike_sizes_straight_after_init(void)
{
    for (slow_rank = 0; slow_rank < 3; slow_rank++)
        test_job_run(&(test_job_t){3, pass_unlike_sizes_along});
}

void tags_pick_messages(weft_comm_t *comm)
{
    static const int tags[] = {0, 1, 255, 256, 65535, 65536, 1 << 24, INT_MAX - 1, INT_MAX};
    transfer_t transfers[TEST_COUNT(tags)];
    for (size_t i = 0; i < TEST_COUNT(tags); i++) {
        size_t last = TEST_COUNT(tags) - 1 - i;
        if (test_rank() == 0)
            start_recv(&transfers[i], comm, unlike_size(i), 1, tags[i], i);
        else
            send_filled(comm, unlike_size(last), 0, tags[last], last);
    }
    for (size_t i = 0; test_rank() == 0 && i < TEST_COUNT(tags); i++)
        CHECK_OK(end_transfer(&transfers[i]));
}

void any_rank_keeps_each_order(weft_comm_t *comm)
{
    const size_t each = 2 * UNLIKE_SIZES;
    if (test_rank() > 0) {
        for (size_t i = 0; i < each; i++)
            send_filled(comm, unlike_size(i), 0, 9, 100 * (size_t)test_rank() + i);
        return;
    }
    size_t next[16] = {0};
    uint8_t *buffer = test_malloc(LARGE);
    for (size_t left = each * (size_t)(test_ranks() - 1); left; left--) {
        int source = -1;
        size_t received = 0;
        CHECK_OK(weft_recv(comm, buffer, LARGE, WEFT_ANY_RANK, 9, &received,
                           &WEFT_OPTS(.source = &source)));
        CHECK(source > 0 && source < test_ranks());
        CHECK_EQUAL(received, unlike_size(next[source]));
        CHECK_FILLED(buffer, received, 100 * (size_t)source + next[source]++);
    }
    free(buffer);
}

void receives_match_in_posted_order(weft_comm_t *comm)
{
    transfer_t transfers[3 * UNLIKE_SIZES];
    for (size_t i = 0; test_rank() == 0 && i < TEST_COUNT(transfers); i++)
        start_recv(&transfers[i], comm, unlike_size(i), i % 3 ? 1 : WEFT_ANY_RANK, 0, i);
    test_barrier();
    for (size_t i = 0; test_rank() == 1 && i < TEST_COUNT(transfers); i++)
        start_send(&transfers[i], comm, unlike_size(i), 0, 0, i);
    for (size_t i = TEST_COUNT(transfers); i--;)
        CHECK_OK(end_transfer(&transfers[i]));
}

void self_send(weft_comm_t *comm)
{
    int rank = test_rank();
    CHECK(!strcmp(weft_comm_net(comm, rank), "self"));
    for (size_t i = 0; i < UNLIKE_SIZES; i++) {
        transfer_t transfer;
        start_recv(&transfer, comm, unlike_size(i), rank, 1, i);
        send_filled(comm, unlike_size(i), rank, 1, i);
        CHECK_OK(end_transfer(&transfer));

        start_send(&transfer, comm, unlike_size(i), rank, 2, i);
        recv_filled(comm, unlike_size(i), WEFT_ANY_RANK, 2, i);
        CHECK_OK(end_transfer(&transfer));
    }
    send_filled(comm, 100, rank, 3, 0);
    recv_filled(comm, 100, rank, 3, 0);
}

/* Both ends of each pair ask for the connection at once. */
void all_pairs_at_once(weft_comm_t *comm)
{
    int rank = test_rank(), ranks = test_ranks();
    transfer_t *transfers = test_malloc(2 * (size_t)ranks * sizeof *transfers);
    for (size_t i = 0; i < 4; i++) {
        for (int peer = 0; peer < ranks; peer++)
            start_send(&transfers[peer], comm, unlike_size(i), peer, 0, 100 * rank + peer);
        for (int peer = 0; peer < ranks; peer++)
            start_recv(&transfers[ranks + peer], comm, unlike_size(i), peer, 0, 100 * peer + rank);
        for (int t = 0; t < 2 * ranks; t++)
            CHECK_OK(end_transfer(&transfers[t]));
    }
    free(transfers);
}

void polling_ends_requests(weft_comm_t *comm)
{
    for (size_t i = 0; i < UNLIKE_SIZES; i++) {
        transfer_t transfer = {0};
        if (test_rank() == 0) {
            start_recv(&transfer, comm, unlike_size(i), 1, 0, i);
            CHECK_STATUS(weft_test(transfer.request), WEFT_PENDING);
        }
        test_barrier();
        if (test_rank() == 1)
            start_send(&transfer, comm, unlike_size(i), 0, 0, i);
        weft_status_t status = WEFT_PENDING;
        while (status == WEFT_PENDING)
            status = weft_test(transfer.request);
        CHECK_OK(status);
        transfer.request = NULL;
        end_transfer(&transfer);
    }
}

static void truncate_one(weft_comm_t *comm, int sender, size_t bytes, size_t capacity, bool posted)
{
    test_context("%zu bytes from rank %d into %zu, posted %d", bytes, sender, capacity, posted);
    uint8_t *buffer = memset(test_malloc(capacity + MARGIN), UNTOUCHED, capacity + MARGIN);
    size_t received = 0;
    weft_request_t *request = NULL;
    transfer_t sent;
    if (test_rank() == 0 && posted)
        CHECK_OK(weft_recv(comm, buffer, capacity, sender, 0, &received,
                           &WEFT_OPTS(.request = &request)));
    CHECK_OK(weft_barrier(comm, NULL));
    if (test_rank() == sender) {
        start_send(&sent, comm, bytes, 0, 0, bytes);
        send_filled(comm, 8, 0, 1, 0);
    }
    if (test_rank() == 0) {
        char sizes[2][24];
        snprintf(sizes[0], sizeof sizes[0], "%zu", bytes);
        snprintf(sizes[1], sizeof sizes[1], "%zu", capacity);
        recv_filled(comm, 8, sender, 1, 0);
        CHECK_ERROR(posted ? weft_wait(request)
                           : weft_recv(comm, buffer, capacity, sender, 0, &received, NULL),
                    WEFT_ERR_TRUNCATED, sizes[0], sizes[1]);
        CHECK_EQUAL(received, bytes);
        CHECK_FILLED(buffer, capacity, bytes);
        check_untouched(buffer + capacity, MARGIN);
    }
    if (test_rank() == sender)
        CHECK_OK(end_transfer(&sent));
    free(buffer);
}

/* Each round also shows that the last one used its message up and left the communicator usable. */
void truncation_gives_both_sizes(weft_comm_t *comm)
{
    static const size_t pairs[][2] = {{97, 96},    {97, 0},        {4097, 33},
                                      {70001, 0},  {70001, 70000}, {LARGE, 0},
                                      {LARGE, 77}, {LARGE, MIB},   {LARGE, LARGE - 1}};
    for (size_t i = 0; i < TEST_COUNT(pairs); i++)
        for (int variant = 0; variant < 4; variant++)
            truncate_one(comm, variant / 2, pairs[i][0], pairs[i][1], variant % 2);
}
