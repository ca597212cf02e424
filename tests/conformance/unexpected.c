/* Messages that come before their receive, or after their sender has gone. */
#include "suite.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <weft/plugin/net.h>

enum {
    TAG_DATA,
    TAG_MARKER
};
enum {
    FLAG_SENT,
    FLAG_GONE
};

void small_sends_need_no_receive(weft_comm_t *comm)
{
    for (uint64_t i = 0; i < 8; i++)
        send_filled(comm, WEFT_NET_MIN_EAGER, 1 - test_rank(), TAG_DATA, i);
    for (uint64_t i = 0; i < 8; i++)
        recv_filled(comm, WEFT_NET_MIN_EAGER, 1 - test_rank(), TAG_DATA, i);
}

static size_t mixed_size(int index)
{
    return index % 4 ? (size_t)index * 37 % 5000 : (size_t)index * 7919 % 400000;
}

/* More of them wait than a plugin is likely to have slots. */
void unexpected_in_reverse_order(weft_comm_t *comm)
{
    const int count = 600;
    if (test_rank() == 0) {
        for (int tag = count; tag--;)
            recv_filled(comm, mixed_size(tag), 1, tag, tag);
        return;
    }
    transfer_t *transfers = test_malloc(count * sizeof *transfers);
    for (int tag = 0; tag < count; tag++)
        start_send(&transfers[tag], comm, mixed_size(tag), 0, tag, tag);
    for (int tag = 0; tag < count; tag++)
        CHECK_OK(end_transfer(&transfers[tag]));
    free(transfers);
}

/* The last rank is heard first, while the others fill whatever lies between. */
void flood_from_many_ranks(weft_comm_t *comm)
{
    const size_t count = 10000;
    for (size_t i = 0; test_rank() > 0 && i < count; i++)
        send_filled(comm, i % 300, 0, TAG_DATA, i + (size_t)test_rank());
    for (int peer = test_ranks() - 1; test_rank() == 0 && peer > 0; peer--)
        for (size_t i = 0; i < count; i++)
            recv_filled(comm, i % 300, peer, TAG_DATA, i + (size_t)peer);
}

static void check_growth(size_t before, size_t allowed)
{
    size_t peak = test_peak_resident_bytes();
    CHECK_THAT(peak < before + allowed, "resident memory grew by %zu MiB", (peak - before) / MIB);
}

/* The receiver keeps making progress, until the sender is held up or done. It waits for itself,
 * since a rank from which something is awaited is never held up. */
void flood_of_small_is_bounded(weft_comm_t *comm)
{
    const int count = 512 * MIB / WEFT_NET_MIN_EAGER;
    const size_t before = test_resident_bytes(), allowed = 256 * MIB;
    if (test_rank() == 1) {
        for (int i = 0; i < count; i++, test_flag_raise(FLAG_SENT))
            send_filled(comm, WEFT_NET_MIN_EAGER, 0, TAG_DATA, i);
    } else {
        transfer_t marker;
        start_recv(&marker, comm, 1, 0, TAG_MARKER, 0);
        for (int seen = -1; seen < test_flag_count(FLAG_SENT);) {
            seen = test_flag_count(FLAG_SENT);
            for (double end = test_now() + 0.1; test_now() < end; check_growth(before, allowed))
                for (int poll = 0; poll < 100; poll++)
                    CHECK_STATUS(weft_test(marker.request), WEFT_PENDING);
        }
        for (int i = 0; i < count; i++)
            recv_filled(comm, WEFT_NET_MIN_EAGER, 1, TAG_DATA, i);
        send_filled(comm, 1, 0, TAG_MARKER, 0);
        CHECK_OK(end_transfer(&marker));
    }
    check_growth(before, allowed);
}

void flood_of_large_is_bounded(weft_comm_t *comm)
{
    weft_request_t *requests[128];
    size_t before = test_resident_bytes();
    if (test_rank() == 1) {
        void *buffer = test_malloc(LARGE);
        test_fill(buffer, LARGE, 1);
        for (size_t i = 0; i < TEST_COUNT(requests); i++)
            CHECK_OK(weft_send(comm, buffer, LARGE - i, 0, TAG_DATA,
                               &WEFT_OPTS(.request = &requests[i])));
        send_filled(comm, 1, 0, TAG_MARKER, 0);
        for (size_t i = 0; i < TEST_COUNT(requests); i++)
            CHECK_OK(weft_wait(requests[i]));
        free(buffer);
    } else {
        recv_filled(comm, 1, 1, TAG_MARKER, 0);
        for (size_t i = 0; i < TEST_COUNT(requests); i++)
            recv_filled(comm, LARGE - i, 1, TAG_DATA, 1);
    }
    check_growth(before, 64 * MIB);
}

