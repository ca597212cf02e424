/* Dialling, and the greetings that tie a UCP endpoint to one of ours. */
#include "fork_guard.h"
#include "ucx.h"

#include <stdio.h>
#include <string.h>

#define MOST_LANES 16

static void on_failure(void *state, ucp_ep_h connection, ucs_status_t status)
{
    net_t *net = state;
    caller_t *caller = caller_find(net, connection);
    endpoint_t *endpoint;

    if (caller)
        caller->failed = true;
    LIST_EACH (endpoint, &net->endpoints)
        if (endpoint->connection == connection)
            endpoint_fail_with(endpoint, status);
}

ucs_status_t connection_create(net_t *net, ucp_ep_params_t params, ucp_ep_h *connection)
{
    params.field_mask |= UCP_EP_PARAM_FIELD_ERR_HANDLING_MODE | UCP_EP_PARAM_FIELD_ERR_HANDLER;
    params.err_mode = UCP_ERR_HANDLING_MODE_PEER;
    params.err_handler = (ucp_err_handler_t){on_failure, net};
    bool guarded = fork_guard_begin();
    ucs_status_t status = ucp_ep_create(net->worker, &params, connection);
    fork_guard_end(guarded);
    return status;
}

static void on_closed(void *request, ucs_status_t status, void *net)
{
    (void)status;
    ((net_t *)net)->closing--;
    ucp_request_free(request);
}

void connection_close(net_t *net, ucp_ep_h connection)
{
    const ucp_request_param_t params = {.op_attr_mask = UCP_OP_ATTR_FIELD_FLAGS |
                                                        UCP_OP_ATTR_FIELD_CALLBACK |
                                                        UCP_OP_ATTR_FIELD_USER_DATA,
                                        .flags = UCP_EP_CLOSE_FLAG_FORCE,
                                        .cb.send = on_closed,
                                        .user_data = net};

    ucs_status_ptr_t request = ucp_ep_close_nbx(connection, &params);
    net->closing += UCS_PTR_IS_PTR(request);
}

static void greet(endpoint_t *endpoint, const handle_t *peer)
{
    greeting_t greeting = {.key = peer->key};

    memcpy(greeting.token, peer->token, TOKEN_BYTES);
    send_frame(endpoint, FRAME_GREETING, &greeting, sizeof(greeting));
}

static bool shows_token(const endpoint_t *endpoint, const uint8_t *greeting)
{
    uint8_t difference = 0;

    for (size_t i = 0; i < TOKEN_BYTES; i++)
        difference |= greeting[offsetof(greeting_t, token) + i] ^ endpoint->token[i];
    return !difference;
}

ucs_status_t on_greeting(void *state, const void *frame, size_t frame_bytes, void *data,
                         size_t length, const ucp_am_recv_param_t *about)
{
    net_t *net = state;
    endpoint_t *endpoint = endpoint_addressed(net, frame, frame_bytes);
    bool valid = endpoint && !endpoint->greeted && frame_bytes == sizeof(greeting_t) && !length &&
                 shows_token(endpoint, frame);

    (void)data;
    if (!(about->recv_attr & UCP_AM_RECV_ATTR_FIELD_REPLY_EP))
        return UCS_OK;
    caller_t *caller = caller_find(net, about->reply_ep);
    if (caller && (!valid || endpoint->link->leads)) {
        caller->failed = true;
    } else if (caller && !caller->failed) {
        endpoint->connection = caller->connection;
        endpoint->greeted = true;
        caller_forget(net, caller);
    } else if (valid && endpoint->connection == about->reply_ep) {
        endpoint->greeted = true;
    }
    return UCS_OK;
}

static void dial(endpoint_t *endpoint, const handle_t *peer, const inet_route_t *route)
{
    net_t *net = endpoint->net;
    const inet_address_t *remote = &peer->addresses[route->remote];
    size_t family = family_of(remote);
    struct sockaddr_storage storage;
    const ucp_ep_params_t params = {
        .field_mask = UCP_EP_PARAM_FIELD_FLAGS | UCP_EP_PARAM_FIELD_SOCK_ADDR,
        .flags = UCP_EP_PARAMS_FLAGS_CLIENT_SERVER,
        .sockaddr = socket_address(family, remote, peer->ports[family], &storage)};
    char text[INET_TEXT_BYTES];
    ucp_ep_h connection;

    if (endpoint->connection)
        connection_close(net, endpoint->connection);
    endpoint->connection = NULL;
    endpoint->greeted = false;
    endpoint->cause[0] = '\0';
    snprintf(endpoint->route, sizeof(endpoint->route), "to %s port %d from %s",
             inet_text(remote, text), peer->ports[family], net->devices.ip.names[route->local]);
    ucs_status_t status = connection_create(net, params, &connection);
    if (status != UCS_OK) {
        endpoint_fail_with(endpoint, status);
        return;
    }
    endpoint->connection = connection;
    greet(endpoint, peer);
}

