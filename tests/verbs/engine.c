/* The verbs engine from inside, in the Soft-RoCE guest. */
#include "rig.h"

#include <stdlib.h>
#include <string.h>

/* ---- What Soft-RoCE lacks or does not show, through the linker's --wrap ---- */

static bool frugal; /* a device with no shared receive queue, which sends nothing inline */
static uint32_t inline_limit = UINT32_MAX; /* to which a device cuts what it is asked for */
static uint8_t more_ports;
static struct ibv_async_event made_up_event;
static struct ibv_context *event_context; /* where it is still to be read */
static bool event_is_made_up;

__typeof__(ibv_create_qp) __real_ibv_create_qp, __wrap_ibv_create_qp;
__typeof__(ibv_create_srq) __real_ibv_create_srq, __wrap_ibv_create_srq;
__typeof__(ibv_query_device) __real_ibv_query_device, __wrap_ibv_query_device;
__typeof__(ibv_get_async_event) __real_ibv_get_async_event, __wrap_ibv_get_async_event;
__typeof__(ibv_ack_async_event) __real_ibv_ack_async_event, __wrap_ibv_ack_async_event;

int __wrap_ibv_get_async_event(struct ibv_context *context, struct ibv_async_event *event)
{
    CHECK_THAT(!event_is_made_up, "an event was not acknowledged");
    if (context != event_context)
        return __real_ibv_get_async_event(context, event);
    *event = made_up_event;
    event_context = NULL;
    event_is_made_up = true;
    return 0;
}

void __wrap_ibv_ack_async_event(struct ibv_async_event *event)
{
    if (!event_is_made_up)
        __real_ibv_ack_async_event(event);
    event_is_made_up = false;
}

struct ibv_qp *__wrap_ibv_create_qp(struct ibv_pd *domain, struct ibv_qp_init_attr *wanted)
{
    if (frugal && wanted->cap.max_inline_data)
        return NULL;
    wanted->cap.max_inline_data = MIN(wanted->cap.max_inline_data, inline_limit);
    return __real_ibv_create_qp(domain, wanted);
}

int __wrap_ibv_query_device(struct ibv_context *context, struct ibv_device_attr *limits)
{
    int error = __real_ibv_query_device(context, limits);
    limits->phys_port_cnt += more_ports;
    return error;
}

struct ibv_srq *__wrap_ibv_create_srq(struct ibv_pd *domain, struct ibv_srq_init_attr *wanted)
{
    errno = EOPNOTSUPP;
    return frugal ? NULL : __real_ibv_create_srq(domain, wanted);
}

/* ---- Cases ---- */

static void lose_lanes(void)
{
    rig_begin("rxe_");
    for (uint64_t round = 0; round < test_number("TEST_ROUNDS", 6); round++)
        rig_lose_lanes(test_number("TEST_SEED", 1) + round, false);
    rig_end();
}

static void lose_lanes_on_a_frugal_device(void)
{
    frugal = true;
    lose_lanes();
}

static void device_may_grant_less_inline(void)
{
    inline_limit = 32;
    rig_begin("rxe0");
    rig_connect();
    CHECK_EQUAL(near->endpoint->inline_bytes, inline_limit);
    rig_send(near, 8);
    rig_send(near, 150);
    rig_settle();
    rig_end();
}

/* As in switchdev mode, where each virtual function is a port with a GID table of its own. */
static void device_may_have_many_ports(void)
{
    more_ports = 200;
    rig_begin("rxe0");
    rig_connect();
    rig_end();
}

/* The write has arrived and its receive has ended, but the sender never hears so from its NIC. */
static void arrived_write_is_not_repeated(void)
{
    rig_begin("rxe_a");
    rig_connect();
    rig_send(near, 200 * KIB);
    lane_t *lane = &near->endpoint->lanes[1];
    uint32_t before = lane->posted;
    while (lane->posted == before)
        rig_step();
    while (!far->received)
        rig.vtable->progress(far->net);
    while (!ibv_poll_cq(lane->completions->queue, 1, &(struct ibv_wc){0}))
        continue;
    failover_stop(lane, "cut");
    CHECK_EQUAL(near->sends_ended, 0);
    rig_settle();
    CHECK_EQUAL(far->endpoint->lanes[0].writes_arrived + far->endpoint->lanes[1].writes_arrived, 2);
    CHECK_EQUAL(rig.warnings, 1);
    rig_end();
}