static size_t parting_count;

/* The receiver makes no call until the sender has gone, if it can go. Meanwhile it has sent the
 * sender something that is never read, which makes a TCP stack reset the connection on close. */
static void send_and_leave(void)
{
    weft_comm_t *comm = test_init();
    if (test_rank() == 1) {
        test_flag_wait(FLAG_SENT, 1);
        for (size_t i = 0; i < parting_count; i++)
            send_filled(comm, 1000, 0, TAG_DATA, i);
        CHECK_OK(weft_comm_destroy(comm));
        test_flag_raise(FLAG_GONE);
        _exit(0);
    }
    if (parting_count > 1)
        send_filled(comm, 100, 1, TAG_MARKER, 0);
    test_flag_raise(FLAG_SENT);
    for (double end = test_now() + 0.3; test_now() < end && !test_flag_count(FLAG_GONE);)
        test_sleep(0.005);
    test_sleep(0.02);
    for (size_t i = 0; i < parting_count; i++)
        recv_filled(comm, 1000, 1, TAG_DATA, i);
    CHECK_ERROR(weft_recv(comm, NULL, 0, 1, TAG_DATA, NULL, NULL), WEFT_ERR_PEER, "rank 1");
    weft_comm_destroy(comm);
}

void destroy_delivers_what_was_sent(void)
{
    for (parting_count = 1; parting_count < 10000; parting_count *= 90)
        test_job_run(&(test_job_t){2, .main = send_and_leave});
}

/* Plugins differ in which sizes they send unasked. Each send that ends must arrive, however long
 * after the sender has gone its receive is posted. */
static void send_what_ends_and_leave(void)
{
    weft_comm_t *comm = test_init();
    transfer_t transfer;
    if (test_rank() == 1) {
        for (size_t bytes = KIB; bytes <= 256 * KIB; bytes *= 4)
            send_filled(comm, bytes, 0, TAG_DATA, bytes);
        CHECK_OK(weft_comm_destroy(comm));
        test_flag_raise(FLAG_GONE);
        return;
    }
    start_recv(&transfer, comm, 1, 0, TAG_MARKER, 0);
    for (size_t bytes = KIB; bytes <= 256 * KIB; bytes *= 4) {
        double wait = bytes == KIB ? 1.5 : test_flag_count(FLAG_GONE) ? 0 : 0.05;
        for (double end = test_now() + wait; test_now() < end; test_sleep(0.001))
            CHECK_STATUS(weft_test(transfer.request), WEFT_PENDING);
        recv_filled(comm, bytes, 1, TAG_DATA, bytes);
    }
    send_filled(comm, 1, 0, TAG_MARKER, 0);
    CHECK_OK(end_transfer(&transfer));
    CHECK_OK(weft_comm_destroy(comm));
}

void ended_sends_outlive_their_sender(void)
{
    test_job_run(&(test_job_t){2, .main = send_what_ends_and_leave});
}

static void destroy_with_calls_pending(void)
{
    weft_comm_t *comm = test_init();
    test_call_t call = {WEFT_COLL_ALLREDUCE, 100000, WEFT_INT32, .nonblocking = TEST_EVERYBODY};
    if (test_rank() == 0) {
        test_flag_wait(FLAG_SENT, 1);
        test_sleep(0.05);
        CHECK_CALL(comm, &call);
        recv_filled(comm, 8 * LARGE, 1, TAG_DATA, 1);
        CHECK_OK(weft_comm_destroy(comm));
        return;
    }
    transfer_t transfer;
    trial_t *trial = trial_prepare(comm, &call);
    start_send(&transfer, comm, 8 * LARGE, 0, TAG_DATA, 1);
    trial_start(trial);
    test_flag_raise(FLAG_SENT);
    CHECK_OK(weft_comm_destroy(comm));
    CHECK_OK(end_transfer(&transfer));
    CHECK_OK(trial_wait(trial));
    trial_free(trial);
}

void destroy_finishes_pending_sends(void)
{
    in_each_setup((test_job_t){2, .main = destroy_with_calls_pending}, NULL);
}
