/* The parts of the control plane that need no socket. */
#include "rig.h"
#include "store.h"

#include <errno.h>
#include <fcntl.h>
#include <setjmp.h>
#include <sodium.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

/* ---- The handshake ---- */

#define TRANSCRIPT_BYTES (2 * HANDSHAKE_MAX_BYTES)
#define NO_BIT SIZE_MAX

typedef struct meeting {
    handshake_t listener, dialler;
    handshake_result_t listener_result, dialler_result;
    size_t bytes;
    uint8_t transcript[TRANSCRIPT_BYTES];
} meeting_t;

static bool goes_on(handshake_result_t result)
{
    return result == HANDSHAKE_MORE || result == HANDSHAKE_GREETED;
}

/* A byte at a time, with one bit of the transcript flipped. */
static void carry(meeting_t *meeting, const handshake_t *from, handshake_t *to,
                  handshake_result_t *result, size_t flipped_bit)
{
    for (size_t i = 0; i < from->output_bytes && goes_on(*result); i++) {
        uint8_t *byte = &meeting->transcript[meeting->bytes];
        *byte = from->output[i];
        if (meeting->bytes++ == flipped_bit / 8)
            *byte ^= 1 << flipped_bit % 8;
        *result = handshake_feed(to, byte, 1);
    }
}

static meeting_t meet(const credentials_t *listener, const credentials_t *dialler, size_t bit)
{
    meeting_t meeting = {0};

    handshake_begin(&meeting.listener, listener, false);
    handshake_begin(&meeting.dialler, dialler, true);
    carry(&meeting, &meeting.listener, &meeting.dialler, &meeting.dialler_result, bit);
    carry(&meeting, &meeting.dialler, &meeting.listener, &meeting.listener_result, bit);
    if (meeting.bytes > sizeof(hello_t))
        carry(&meeting, &meeting.listener, &meeting.dialler, &meeting.dialler_result, bit);
    return meeting;
}

static credentials_t root, joiner;

static void one_secret_proves_both_and_never_travels(void **state)
{
    (void)state;
    meeting_t meeting = meet(&root, &joiner, NO_BIT);
    assert_int_equal(meeting.listener_result, HANDSHAKE_PROVED);
    assert_int_equal(meeting.dialler_result, HANDSHAKE_PROVED);
    assert_int_equal(meeting.listener.theirs.rank, 3);
    assert_int_equal(meeting.listener.theirs.version, 2);
    assert_int_equal(meeting.dialler.theirs.ranks, 4);
    assert_null(memmem(meeting.transcript, meeting.bytes, "sesame", 6));
    assert_null(memmem(meeting.transcript, meeting.bytes, root.key, 8));
}

static void a_wrong_secret_earns_no_proof(void **state)
{
    (void)state;
    credentials_t stranger = rig_credentials("barley", 1, 3, 4);
    meeting_t meeting = meet(&root, &stranger, NO_BIT);
    assert_int_equal(meeting.listener_result, HANDSHAKE_WRONG_KEY);
    assert_int_equal(meeting.dialler_result, HANDSHAKE_WRONG_KEY);
    assert_true(sodium_is_zero(meeting.transcript + TRANSCRIPT_BYTES - KEY_BYTES, KEY_BYTES));
}

static void every_flipped_bit_is_noticed(void **state)
{
    (void)state;
    for (size_t bit = 0; bit < 8 * TRANSCRIPT_BYTES; bit++) {
        meeting_t meeting = meet(&root, &joiner, bit);
        assert_int_not_equal(meeting.dialler_result, HANDSHAKE_PROVED);
        if (bit < 8 * (TRANSCRIPT_BYTES - KEY_BYTES))
            assert_int_not_equal(meeting.listener_result, HANDSHAKE_PROVED);
    }
}