/* Only the sender knows that its lane has failed, and it has no credit left to say so with. */
static void full_window_does_not_hide_a_loss(void)
{
    rig_begin("rxe_a");
    rig_connect();
    rig_send(far, 8);
    rig_settle();
    failover_stop(near->endpoint->lanes, "cut");
    for (int i = 0; i < 2 * WINDOW; i++)
        rig_send(near, 8);
    rig_settle();
    CHECK_THAT(!far->endpoint->lanes->found_here, "the receiver had to wait for its NIC");
    rig_end();
}

static void receipt_stands_in_for_a_lost_acknowledgement(void)
{
    rig_begin("rxe0");
    rig_connect();
    rig_send(near, 40 * KIB);
    lane_t *lane = near->endpoint->lanes;
    while (!near->endpoint->source_count)
        rig_step();
    while (!far->received)
        rig.vtable->progress(far->net);
    while (!ibv_poll_cq(lane->completions->queue, 1, &(struct ibv_wc){0}))
        continue;
    CHECK_EQUAL(near->sends_ended, 0);
    rig_settle();
    rig_end();
}

static void sends_wait_for_credit(void)
{
    rig_begin("rxe0");
    rig_connect();
    for (int i = 0; i < WINDOW + 10; i++)
        rig_send(near, 8);
    for (int i = 0; i < 100; i++)
        rig.vtable->progress(near->net);
    CHECK_EQUAL(near->sends_ended, WINDOW);
    while (rig.vtable->flush(near->endpoint) != WEFT_OK)
        rig.vtable->progress(near->net);
    uint64_t doorbells = ((net_t *)near->net)->counts.doorbells;
    completions_drain(far->net);
    rig_settle();
    CHECK_THAT(((net_t *)near->net)->counts.doorbells - doorbells <= 2, "the rest went one by one");
    rig_end();
}

static void settings_reach_the_queue_pair(void)
{
    fabric_require();
    CHECK(!test_shell("ip link set a1 mtu 1500"));
    rig_begin("rxe_a1");
    rig.settings[VERBS_TRAFFIC_CLASS].number = 106;
    rig.settings[VERBS_SERVICE_LEVEL].number = 3;
    rig_open();
    CHECK(!test_shell("ip link set a1 mtu 4500"));
    CHECK_EQUAL(((net_t *)near->net)->nics->card.mtu, IBV_MTU_1024);
    ((net_t *)near->net)->nics->changed = true;
    rig_connect();
    CHECK_EQUAL(((net_t *)near->net)->nics->card.mtu, IBV_MTU_4096);

    for (side_t *side = near; side <= far; side++) {
        struct ibv_qp_attr got;
        struct ibv_qp_init_attr made;
        CHECK(!ibv_query_qp(side->endpoint->lanes->queue_pair, &got, IBV_QP_AV | IBV_QP_PATH_MTU,
                            &made));
        CHECK_EQUAL(got.path_mtu, IBV_MTU_1024);
        CHECK_EQUAL(got.ah_attr.grh.traffic_class, 106);
        CHECK(!memcmp(got.ah_attr.grh.dgid.raw + 10, (uint8_t[]){255, 255, 10, 80, 1, 1}, 6));
        CHECK_EQUAL(got.timeout, 20);
        CHECK(!made.sq_sig_all && side->endpoint->lanes->queue_pair->srq);
    }
    rig_send(near, 40 * KIB);
    rig_settle();
    CHECK(gpu_nic.last_access & IBV_ACCESS_RELAXED_ORDERING);
    rig.settings[VERBS_RELAXED_ORDERING].number = 0;
    rig_send(near, 40 * KIB);
    rig_settle();
    CHECK(!(gpu_nic.last_access & IBV_ACCESS_RELAXED_ORDERING));
    rig_end();
}

