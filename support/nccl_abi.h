/* The binary interface between NCCL or RCCL and a net plugin, in versions 6 to 12.
 *
 * A library exports a table as ncclNetPlugin_vN. Slots never move from one version to the next, so
 * one struct describes them all; where a slot changes, a member is named after the first version
 * that has its form. The table of an older version ends early.
 *
 * A link carries messages one way, and they match its receives in order. Nothing blocks: a call
 * that succeeds and leaves its link or request NULL is to be made again. */
#ifndef WEFT_SUPPORT_NCCL_ABI_H
#define WEFT_SUPPORT_NCCL_ABI_H

#include <stddef.h>
#include <stdint.h>

#define NCCL_OLDEST_ABI 6
#define NCCL_NEWEST_ABI 12
#define NCCL_HANDLE_BYTES 128
#define NCCL_HOST_MEMORY 1    /* as a kind of memory, and as a bit among the kinds */
#define NCCL_OLD_REQUESTS 8   /* in flight on a link, which any plugin allows */
#define NCCL_MOST_REQUESTS 32 /* and which NCCL may have */

typedef enum nccl_result {
    NCCL_OK,
    NCCL_SYSTEM_ERROR = 2,
    NCCL_INTERNAL_ERROR,
    NCCL_BAD_ARGUMENT,
    NCCL_BAD_USAGE,
    NCCL_REMOTE_ERROR,
    NCCL_IN_PROGRESS /* NCCL takes it for NCCL_OK */
} nccl_result_t;

#define NCCL_LEVEL_WARN 2
#define NCCL_LEVEL_INFO 3
#define NCCL_TOPIC_INIT 0x1UL
#define NCCL_TOPIC_NET 0x10UL

typedef void nccl_logger_t(int level, unsigned long topics, const char *file, int line,
                           const char *format, ...);
typedef nccl_result_t nccl_profiler_t(void **event, int type, void *parent, int64_t plugin,
                                      void *data);

typedef struct nccl_config {
    int traffic_class; /* -1: none */
} nccl_config_t;

typedef struct nccl_port {
    int megabits, number;
    float microseconds;
    int most_links, most_grouped_receives;
    int offload, offload_version; /* from v7; 0: the processor drives it */
} nccl_port_t;

#define NCCL_IDENTITY     \
    const char *name;     \
    const char *pci_path; \
    uint64_t guid;        \
    int memory_kinds

#define NCCL_FUSED_PROPERTIES(most_members)     \
    NCCL_IDENTITY;                              \
    int registers_globally, always_flush;       \
    nccl_port_t port;                           \
    int member_count, members[most_members];    \
    size_t longest_message, longest_collective; \
    int longest_batch /* from v11 */

/* The caller may have room for its own version alone. */
typedef union nccl_properties {
    struct {
        NCCL_IDENTITY;
        nccl_port_t port;
    } v6;
    struct {
        NCCL_IDENTITY;
        int registers_globally;
        nccl_port_t port;
    } v8;
    struct {
        NCCL_FUSED_PROPERTIES(4);
    } v9;
    struct {
        NCCL_FUSED_PROPERTIES(8);
        int16_t rail, plane; /* -1: none */
    } v12;
} nccl_properties_t;

typedef struct nccl_table {
    const char *name;
    /* A plugin may fill the other slots only now. From v11 it comes for each communicator. */
    union {
        nccl_result_t (*v6)(nccl_logger_t *logger);
        nccl_result_t (*v10)(nccl_logger_t *logger, nccl_profiler_t *profiler);
        nccl_result_t (*v11)(void **context, uint64_t communicator, nccl_config_t *config,
                             nccl_logger_t *logger, nccl_profiler_t *profiler);
    } init;
    nccl_result_t (*count_devices)(int *count);
    nccl_result_t (*describe)(int device, nccl_properties_t *properties);
    union {
        nccl_result_t (*v6)(int device, void *handle, void **listener);
        nccl_result_t (*v11)(void *context, int device, void *handle, void **listener);
    } listen;
    /* Gives the sending end. The plugin may keep its progress in the handle. */
    union {
        nccl_result_t (*v6)(int device, void *handle, void **link);
        nccl_result_t (*v7)(int device, void *handle, void **link, void **offload);
        nccl_result_t (*v10)(int device, nccl_config_t *config, void *handle, void **link,
                             void **offload);
        nccl_result_t (*v11)(void *context, int device, void *handle, void **link, void **offload);
    } connect;
    union {
        nccl_result_t (*v6)(void *listener, void **link);
        nccl_result_t (*v7)(void *listener, void **link, void **offload);
    } accept;
    union {
        nccl_result_t (*v6)(void *link, void *base, int bytes, int kind, void **region);
        nccl_result_t (*v8)(void *link, void *base, size_t bytes, int kind, void **region);
    } enrol;
    void *enrol_dmabuf;
    nccl_result_t (*withdraw)(void *link, void *region);
    union {
        nccl_result_t (*v6)(void *link, void *data, int bytes, int tag, void *region,
                            void **request);
        nccl_result_t (*v9)(void *link, void *data, size_t bytes, int tag, void *region,
                            void **request);
        nccl_result_t (*v10)(void *link, void *data, size_t bytes, int tag, void *region,
                             void *event, void **request);
    } send;
    /* A buffer may be longer than its message. A `*request` of 1 waives the completion. */
    union {
        nccl_result_t (*v6)(void *link, int count, void **data, int *bytes, int *tags,
                            void **regions, void **request);
        nccl_result_t (*v9)(void *link, int count, void **data, size_t *bytes, int *tags,
                            void **regions, void **request);
        nccl_result_t (*v10)(void *link, int count, void **data, size_t *bytes, int *tags,
                             void **regions, void **events, void **request);
    } receive;
    nccl_result_t (*flush_to_gpu)(void *link, int count, void **data, int *bytes, void **regions,
                                  void **request);
    /* Frees a request that is done. `bytes` may be NULL. */
    nccl_result_t (*test)(void *request, int *done, int *bytes);
    nccl_result_t (*close_sender)(void *link);
    nccl_result_t (*close_receiver)(void *link);
    nccl_result_t (*close_listener)(void *listener);
    void *offload_region; /* from v7 */
    /* From v7, and optional. The buffers of a receive that is done have been read. */
    nccl_result_t (*consume)(void *link, int count, void *request);
    void *fuse_devices;                       /* from v9 */
    nccl_result_t (*finalize)(void *context); /* from v11 */
    void *take_hints;
} nccl_table_t;

#endif