static void a_proof_serves_once_and_one_way(void **state)
{
    (void)state;
    meeting_t earlier = meet(&root, &joiner, NO_BIT);
    handshake_t fresh;

    handshake_begin(&fresh, &root, false);
    assert_int_equal(
        handshake_feed(&fresh, earlier.transcript + sizeof(hello_t), HANDSHAKE_MAX_BYTES),
        HANDSHAKE_WRONG_KEY);

    handshake_begin(&fresh, &joiner, true);
    hello_t mirrored = fresh.ours;
    assert_int_equal(handshake_feed(&fresh, &mirrored, sizeof(mirrored)), HANDSHAKE_GREETED);
    assert_int_equal(handshake_feed(&fresh, fresh.output + sizeof(hello_t), KEY_BYTES),
                     HANDSHAKE_WRONG_KEY);
}

static void another_protocol_is_known_by_its_first_byte(void **state)
{
    (void)state;
    handshake_t handshake;
    handshake_begin(&handshake, &joiner, true);
    assert_int_equal(handshake_feed(&handshake, "H", 1), HANDSHAKE_NOT_WEFT);
}

/* ---- Frames ---- */

static int feed_header(frame_reader_t *reader, frame_header_t header, control_event_t **body)
{
    wire_reader_t in = {(const uint8_t *)&header, sizeof(header)};

    return frames_read(reader, &in, body);
}

static void frames_refuse_what_cannot_be(void **state)
{
    (void)state;
    control_event_t *body;
    assert_int_equal(feed_header(&(frame_reader_t){.limit = 10}, (frame_header_t){11}, &body),
                     EPROTO);
    assert_int_equal(feed_header(&(frame_reader_t){0}, (frame_header_t){.has_fd = 1}, &body),
                     EPROTO);
}

static void descriptors_go_to_their_frames_in_order(void **state)
{
    (void)state;
    frame_reader_t reader = {0};
    int fds[FRAMES_MAX_FDS + 1];
    control_event_t *body;

    for (int i = 0; i <= FRAMES_MAX_FDS; i++) {
        fds[i] = open("/dev/null", O_RDONLY | O_CLOEXEC);
        assert_int_equal(frames_add_fd(&reader, fds[i]), i < FRAMES_MAX_FDS);
    }
    for (int i = -1; i < FRAMES_MAX_FDS; i++) {
        assert_int_equal(feed_header(&reader, (frame_header_t){.has_fd = i >= 0}, &body), 0);
        assert_int_equal(body->fd, i < 0 ? -1 : fds[i]);
        event_destroy(body);
    }
    for (int i = 0; i <= FRAMES_MAX_FDS; i++)
        assert_int_equal(fcntl(fds[i], F_GETFD), -1);
}

/* ---- The census ---- */

typedef struct placing {
    char host, machine;
    unsigned cpus;
    uint32_t quota;
} placing_t;

/* Every card goes over the wire. */
static census_t count_ranks(const placing_t *placings, int ranks)
{
    census_t census = {0}, card = {0};
    uint8_t data[CARD_MAX_BYTES];

    for (int rank = 0; rank < ranks; rank++) {
        const placing_t *at = &placings[rank];
        host_t host = {
            .id = at->host, .machine = at->machine, .quota = at->quota, .name = {at->host}};
        memcpy(&host.cpus, &at->cpus, sizeof(at->cpus));
        wire_writer_t out = {data, sizeof(data)};
        assert_true(census_of_one(&card, rank, &host, (uint16_t)(1000 + rank)));
        census_write(&card, &out);
        for (size_t cut = 0; cut < out.length; cut++)
            assert_false(census_read(&card, &(wire_reader_t){data, cut}, rank, 1));
        assert_true(census_read(&card, &(wire_reader_t){data, out.length}, rank, 1));
        assert_true(census_append(&census, &card));
    }
    census_free(&card);
    assert_true(census_rate(&census));
    return census;
}