static void failed_completion_is_explained(void)
{
    rig_begin("rxe0");
    rig_connect();
    rig_send(near, 40 * KIB);
    while (!far->endpoint->grants_used)
        rig.vtable->progress(far->net);
    region_t *region = far->endpoint->grants[0].region;
    region_clear(region);
    *region = (region_t){.users = 1};
    rig_await_breakage(near, "rxe0:1 to rxe0:1 of rank 1: remote access error");
    CHECK_CONTAINS(near->broken, "unmapped while in use");
    CHECK_EQUAL(near->sends_ended + far->received, 0);
    rig_end();
}

static void raise_event(enum ibv_event_type type, lane_t *lane)
{
    made_up_event = (struct ibv_async_event){.element.qp = lane->queue_pair, .event_type = type};
    event_context = lane->nic->context;
    /* A notification makes the engine read that NIC's events. */
    ibv_req_notify_cq(lane->completions->queue, 0);
    lane_ping(lane);
    while (event_context)
        rig_step();
}

static void events_are_acted_on(void)
{
    rig_begin("rxe_a");
    rig_connect();
    raise_event(IBV_EVENT_QP_FATAL, &near->endpoint->lanes[0]);
    rig_send(near, 40 * KIB);
    rig_settle();
    CHECK_EQUAL(rig.warnings, 1);
    raise_event(IBV_EVENT_QP_ACCESS_ERR, &near->endpoint->lanes[1]);
    rig_await_breakage(near, "rxe_a1:1 to rxe_a1:1 of rank 1: local access violation");

    rig_connect();
    raise_event(IBV_EVENT_DEVICE_FATAL, &near->endpoint->lanes[0]);
    rig_await_breakage(near, "rxe_a0:1 to rxe_a0:1 of rank 1: local catastrophic error; see the");
    rig_connect();
    CHECK_EQUAL(near->endpoint->lane_count, 1);
    rig_end();
}

typedef struct forgery {
    const char *complaint;
    uint32_t bytes;
    frame_t head;
    union {
        grant_frame_t grant;
        data_frame_t data;
        lost_frame_t lost;
        receipt_frame_t receipt;
    };
} forgery_t;

/* The far side has announced ticket 0, of 9000 bytes, and granted id 0, of 20000. */
static void malformed_frames_break_the_endpoint(void)
{
    static const forgery_t forgeries[] = {
        {"impossible length", 7},
        {"malformed", 8, {99, 0, 1}},
        {"malformed", 24, {FRAME_EAGER, 0, 1}},
        {"malformed", 24, {FRAME_EAGER, 24, 1}},
        {"malformed", 24, {FRAME_EAGER, 12, 1}},
        {"malformed", 32, {FRAME_ANNOUNCE, 16, 1}},
        {"credit for", 24, {FRAME_EAGER, 16, 1 + WINDOW}},
        {"never sent", 8, {FRAME_CREDIT, .consumed = 9}},
        {"malformed", 71, {FRAME_GRANT, 0, 1}, .grant = {0, 9000, .bytes = 9000}},
        {"malformed", 72, {FRAME_GRANT, 0, 1}, .grant = {1, 9000, .bytes = 9000}},
        {"malformed", 72, {FRAME_GRANT, 0, 1}, .grant = {1ULL << 32, 9000, .bytes = 9000}},
        {"malformed", 72, {FRAME_GRANT, 0, 1}, .grant = {0, 9001, .bytes = 9001}},
        {"malformed", 72, {FRAME_GRANT, 0, 1}, .grant = {0, 100, .bytes = 9000}},
        {"malformed", 80, {FRAME_DATA, 0, 1}, .data = {1, 0}},
        {"malformed", 80, {FRAME_DATA, 0, 1}, .data = {MAX_GRANTS, 0}},
        {"malformed", 80, {FRAME_DATA, 0, 1}, .data = {0, 19990}},
        {"malformed", 80, {FRAME_DATA, 0, 1}, .data = {0, UINT32_MAX}},
        {"malformed", 16, {FRAME_LOST, 0, 1}, .lost = {.lane = 1}},
        {"malformed", 16, {FRAME_RECEIPT, 0, 1}, .receipt = {.lane = 1}},
        {"malformed", 16, {FRAME_RECEIPT, 0, 1}, .receipt = {.writes = 1}},
    };
    rig_begin("rxe0");
    for (const forgery_t *forgery = forgeries; forgery < forgeries + TEST_COUNT(forgeries);
         forgery++) {
        test_context("forgery %td", forgery - forgeries);
        rig_connect();
        rig_send(far, 9000);
        rig_send(near, 20000);
        while (!far->endpoint->grants_used)
            rig.vtable->progress(far->net);
        uint8_t frame[128] = {0};
        memcpy(frame, &forgery->head, sizeof forgery->head);
        memcpy(frame + sizeof forgery->head, &forgery->grant, sizeof forgery->grant);
        struct ibv_send_wr request = {.sg_list =
                                          &(struct ibv_sge){(uintptr_t)frame, forgery->bytes},
                                      .num_sge = 1,
                                      .opcode = IBV_WR_SEND,
                                      .send_flags = IBV_SEND_INLINE};
        lane_enter(near->endpoint->lanes, &request, true);
        lane_post(near->endpoint->lanes, &request);
        while (!far->broken[0])
            rig.vtable->progress(far->net);
        CHECK_CONTAINS(far->broken, forgery->complaint);
        CHECK_EQUAL(far->received + far->sends_ended, 0);
    }
    rig_end();
}

