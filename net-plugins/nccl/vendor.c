#include "vendor.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>

/* A plugin may keep the pointer. */
static nccl_config_t no_preference = {.traffic_class = -1};

vendor_t vendor_find(void *library, int version)
{
    vendor_t vendor = {0};
    for (int tried = NCCL_NEWEST_ABI; tried >= NCCL_OLDEST_ABI && !vendor.table; tried--) {
        char symbol[32];
        snprintf(symbol, sizeof(symbol), "ncclNetPlugin_v%d", tried);
        if (!version || version == tried)
            vendor = (vendor_t){dlsym(library, symbol), tried};
    }
    return vendor;
}

static nccl_result_t profile_nothing(void **event, int type, void *parent, int64_t plugin,
                                     void *data)
{
    (void)event, (void)type, (void)parent, (void)plugin, (void)data;
    return NCCL_OK;
}

nccl_result_t vendor_init(vendor_t *vendor, nccl_logger_t *logger)
{
    const nccl_table_t *table = vendor->table;
    if (vendor->version >= 11)
        return table->init.v11(&vendor->context, 0, &no_preference, logger, profile_nothing);
    return vendor->version == 10 ? table->init.v10(logger, profile_nothing)
                                 : table->init.v6(logger);
}

nccl_result_t vendor_describe(const vendor_t *vendor, int index, vendor_device_t *device)
{
    nccl_properties_t all = {.v12 = {0}};
    int version = vendor->version;
    nccl_result_t result = vendor->table->describe(index, &all);
    *device = (vendor_device_t){
        .name = all.v6.name ? all.v6.name : "unnamed",
        .memory_kinds = all.v6.memory_kinds,
        .port = version >= 9   ? all.v9.port
                : version == 8 ? all.v8.port
                               : all.v6.port,
        .longest_message = version >= 12  ? all.v12.longest_message
                           : version >= 9 ? all.v9.longest_message
                                          : INT_MAX,
    };
    return result;
}

nccl_result_t vendor_listen(const vendor_t *vendor, int device, void *handle, void **listener)
{
    if (vendor->version >= 11)
        return vendor->table->listen.v11(vendor->context, device, handle, listener);
    return vendor->table->listen.v6(device, handle, listener);
}

nccl_result_t vendor_connect(const vendor_t *vendor, int device, void *handle, void **link)
{
    const nccl_table_t *table = vendor->table;
    void *offload = NULL;
    if (vendor->version >= 11)
        return table->connect.v11(vendor->context, device, handle, link, &offload);
    if (vendor->version == 10)
        return table->connect.v10(device, &no_preference, handle, link, &offload);
    return vendor->version >= 7 ? table->connect.v7(device, handle, link, &offload)
                                : table->connect.v6(device, handle, link);
}

nccl_result_t vendor_accept(const vendor_t *vendor, void *listener, void **link)
{
    void *offload = NULL;
    return vendor->version >= 7 ? vendor->table->accept.v7(listener, link, &offload)
                                : vendor->table->accept.v6(listener, link);
}

nccl_result_t vendor_enrol(const vendor_t *vendor, void *link, void *base, size_t bytes,
                           void **region)
{
    if (vendor->version >= 8)
        return vendor->table->enrol.v8(link, base, bytes, NCCL_HOST_MEMORY, region);
    return vendor->table->enrol.v6(link, base, (int)bytes, NCCL_HOST_MEMORY, region);
}

nccl_result_t vendor_send(const vendor_t *vendor, void *link, void *data, size_t bytes,
                          void *region, void **request)
{
    const nccl_table_t *table = vendor->table;
    *request = NULL;
    if (vendor->version >= 10)
        return table->send.v10(link, data, bytes, 0, region, NULL, request);
    return vendor->version == 9 ? table->send.v9(link, data, bytes, 0, region, request)
                                : table->send.v6(link, data, (int)bytes, 0, region, request);
}

nccl_result_t vendor_receive(const vendor_t *vendor, void *link, void *data, size_t bytes,
                             void *region, void **request)
{
    const nccl_table_t *table = vendor->table;
    int tag = 0, narrow = (int)bytes;
    void *event = NULL;
    *request = NULL;
    if (vendor->version >= 10)
        return table->receive.v10(link, 1, &data, &bytes, &tag, &region, &event, request);
    return vendor->version == 9
               ? table->receive.v9(link, 1, &data, &bytes, &tag, &region, request)
               : table->receive.v6(link, 1, &data, &narrow, &tag, &region, request);
}

nccl_result_t vendor_consume(const vendor_t *vendor, void *link, void *request)
{
    const nccl_table_t *table = vendor->table;
    return vendor->version >= 7 && table->consume ? table->consume(link, 1, request) : NCCL_OK;
}
