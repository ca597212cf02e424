/* Plays the peer of one socket endpoint, over loopback. The input is a script: its first byte says
 * which side dials, and then each step is a byte with the action and the lane, and its operands. */
#include "fuzz.h"
#include "protocol.h"
#include "rig.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LANES 3
#define OPS 16
#define MAX_STEPS 200
#define MAX_BUFFER_BYTES (MAX_PUSH_BYTES + 4096)

enum {
    STEP_TOKEN,  /* the right one */
    STEP_BYTES,  /* a count, and that many */
    STEP_FRAME,  /* type, header bytes, then credit, id, offset and length as numbers */
    STEP_ZEROS,  /* a number */
    STEP_SEND,   /* a number */
    STEP_FETCH,  /* which ticket, and a number */
    STEP_POST,   /* from now on, receives are posted or are not */
    STEP_HANDLE, /* a place in the peer's handle, and the byte to put there */
    STEP_HANG_UP,
    STEP_FLUSH,
    STEP_WAIT,
    STEPS
};

typedef struct ticket {
    uint64_t value, length;
} ticket_t;

typedef struct play {
    const uint8_t *script;
    size_t left;
    rig_end_t end;
    handle_t peer;
    weft_status_t status;
    int lanes[LANES];
    bool posts;
    rig_op_t ops[OPS];
    ticket_t tickets[OPS];
    size_t op_count, ticket_count;
} play_t;

static play_t play;
static rig_rank_t rank;
static const inet_address_t loopback = {{127, 0, 0, 1}, .version = 4, .prefix = 8};
static int listener;
static uint16_t port;
static uint8_t scrap[1 << 16];

static uint8_t take_byte(void)
{
    if (play.left == 0)
        return 0;
    play.left--;
    return *play.script++;
}

/* Two bytes that reach small numbers, large ones and those just short of overflow. */
static uint64_t take_number(void)
{
    uint64_t digits = take_byte(), form = take_byte();

    return form & 0x80 ? ~(digits << (form & 63)) : digits << (form & 63);
}

/* Its buffer has the exact size, so that a sanitizer sees a byte too many. */
static rig_op_t *next_op(uint64_t length)
{
    rig_op_t *op = &play.ops[play.op_count++];

    op->op.length = length < MAX_BUFFER_BYTES ? length : MAX_BUFFER_BYTES;
    op->op.buffer = op->op.length ? calloc(1, op->op.length) : NULL;
    return op;
}

static void deliver(rig_end_t *end, uint64_t label, const void *payload, uint64_t length)
{
    (void)end, (void)label;
    REQUIRE(length <= MAX_MESSAGE_BYTES);
    memcpy(scrap, payload, length);
}

static weft_net_op_t *announce(rig_end_t *end, uint64_t label, uint64_t length, uint64_t ticket)
{
    (void)end, (void)label;
    if (play.posts && play.op_count < OPS) {
        rig_op_t *op = next_op(length);
        return rig_post(op, op->op.buffer, op->op.length);
    }
    if (play.ticket_count < OPS)
        play.tickets[play.ticket_count++] = (ticket_t){ticket, length};
    return NULL;
}

