/* What is particular to the socket plugin. The conformance suite covers the rest. */
#include "harness.h"
#include "protocol.h"
#include "rig.h"

#include <dirent.h>
#include <errno.h>
#include <linux/tcp.h>
#include <netinet/in.h>
#include <poll.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define MIB ((size_t)1 << 20)
#define MAX_MESSAGES 400
#define MAX_DESCRIPTOR 1024

typedef struct message {
    size_t length, wanted;
    bool posted, announced;
    uint64_t ticket;
    uint8_t *sent, *received;
    rig_op_t send, fetch;
} message_t;

/* A side, and the messages that go to it. */
typedef struct side {
    rig_end_t end;
    rig_rank_t rank;
    message_t messages[MAX_MESSAGES];
    size_t count, arrived;
} side_t;

static side_t sides[2];
static side_t *const dialler = &sides[0], *const listener = &sides[1];

static message_t *next_arrival(rig_end_t *end, uint64_t label, uint64_t length)
{
    side_t *side = (side_t *)end;

    CHECK_EQUAL(label, side->arrived);
    CHECK_EQUAL(length, side->messages[label].length);
    return &side->messages[side->arrived++];
}

static void deliver(rig_end_t *end, uint64_t label, const void *payload, uint64_t length)
{
    message_t *message = next_arrival(end, label, length);

    memcpy(message->received, payload, message->wanted);
    message->fetch.started = message->fetch.done = true;
}

static weft_net_op_t *announce(rig_end_t *end, uint64_t label, uint64_t length, uint64_t ticket)
{
    message_t *message = next_arrival(end, label, length);

    message->announced = true;
    message->ticket = ticket;
    return message->posted ? rig_post(&message->fetch, message->received, message->wanted) : NULL;
}

static void open_sides(int connections)
{
    for (side_t *side = sides; side < sides + 2; side++) {
        *side = (side_t){.end = {.deliver = deliver, .announce = announce}};
        rig_rank_open(&side->rank, side == listener ? connections : 1);
        CHECK_OK(rig_end_open(&side->end, &side->rank, side == dialler));
    }
}

static void progress_both(void)
{
    rig_plugin->progress(dialler->rank.net);
    rig_plugin->progress(listener->rank.net);
}

static void connect_sides(int connections)
{
    open_sides(connections);
    rig_connect(&dialler->end, &listener->end);
}

static void close_end(side_t *side)
{
    if (side->end.endpoint)
        rig_plugin->endpoint_close(side->end.endpoint);
    side->end.endpoint = NULL;
}

static void close_sides(void)
{
    for (side_t *side = sides; side < sides + 2; side++) {
        close_end(side);
        rig_plugin->close(side->rank.net);
    }
    for (side_t *side = sides; side < sides + 2; side++) {
        for (size_t i = 0; i < side->count; i++) {
            free(side->messages[i].sent);
            free(side->messages[i].received);
        }
    }
}

static message_t *send_to(side_t *to, size_t length, size_t wanted, bool posted)
{
    message_t *message = &to->messages[to->count];

    *message = (message_t){length, wanted, posted, .sent = test_malloc(length + 1),
                           .received = test_malloc(wanted + 1)};
    message->received[wanted] = 0x5a;
    test_fill(message->sent, length, to->count);
    rig_send(&sides[to == sides].end, &message->send, to->count++, message->sent, length);
    return message;
}

static void fetch_if_announced(side_t *side, message_t *message)
{
    if (message->announced && !message->fetch.started)
        rig_fetch(&side->end, &message->fetch, message->ticket, message->received, message->wanted);
}

static void finish(side_t *side, message_t *message)
{
    while (!message->send.done || !message->fetch.done) {
        fetch_if_announced(side, message);
        progress_both();
    }
    CHECK_FILLED(message->received, message->wanted, (uint64_t)(message - side->messages));
    CHECK_EQUAL(message->received[message->wanted], 0x5a);
}

static void finish_all(void)
{
    for (side_t *side = sides; side < sides + 2; side++)
        for (size_t i = side->count; i-- > 0;)
            finish(side, &side->messages[i]);
}

static void exchange(void)
{
    send_to(dialler, 100, 100, true);
    send_to(listener, 2 * MIB, 2 * MIB, true);
    finish_all();
}

