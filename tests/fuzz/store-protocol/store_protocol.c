/* Frames from proved peers, over real sockets, to the root's server or to a client that relays.
 * The first byte picks which. Then come records: a connection, a kind, a rank, a length and that
 * many bytes. */
#include "fuzz.h"
#include "job/log.h"
#include "rig.h"
#include "root.h"

#include <poll.h>
#include <sodium.h>
#include <stdlib.h>
#include <unistd.h>

#define RANKS 6
#define CONNECTIONS 2

static hub_t hub;
static host_t host;

static void require(bool condition)
{
    if (!condition)
        abort();
}

static void turn(void)
{
    hub_run(&hub, 0);
}

static int prove(int fd, int rank, bool dialler)
{
    credentials_t credentials = rig_credentials("", WIRE_VERSION, rank, RANKS);

    require(fd >= 0 && rig_shake_hands(fd, &credentials, dialler, turn) == HANDSHAKE_PROVED);
    return fd;
}

static int visit(int rank)
{
    local_name_t name = root_local_name(&hub, &host, ROOT_SPEAKER);

    return prove(local_dial(&name), rank, true);
}

static store_t *open_server(int fds[CONNECTIONS])
{
    store_t *store = store_serve(&hub, &host);

    fds[0] = visit(1);
    fds[1] = visit(2);
    return store;
}

static store_t *open_relay(job_t *job, int fds[CONNECTIONS])
{
    inet_address_t loopback = {.version = 4, .bytes = {127, 0, 0, 1}};
    int listener = inet_listen(&loopback, 0, 0, &job->root_port);

    job->view.rank = 1;
    store_t *store = store_reach(&hub, &host);
    require(listener >= 0 && poll(&(struct pollfd){listener, POLLIN}, 1, 10000) == 1);
    fds[0] = prove(accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC), 0, false);
    /* Frames go at once, and closing leaves no port in use. */
    inet_tune(fds[0], 30);
    setsockopt(fds[0], SOL_SOCKET, SO_LINGER, &(struct linger){1, 0}, sizeof(struct linger));
    close(listener);
    fds[1] = visit(2);
    return store;
}

static void play(wire_reader_t *in, const int fds[CONNECTIONS], const store_t *store)
{
    for (const uint8_t *record; !store->verdict.status && (record = wire_take(in, 4));) {
        uint8_t frame[512];
        wire_writer_t out = {frame, sizeof(frame)};
        size_t bytes = record[3] < in->left ? record[3] : in->left;
        wire_put(&out, &(frame_header_t){(uint32_t)(bytes + sizeof(uint32_t)), record[1]},
                 sizeof(frame_header_t));
        wire_put_u32(&out, record[2]);
        wire_put(&out, wire_take(in, bytes), bytes);
        send(fds[record[0] % CONNECTIONS], frame, out.length, MSG_NOSIGNAL);
        turn();
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const weft_value_t setting = {.text = "", .seconds = 30};
    job_t job = {.view = {.ranks = RANKS, .loopback_only = true}, .root_host = "127.0.0.1"};
    int fds[CONNECTIONS];

    if (size == 0)
        return 0;
    for (int i = 0; i < CORE_SETTING_COUNT; i++)
        job.setting[i] = &setting;
    job.log = log_create(WEFT_LOG_NONE);
    require(job.log && sodium_init() >= 0 && hub_open(&hub, &job) == WEFT_OK);
    randombytes_buf(&host.id, sizeof(host.id));
    pthread_mutex_lock(&hub.lock);

    store_t *store = data[0] & 1 ? open_relay(&job, fds) : open_server(fds);
    play(&(wire_reader_t){data + 1, size - 1}, fds, store);
    if (!store->verdict.status)
        store->ops->fail(store, &(failure_t){WEFT_ERR_TIMEOUT, "out of time"});
    for (int i = 0; i < CONNECTIONS; i++)
        close(fds[i]);
    while (!store->verdict.status)
        turn();
    require(store->verdict.status < WEFT_OK && store->card_bytes <= CARD_MAX_BYTES);
    store_close(store);
    require(LIST_EMPTY(&hub.watches) && TAILQ_EMPTY(&hub.alarms));

    pthread_mutex_unlock(&hub.lock);
    hub_close(&hub);
    free(job.log);
    return 0;
}
