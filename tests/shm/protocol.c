/* The ring and the protocol on it, stepped by hand. */
#include "rig.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define MIB (1 << 20)

static rig_rank_t ranks[2];
static rig_end_t *ends;
static unsigned short seed[3];

static uint32_t below(uint32_t limit)
{
    return (uint32_t)nrand48(seed) % limit;
}

/* As many short lengths as long ones. */
static uint32_t any_length(uint32_t bits)
{
    return below(1U << below(bits + 1));
}

static int set_up(void **state)
{
    (void)state;
    rig_start(ranks, true);
    ends = rig_open(ranks);
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    rig_after_place = NULL;
    rig_free(ends);
    rig_stop(ranks);
    return 0;
}

static void start_afresh(void)
{
    tear_down(NULL);
    set_up(NULL);
    rig_connect(ends);
}

static void settle(void)
{
    for (bool moved = true; moved;) {
        moved = net_progress(ranks[0].net);
        moved |= net_progress(ranks[1].net);
    }
}

/* ---- The ring ---- */

static void ring_keeps_frames_over_many_laps(void **state)
{
    enum {
        FRAMES = 150000,
        SHIFTS = 251
    }; /* the stamp wraps twice */
    static uint8_t source[MEDIUM_DATA_AREA / 4 + SHIFTS];
    frame_t written[RING_SLOTS + 1];
    (void)state;
    rig_connect(ends);
    for (size_t i = 0; i < sizeof(source); i++)
        source[i] = (uint8_t)below(256);
    ring_writer_t *writer = &ends[0].endpoint->out;
    ring_cursor_t *reader = &ends[1].endpoint->in;

    while (reader->frames < FRAMES) {
        for (uint32_t burst = any_length(8); burst > 0; burst--) {
            frame_t *frame = &written[writer->at.frames % (RING_SLOTS + 1)];
            *frame = (frame_t){below(128), 8 * below(8), any_length(16), source + below(SHIFTS),
                               source + below(SHIFTS)};
            assert_true(ring_write(writer, frame) || ring_has_frame(reader));
        }
        for (uint32_t burst = any_length(8); burst > 0 && ring_has_frame(reader); burst--) {
            frame_t got, *wanted = &written[reader->frames % (RING_SLOTS + 1)];
            assert_true(ring_read(reader, &got));
            assert_int_equal(got.kind, wanted->kind);
            assert_int_equal(got.head_bytes, wanted->head_bytes);
            assert_int_equal(got.length, wanted->length);
            assert_int_equal(memcmp(got.head, wanted->head, got.head_bytes), 0);
            assert_int_equal(memcmp(got.payload, wanted->payload, got.length), 0);
            ring_release(reader);
        }
        assert_int_equal(ring_has_frame(reader), reader->frames != writer->at.frames);
    }
}

static size_t data_touched(void)
{
    const ring_cursor_t *reader = &ends[1].endpoint->in;
    size_t bytes = reader->data_bytes;
    while (bytes > 0 && reader->data[bytes - 1] == 0)
        bytes--;
    return bytes;
}

static void short_messages_touch_little_memory(void **state)
{
    (void)state;
    rig_connect(ends);
    for (uint64_t length = 0; length <= 40; length++)
        assert_true(rig_send(&ends[0], length, 16)->done);
    assert_int_equal(data_touched(), 0);
    while (ends[0].sent < RIG_MAX_MESSAGES) {
        settle();
        assert_true(rig_send(&ends[0], below(65), 16)->done);
    }
    assert_in_range(data_touched(), 1, 40 * 1024);
}

/* ---- Traffic ---- */

static bool fetch_one(rig_end_t *end)
{
    uint32_t first = below(RIG_MAX_MESSAGES);
    for (int i = 0; i < end->arrived; i++) {
        rig_arrival_t *arrival = &end->arrivals[(first + i) % end->arrived];
        if (arrival->announced && !arrival->receive.op.buffer) {
            uint64_t shorter = lesser(any_length(19), arrival->length);
            rig_fetch(end, arrival, below(4) ? arrival->length : shorter);
            return true;
        }
    }
    return false;
}

/* One step of a rank. It sleeps whenever `arm` lets it, and then does nothing until it is woken, so
 * that a lost wake-up leaves messages undelivered. */
