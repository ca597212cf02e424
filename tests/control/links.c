/* The control plane between real processes, with no communicator above it. */
#include "base/error.h"
#include "control.h"
#include "harness.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

/* In a job of 8, the tree and the ring leave these two without a link. */
#define NEAR 1
#define FAR 6
#define STOPPED 4 /* has a link with rank 0, and none with NEAR */
#define BIG ((size_t)12 << 20)

static job_t job;
static control_t *control;
static control_event_t *taken;

static void join(void)
{
    setenv("WEFT_PLUGIN_PATH", TEST_BUILD_DIR "/lib/weft", 1);
    CHECK_THAT(job_open(&job, NULL) == WEFT_OK && control_join(&job, &control) == WEFT_OK, "%s",
               error_text());
    test_barrier();
}

static control_event_t *next_event(void)
{
    while (!taken && !(taken = control_take(control)))
        test_sleep(0.001);
    control_event_t *event = taken;
    taken = event->next;
    return event;
}

static control_event_t *next_from(int peer, control_event_kind_t kind)
{
    for (;;) {
        control_event_t *event = next_event();
        if (event->peer == peer) {
            CHECK_THAT(event->kind == kind, "an event of kind %d, not %d: %.*s", event->kind, kind,
                       event->kind == CONTROL_MESSAGE ? 0 : 200, event->data);
            return event;
        }
        free(event);
    }
}

static void finish(void)
{
    while (taken)
        free(next_event());
    control_close(control);
    job_close(&job);
}

static void send_filled(int peer, size_t bytes, uint64_t seed, int fd)
{
    void *data = test_malloc(bytes + 1);

    test_fill(data, bytes, seed);
    control_send(control, peer, data, bytes, fd);
    free(data);
}

static void check_filled(control_event_t *event, size_t bytes, uint64_t seed)
{
    CHECK_EQUAL(event->bytes, bytes);
    CHECK_FILLED(event->data, bytes, seed);
    free(event);
}

static void await_stop(int rank)
{
    test_signal(rank, SIGSTOP);
    while (test_shell("test $(cat /proc/%d/task/*/stat | grep -vc ') T ') = 0", test_pid(rank)))
        test_sleep(0.001);
}

static size_t size_of(int message)
{
    return message % 10 == 9 ? 300000 : (size_t)(message * message);
}

/* Everyone dials everyone at once. */
static void keeps_order(void)
{
    enum {
        MESSAGES = 30
    };
    int received[8] = {0};

    join();
    for (int message = 0; message < MESSAGES; message++)
        for (int peer = 0; peer < test_ranks(); peer++)
            if (peer != test_rank())
                send_filled(peer, size_of(message), (uint64_t)message + 100 * test_rank(), -1);
    for (int i = 0; i < MESSAGES * (test_ranks() - 1); i++) {
        control_event_t *event = next_event();
        CHECK_EQUAL(event->kind, CONTROL_MESSAGE);
        int message = received[event->peer]++;
        check_filled(event, size_of(message), (uint64_t)message + 100 * event->peer);
    }
    test_barrier();
    finish();
}

static void passes_descriptors(void)
{
    join();
    for (int i = 0; i < 300 && test_rank() == NEAR; i++) {
        int fd = i % 3 ? memfd_create("test", MFD_CLOEXEC) : -1;
        CHECK(fd < 0 || ftruncate(fd, i) == 0);
        send_filled(FAR, size_of(i % 40), (uint64_t)i, fd);
        if (fd >= 0)
            close(fd);
    }
    for (int i = 0; i < 300 && test_rank() == FAR; i++) {
        control_event_t *event = next_from(NEAR, CONTROL_MESSAGE);
        CHECK_EQUAL(event->fd < 0 ? -1 : lseek(event->fd, 0, SEEK_END), i % 3 ? i : -1);
        if (event->fd >= 0) {
            CHECK_EQUAL(fcntl(event->fd, F_GETFD), FD_CLOEXEC);
            close(event->fd);
        }
        check_filled(event, size_of(i % 40), (uint64_t)i);
    }
    test_barrier();
    finish();
}

static void has_one_roster(void)
{
    join();
    const roster_t *roster = control_roster(control);
    CHECK_EQUAL(roster->hosts, 3);
    CHECK(memcmp(roster->host_of, (int[]){0, 1, 1, 0, 2}, 5 * sizeof(int)) == 0);
    CHECK_CONTAINS(roster->host_names[1], "a");
    CHECK_EQUAL(job.view.crowded, roster->crowding > 1);
    if (test_rank() > 0)
        control_send(control, 0, &roster->job_id, sizeof(roster->job_id), -1);
    for (int i = 1; i < test_ranks() && test_rank() == 0; i++) {
        control_event_t *event = next_event();
        CHECK(memcmp(event->data, &roster->job_id, sizeof(roster->job_id)) == 0);
        free(event);
    }
    test_barrier();
    finish();
}

static void delivers_last_words(void)
{
    join();
    if (test_rank() == NEAR)
        send_filled(FAR, 1000, 1, -1);
    if (test_rank() == FAR) {
        check_filled(next_from(NEAR, CONTROL_MESSAGE), 1000, 1);
        free(next_from(NEAR, CONTROL_LEFT));
    }
    finish();
}

