/* A vendor's library of versions 6 and 7, made of the exporter's v8. It aborts on whatever real
 * ones forbid, and has their awkward habits: a table that is empty until init, an `accept` that
 * blocks, calls that must be repeated and say "in progress", no length from `test`, and in version
 * 7 receives that last until they are consumed. OLD_LIBRARY_FAULT asks for a fault. */
#include "../../net-plugins/nccl/protocol.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <weft/weft.h>

#define DEVICES 3
#define REQUIRE(condition) \
    ((condition) ? (void)0 : (fputs("the host broke the rule: " #condition "\n", stderr), abort()))

typedef struct link link_t;

typedef struct request {
    link_t *link;
    void *inner;
} request_t;

struct link {
    void *inner;
    char *base; /* of its one registration */
    size_t bytes;
    request_t requests[NCCL_OLD_REQUESTS];
    unsigned calls, posted, ended, consumed;
    bool awaits_consumption;
};

static const nccl_table_t *inner;
static nccl_logger_t *logger;

static bool has_fault(const char *name)
{
    const char *fault = getenv("OLD_LIBRARY_FAULT");
    return fault && strcmp(fault, name) == 0;
}

static nccl_result_t count_devices(int *count)
{
    *count = has_fault("no-device") ? 0 : DEVICES;
    return NCCL_OK;
}

static nccl_result_t describe(int device, nccl_properties_t *properties)
{
    static const char *const names[DEVICES] = {"old0", "old1", "old2"};
    REQUIRE(device >= 0 && device < DEVICES);
    properties->v6.name = names[device];
    properties->v6.memory_kinds = has_fault("gpu-only") ? 2 : NCCL_HOST_MEMORY;
    properties->v6.port.megabits = 25000;
    return NCCL_OK;
}

/* The last byte of a handle is the device: these are rails that are not joined. */
static nccl_result_t listen_v6(int device, void *handle, void **listener)
{
    nccl_result_t result = inner->listen.v6(0, handle, listener);
    ((char *)handle)[NCCL_HANDLE_BYTES - 1] = (char)device;
    return result;
}

static nccl_result_t wrap(nccl_result_t result, void **link)
{
    if (result == NCCL_OK && *link) {
        link_t *outer = calloc(1, sizeof(*outer));
        REQUIRE(outer);
        outer->inner = *link;
        *link = outer;
    }
    return result;
}

static nccl_result_t connect_v6(int device, void *handle, void **link)
{
    REQUIRE(((char *)handle)[NCCL_HANDLE_BYTES - 1] == device);
    return wrap(inner->connect.v7(0, handle, link, NULL), link);
}

static nccl_result_t connect_v7(int device, void *handle, void **link, void **offload)
{
    REQUIRE(offload && !*offload);
    return connect_v6(device, handle, link);
}

static nccl_result_t accept_v6(void *listener, void **link)
{
    nccl_result_t result;
    while ((result = inner->accept.v7(listener, link, NULL)) == NCCL_OK && !*link)
        usleep(100);
    return wrap(result, link);
}

static nccl_result_t accept_v7(void *listener, void **link, void **offload)
{
    REQUIRE(offload && !*offload);
    nccl_result_t result = accept_v6(listener, link);
    if (result == NCCL_OK)
        ((link_t *)*link)->awaits_consumption = true;
    return result;
}

static nccl_result_t enrol(void *state, void *base, int bytes, int kind, void **region)
{
    link_t *link = state;
    REQUIRE(kind == NCCL_HOST_MEMORY && !link->base);
    if (has_fault("no-pinning")) {
        logger(NCCL_LEVEL_WARN, NCCL_TOPIC_NET, __FILE__, __LINE__, "cannot pin %d bytes", bytes);
        return NCCL_SYSTEM_ERROR;
    }
    link->base = base;
    link->bytes = (size_t)bytes;
    *region = &link->base;
    return NCCL_OK;
}

static nccl_result_t withdraw(void *state, void *region)
{
    link_t *link = state;
    REQUIRE(region == &link->base && link->base);
    link->base = NULL;
    return NCCL_OK;
}

/* NULL for each third call, which the host must repeat. */
static request_t *admit(link_t *link, const char *data, int bytes, const void *region,
                        void *const *request)
{
    REQUIRE(region == &link->base && data >= link->base &&
            data + bytes <= link->base + link->bytes);
    unsigned freed = link->awaits_consumption ? link->consumed : link->ended;
    REQUIRE(link->posted - freed < NCCL_OLD_REQUESTS && !*request);
    if (++link->calls % 3 == 0)
        return NULL;
    request_t *next = &link->requests[link->posted++ % NCCL_OLD_REQUESTS];
    next->link = link;
    return next;
}

static void spoil(parcel_t *parcel)
{
    frame_t *frame = (frame_t *)(parcel + 1);
    if (has_fault("long-parcel"))
        parcel->bytes = UINT32_MAX;
    if (has_fault("stray-pull"))
        frame->kind = FRAME_PULL;
}

static nccl_result_t send_v6(void *state, void *data, int bytes, int tag, void *region,
                             void **request)
{
    link_t *link = state;
    request_t *next = admit(link, data, bytes, region, request);
    if (!(*request = next))
        return NCCL_IN_PROGRESS;
    spoil(data);
    return inner->send.v6(link->inner, data, bytes, tag, NULL, &next->inner);
}

static nccl_result_t receive_v6(void *state, int count, void **data, int *bytes, int *tags,
                                void **regions, void **request)
{
    link_t *link = state;
    request_t *next = admit(link, *data, *bytes, *regions, request);
    *request = next;
    return next ? inner->receive.v6(link->inner, count, data, bytes, tags, NULL, &next->inner)
                : NCCL_OK;
}

static nccl_result_t test(void *state, int *done, int *bytes)
{
    const request_t *request = state;
    link_t *link = request->link;
    (void)bytes;
    REQUIRE(link->ended < link->posted &&
            request == &link->requests[link->ended % NCCL_OLD_REQUESTS]);
    nccl_result_t result = inner->test(request->inner, done, NULL);
    link->ended += result == NCCL_OK && *done;
    return result;
}

static nccl_result_t consume(void *state, int count, void *request)
{
    link_t *link = state;
    REQUIRE(count == 1 && link->awaits_consumption && link->consumed < link->ended &&
            request == &link->requests[link->consumed % NCCL_OLD_REQUESTS]);
    link->consumed++;
    return NCCL_OK;
}

static nccl_result_t close_link(void *state)
{
    link_t *link = state;
    REQUIRE(!link->base);
    nccl_result_t result = inner->close_sender(link->inner);
    free(link);
    return result;
}

static nccl_result_t init(nccl_logger_t *log_function);

WEFT_API nccl_table_t ncclNetPlugin_v6 = {"old", .init.v6 = init};
WEFT_API nccl_table_t ncclNetPlugin_v7 = {"old", .init.v6 = init};

static nccl_result_t init(nccl_logger_t *log_function)
{
    REQUIRE(!inner);
    inner = dlsym(dlopen(EXPORTER, RTLD_NOW), "ncclNetPlugin_v8");
    logger = log_function;
    if (has_fault("no-start")) {
        logger(NCCL_LEVEL_WARN, NCCL_TOPIC_INIT, __FILE__, __LINE__, "no driver");
        return NCCL_SYSTEM_ERROR;
    }
    ncclNetPlugin_v6 = (nccl_table_t){"old",
                                      {init},
                                      count_devices,
                                      describe,
                                      {listen_v6},
                                      {connect_v6},
                                      {accept_v6},
                                      {enrol},
                                      NULL,
                                      withdraw,
                                      {send_v6},
                                      {receive_v6},
                                      NULL,
                                      has_fault("no-test") ? NULL : test,
                                      close_link,
                                      close_link,
                                      inner->close_listener};
    ncclNetPlugin_v7 = ncclNetPlugin_v6;
    ncclNetPlugin_v7.connect.v7 = connect_v7;
    ncclNetPlugin_v7.accept.v7 = accept_v7;
    ncclNetPlugin_v7.consume = consume;
    ncclNetPlugin_v6.consume = consume; /* past the end of that table */
    return inner->init.v6(log_function);
}