static void step(int side, bool *asleep)
{
    rig_rank_t *rank = &ranks[side];
    rig_end_t *end = &ends[side];
    int fd = -1;
    if (*asleep && rank->wakes == 0)
        return;
    assert_true(rank->wakes <= 1);
    rank->wakes = 0;
    *asleep = false;
    end->posted = below(2);
    rank->shares = below(3) == 0;
    rank->job.crowded = below(2);
    rank->unattended = below(3) == 0;
    if (end->sent < RIG_MAX_MESSAGES && below(2)) {
        for (uint32_t n = 1 + any_length(7); n > 0 && end->sent < RIG_MAX_MESSAGES; n--)
            rig_send(end, any_length(19), 8 + 8 * below(6));
    } else if (below(2)) {
        net_progress(rank->net);
    } else if (!fetch_one(end) && end->sent == RIG_MAX_MESSAGES) {
        *asleep = net_arm(rank->net, &fd) == WEFT_OK;
        rank->wakes = 0;
    }
}

static void random_traffic_arrives_with_no_lost_wake_up(void **state)
{
    (void)state;
    for (int round = 0; round < 24; round++) {
        tear_down(NULL);
        rig_start(ranks, round % 2);
        ends = rig_open(ranks);
        rig_connect(ends);
        ranks[0].map_status = round % 3 ? WEFT_OK : WEFT_ERR_SYSTEM;

        bool asleep[2] = {false, false};
        while (!asleep[0] || !asleep[1] || ranks[0].wakes || ranks[1].wakes) {
            int side = (int)below(2);
            step(side, &asleep[side]);
        }
        for (int side = 0; side < 2; side++) {
            assert_int_equal(ends[side].arrived, RIG_MAX_MESSAGES);
            for (int i = 0; i < RIG_MAX_MESSAGES; i++) {
                const rig_arrival_t *arrival = &ends[side].arrivals[i];
                assert_true(ends[!side].sends[i].done);
                assert_int_equal(arrival->tag, i);
                assert_int_equal(arrival->length, ends[!side].sends[i].op.length);
                assert_true(rig_is_intact(arrival));
            }
        }
    }
}

static void a_peer_that_waived_the_fence_is_woken(void **state)
{
    int fd = -1;
    (void)state;
    rig_connect(ends);
    if (!((net_t *)ranks[1].net)->has_membarrier)
        skip();
    for (int i = 0; i < RIG_MAX_MESSAGES; i++) {
        rig_send(&ends[0], 8, 16);
        settle();
    }
    assert_int_equal(ends[1].endpoint->mine->attention, ATTENTION_POLLING);
    assert_int_equal(net_arm(ranks[1].net, &fd), WEFT_OK);
    assert_int_equal(ranks[1].wakes, 0);
    rig_close(&ends[0]);
    assert_int_equal(ranks[1].wakes, 1);
}

static void resting_endpoints_are_still_heard(void **state)
{
    enum {
        ENDPOINTS = 40
    };
    rig_end_t *many[ENDPOINTS];
    (void)state;
    for (int i = 0; i < ENDPOINTS; i++)
        rig_connect(many[i] = rig_open(ranks));
    assert_int_equal(many[ENDPOINTS - 1]->endpoint->in.data_bytes, SMALL_DATA_AREA);

    for (int i = 0; i < ENDPOINTS; i++) {
        rig_end_t *pair = many[i * 7 % ENDPOINTS];
        for (int poll = 0; poll < 2000; poll++)
            assert_false(net_progress(ranks[1].net));
        assert_int_equal(((net_t *)ranks[1].net)->active, 0);
        pair[1].posted = true;
        rig_send(pair, 100000, 16);
        for (int poll = 0; poll < ENDPOINTS; poll++)
            settle();
        assert_true(pair->sends[0].done && rig_is_intact(&pair[1].arrivals[0]));
        rig_free(pair);
    }
}

/* ---- Reading the sender's memory ---- */

static void shared_memory_is_read_with_no_help_from_the_sender(void **state)
{
    int fd = -1;
    (void)state;
    rig_connect(ends);
    ranks[0].shares = ends[1].posted = true;
    ranks[1].map_status = WEFT_PENDING;
    rig_send(&ends[0], 5 * MIB + 1, 16);
    while (net_progress(ranks[1].net))
        continue;
    assert_int_equal(net_arm(ranks[1].net, &fd), WEFT_OK);
    ranks[1].map_status = WEFT_OK;
    while (net_progress(ranks[1].net))
        continue;
    assert_true(rig_is_intact(&ends[1].arrivals[0]));
}

static void close_sender(void)
{
    rig_close(&ends[0]);
}