static void tells_ends_apart(void)
{
    join();
    if (test_rank() == NEAR) {
        send_filled(0, 10, 1, -1);
        test_signal(NEAR, SIGKILL);
    }
    if (test_rank() == 0) {
        check_filled(next_from(NEAR, CONTROL_MESSAGE), 10, 1);
        free(next_from(NEAR, CONTROL_LOST));
    }
    if (test_rank() == FAR) {
        while (kill(test_pid(NEAR), 0) == 0)
            test_sleep(0.001);
        send_filled(NEAR, 1, 1, -1);
        free(next_from(NEAR, CONTROL_UNREACHABLE));
    }
    finish();
}

/* Its buffers are full, and it is stopped for longer than WEFT_PEER_TIMEOUT. */
static void waits_for_a_stopped_peer(void)
{
    join();
    if (test_rank() == 0 || test_rank() == NEAR) {
        await_stop(STOPPED);
        send_filled(STOPPED, BIG, 7, -1);
        test_flag_raise(0);
        test_flag_wait(0, 2);
        test_sleep(2);
        CHECK(!control_take(control));
        test_signal(STOPPED, SIGCONT);
    }
    for (int i = 0; i < 2 && test_rank() == STOPPED; i++)
        check_filled(next_event(), BIG, 7);
    test_barrier();
    finish();
}

static void leaves_a_stopped_peer(void)
{
    join();
    if (test_rank() == 0) {
        await_stop(1);
        send_filled(1, BIG, 1, -1);
        double began = test_now();
        control_leave(control);
        CHECK(test_now() - began < 1);
        test_signal(1, SIGCONT);
    }
    test_barrier();
    finish();
}

/* The link is made after all once there are descriptors again. */
static void starve(int starved)
{
    struct rlimit limit;

    join();
    CHECK(getrlimit(RLIMIT_NOFILE, &limit) == 0);
    if (test_rank() == starved)
        CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){3, limit.rlim_max}) == 0);
    test_barrier();
    if (test_rank() == NEAR)
        send_filled(FAR, 10, 1, -1);
    if (test_rank() == starved) {
        control_event_t *event = next_event();
        CHECK(setrlimit(RLIMIT_NOFILE, &limit) == 0);
        CHECK_EQUAL(event->kind, CONTROL_FAULT);
        CHECK_CONTAINS((const char *)event->data, "the limit is 3 descriptors");
        free(event);
    }
    if (test_rank() == FAR)
        check_filled(next_from(NEAR, CONTROL_MESSAGE), 10, 1);
    test_barrier();
    finish();
}

static void starve_the_dialler(void)
{
    starve(NEAR);
}

static void starve_the_listener(void)
{
    starve(FAR);
}

static void is_not_kept_alive_by_a_child(void)
{
    join();
    if (test_rank() == 0) {
        free(next_from(1, CONTROL_LOST));
        test_flag_raise(0);
        finish();
        return;
    }
    control_before_fork(control);
    if (fork() == 0) {
        control_forget(control);
        test_flag_wait(0, 1);
        _exit(0);
    }
    control_after_fork(control);
    test_signal(1, SIGKILL);
}

static atomic_int calls, period;

static int count_call(void *context)
{
    (void)context;
    int milliseconds = atomic_load(&period);
    atomic_fetch_add(&calls, 1);
    return milliseconds;
}

static void await_calls(int count)
{
    while (atomic_load(&calls) < count)
        test_sleep(0.001);
}

static void serves_on_events_kicks_and_time(void)
{
    atomic_bool has_events = false;

    atomic_store(&period, 3600 * 1000);
    join();
    control_serve(control, &(control_client_t){NULL, count_call, &has_events});
    await_calls(1);
    test_barrier();
    send_filled(1 - test_rank(), 1, 1, -1);
    await_calls(2);
    CHECK(atomic_load(&has_events));
    check_filled(next_event(), 1, 1);
    CHECK(!atomic_load(&has_events));

    atomic_store(&period, 1);
    control_kick(control);
    await_calls(10);
    control_stop_serving(control);
    int stopped_at = atomic_load(&calls);
    control_kick(control);
    test_sleep(0.02);
    CHECK_EQUAL(atomic_load(&calls), stopped_at);
    test_barrier();
    finish();
}

#define ON_BOTH(function, count, ...)                                                   \
    {#function "_local", .job = {count, .main = (function), __VA_ARGS__}},              \
    {                                                                                   \
#function "_tcp", .job = {                                                      \
            count, .main = (function), .hosts = &"abcdefgh"[8 - (count)], __VA_ARGS__ } \
    }

static const test_case_t cases[] = {
    ON_BOTH(keeps_order, 8),
    ON_BOTH(delivers_last_words, 8),
    ON_BOTH(tells_ends_apart, 8),
    ON_BOTH(leaves_a_stopped_peer, 2),
    ON_BOTH(is_not_kept_alive_by_a_child, 2),
    {"passes_descriptors", .job = {8, .main = passes_descriptors}},
    {"has_one_roster", .job = {5, .main = has_one_roster, .hosts = "zaazm"}},
    {"waits_for_a_stopped_peer", .job = {8, .main = waits_for_a_stopped_peer, .hosts = "abcdefgh",
                                         .settings = "WEFT_PEER_TIMEOUT=1"}},
    {"reports_a_shortage_to_dial", .job = {8, .main = starve_the_dialler}},
    {"reports_a_shortage_to_accept", .job = {8, .main = starve_the_listener}},
    {"serves_on_events_kicks_and_time", .job = {2, .main = serves_on_events_kicks_and_time}},
};

TEST_MAIN(cases)
