/* The receiving end's part in making a line. All listeners share one port, and a token picks one.
 */
#include "descriptors.h"
#include "exporter.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

#define SPARE_CALLERS 32
#define ACCEPTS_PER_CALL 64

static nccl_result_t open_door(void)
{
    const weft_value_t *ports = setting("WEFT_PORT_RANGE");
    int fd = inet_listen(exporter.job.loopback_only ? exporter.addresses.addresses : NULL,
                         (int)ports->number, (int)ports->last, &exporter.port);
    exporter.door = line_of(fd).fd;
    if (exporter.door >= 0)
        return NCCL_OK;
    return refuse(NCCL_SYSTEM_ERROR, "cannot listen: %m%s",
                  errno == EADDRINUSE ? "; widen WEFT_PORT_RANGE" : "");
}

nccl_result_t listener_open(void *handle, listener_t **opened)
{
    listener_t *listener = calloc(1, sizeof(*listener));
    if (!listener)
        return refuse(NCCL_SYSTEM_ERROR, "no memory for a listener");
    handle_t *own = &listener->handle;
    nccl_result_t result = NCCL_OK;
    if (getentropy(own->hello, TOKEN_BYTES) || getentropy(own->welcome, TOKEN_BYTES))
        result = refuse(NCCL_SYSTEM_ERROR, "cannot draw a random token: %m");
    else if (exporter.door < 0)
        result = open_door();
    if (result != NCCL_OK) {
        free(listener);
        return result;
    }
    /* On loopback the door has the first address alone. */
    size_t count = exporter.job.loopback_only ? 1 : exporter.addresses.count;
    own->magic = PROTOCOL_MAGIC;
    own->port = exporter.port;
    own->address_count = (uint16_t)(count < HANDLE_ADDRESSES ? count : HANDLE_ADDRESSES);
    memcpy(own->addresses, exporter.addresses.addresses,
           own->address_count * sizeof(inet_address_t));
    memset(handle, 0, NCCL_HANDLE_BYTES);
    memcpy(handle, own, sizeof(*own));
    TAILQ_INSERT_TAIL(&exporter.listeners, listener, list);
    exporter.listener_count++;
    *opened = listener;
    return NCCL_OK;
}

static void dismiss(caller_t *caller)
{
    line_close(&caller->line);
    TAILQ_REMOVE(&exporter.callers, caller, list);
    exporter.caller_count--;
    free(caller);
}

static void admit(caller_t *caller)
{
    listener_t *listener;
    LIST_EACH (listener, &exporter.listeners)
        if (!listener->spent && token_equal(listener->handle.hello, caller->introduction.token))
            break;
    if (!listener || !(listener->link = link_create(false)))
        return;
    link_t *link = listener->link;
    listener->spent = true;
    link->line.fd = caller->line.fd;
    caller->line.fd = -1;
    if (line_introduce(&link->line, listener->handle.welcome))
        handshake_begin(link, &caller->introduction);
    else
        link_fail(link, NCCL_REMOTE_ERROR, "cannot answer the peer: %m");
}

static void hear(caller_t *caller)
{
    int heard = line_read(&caller->line, &caller->introduction, sizeof(caller->introduction));
    if (heard > 0)
        admit(caller);
    if (heard)
        dismiss(caller);
}

/* The oldest caller makes room. If that was a peer, it dials again. */
static bool take_caller(void)
{
    if (poll(&(struct pollfd){exporter.door, POLLIN}, 1, 0) <= 0)
        return false;
    int fd = private_fd(accept4(exporter.door, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC));
    caller_t *caller = fd >= 0 ? malloc(sizeof(*caller)) : NULL;
    if (!caller) {
        if (errno == EMFILE || errno == ENFILE || errno == ENOMEM)
            exporter.door_error = errno;
        line_close(&(line_t){fd});
        return false;
    }
    if (exporter.caller_count >= exporter.listener_count + SPARE_CALLERS)
        dismiss(TAILQ_FIRST(&exporter.callers));
    caller->line = line_of(fd);
    TAILQ_INSERT_TAIL(&exporter.callers, caller, list);
    exporter.caller_count++;
    hear(caller);
    return true;
}

void listeners_serve(void)
{
    if (exporter.door < 0)
        return;
    for (caller_t *caller = TAILQ_FIRST(&exporter.callers), *next; caller; caller = next) {
        next = TAILQ_NEXT(caller, list);
        hear(caller);
    }
    exporter.door_error = 0;
    for (int i = 0; i < ACCEPTS_PER_CALL && take_caller(); i++)
        continue;
}

nccl_result_t listener_accept(listener_t *listener, link_t **accepted)
{
    *accepted = NULL;
    exporter_pump();
    if (!listener->spent)
        listeners_serve();
    link_t *link = listener->link;
    if (!link && listener->spent)
        return refuse(NCCL_BAD_USAGE, "a handle serves one connection");
    if (!link && exporter.door_error)
        return refuse(NCCL_SYSTEM_ERROR, "cannot accept: %s", strerror(exporter.door_error));
    if (!link)
        return NCCL_OK;
    link_advance(link);
    if (!link->has_opened)
        return link->phase == PHASE_ENDED ? link_report(link) : NCCL_OK;
    listener->link = NULL;
    *accepted = link;
    return NCCL_OK;
}

void listener_close(listener_t *listener)
{
    if (listener->link)
        link_destroy(listener->link);
    TAILQ_REMOVE(&exporter.listeners, listener, list);
    free(listener);
    if (--exporter.listener_count)
        return;
    for (caller_t *caller = TAILQ_FIRST(&exporter.callers), *next; caller; caller = next) {
        next = TAILQ_NEXT(caller, list);
        dismiss(caller);
    }
    line_close(&(line_t){exporter.door});
    exporter.door = -1;
}
