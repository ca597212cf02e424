/* Drives the socket plugin without the core, so that a test decides every step. It stays on
 * loopback, and aborts if the plugin breaks its contract. */
#ifndef WEFT_TEST_SOCKET_RIG_H
#define WEFT_TEST_SOCKET_RIG_H

#include <weft/plugin/net.h>

#define REQUIRE(condition) ((condition) ? (void)0 : rig_abort(__FILE__, __LINE__, #condition))

typedef struct rig_rank {
    weft_job_t job;
    weft_value_t ports, connections;
    void *net;
} rig_rank_t;

/* One side of an endpoint. A callback that is NULL must not be needed. */
typedef struct rig_end {
    weft_net_link_t link;
    rig_rank_t *rank;
    void *endpoint;
    uint64_t handle[WEFT_NET_MAX_HANDLE / 8];
    size_t handle_bytes;
    void (*deliver)(struct rig_end *end, uint64_t label, const void *payload, uint64_t length);
    weft_net_op_t *(*announce)(struct rig_end *end, uint64_t label, uint64_t length,
                               uint64_t ticket);
    char broken[512];
} rig_end_t;

typedef struct rig_op {
    weft_net_op_t op;
    bool started, done;
} rig_op_t;

extern const weft_net_vtable_t *rig_plugin;
extern char rig_error[1024];

_Noreturn void rig_abort(const char *file, int line, const char *condition);

/* `ports` may be set between this and the first endpoint. */
void rig_rank_open(rig_rank_t *rank, int connections);
weft_status_t rig_end_open(rig_end_t *end, rig_rank_t *rank, bool leads);
/* Connects two open ends to each other. */
void rig_connect(rig_end_t *a, rig_end_t *b);

/* The label is the first word of the header. */
void rig_send(rig_end_t *end, rig_op_t *op, uint64_t label, void *buffer, uint64_t length);
void rig_fetch(rig_end_t *end, rig_op_t *op, uint64_t ticket, void *buffer, uint64_t length);
/* For `announce` to return. */
weft_net_op_t *rig_post(rig_op_t *op, void *buffer, uint64_t length);

/* A bare connection to the listener of an end that does not lead. */
int rig_call(const rig_end_t *end);

#endif
