/* Listening, and the connections that have yet to show a token. */
#include "ucx.h"

#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>

/* Beyond one for each endpoint. A dialler may compute for long before it greets, so no caller is
 * dropped for its age alone. */
#define SPARE_CALLERS 32

ucs_sock_addr_t socket_address(size_t family, const inet_address_t *address, uint16_t port,
                               struct sockaddr_storage *storage)
{
    struct sockaddr_in v4 = {.sin_family = AF_INET, .sin_port = htons(port)};
    struct sockaddr_in6 v6 = {.sin6_family = AF_INET6, .sin6_port = htons(port)};
    socklen_t bytes = family ? sizeof(v6) : sizeof(v4);

    if (address) {
        memcpy(&v4.sin_addr, address->bytes, sizeof(v4.sin_addr));
        memcpy(&v6.sin6_addr, address->bytes, sizeof(v6.sin6_addr));
    }
    memcpy(storage, family ? (void *)&v6 : (void *)&v4, bytes);
    return (ucs_sock_addr_t){(const struct sockaddr *)storage, bytes};
}

static void on_call(ucp_conn_request_h request, void *state)
{
    net_t *net = state;
    const ucp_ep_params_t params = {.field_mask = UCP_EP_PARAM_FIELD_CONN_REQUEST,
                                    .conn_request = request};
    ucp_ep_h connection;

    if (connection_create(net, params, &connection) != UCS_OK)
        return;
    caller_t *caller = malloc(sizeof(*caller));
    if (!caller) {
        connection_close(net, connection);
        return;
    }
    *caller = (caller_t){.connection = connection};
    TAILQ_INSERT_TAIL(&net->callers, caller, list);
    net->caller_count++;
}

caller_t *caller_find(const net_t *net, ucp_ep_h connection)
{
    caller_t *caller;

    LIST_EACH (caller, &net->callers)
        if (caller->connection == connection)
            break;
    return caller;
}

void caller_forget(net_t *net, caller_t *caller)
{
    TAILQ_REMOVE(&net->callers, caller, list);
    net->caller_count--;
    free(caller);
}

static void hang_up(net_t *net, size_t most_kept)
{
    for (caller_t *caller = TAILQ_FIRST(&net->callers), *next; caller; caller = next) {
        next = TAILQ_NEXT(caller, list);
        if (caller->failed || net->caller_count > most_kept) {
            connection_close(net, caller->connection);
            caller_forget(net, caller);
        }
    }
}

void callers_prune(net_t *net)
{
    hang_up(net, net->endpoint_count + SPARE_CALLERS);
}

/* `address` is NULL for all of the family. */
static weft_status_t listen_on(net_t *net, size_t family, const inet_address_t *address)
{
    const weft_value_t *range = net->host->setting(net->job, "WEFT_PORT_RANGE");
    ucp_listener_params_t params = {.field_mask = UCP_LISTENER_PARAM_FIELD_SOCK_ADDR |
                                                  UCP_LISTENER_PARAM_FIELD_CONN_HANDLER,
                                    .conn_handler = {on_call, net}};
    ucp_listener_attr_t about = {.field_mask = UCP_LISTENER_ATTR_FIELD_SOCKADDR};
    struct sockaddr_storage storage;
    ucs_status_t status = UCS_ERR_BUSY;
    ucp_listener_h listener = NULL;

    for (int64_t port = range->number; port <= range->last && status == UCS_ERR_BUSY; port++) {
        params.sockaddr = socket_address(family, address, (uint16_t)port, &storage);
        status = ucp_listener_create(net->worker, &params, &listener);
    }
    if (status == UCS_ERR_BUSY && range->last)
        return net->host->fail(WEFT_ERR_SYSTEM, "no port of %s=%s is free; widen the range",
                               range->origin, range->text);
    if (status == UCS_OK && (status = ucp_listener_query(listener, &about)) != UCS_OK)
        ucp_listener_destroy(listener);
    if (status != UCS_OK)
        return worker_fail(net, "listen", status);

    struct sockaddr_in bound; /* both families have the port in one place */
    memcpy(&bound, &about.sockaddr, sizeof(bound));
    net->ports[family] = ntohs(bound.sin_port);
    net->listeners[family] = listener;
    return WEFT_OK;
}

weft_status_t listeners_open(net_t *net)
{
    const inet_list_t *ip = &net->devices.ip;
    weft_status_t status = WEFT_OK;

    for (size_t family = 0; family < 2 && status == WEFT_OK; family++) {
        const inet_address_t *last = NULL;
        size_t count = 0;
        for (size_t i = 0; i < ip->count; i++)
            if (family_of(&ip->addresses[i]) == family)
                last = &ip->addresses[i], count++;
        if (!count || net->listeners[family])
            continue;
        status = worker_require_descriptors(net, 1);
        if (status == WEFT_OK)
            status = listen_on(net, family, count == 1 ? last : NULL);
    }
    return status;
}

void listeners_close(net_t *net)
{
    hang_up(net, 0);
    for (size_t family = 0; family < 2; family++)
        if (net->listeners[family])
            ucp_listener_destroy(net->listeners[family]);
    while (ucp_worker_progress(net->worker))
        continue;
}