static int open_descriptors(void)
{
    DIR *folder = opendir("/proc/self/fd");
    int count = 0;

    CHECK(folder);
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

/* ---- Transfer ---- */

static size_t random_length(uint64_t *seed)
{
    static const size_t edges[] = {1, MAX_MESSAGE_BYTES, 32 << 10, 128 << 10, MAX_PUSH_BYTES};

    if (test_random(seed) % 4 == 0)
        return edges[test_random(seed) % TEST_COUNT(edges)] + test_random(seed) % 3 - 1;
    return test_random(seed) % ((size_t)1 << (test_random(seed) % 23));
}

static void random_step(uint64_t *seed)
{
    side_t *side = &sides[test_random(seed) % 2];
    size_t length = random_length(seed);

    switch (test_random(seed) % 4) {
    case 0:
        send_to(side, length, test_random(seed) % 5 ? length : test_random(seed) % (length + 1),
                test_random(seed) % 2);
        break;
    case 1:
        if (side->arrived)
            fetch_if_announced(side, &side->messages[test_random(seed) % side->arrived]);
        break;
    default:
        for (uint64_t calls = test_random(seed) % 12; calls > 0; calls--)
            rig_plugin->progress(side->rank.net);
    }
}

static void random_traffic(void)
{
    for (uint64_t round = 0; round < 8; round++) {
        uint64_t seed = round;
        test_context("round %d", (int)round);
        connect_sides((int[]){1, 2, 3, MAX_CONNECTIONS}[round % 4]);
        while (dialler->count + listener->count < 200)
            random_step(&seed);
        finish_all();
        close_sides();
    }
}

static void unfetched_tickets_are_cheap(void)
{
    enum {
        TICKETS = 64
    };
    static uint8_t payload[2 * MIB];

    connect_sides(1);
    size_t before = test_resident_bytes();
    for (; listener->count < TICKETS; listener->count++) {
        message_t *message = &listener->messages[listener->count];
        message->length = sizeof(payload);
        rig_send(&dialler->end, &message->send, listener->count, payload, sizeof(payload));
    }
    finish(listener, send_to(listener, 8, 8, true));
    finish(listener, send_to(listener, MIB / 4, MIB / 4, true));
    CHECK(TEST_SANITIZED || test_resident_bytes() - before < CREDIT_BYTES + 4 * MIB);
    close_sides();
}

static void pushed_payloads_need_no_answer(void)
{
    connect_sides(1);
    /* Several times the credit, which must therefore come back. */
    for (size_t total = 0; total < 3 * CREDIT_BYTES; total += 32 << 10) {
        message_t *message = send_to(listener, 32 << 10, 32 << 10, true);
        CHECK(message->send.done);
        finish(listener, message);
    }
    close_sides();
}

static int connections_that_received(uint64_t bytes)
{
    int count = 0;

    for (int fd = 0; fd < MAX_DESCRIPTOR; fd++) {
        struct tcp_info info = {0};
        getsockopt(fd, IPPROTO_TCP, TCP_INFO, &info, &(socklen_t){sizeof(info)});
        count += info.tcpi_bytes_received >= bytes;
    }
    return count;
}

static void striping_spreads_bytes(void)
{
    for (int connections = 1; connections <= 4; connections += 3) {
        connect_sides(connections);
        while (connections_that_received(TOKEN_BYTES + sizeof(frame_t)) < connections)
            progress_both();
        finish(listener, send_to(listener, 16 * MIB, 16 * MIB, true));
        CHECK_EQUAL(connections_that_received(MIB), connections);
        finish(dialler, send_to(dialler, 16 * MIB, 16 * MIB, true));
        CHECK_EQUAL(connections_that_received(MIB), 2 * connections);
        close_sides();
    }
}

/* Closing with unread input resets the connection. */
static void flush_outlasts_a_reset(void)
{
    for (int connections = 1; connections <= 4; connections += 3) {
        connect_sides(connections);
        exchange();
        while (listener->count < 100)
            send_to(listener, 1000 * listener->count, 1000 * listener->count, true);
        while (!listener->messages[99].send.done || !listener->messages[98].send.done ||
               rig_plugin->flush(dialler->end.endpoint) != WEFT_OK)
            progress_both();
        message_t *last = send_to(listener, 20000, 20000, false);
        while (!last->send.done || rig_plugin->flush(dialler->end.endpoint) != WEFT_OK)
            rig_plugin->progress(dialler->rank.net);
        send_to(dialler, 8, 8, true);
        close_end(dialler);
        send_to(dialler, 0, 0, true);
        while (!listener->end.broken[0])
            rig_plugin->progress(listener->rank.net);
        CHECK_CONTAINS(listener->end.broken, "closed the connection to 127.0.0.1 on lo");
        for (size_t i = 0; i < listener->count; i++)
            finish(listener, &listener->messages[i]);
        close_sides();
    }
}

static void many_endpoints(void)
{
    enum {
        PAIRS = 40
    };
    static rig_end_t ends[PAIRS][2];
    int before = open_descriptors();

    connect_sides(1);
    int with_one = open_descriptors();
    for (int pair = 0; pair < PAIRS; pair++) {
        CHECK_OK(rig_end_open(&ends[pair][0], &dialler->rank, true));
        CHECK_OK(rig_end_open(&ends[pair][1], &listener->rank, false));
        rig_connect(&ends[pair][0], &ends[pair][1]);
    }
    CHECK_EQUAL(open_descriptors(), with_one + 2 * PAIRS);
    exchange();
    for (int i = 0; i < 2 * PAIRS; i++)
        rig_plugin->endpoint_close(ends[i / 2][i % 2].endpoint);
    exchange();
    close_sides();
    CHECK_EQUAL(open_descriptors(), before);
}

/* ---- The listener ---- */

static bool was_hung_up_on(int fd)
{
    ssize_t got = recv(fd, &(char){0}, 1, 0);

    CHECK_THAT(got <= 0, "a stranger got an answer");
    return got == 0 || errno != EAGAIN;
}

static void strangers(void)
{
    enum {
        STRANGERS = 150,
        MOST_KEPT = 40
    };
    int fds[STRANGERS];
    uint8_t junk[200];

    open_sides(1);
    int before = open_descriptors();
    for (int i = 0; i < STRANGERS; i++) {
        size_t bytes = (size_t[]){0, TOKEN_BYTES - 1, sizeof(junk)}[i % 3];
        fds[i] = rig_call(&listener->end);
        test_fill(junk, sizeof(junk), (uint64_t)i);
        memcpy(junk, (uint8_t *)listener->end.handle + offsetof(handle_t, hello), TOKEN_BYTES);
        junk[i % TOKEN_BYTES] ^= 1;
        CHECK_EQUAL(send(fds[i], junk, bytes, MSG_NOSIGNAL), bytes);
        close(rig_call(&listener->end));
    }
    rig_connect(&dialler->end, &listener->end);
    exchange();
    CHECK(open_descriptors() <= before + STRANGERS + MOST_KEPT);
    for (int i = 2; i < STRANGERS; i += 3)
        while (!was_hung_up_on(fds[i]))
            progress_both();

    /* The plugin's time passes only while it runs; sleep as the core would. */
    for (int i = 0; i < STRANGERS; i++) {
        while (!was_hung_up_on(fds[i])) {
            struct pollfd sleeper = {-1, POLLIN};
            if (rig_plugin->arm(listener->rank.net, &sleeper.fd) == WEFT_OK)
                poll(&sleeper, 1, -1);
            progress_both();
        }
        close(fds[i]);
    }
    CHECK_EQUAL(open_descriptors(), before + 2);
    exchange();
    close_sides();
}

static void a_rank_pushed_out_by_strangers_dials_again(void)
{
    int fds[100];

    open_sides(1);
    CHECK_STATUS(rig_plugin->endpoint_connect(dialler->end.endpoint, listener->end.handle,
                                              listener->end.handle_bytes),
                 WEFT_PENDING);
    rig_plugin->progress(dialler->rank.net); /* dials, and has yet to say hello */
    for (size_t i = 0; i < TEST_COUNT(fds); i++) {
        fds[i] = rig_call(&listener->end);
        rig_plugin->progress(listener->rank.net);
    }
    rig_connect(&dialler->end, &listener->end);
    exchange();
    close_sides();
    for (size_t i = 0; i < TEST_COUNT(fds); i++)
        close(fds[i]);
}

static weft_status_t dial_alone(const void *handle, size_t bytes)
{
    weft_status_t status;

    while ((status = rig_plugin->endpoint_connect(dialler->end.endpoint, handle, bytes)) > 0)
        progress_both();
    return status;
}

static void wrong_handles_fail(void)
{
    static const struct {
        size_t flipped;
        weft_status_t status;
        const char *message;
    } faults[] = {
        {offsetof(handle_t, version), WEFT_ERR_MISMATCH, "another protocol"},
        {offsetof(handle_t, address_count) + 1, WEFT_ERR_MISMATCH, "another protocol"},
        {offsetof(handle_t, hello), WEFT_ERR_PEER, "cannot connect to 127.0.0.1 port"},
        {offsetof(handle_t, welcome), WEFT_ERR_PEER, "through lo"},
        {offsetof(handle_t, addresses), WEFT_ERR_PEER, "has 127.0.0.1"},
    };

    test_enter_namespaces(CLONE_NEWNET);
    for (size_t i = 0; i < TEST_COUNT(faults); i++) {
        open_sides(1);
        ((uint8_t *)listener->end.handle)[faults[i].flipped] ^= 1;
        CHECK_EQUAL(dial_alone(listener->end.handle, listener->end.handle_bytes), faults[i].status);
        CHECK_CONTAINS(rig_error, faults[i].message);
        close_sides();
    }
}

static void running_out_of_descriptors_is_explained(void)
{
    struct rlimit before;

    open_sides(1);
    int stranger = rig_call(&listener->end), lowest_free = dup(stranger);
    close(lowest_free);
    CHECK(getrlimit(RLIMIT_NOFILE, &before) == 0);
    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){(rlim_t)lowest_free, before.rlim_max}) == 0);
    CHECK_EQUAL(dial_alone(listener->end.handle, listener->end.handle_bytes), WEFT_ERR_PEER);
    CHECK_CONTAINS(rig_error, "ulimit -n");
    CHECK_EQUAL(rig_plugin->endpoint_connect(listener->end.endpoint, dialler->end.handle,
                                             dialler->end.handle_bytes),
                WEFT_ERR_SYSTEM);
    CHECK_CONTAINS(rig_error, "ulimit -n");
    CHECK(setrlimit(RLIMIT_NOFILE, &before) == 0);
    close(stranger);
    close_sides();
}

