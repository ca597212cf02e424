/* libnccl-net-weft.so, called as NCCL would and in ways that the nccl plugin never does. */
#include "../../integrations/nccl/protocol.h"
#include "cases.h"
#include "vendor.h"

#include <dlfcn.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define LARGE ((size_t)3 << 20)
#define THREADS 4
#define LINKS_EACH 8
#define STRANGERS 80
#define MOST_NAPS 2000

enum {
    FLAG_LISTENING,
    FLAG_READY,
    FLAG_DONE
};

static vendor_t plugin;
static char *shared_handle;
static char log_text[1 << 16];

/* The library calls it under its lock. */
TEST_PRINTF(5)
static void keep_log(int level, unsigned long topics, const char *file, int line,
                     const char *format, ...)
{
    (void)level, (void)topics, (void)file, (void)line;
    size_t used = strlen(log_text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(log_text + used, sizeof(log_text) - used, format, arguments);
    va_end(arguments);
    fprintf(stderr, "%s\n", log_text + used);
}

static nccl_result_t load(int version)
{
    plugin = vendor_find(dlopen(EXPORTER, RTLD_NOW), version);
    CHECK(plugin.table);
    return vendor_init(&plugin, keep_log);
}

/* Rank 0 gets the sending end, and rank 1 the receiving one. */
static nccl_result_t try_to_join(void **link)
{
    nccl_result_t result = NCCL_OK;
    void *listener = NULL;
    *link = NULL;
    CHECK(!load(0));
    if (test_rank() == 1) {
        CHECK(!vendor_listen(&plugin, 0, shared_handle, &listener));
        test_flag_raise(FLAG_LISTENING);
    }
    test_flag_wait(FLAG_LISTENING, 1);
    for (; result == NCCL_OK && !*link; usleep(100))
        result = listener ? vendor_accept(&plugin, listener, link)
                          : vendor_connect(&plugin, 0, shared_handle, link);
    CHECK(!plugin.table->close_listener(listener));
    return result;
}

static void *join(void)
{
    void *link;
    CHECK(!try_to_join(&link));
    return link;
}

static void *post(void *link, bool sends, void *data, size_t bytes, void *region)
{
    void *request;
    CHECK(!(sends ? vendor_send : vendor_receive)(&plugin, link, data, bytes, region, &request));
    return request;
}

static nccl_result_t finish(void *request, int *bytes)
{
    nccl_result_t result;
    int done = 0;
    while ((result = plugin.table->test(request, &done, bytes)) == NCCL_OK && !done)
        sched_yield();
    return result;
}

static void run(int ranks, void (*life)(void), const char *settings)
{
    shared_handle = test_shared(NCCL_HANDLE_BYTES);
    test_context("%s", settings);
    test_job_run(&(test_job_t){ranks, .main = life, .settings = settings});
}

static void run_on_each_plugin(int ranks, void (*life)(void))
{
    run(ranks, life, "WEFT_NET=socket");
    run(ranks, life, "WEFT_NET=shm");
}

static void describe_in_each_version(void)
{
    static const size_t sizes[] = {[8] = 64, 104, 104, 112, 128};
    for (int version = 8; version <= NCCL_NEWEST_ABI; version++) {
        CHECK(!load(version) && !strcmp(plugin.table->name, "weft"));
        int count = 0;
        vendor_device_t device;
        CHECK(!plugin.table->count_devices(&count) && count == 1);
        CHECK(!vendor_describe(&plugin, 0, &device) && !strcmp(device.name, "socket"));
        CHECK_EQUAL(device.memory_kinds, NCCL_HOST_MEMORY);
        CHECK_EQUAL(device.port.megabits, 40000);
        CHECK(device.port.most_grouped_receives == 1 && device.longest_message >= 1 << 30);
        CHECK_EQUAL(vendor_describe(&plugin, 1, &device), NCCL_BAD_ARGUMENT);

        nccl_properties_t rooms[2];
        memset(rooms, 0x55, sizeof(rooms));
        CHECK(!plugin.table->describe(0, rooms));
        for (size_t i = sizes[version]; i < sizeof(rooms); i++)
            CHECK_EQUAL(((const uint8_t *)rooms)[i], 0x55);
        CHECK(version < 11 || !plugin.table->finalize(plugin.context));
    }
    CHECK(dlopen(TEST_BUILD_DIR "/lib/librccl-net-weft.so", RTLD_NOW) ==
          dlopen(EXPORTER, RTLD_NOW));
}

void offer_describes_itself_in_each_version(void)
{
    run(1, describe_in_each_version, "WEFT_NET=shm,socket");
}

/* Each side goes first in turn. Buffers are longer than messages, and the newest is tested first.
 */
static void fill_the_window(void)
{
    static const size_t sizes[] = {0, 1, 5000, 70001, LARGE, 8, 300000};
    const size_t room = LARGE + 1;
    bool sends = test_rank() == 0;
    void *link = join(), *requests[NCCL_MOST_REQUESTS], *region;
    char *memory = test_malloc(NCCL_MOST_REQUESTS * room);
    CHECK(!vendor_enrol(&plugin, link, memory, NCCL_MOST_REQUESTS * room, &region));
    for (size_t round = 0; round < 2; round++) {
        if ((size_t)test_rank() != round) {
            test_flag_wait(FLAG_READY, (int)round + 1);
            test_sleep(0.05);
        }
        for (size_t i = 0; i < NCCL_MOST_REQUESTS; i++) {
            size_t bytes = sends ? sizes[(i + round) % TEST_COUNT(sizes)] : room;
            if (sends)
                test_fill(memory + i * room, bytes, i + round);
            CHECK((requests[i] = post(link, sends, memory + i * room, bytes, region)));
        }
        CHECK(!post(link, sends, memory, 1, region));
        if ((size_t)test_rank() == round)
            test_flag_raise(FLAG_READY);
        for (size_t i = NCCL_MOST_REQUESTS; i--;) {
            int bytes = -1;
            CHECK(!finish(requests[i], &bytes));
            CHECK_EQUAL(bytes, sizes[(i + round) % TEST_COUNT(sizes)]);
            CHECK_FILLED(memory + i * room, (size_t)bytes, i + round);
        }
    }
    CHECK(!plugin.table->withdraw(link, region) && !plugin.table->close_sender(link));
    free(memory);
}

void offer_keeps_order_in_a_full_window(void)
{
    run_on_each_plugin(2, fill_the_window);
}

/* The receiver posts and then makes no call, and the sender is gone as soon as it is told "done".
 */
static void leave_it_to_the_thread(void)
{
    static char data[LARGE];
    bool sends = test_rank() == 0;
    if (sends)
        test_fill(data, LARGE, 1);
    void *request = post(join(), sends, data, LARGE, NULL);
    if (!sends) {
        test_flag_wait(FLAG_DONE, 1);
        test_sleep(0.3);
    }
    CHECK(!finish(request, NULL));
    CHECK_FILLED(data, LARGE, 1);
    test_flag_raise(FLAG_DONE);
    _exit(0);
}

void offer_needs_no_call_after_the_last_request(void)
{
    run_on_each_plugin(2, leave_it_to_the_thread);
}

static size_t message_bytes;

static void receive_too_little(void)
{
    static char data[LARGE];
    bool sends = test_rank() == 0;
    void *link = join();
    memset(data, sends, message_bytes);
    CHECK_EQUAL(finish(post(link, sends, data, message_bytes - !sends, NULL), NULL),
                sends ? NCCL_REMOTE_ERROR : NCCL_BAD_USAGE);
    CHECK(sends || (data[message_bytes - 1] == 0 && strstr(log_text, "for a receive of")));
    CHECK(!plugin.table->close_sender(link));
}

void offer_refuses_a_short_receive(void)
{
    message_bytes = 100;
    run(2, receive_too_little, "WEFT_NET=socket");
    message_bytes = LARGE;
    run(2, receive_too_little, "WEFT_NET=shm");
}

/* In the order of NCCL's abort: the registration goes first. */
static void close_with_a_receive_pending(void)
{
    static char data[LARGE];
    bool sends = test_rank() == 0;
    void *link = join(), *region;
    CHECK(!vendor_enrol(&plugin, link, data, LARGE, &region));
    test_barrier();
    if (sends) {
        memset(data, 1, LARGE);
        test_flag_wait(FLAG_READY, 1);
        CHECK_EQUAL(finish(post(link, true, data, LARGE, region), NULL), NCCL_REMOTE_ERROR);
    } else {
        CHECK(post(link, false, data, LARGE, region));
    }
    CHECK(!plugin.table->withdraw(link, region) && !plugin.table->close_receiver(link));
    test_flag_raise(FLAG_READY);
    test_barrier();
    CHECK(sends || !memchr(data, 1, LARGE));
}

void offer_stops_writing_when_closed(void)
{
    run_on_each_plugin(2, close_with_a_receive_pending);
}

static int victim;

/* NCCL's abort frees a buffer between withdrawing it and closing its link. */
static void free_before_closing(void)
{
    static char data[LARGE];
    bool sends = test_rank() == 0, aborts = test_rank() == victim;
    void *link = join(), *region;
    CHECK(!vendor_enrol(&plugin, link, data, LARGE, &region));
    memset(data, aborts ? 0 : 2, LARGE);
    test_barrier();
    if (aborts) {
        CHECK(post(link, sends, data, LARGE, region) && !plugin.table->withdraw(link, region));
        memset(data, 1, LARGE);
        test_flag_raise(FLAG_READY);
    } else {
        test_flag_wait(FLAG_READY, 1);
        CHECK_EQUAL(finish(post(link, sends, data, LARGE, region), NULL), NCCL_REMOTE_ERROR);
    }
    test_barrier();
    CHECK(!memchr(data, aborts ? 2 : 1, LARGE));
    CHECK(!plugin.table->close_sender(link));
}

void offer_leaves_withdrawn_memory_alone(void)
{
    for (victim = 0; victim < 2; victim++)
        run_on_each_plugin(2, free_before_closing);
}

static void outlive_the_peer(void)
{
    char byte = 0;
    void *link = join();
    test_barrier();
    if (test_rank() == victim)
        test_signal(victim, SIGKILL);
    CHECK_EQUAL(finish(post(link, test_rank() == 0, &byte, 1, NULL), NULL), NCCL_REMOTE_ERROR);
    CHECK(!plugin.table->close_sender(link));
}

void offer_reports_a_dead_peer(void)
{
    for (victim = 0; victim < 2; victim++)
        run_on_each_plugin(2, outlive_the_peer);
}

/* As a data loader's worker would, the child outlives its parent. */
static void outlive_a_peer_that_has_forked(void)
{
    char byte = 0;
    void *link = join(), *listener, *second = NULL;
    test_barrier();
    CHECK(test_rank() != victim || !vendor_listen(&plugin, 0, shared_handle, &listener));
    if (test_rank() == victim && fork() == 0) {
        for (int naps = 0; naps < MOST_NAPS && !test_flag_count(FLAG_DONE); naps++)
            usleep(10000);
        test_flag_raise(FLAG_READY);
        _exit(0);
    }
    test_barrier();
    if (test_rank() == victim)
        test_signal(victim, SIGKILL);
    CHECK_EQUAL(finish(post(link, test_rank() == 0, &byte, 1, NULL), NULL), NCCL_REMOTE_ERROR);
    while (vendor_connect(&plugin, 0, shared_handle, &second) == NCCL_OK)
        CHECK(!second);
    CHECK_THAT(!test_flag_count(FLAG_READY), "the child hid its parent's death");
    test_flag_raise(FLAG_DONE);
    test_flag_wait(FLAG_READY, 1);
}

void offer_reports_a_dead_peer_whose_child_lives(void)
{
    for (victim = 0; victim < 2; victim++)
        run(2, outlive_a_peer_that_has_forked, "WEFT_NET=socket");
}

/* Both ends are in one process, and all links are on their way at once. */
static void *use_many_links(void *seed)
{
    char handles[LINKS_EACH][NCCL_HANDLE_BYTES];
    void *listeners[LINKS_EACH], *senders[LINKS_EACH] = {0}, *receivers[LINKS_EACH] = {0};
    for (int i = 0; i < LINKS_EACH; i++)
        CHECK(!vendor_listen(&plugin, 0, handles[i], &listeners[i]));
    for (int made = 0; made < LINKS_EACH; sched_yield()) {
        made = 0;
        for (int i = 0; i < LINKS_EACH; i++) {
            CHECK(senders[i] || !vendor_connect(&plugin, 0, handles[i], &senders[i]));
            CHECK(receivers[i] || !vendor_accept(&plugin, listeners[i], &receivers[i]));
            made += senders[i] && receivers[i];
        }
    }
    for (int i = 0; i < LINKS_EACH; i++) {
        char out[20000], in[sizeof(out)];
        test_fill(out, sizeof(out), (uintptr_t)seed + (size_t)i);
        void *sent = post(senders[i], true, out, sizeof(out), NULL);
        CHECK(!finish(post(receivers[i], false, in, sizeof(in), NULL), NULL) &&
              !finish(sent, NULL));
        CHECK(!memcmp(in, out, sizeof(in)));
        CHECK(!plugin.table->close_sender(senders[i]) &&
              !plugin.table->close_receiver(receivers[i]));
        CHECK(!plugin.table->close_listener(listeners[i]));
    }
    return NULL;
}

static void start_threads(void)
{
    pthread_t threads[THREADS];
    CHECK(!load(0));
    for (uintptr_t i = 0; i < THREADS; i++)
        CHECK(!pthread_create(&threads[i], NULL, use_many_links, (void *)(i * LINKS_EACH)));
    for (int i = 0; i < THREADS; i++)
        CHECK(!pthread_join(threads[i], NULL));
}

void offer_serves_threads_with_many_links(void)
{
    run_on_each_plugin(1, start_threads);
}

static nccl_result_t connect_and_accept(handle_t handle, void *listener)
{
    char bytes[NCCL_HANDLE_BYTES] = "";
    void *sender = NULL, *receiver = NULL;
    nccl_result_t result = NCCL_OK;
    memcpy(bytes, &handle, sizeof(handle));
    while (result == NCCL_OK && !(sender && receiver)) {
        if (!sender)
            result = vendor_connect(&plugin, 0, bytes, &sender);
        CHECK(receiver || !vendor_accept(&plugin, listener, &receiver));
    }
    CHECK(result == NCCL_OK || !receiver);
    return result;
}

static void meet_strangers(void)
{
    union {
        handle_t real;
        char bytes[NCCL_HANDLE_BYTES];
    } handle;
    void *listener;
    int silent[STRANGERS];
    CHECK(!load(0) && !vendor_listen(&plugin, 0, handle.bytes, &listener));
    for (int i = 0; i < STRANGERS; i++)
        CHECK((silent[i] = inet_dial(NULL, handle.real.addresses, handle.real.port)) >= 0);

    handle_t wrong = handle.real;
    wrong.hello[TOKEN_BYTES - 1] ^= 1;
    CHECK_EQUAL(connect_and_accept(wrong, listener), NCCL_REMOTE_ERROR);
    wrong.address_count = HANDLE_ADDRESSES + 1;
    CHECK_EQUAL(connect_and_accept(wrong, listener), NCCL_BAD_ARGUMENT);
    CHECK_EQUAL(connect_and_accept((handle_t){0}, listener), NCCL_BAD_ARGUMENT);
    CHECK_EQUAL(connect_and_accept(handle.real, listener), NCCL_OK);

    /* The oldest have made room, and none was told anything. */
    char byte;
    CHECK(poll(&(struct pollfd){silent[0], POLLIN}, 1, 10000) == 1);
    for (int i = 0; i < STRANGERS; i++)
        CHECK(read(silent[i], &byte, 1) <= 0);

    /* Nor does a dialler go on with a listener that lacks its token. */
    void *link = NULL;
    nccl_result_t result;
    CHECK(!vendor_listen(&plugin, 0, handle.bytes, &listener));
    handle.real.welcome[0] ^= 1;
    while ((result = vendor_connect(&plugin, 0, handle.bytes, &link)) == NCCL_OK)
        CHECK(!link);
    CHECK_EQUAL(result, NCCL_REMOTE_ERROR);
}

void offer_keeps_strangers_out(void)
{
    run(1, meet_strangers, "WEFT_NET=socket");
}

static const char *wanted_words;
static bool segments_fail;

static void join_and_send(void)
{
    const struct rlimit too_small_for_a_ring = {16384, 16384};
    if (segments_fail)
        CHECK(signal(SIGXFSZ, SIG_IGN) != SIG_ERR &&
              !setrlimit(RLIMIT_FSIZE, &too_small_for_a_ring));
    void *link;
    char byte = (char)test_rank();
    if (try_to_join(&link) == NCCL_OK) {
        CHECK(!finish(post(link, test_rank() == 0, &byte, 1, NULL), NULL) && byte == 0);
        CHECK(!plugin.table->close_sender(link));
    }
    CHECK_CONTAINS(log_text, wanted_words);
}

static void check_joining(const char *settings, const char *words)
{
    wanted_words = words;
    run(2, join_and_send, settings);
}

void offer_falls_back_to_the_next_plugin(void)
{
    check_joining("WEFT_NET=shm,socket", "through shm");
    check_joining("WEFT_NET=shm WEFT_NCCL_OFFER=Socket", "through socket");
    check_joining("WEFT_NET=shm,socket 1:WEFT_NET=socket", "through socket");
    check_joining("WEFT_NET=socket,shm 1:WEFT_NET=shm,socket", "through socket");
    check_joining("WEFT_NET=shm,socket 1:WEFT_HOST_ID=other", "through socket");
    check_joining("WEFT_NET=shm 1:WEFT_HOST_ID=other", "no net plugin that reaches another host");
    segments_fail = true;
    check_joining("WEFT_NET=shm,socket", "through socket");
    check_joining("WEFT_NET=shm", "shm cannot connect: cannot make shared memory");
}

static void fail_to_start(void)
{
    CHECK(load(0) != NCCL_OK);
    CHECK_CONTAINS(log_text, wanted_words);
}

static void make_bad_calls(void)
{
    char byte = 0;
    void *link = join(), *made, *data[2] = {&byte, &byte};
    const nccl_table_t *table = plugin.table;
    CHECK_EQUAL(table->enrol.v8(link, &byte, 1, 2, &made), NCCL_BAD_ARGUMENT);
    CHECK_EQUAL(
        test_rank() == 0
            ? vendor_send(&plugin, link, &byte, ((size_t)1 << 30) + 1, NULL, &made)
            : table->receive.v10(link, 2, data, (size_t[]){1, 1}, (int[]){0, 1}, NULL, NULL, &made),
        NCCL_BAD_ARGUMENT);
    CHECK(!finish(post(link, test_rank() == 0, &byte, 1, NULL), NULL) &&
          !table->close_sender(link));
}

void offer_refuses_with_a_reason(void)
{
    static const char *const trials[][2] = {
        {"WEFT_NCCL_OFFER=absent", "WEFT_NCCL_OFFER as WEFT_NET: WEFT_NET names \"absent\""},
        {"WEFT_SOCKET_CONNECTIONS=many", "WEFT_SOCKET_CONNECTIONS"},
        {"WEFT_NET=nccl NCCL_NET_PLUGIN=" EXPORTER, "would offer itself"},
    };
    for (size_t i = 0; i < TEST_COUNT(trials); i++) {
        wanted_words = trials[i][1];
        run(1, fail_to_start, trials[i][0]);
    }
    run(2, make_bad_calls, "WEFT_NET=socket");
}
