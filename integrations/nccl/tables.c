/* The tables that NCCL looks for. Each slot takes the lock, and older forms call the newest. */
#include "exporter.h"

#include <limits.h>
#include <string.h>

/* Evaluates `call` under the lock. */
#define LOCKED(call) (exporter_enter(NULL) == NCCL_OK ? exporter_leave(call) : NCCL_SYSTEM_ERROR)

static nccl_result_t init_v6(nccl_logger_t *logger)
{
    nccl_result_t result = exporter_enter(logger);
    return result == NCCL_OK ? exporter_leave(result) : result;
}

static nccl_result_t init_v10(nccl_logger_t *logger, nccl_profiler_t *profiler)
{
    (void)profiler;
    return init_v6(logger);
}

static nccl_result_t init_v11(void **context, uint64_t communicator, nccl_config_t *config,
                              nccl_logger_t *logger, nccl_profiler_t *profiler)
{
    (void)communicator, (void)config;
    *context = &exporter;
    return init_v10(logger, profiler);
}

static nccl_result_t finalize(void *context)
{
    (void)context;
    return NCCL_OK;
}

/* ---- The one device: plugins choose among their NICs themselves ---- */

static nccl_result_t count_devices(int *count)
{
    *count = 1;
    return NCCL_OK;
}

/* NCCL plans by the speed between hosts. */
static const plugin_t *leading_plugin(void)
{
    const plugin_t *leading = NULL;
    for (int i = exporter.plugin_count; i--;) {
        uint32_t reach = exporter.plugins[i].probe.reach;
        if ((reach & WEFT_REACH_REMOTE) || (reach && !leading))
            leading = &exporter.plugins[i];
    }
    return leading;
}

static nccl_result_t describe(int device, nccl_properties_t *properties, int version)
{
    const plugin_t *plugin = leading_plugin();
    if (device != 0 || !plugin)
        return refuse(NCCL_BAD_ARGUMENT, "there is no device %d", device);
    double megabits = plugin->probe.bandwidth * 8 / 1e6;
    nccl_port_t port = {megabits < INT_MAX ? (int)megabits : INT_MAX, 0,
                        (float)(plugin->probe.latency * 1e6), .most_links = 65536,
                        .most_grouped_receives = 1};
#define PROPERTIES .name = plugin->name, .memory_kinds = NCCL_HOST_MEMORY, .port = port
#define FUSED                                                                                     \
    .member_count = 1, .longest_message = LONGEST_MESSAGE, .longest_collective = LONGEST_MESSAGE, \
    .longest_batch = 1
    nccl_properties_t all = version == 8 ? (nccl_properties_t){.v8 = {PROPERTIES}}
                            : version < 12
                                ? (nccl_properties_t){.v9 = {PROPERTIES, FUSED}}
                                : (nccl_properties_t){.v12 = {PROPERTIES, FUSED, -1, -1}};
    memcpy(properties, &all,
           version == 8    ? sizeof(all.v8)
           : version < 11  ? offsetof(nccl_properties_t, v9.longest_batch)
           : version == 11 ? sizeof(all.v9)
                           : sizeof(all.v12));
    return NCCL_OK;
}

#define DESCRIBE(version)                                                               \
    static nccl_result_t describe_v##version(int device, nccl_properties_t *properties) \
    {                                                                                   \
        return LOCKED(describe(device, properties, version));                           \
    }
DESCRIBE(8)
DESCRIBE(9)
DESCRIBE(11)
DESCRIBE(12)

/* ---- Links ---- */

static nccl_result_t listen_v6(int device, void *handle, void **listener)
{
    (void)device;
    return LOCKED(listener_open(handle, (listener_t **)listener));
}

static nccl_result_t listen_v11(void *context, int device, void *handle, void **listener)
{
    (void)context;
    return listen_v6(device, handle, listener);
}

static nccl_result_t connect_v7(int device, void *handle, void **link, void **offload)
{
    (void)device, (void)offload;
    return LOCKED(dial_connect(handle, (link_t **)link));
}

static nccl_result_t connect_v10(int device, nccl_config_t *config, void *handle, void **link,
                                 void **offload)
{
    (void)config;
    return connect_v7(device, handle, link, offload);
}

static nccl_result_t connect_v11(void *context, int device, void *handle, void **link,
                                 void **offload)
{
    (void)context;
    return connect_v7(device, handle, link, offload);
}

static nccl_result_t accept_v7(void *listener, void **link, void **offload)
{
    (void)offload;
    return LOCKED(listener_accept(listener, (link_t **)link));
}

static nccl_result_t close_link(void *link)
{
    return link ? LOCKED((link_destroy(link), NCCL_OK)) : NCCL_OK;
}

