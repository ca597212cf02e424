/* The verbs engine from inside, with buffers in the rig's GPU. */
#include "rig.h"

#include <string.h>

#define ROOT_PORT "pci0000:00/0000:00:01.0/"
#define SWITCH ROOT_PORT "0000:01:00.0/"
#define THE_GPU SWITCH "0000:02:00.0/0000:05:00.0"
#define BESIDE_IT SWITCH "0000:02:01.0/0000:06:00.0"
#define OTHER_NODE "pci0000:80/0000:80:01.0/0000:81:00.0"

static void connect_gpus(void)
{
    rig_connect();
    near->on_gpu = far->on_gpu = true;
}

static uint64_t bytes_copied(void)
{
    return ((net_t *)near->net)->counts.bytes_copied + ((net_t *)far->net)->counts.bytes_copied;
}

static void forget_gpu(void)
{
    rig.vtable->forget(near->net, rig.allocation.id);
    rig.vtable->forget(far->net, rig.allocation.id++);
}

void gpu_is_registered_once(void)
{
    rig_begin("rxe0");
    connect_gpus();
    for (int round = 1; round <= 3; round++) {
        rig.way = round < 3 ? WEFT_REGISTRATION_DMABUF : WEFT_REGISTRATION_ADDRESS;
        rig_send(near, 40 * KIB + 1);
        rig_send(far, 40 * KIB);
        rig_settle();
        CHECK_EQUAL(gpu_nic.by_dmabuf, 2 * MIN(round, 2));
        CHECK_EQUAL(gpu_nic.by_peer_memory, round < 3 ? 0 : 2);
        forget_gpu();
        CHECK_EQUAL(gpu_nic.registered, 0);
    }
    CHECK_EQUAL(rig.gpu_copies, 0);

    rig.way = WEFT_REGISTRATION_NONE;
    CHECK(!rig.vtable->takes_device(near->endpoint, &rig.allocation));
    rig.way = WEFT_REGISTRATION_DMABUF;
    CHECK_THAT(!rig.vtable->takes_device(near->endpoint, &rig.allocation), "it tried again");
    rig_end();
}

/* Between host buffers, the first length would be eager and the second copied. */
void gpu_meets_any_memory(void)
{
    rig_begin("rxe0");
    rig_connect();
    near->on_gpu = true;
    rig_send(near, WEFT_NET_MIN_EAGER + 1);
    rig_send(near, 20000);
    rig_send(far, 20000);
    rig_settle();
    rig_send(far, GRANT_BYTES + 3);
    rig_settle();
    CHECK_EQUAL(bytes_copied() + (uint64_t)rig.gpu_copies, 0);
    CHECK_EQUAL(gpu_nic.flushes, 2);

    ((net_t *)far->net)->cannot_register = true;
    rig_send(near, 3 * EAGER_BYTES - 1);
    rig_send(far, 2 * EAGER_BYTES + 1);
    rig_settle();
    CHECK_EQUAL(rig.gpu_copies, 6);
    CHECK_EQUAL(gpu_nic.flushes, 2);

    for (side_t *sender = near; sender <= far; sender++) {
        rig_connect();
        near->on_gpu = rig.gpu_is_broken = true;
        rig_send(sender, 20000);
        rig_await_breakage(near, "GPU has failed a copy");
        CHECK_EQUAL(near->received + near->sends_ended + far->received, 0);
    }
    rig_end();
}

/* Leaves it under way for less than the engine's patience. */
static void start_flush(size_t bytes)
{
    int before = gpu_nic.flushes;
    gpu_nic.flush_seconds = 0.3;
    rig_send(near, bytes);
    while (gpu_nic.flushes == before)
        rig_step();
    gpu_nic.flush_seconds = 0.01;
}

void fetch_waits_for_each_flush(void)
{
    rig_begin("rxe_a");
    connect_gpus();
    start_flush(200 * KIB);
    CHECK_EQUAL(rig.vtable->arm(far->net, &(int){-1}), WEFT_PENDING);
    while (!far->received)
        rig_step();
    CHECK_EQUAL(gpu_nic.flushes_ended, 2);
    CHECK(!strcmp(gpu_nic.flushed_by, "rxe_a0 rxe_a1 "));

    /* The second arrives during the first's read, which may have passed it. */
    rig_settle();
    failover_stop(near->endpoint->lanes, "cut");
    rig_settle();
    start_flush(20000);
    rig_send(near, 20000);
    rig_settle();
    CHECK_EQUAL(gpu_nic.flushes_ended, 4);
    CHECK_EQUAL(rig.gpu_copies, 0);
    rig_end();
}

