/* The sending end's part in making a line: each route in turn, and more patiently each round. */
#include "exporter.h"

#include <errno.h>
#include <string.h>

#define ROUNDS 3
#define FIRST_PATIENCE_SECONDS 2
#define FORGOTTEN_SECONDS 10

static void dial_next(link_t *link, int last_error)
{
    const handle_t *handle = &link->dial.handle;
    inet_route_t routes[INET_MAX_ROUTES];
    size_t count =
        inet_routes(&exporter.addresses, handle->addresses, handle->address_count, routes);
    line_close(&link->line);
    link->dial.introduced = false;
    while (link->line.fd < 0 && link->dial.attempts < ROUNDS * count) {
        const inet_route_t *route = &routes[link->dial.attempts % count];
        size_t round = link->dial.attempts++ / count;
        link->dial.deadline = exporter.now + (FIRST_PATIENCE_SECONDS << 2 * round);
        link->line = line_of(
            inet_dial(route->same_subnet ? &exporter.addresses.addresses[route->local] : NULL,
                      &handle->addresses[route->remote], handle->port));
        last_error = errno;
    }
    char text[INET_TEXT_BYTES];
    if (link->line.fd < 0)
        link_fail(link, last_error == EMFILE ? NCCL_SYSTEM_ERROR : NCCL_REMOTE_ERROR,
                  "cannot reach the peer at %s, port %d: %s; see WEFT_SOCKET_IFNAME",
                  inet_text(handle->addresses, text), handle->port, strerror(last_error));
}

void dial_advance(link_t *link)
{
    /* A write fails with EAGAIN until the connection is made. */
    if (!link->dial.introduced && !line_introduce(&link->line, link->dial.handle.hello)) {
        if (errno != EAGAIN || exporter.now > link->dial.deadline)
            dial_next(link, errno == EAGAIN ? ETIMEDOUT : errno);
        return;
    }
    link->dial.introduced = true;
    introduction_t *peer = &link->incoming.introduction;
    int heard = line_read(&link->line, peer, sizeof(*peer));
    if (heard > 0 && token_equal(peer->token, link->dial.handle.welcome))
        handshake_begin(link, peer);
    else if (heard)
        dial_next(link, heard > 0 ? EACCES : errno);
}

static link_t *find_dialler(const handle_t *handle)
{
    link_t *link;
    LIST_EACH (link, &exporter.links)
        if (link->view.leads && !link->given_to_nccl &&
            token_equal(link->dial.handle.hello, handle->hello))
            break;
    return link;
}

nccl_result_t dial_connect(const void *bytes, link_t **connected)
{
    handle_t handle;
    memcpy(&handle, bytes, sizeof(handle));
    *connected = NULL;
    if (handle.magic != PROTOCOL_MAGIC || handle.address_count > HANDLE_ADDRESSES ||
        !inet_valid(handle.addresses, handle.address_count))
        return refuse(NCCL_BAD_ARGUMENT, "the peer's handle is not from this plugin; use the same "
                                         "NCCL_NET_PLUGIN and version of weft on all ranks");
    exporter_pump();
    link_t *link = find_dialler(&handle);
    if (!link) {
        if (!(link = link_create(true)))
            return refuse(NCCL_SYSTEM_ERROR, "no memory for a connection");
        link->dial.handle = handle;
        dial_next(link, ENETUNREACH);
    }
    link->dial.polled_at = exporter.now;
    link_advance(link);
    if (link->has_opened) {
        link->given_to_nccl = true;
        *connected = link;
    } else if (link->phase == PHASE_ENDED) {
        nccl_result_t result = link_report(link);
        link_destroy(link);
        return result;
    }
    return NCCL_OK;
}

bool dial_is_forgotten(const link_t *link)
{
    return link->view.leads && !link->given_to_nccl && link->phase == PHASE_ENDED &&
           exporter.now > link->dial.polled_at + FORGOTTEN_SECONDS;
}