static nccl_result_t close_listener(void *listener)
{
    return listener ? LOCKED((listener_close(listener), NCCL_OK)) : NCCL_OK;
}

/* ---- Memory and messages ---- */

static nccl_result_t add_region(void *base, size_t bytes, int kind, void **region)
{
    if (kind != NCCL_HOST_MEMORY)
        return refuse(NCCL_BAD_ARGUMENT, "only host memory can be registered");
    *region = region_add(base, bytes);
    return *region ? NCCL_OK : refuse(NCCL_SYSTEM_ERROR, "no memory for a registration");
}

static nccl_result_t enrol(void *link, void *base, size_t bytes, int kind, void **region)
{
    (void)link;
    return LOCKED(add_region(base, bytes, kind, region));
}

static nccl_result_t withdraw(void *link, void *region)
{
    (void)link;
    return region ? LOCKED((region_withdraw(region), NCCL_OK)) : NCCL_OK;
}

/* A tag only picks among grouped receives. */
static nccl_result_t send_v9(void *link, void *data, size_t bytes, int tag, void *region,
                             void **request)
{
    (void)tag;
    return LOCKED(transfer_post(link, data, bytes, region, request));
}

static nccl_result_t send_v6(void *link, void *data, int bytes, int tag, void *region,
                             void **request)
{
    return send_v9(link, data, (size_t)bytes, tag, region, request);
}

static nccl_result_t send_v10(void *link, void *data, size_t bytes, int tag, void *region,
                              void *event, void **request)
{
    (void)event;
    return send_v9(link, data, bytes, tag, region, request);
}

static nccl_result_t receive_v9(void *link, int count, void **data, size_t *bytes, int *tags,
                                void **regions, void **request)
{
    (void)tags;
    return LOCKED(count == 1
                      ? transfer_post(link, *data, *bytes, regions ? *regions : NULL, request)
                      : refuse(NCCL_BAD_ARGUMENT, "receives cannot be grouped"));
}

static nccl_result_t receive_v6(void *link, int count, void **data, int *bytes, int *tags,
                                void **regions, void **request)
{
    return receive_v9(link, count, data, &(size_t){count > 0 && *bytes > 0 ? (size_t)*bytes : 0},
                      tags, regions, request);
}

static nccl_result_t receive_v10(void *link, int count, void **data, size_t *bytes, int *tags,
                                 void **regions, void **events, void **request)
{
    (void)events;
    return receive_v9(link, count, data, bytes, tags, regions, request);
}

static nccl_result_t flush_to_gpu(void *link, int count, void **data, int *bytes, void **regions,
                                  void **request)
{
    (void)link, (void)count, (void)data, (void)bytes, (void)regions;
    *request = NULL;
    return NCCL_OK;
}

static nccl_result_t test(void *request, int *done, int *bytes)
{
    return LOCKED(transfer_test(request, done, bytes));
}

#define TABLE(version, ...)                                                                   \
    WEFT_API const nccl_table_t ncclNetPlugin_v##version = {"weft",                           \
                                                            .count_devices = count_devices,   \
                                                            .accept.v7 = accept_v7,           \
                                                            .enrol.v8 = enrol,                \
                                                            .withdraw = withdraw,             \
                                                            .flush_to_gpu = flush_to_gpu,     \
                                                            .test = test,                     \
                                                            .close_sender = close_link,       \
                                                            .close_receiver = close_link,     \
                                                            .close_listener = close_listener, \
                                                            .finalize = finalize,             \
                                                            __VA_ARGS__}

TABLE(8, .init.v6 = init_v6, .describe = describe_v8, .listen.v6 = listen_v6,
      .connect.v7 = connect_v7, .send.v6 = send_v6, .receive.v6 = receive_v6);
TABLE(9, .init.v6 = init_v6, .describe = describe_v9, .listen.v6 = listen_v6,
      .connect.v7 = connect_v7, .send.v9 = send_v9, .receive.v9 = receive_v9);
TABLE(10, .init.v10 = init_v10, .describe = describe_v9, .listen.v6 = listen_v6,
      .connect.v10 = connect_v10, .send.v10 = send_v10, .receive.v10 = receive_v10);
TABLE(11, .init.v11 = init_v11, .describe = describe_v11, .listen.v11 = listen_v11,
      .connect.v11 = connect_v11, .send.v10 = send_v10, .receive.v10 = receive_v10);
TABLE(12, .init.v11 = init_v11, .describe = describe_v12, .listen.v11 = listen_v11,
      .connect.v11 = connect_v11, .send.v10 = send_v10, .receive.v10 = receive_v10);
