/* One way to call a table of any version. */
#ifndef WEFT_NCCL_VENDOR_H
#define WEFT_NCCL_VENDOR_H

#include "nccl_abi.h"

typedef struct vendor {
    const nccl_table_t *table;
    int version;
    void *context;
} vendor_t;

typedef struct vendor_device {
    const char *name;
    int memory_kinds;
    nccl_port_t port;
    size_t longest_message;
} vendor_device_t;

/* Finds the newest table of a loaded library, or that of `version` unless it is 0. */
vendor_t vendor_find(void *library, int version);

nccl_result_t vendor_init(vendor_t *vendor, nccl_logger_t *logger);
nccl_result_t vendor_describe(const vendor_t *vendor, int index, vendor_device_t *device);
nccl_result_t vendor_listen(const vendor_t *vendor, int device, void *handle, void **listener);
nccl_result_t vendor_connect(const vendor_t *vendor, int device, void *handle, void **link);
nccl_result_t vendor_accept(const vendor_t *vendor, void *listener, void **link);
/* These three take at most INT_MAX bytes of host memory. */
nccl_result_t vendor_enrol(const vendor_t *vendor, void *link, void *base, size_t bytes,
                           void **region);
nccl_result_t vendor_send(const vendor_t *vendor, void *link, void *data, size_t bytes,
                          void *region, void **request);
nccl_result_t vendor_receive(const vendor_t *vendor, void *link, void *data, size_t bytes,
                             void *region, void **request);
nccl_result_t vendor_consume(const vendor_t *vendor, void *link, void *request);

#endif