static void port_range(void)
{
    rig_rank_t ranks[3];
    static rig_end_t ends[3];
    handle_t handle;

    test_enter_namespaces(CLONE_NEWNET);
    for (int i = 0; i < 3; i++) {
        rig_rank_open(&ranks[i], 1);
        ranks[i].ports.text = "5000-5001";
        ranks[i].ports.number = 5000;
        ranks[i].ports.last = 5001;
        CHECK_EQUAL(rig_end_open(&ends[i], &ranks[i], false), i < 2 ? WEFT_OK : WEFT_ERR_SYSTEM);
    }
    CHECK_CONTAINS(rig_error, "no port of WEFT_PORT_RANGE=5000-5001 is free");
    CHECK_OK(rig_end_open(&ends[2], &ranks[2], true)); /* dialling takes no port of the range */
    rig_connect(&ends[2], &ends[1]);
    for (int i = 0; i < 3; i++) {
        memcpy(&handle, ends[i].handle, sizeof(handle));
        CHECK_EQUAL(handle.port, i < 2 ? 5000 + i : 0);
        rig_plugin->endpoint_close(ends[i].endpoint);
        rig_plugin->close(ranks[i].net);
    }
}

static void check_bound_to(const char *expected)
{
    char text[INET_TEXT_BYTES];
    int sockets = 0;

    connect_sides(1);
    exchange();
    for (int fd = STDERR_FILENO + 1; fd < MAX_DESCRIPTOR; fd++) {
        struct sockaddr_storage end = {0};
        inet_address_t address;
        if (getsockname(fd, (struct sockaddr *)&end, &(socklen_t){sizeof(end)}) != 0 ||
            !inet_from_sockaddr((struct sockaddr *)&end, &address))
            continue;
        CHECK_THAT(strcmp(inet_text(&address, text), expected) == 0, "bound to %s", text);
        sockets++;
    }
    CHECK_EQUAL(sockets, 3);
    close_sides();
}

static void loopback_only_binds_nothing_else(void)
{
    check_bound_to("127.0.0.1");
}

static void ipv6_loopback(void)
{
    test_enter_namespaces(CLONE_NEWNET);
    if (test_shell("PATH=$PATH:/usr/sbin:/sbin; ip address delete 127.0.0.1/8 dev lo && "
                   "ip address show dev lo | grep -q ::1") != 0)
        test_skip("needs iproute2 and IPv6");
    check_bound_to("::1");
}

#define CASE(name)                 \
    {                              \
#name, .supervise = (name) \
    }

static const test_case_t cases[] = {
    CASE(random_traffic),
    CASE(unfetched_tickets_are_cheap),
    CASE(pushed_payloads_need_no_answer),
    CASE(striping_spreads_bytes),
    CASE(flush_outlasts_a_reset),
    CASE(many_endpoints),
    CASE(strangers),
    CASE(a_rank_pushed_out_by_strangers_dials_again),
    CASE(wrong_handles_fail),
    CASE(running_out_of_descriptors_is_explained),
    CASE(port_range),
    CASE(loopback_only_binds_nothing_else),
    CASE(ipv6_loopback),
};
TEST_MAIN(cases)