static void malformed_handles_are_refused(void)
{
    static const size_t spoilt[] = {offsetof(handle_t, version), offsetof(handle_t, card_count),
                                    offsetof(handle_t, path_limit), offsetof(handle_t, queue_pairs),
                                    offsetof(handle_t, cards[0].mtu)};
    rig_begin("rxe0");
    rig_open();
    for (size_t bytes = 0; bytes <= WEFT_NET_MAX_HANDLE; bytes++)
        if (bytes != far->handle_bytes)
            CHECK_EQUAL(endpoint_connect(near->endpoint, far->handle, bytes), WEFT_ERR_PLUGIN);
    for (size_t i = 0; i < TEST_COUNT(spoilt); i++) {
        far->handle[spoilt[i]] ^= 0x40;
        CHECK_EQUAL(endpoint_connect(near->endpoint, far->handle, far->handle_bytes),
                    WEFT_ERR_PLUGIN);
        far->handle[spoilt[i]] ^= 0x40;
    }
    CHECK_CONTAINS(rig.error, "same weft on all hosts");
    rig_end();
}

static const test_case_t cases[] = {
    TEST_SUPERVISED(lose_lanes),
    TEST_SUPERVISED(lose_lanes_on_a_frugal_device),
    TEST_SUPERVISED(device_may_grant_less_inline),
    TEST_SUPERVISED(device_may_have_many_ports),
    TEST_SUPERVISED(arrived_write_is_not_repeated),
    TEST_SUPERVISED(full_window_does_not_hide_a_loss),
    TEST_SUPERVISED(receipt_stands_in_for_a_lost_acknowledgement),
    TEST_SUPERVISED(sends_wait_for_credit),
    TEST_SUPERVISED(settings_reach_the_queue_pair),
    TEST_SUPERVISED(failed_completion_is_explained),
    TEST_SUPERVISED(events_are_acted_on),
    TEST_SUPERVISED(malformed_frames_break_the_endpoint),
    TEST_SUPERVISED(malformed_handles_are_refused),

    TEST_SUPERVISED(gpu_is_registered_once),
    TEST_SUPERVISED(gpu_meets_any_memory),
    TEST_SUPERVISED(fetch_waits_for_each_flush),
    TEST_SUPERVISED(driver_flushes_if_the_nic_cannot),
    TEST_SUPERVISED(flush_outlives_its_endpoint_and_memory),
    TEST_SUPERVISED(lose_lanes_between_gpus),
    TEST_SUPERVISED(far_nic_leaves_the_gpu_alone),
    TEST_SUPERVISED(gdr_level_follows_the_pci_tree),
};

TEST_MAIN(cases)