static void write_lane(int *lane, const void *data, size_t bytes)
{
    if (*lane < 0)
        *lane = play.end.link.leads ? accept4(listener, NULL, NULL, SOCK_NONBLOCK)
                                    : rig_call(&play.end);
    setsockopt(*lane, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    send(*lane, data, bytes, MSG_NOSIGNAL);
}

/* A reset leaves no socket behind to wait, which would soon use up the ports. */
static void hang_up(int *lane)
{
    if (*lane < 0)
        return;
    setsockopt(*lane, SOL_SOCKET, SO_LINGER, &(struct linger){1, 0}, sizeof(struct linger));
    close(*lane);
    *lane = -1;
}

static void write_frame(int *lane)
{
    frame_t frame = {0};

    frame.type = take_byte();
    frame.header_bytes = take_byte();
    frame.credit = (uint32_t)take_number();
    frame.id = take_number();
    frame.offset = take_number();
    frame.length = take_number();
    write_lane(lane, &frame, sizeof(frame));
}

static void write_bytes(int *lane)
{
    uint8_t bytes[UINT8_MAX];
    size_t count = take_byte();

    for (size_t i = 0; i < count; i++)
        bytes[i] = take_byte();
    write_lane(lane, bytes, count);
}

static void start_op(bool fetches)
{
    size_t which = fetches ? take_byte() : 0;
    uint64_t length = take_number();

    if (play.status != WEFT_OK || play.op_count == OPS || (fetches && which >= play.ticket_count))
        return;
    if (!fetches) {
        rig_op_t *op = next_op(length);
        rig_send(&play.end, op, length, op->op.buffer, op->op.length);
        return;
    }
    ticket_t ticket = play.tickets[which];
    play.tickets[which] = play.tickets[--play.ticket_count];
    rig_op_t *op = next_op(length < ticket.length ? length : ticket.length);
    rig_fetch(&play.end, op, ticket.value, op->op.buffer, op->op.length);
}

static void change_handle(void)
{
    size_t at = take_number() % sizeof(play.peer);
    inet_route_t routes[INET_MAX_ROUTES];

    ((uint8_t *)&play.peer)[at] = take_byte();
    if (inet_valid(play.peer.addresses, play.peer.address_count))
        REQUIRE(inet_routes(&(inet_list_t){1, {loopback}}, play.peer.addresses,
                            play.peer.address_count, routes) <= play.peer.address_count);
}

/* Whatever the script did to the handle, only this program's own listener is ever dialled. */
static void connect_end(void)
{
    handle_t peer = play.peer;

    if (play.end.link.leads) {
        peer.port = port;
        for (size_t i = 0; i < INET_MAX_ADDRESSES; i++) {
            memcpy(peer.addresses[i].bytes, loopback.bytes, sizeof(loopback.bytes));
            peer.addresses[i].version = loopback.version;
        }
    }
    play.status = rig_plugin->endpoint_connect(play.end.endpoint, &peer, sizeof(peer));
}

static void run_plugin(int calls)
{
    for (; calls > 0 && play.status >= 0; calls--) {
        if (play.status == WEFT_PENDING)
            connect_end();
        rig_plugin->progress(rank.net);
    }
    for (int i = 0; i < LANES; i++)
        if (play.lanes[i] >= 0)
            recv(play.lanes[i], scrap, sizeof(scrap), 0);
}

static void step(void)
{
    uint8_t code = take_byte();
    int *lane = &play.lanes[(code >> 4) % LANES];
    const uint8_t *own = (const uint8_t *)play.end.handle;

    switch ((code & 15) % STEPS) {
    case STEP_TOKEN:
        write_lane(lane, play.end.link.leads ? play.peer.welcome : own + offsetof(handle_t, hello),
                   TOKEN_BYTES);
        break;
    case STEP_BYTES:
        write_bytes(lane);
        break;
    case STEP_FRAME:
        write_frame(lane);
        break;
    case STEP_ZEROS:
        memset(scrap, 0, sizeof(scrap));
        write_lane(lane, scrap, take_number() % sizeof(scrap));
        break;
    case STEP_SEND:
    case STEP_FETCH:
        start_op((code & 15) % STEPS == STEP_FETCH);
        break;
    case STEP_POST:
        play.posts = !play.posts;
        break;
    case STEP_HANDLE:
        change_handle();
        return;
    case STEP_HANG_UP:
        hang_up(lane);
        break;
    case STEP_FLUSH:
        REQUIRE(play.status != WEFT_OK || rig_plugin->flush(play.end.endpoint) >= 0);
        break;
    default:
        run_plugin(20);
        REQUIRE(rig_plugin->arm(rank.net, &(int){-1}) >= 0);
    }
    run_plugin(2);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!rank.net) {
        rig_rank_open(&rank, 1);
        listener = inet_listen(&loopback, 0, 0, &port);
        REQUIRE(listener >= 0);
    }
    play = (play_t){data,
                    size,
                    {.deliver = deliver, .announce = announce},
                    {PROTOCOL_VERSION, 0, 1, 1, 30000, .addresses = {loopback}},
                    WEFT_PENDING,
                    {-1, -1, -1}};
    REQUIRE(rig_end_open(&play.end, &rank, take_byte() & 1) == WEFT_OK);
    for (int steps = 0; play.left && play.status >= 0 && steps < MAX_STEPS; steps++)
        step();

    for (int i = 0; i < LANES; i++)
        hang_up(&play.lanes[i]);
    rig_plugin->endpoint_close(play.end.endpoint);
    for (int fd; (fd = accept4(listener, NULL, NULL, 0)) >= 0;)
        hang_up(&fd);
    for (size_t i = 0; i < play.op_count; i++)
        free(play.ops[i].op.buffer);
    return 0;
}