void driver_flushes_if_the_nic_cannot(void)
{
    rig_begin("rxe0");
    connect_gpus();
    gpu_nic.flush_seconds = 1000;
    for (int i = 1; i <= 2; i++) {
        rig_send(near, 20000);
        rig_settle();
        CHECK_EQUAL(rig.gpu_copies, i);
    }
    CHECK_EQUAL(gpu_nic.flushes, 1);
    rig.gpu_is_broken = true;
    rig_send(near, 20000);
    rig_await_breakage(far, "GPU has failed a copy");
    CHECK_EQUAL(far->received, 2);
    rig_end();
}

void flush_outlives_its_endpoint_and_memory(void)
{
    rig_begin("rxe0");
    connect_gpus();
    start_flush(20000);
    endpoint_break(far->endpoint, "cut");
    rig_await_breakage(far, "cut");
    CHECK_EQUAL(far->received, 1);

    connect_gpus();
    start_flush(20000);
    connect_gpus();
    CHECK_EQUAL(gpu_nic.flushes_ended, 2);

    start_flush(20000);
    forget_gpu();
    CHECK(gpu_nic.registered > 0);
    rig_settle();
    CHECK_EQUAL(gpu_nic.registered + rig.gpu_copies, 0);
    rig_end();
}

void lose_lanes_between_gpus(void)
{
    rig_begin("rxe_");
    for (uint64_t round = 0; round < test_number("TEST_ROUNDS", 3); round++)
        rig_lose_lanes(test_number("TEST_SEED", 1) + round, true);
    CHECK(gpu_nic.flushes_ended > 0);
    rig_end();
}

static void begin_with_a_pci_tree(void)
{
    fabric_require();
    sysfs_begin_with_rails();
    sysfs_place(NULL, THE_GPU, 0);
    sysfs_place("rxe_a0", BESIDE_IT, 0);
    sysfs_place("rxe_a1", OTHER_NODE, 1);
    rig_begin("rxe_a");
    rig_set_gdr_level("pxb");
}

/* Transfers that had begun on the near NIC end through the far one, in frames. */
void far_nic_leaves_the_gpu_alone(void)
{
    begin_with_a_pci_tree();
    connect_gpus();
    CHECK(!rig.vtable->takes_device(near->endpoint, &rig.allocation));
    near->endpoint->preferred = far->endpoint->preferred = 1;
    rig_send(near, 3 * EAGER_BYTES);
    while (!far->endpoint->grants_used)
        rig.vtable->progress(far->net);
    failover_stop(near->endpoint->lanes, "cut");
    rig_settle();
    CHECK_EQUAL(rig.gpu_copies, 2 * 3);
    CHECK_EQUAL(gpu_nic.by_dmabuf, 2);
    CHECK(!rig.vtable->takes_device(near->endpoint, &rig.allocation));
    rig_end();
}

static weft_net_nic_t nearest_nic(void)
{
    weft_net_nic_t nic = {sizeof nic};
    rig.vtable->nearest_nic(near->net, &rig.gpu, &nic);
    return nic;
}

void gdr_level_follows_the_pci_tree(void)
{
    static const char *const places[] = {
        BESIDE_IT,
        SWITCH "0000:02:02.0/0000:07:00.0/0000:08:00.0/0000:09:00.0",
        "pci0000:00/0000:00:01.1/0000:0a:00.0",
        "pci0000:20/0000:20:01.0/0000:21:00.0",
    };
    static const struct {
        const char *level;
        size_t places;
        bool other_node;
    } levels[] = {{"loc", 0}, {"nvl", 0},       {"nvb", 0},     {"c2c", 0},    {"0", 0}, {"pix", 1},
                  {"1", 1},   {"pxb", 2},       {"p2c", 2},     {"pxn", 2},    {"2", 2}, {"phb", 4},
                  {"3", 4},   {"sys", 4, true}, {"4", 4, true}, {"5", 4, true}};
    begin_with_a_pci_tree();
    for (size_t place = 0; place <= TEST_COUNT(places); place++) {
        bool is_listed = place < TEST_COUNT(places);
        sysfs_place("rxe_a1", is_listed ? places[place] : OTHER_NODE, !is_listed);
        sysfs_place("rxe_a0", OTHER_NODE, 1);
        CHECK_CONTAINS(nearest_nic().name, is_listed ? "rxe_a1:1" : "rxe_a0:1");
        for (size_t i = 0; i < TEST_COUNT(levels); i++) {
            test_context("place %zu, level %s", place, levels[i].level);
            rig_set_gdr_level(levels[i].level);
            CHECK_EQUAL(nearest_nic().takes_device,
                        place < levels[i].places || levels[i].other_node);
        }
    }
    CHECK(nearest_nic().takes_dmabuf);
    gpu_nic.lacks_dmabuf = true;
    CHECK(!nearest_nic().takes_dmabuf);
    rig_end();
}