static void hosts_are_numbered_as_they_appear(void **state)
{
    (void)state;
    char name[RANK_NAME_BYTES];
    census_t census = count_ranks((placing_t[]){{'z'}, {'a'}, {'z'}, {'m'}, {'a'}}, 5);
    assert_memory_equal(census.host_of, ((int[]){0, 1, 0, 2, 1}), 5 * sizeof(int));
    assert_int_equal(census.ports[3], 1003);
    assert_string_equal(census_name(&census, 3, name), "rank 3 (host m)");
    census_free(&census);
}

static void crowding_counts_ranks_per_usable_core(void **state)
{
    static const struct {
        placing_t placings[3];
        double crowding;
        bool last_crowded;
    } rows[] = {
        {{{'a', 1, 1}, {'a', 1, 2}, {'a', 1, 4}}, 1, false},
        {{{'a', 1, 3}, {'b', 1, 3}, {'c', 1, 3}}, 1.5, true},
        {{{'a', 1, 1}, {'a', 1, 1}, {'b', 2, 1}}, 2, false},
        {{{'a', 1, 1}, {'a', 1, 1}, {'b', 1, 0xfe}}, 2, true},
        {{{'a', 1, 0xff, 1000}, {'a', 1, 0xff, 1000}, {'a', 1, 0xff, 1000}}, 3, true},
        {{{'a', 1, 0xf, 1000}, {'b', 1, 0xf, 1000}, {'c', 1, 0xf, 1000}}, 1, false},
    };

    (void)state;
    for (size_t i = 0; i < sizeof(rows) / sizeof(rows[0]); i++) {
        census_t census = count_ranks(rows[i].placings, 3);
        assert_float_equal(census.crowding, rows[i].crowding, 0);
        assert_int_equal(census_host(&census, 2)->crowded, rows[i].last_crowded);
        census_free(&census);
    }
}

static void the_largest_card_fits(void **state)
{
    (void)state;
    assert_true(census_bytes(1, 1) <= CARD_MAX_BYTES);
}

/* ---- Absentees ---- */

static void absentees_are_listed_in_runs_and_counted_in_full(void **state)
{
    job_t job = {.setting[SETTING_INIT_TIMEOUT] = &(weft_value_t){.seconds = 300}};
    store_t store = {.hub = &(hub_t){.job = &job}, .credentials.ranks = 5000};
    absentees_t few = {0}, many = {0};
    failure_t failure = {0};

    (void)state;
    for (const char *rank = "\1\3\4\6\7\10\11"; *rank; rank++)
        absentees_add(&few, *rank);
    absentees_blame(&few, &store, "", &failure);
    assert_string_equal(failure.text,
                        "init timed out after 300 s (WEFT_INIT_TIMEOUT): rank 1, rank "
                        "3, rank 4, ranks 6-9 never joined (7 of 5000 absent)");

    failure = (failure_t){0};
    for (int rank = 1; rank < 5000; rank += 2)
        absentees_add(&many, rank);
    absentees_blame(&many, &store, "", &failure);
    assert_non_null(strstr(failure.text, "and others never joined (2500 of 5000 absent)"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_secret_proves_both_and_never_travels),
        cmocka_unit_test(a_wrong_secret_earns_no_proof),
        cmocka_unit_test(every_flipped_bit_is_noticed),
        cmocka_unit_test(a_proof_serves_once_and_one_way),
        cmocka_unit_test(another_protocol_is_known_by_its_first_byte),
        cmocka_unit_test(frames_refuse_what_cannot_be),
        cmocka_unit_test(descriptors_go_to_their_frames_in_order),
        cmocka_unit_test(hosts_are_numbered_as_they_appear),
        cmocka_unit_test(crowding_counts_ranks_per_usable_core),
        cmocka_unit_test(the_largest_card_fits),
        cmocka_unit_test(absentees_are_listed_in_runs_and_counted_in_full),
    };

    if (sodium_init() < 0)
        return 1;
    root = rig_credentials("sesame", 1, 0, 4);
    joiner = rig_credentials("sesame", 2, 3, 4);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