static void a_read_that_the_sender_closes_under_never_completes(void **state)
{
    (void)state;
    for (int shares = 0; shares < 2; shares++) {
        start_afresh();
        ranks[0].shares = shares;
        ranks[0].unattended = true;
        rig_send(&ends[0], MIB, 16);
        rig_send(&ends[0], 8, 16);
        net_progress(ranks[1].net);
        rig_fetch(&ends[1], &ends[1].arrivals[0], MIB);
        if (shares)
            rig_after_place = close_sender;
        else
            close_sender();
        settle();
        assert_false(ends[1].arrivals[0].receive.done);
        assert_true(rig_is_intact(&ends[1].arrivals[1]));
        assert_true(ends[1].broken);
    }
}

static void a_process_without_the_proof_is_not_believed(void **state)
{
    (void)state;
    rig_connect(ends);
    ranks[0].unattended = ends[1].posted = true;
    rig_send(&ends[0], MIB, 16);
    settle();
    if (ends[1].endpoint->single_copy != SINGLE_COPY_WORKS)
        skip();
    assert_int_equal(ends[1].arrivals[0].receive.placed, 0);

    ends[0].endpoint->proof++;
    rig_send(&ends[0], MIB, 16);
    settle();
    assert_int_equal(ends[1].arrivals[1].receive.placed, MIB);
    assert_true(rig_is_intact(&ends[1].arrivals[0]) && rig_is_intact(&ends[1].arrivals[1]));
}

/* ---- Bad input ---- */

static void bad_handles_are_refused(void **state)
{
    handle_t good = ends[0].handle, bad[] = {good, good, good, good, good};
    (void)state;
    bad[0].version++;
    bad[1].token++;
    bad[2].data_bytes = UINT64_MAX / 2;
    bad[3].data_bytes = SMALL_DATA_AREA;
    bad[4].version = 1; /* whose descriptors would be read as other lengths */
    assert_int_equal(endpoint_connect(ends[1].endpoint, &good, sizeof(good) - 1),
                     WEFT_ERR_MISMATCH);
    for (size_t i = 0; i < sizeof(bad) / sizeof(*bad); i++)
        assert_true(endpoint_connect(ends[1].endpoint, &bad[i], sizeof(good)) < 0);
}

static void malformed_frames_break_the_endpoint(void **state)
{
    static const uint8_t zeros[RING_LINE];
    const frame_t frames[] = {
        {0},
        {FRAME_MESSAGE, 0, 8, zeros, zeros},
        {FRAME_MESSAGE, RING_SLOT_BODY, 0, zeros},
        {FRAME_OFFER, 16, 8, zeros, zeros},
        {FRAME_OFFER, 16, sizeof(offer_t), zeros, &(offer_t){.length = MIB, .id = 1}},
        {FRAME_CHUNK, 0, RING_LINE, zeros, zeros},
        {FRAME_DONE, sizeof(answer_t), 0, &(answer_t){1, MIB}},
        {FRAME_PULL, sizeof(answer_t), 0, &(answer_t){0, MIB + 1}},
    };
    (void)state;
    for (size_t i = 0; i < sizeof(frames) / sizeof(*frames); i++) {
        start_afresh();
        rig_op_t *send = rig_send(&ends[1], MIB, 16);
        assert_true(ring_write(&ends[0].endpoint->out, &frames[i]));
        settle();
        assert_true(ends[1].broken && ends[1].arrived == 0 && !send->done);
    }

    start_afresh();
    ring_descriptor_t past_the_end = {.stamp = 1,
                                      .kind = FRAME_MESSAGE,
                                      .head_words = 2,
                                      .data_line = LARGE_DATA_AREA / RING_LINE - 1,
                                      .length = RING_LINE + 1};
    ends[1].endpoint->in.ring->slots[0].descriptor = past_the_end.word;
    settle();
    assert_true(ends[1].broken && ends[1].arrived == 0);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(ring_keeps_frames_over_many_laps),
        TEST(short_messages_touch_little_memory),
        TEST(random_traffic_arrives_with_no_lost_wake_up),
        TEST(a_peer_that_waived_the_fence_is_woken),
        TEST(resting_endpoints_are_still_heard),
        TEST(shared_memory_is_read_with_no_help_from_the_sender),
        TEST(a_read_that_the_sender_closes_under_never_completes),
        TEST(a_process_without_the_proof_is_not_believed),
        TEST(bad_handles_are_refused),
        TEST(malformed_frames_break_the_endpoint),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