/* Dials until a route is under way or none is left. */
static void try_routes(endpoint_t *endpoint, const handle_t *peer)
{
    const inet_list_t *local = &endpoint->net->devices.ip;
    inet_route_t routes[INET_MAX_ROUTES];
    size_t count = inet_routes(local, peer->addresses, peer->address_count, routes);
    char ours[INET_TEXT_BYTES], theirs[INET_TEXT_BYTES];

    if (!count)
        endpoint_fail(endpoint,
                      "no address of this rank, such as %s, reaches one of the peer's, such as %s; "
                      "choose interfaces of one network with WEFT_SOCKET_IFNAME",
                      inet_text(local->addresses, ours), inet_text(peer->addresses, theirs));
    while (endpoint->routes_tried < count && (!endpoint->connection || endpoint->cause[0]))
        dial(endpoint, peer, &routes[endpoint->routes_tried++]);
}

/* Adds the transports that UCX has chosen, where it can tell. It settles for TCP without a word. */
static void describe_route(endpoint_t *endpoint)
{
#if UCP_API_VERSION >= UCP_VERSION(1, 14)
    const net_t *net = endpoint->net;
    ucp_transport_entry_t lanes[MOST_LANES];
    ucp_ep_attr_t about = {.field_mask = UCP_EP_ATTR_FIELD_TRANSPORTS,
                           .transports = {lanes, MOST_LANES, sizeof(*lanes)}};
    bool only_tcp = true;

    if (ucp_ep_query(endpoint->connection, &about) != UCS_OK)
        return;
    for (unsigned i = 0, named = 0; i < about.transports.num_entries; i++) {
        size_t used = strlen(endpoint->route);
        only_tcp &= strcmp(lanes[i].transport_name, "tcp") == 0;
        if (*lanes[i].device_name) /* the connection manager has none */
            snprintf(endpoint->route + used, sizeof(endpoint->route) - used, "%s%s/%s",
                     named++ ? "+" : " by ", lanes[i].transport_name, lanes[i].device_name);
    }
    endpoint->settled_for_tcp = only_tcp && net->devices.rdma_ports;
    if (endpoint->settled_for_tcp)
        net->host->log(net->job, WEFT_LOG_WARN,
                       "net plugin ucx reaches a rank only by TCP, although it may use %s; check "
                       "the ports with ucx_info -d, or set UCX_TLS=tcp if that is as intended",
                       net->devices.names);
#else
    (void)endpoint;
#endif
}

static bool handle_read(const void *bytes, size_t count, bool listens, handle_t *handle)
{
    if (count != sizeof(*handle))
        return false;
    memcpy(handle, bytes, sizeof(*handle));
    if (handle->version != PROTOCOL_VERSION || !handle->address_count ||
        !inet_valid(handle->addresses, handle->address_count))
        return false;
    for (size_t i = 0; listens && i < handle->address_count; i++)
        if (!handle->ports[family_of(&handle->addresses[i])])
            return false;
    return true;
}

weft_status_t endpoint_connect(endpoint_t *endpoint, const void *handle, size_t handle_bytes)
{
    net_t *net = endpoint->net;
    bool leads = endpoint->link->leads;
    char text[INET_TEXT_BYTES];
    handle_t peer;

    if (!handle_read(handle, handle_bytes, leads, &peer))
        return net->host->fail(WEFT_ERR_MISMATCH, "the peer's ucx plugin speaks another protocol; "
                                                  "use one version of weft on all ranks");
    /* The two configure UCX differently, and it aborts the process if they meet. */
    if (peer.has_rdma != (net->devices.rdma_ports != 0))
        return net->host->fail(WEFT_ERR_MISMATCH,
                               "only one of the two ranks has an active RDMA port for UCX; repair "
                               "the other's, or set UCX_TLS=tcp on all ranks");
    endpoint->peer_key = peer.key;
    if (leads && (!endpoint->connection || endpoint->cause[0]))
        try_routes(endpoint, &peer);
    if (!leads && endpoint->greeted) {
        snprintf(endpoint->route, sizeof(endpoint->route), "from the rank at %s",
                 inet_text(peer.addresses, text));
        greet(endpoint, &peer);
    }
    if (endpoint->greeted && !endpoint->cause[0]) {
        endpoint->connected = true;
        describe_route(endpoint);
        net->host->log(net->job, WEFT_LOG_DEBUG, "ucx: job rank %d has a connection %s",
                       endpoint->link->peer, endpoint->route);
        return WEFT_OK;
    }
    if (descriptor_shortages() != endpoint->shortages)
        return worker_fail_for_descriptors(net);
    return endpoint->cause[0] ? net->host->fail(WEFT_ERR_PEER, "%s", endpoint->cause)
                              : WEFT_PENDING;
}
