/* libnccl-net-weft.so stands in for weft's core towards net plugins, and offers them to NCCL.
 *
 * A process has one exporter, since NCCL's calls name no other owner, and one lock covers it. Each
 * of NCCL's one-way links is an endpoint of its own, so closing one cancels only its transfers. */
#ifndef WEFT_NCCL_EXPORTER_H
#define WEFT_NCCL_EXPORTER_H

#include "protocol.h"

#include <sys/queue.h>

#define WINDOW NCCL_MOST_REQUESTS
#define LONGEST_MESSAGE ((size_t)1 << 30) /* `test` reports a length as an int */
#define CAUSE_BYTES 1024
#define LIST_EACH(item, head) TAILQ_FOREACH(item, head, list)

typedef struct link link_t;

typedef struct setting {
    struct setting *next;
    weft_value_t value;
    char name[];
} setting_t;

typedef struct plugin {
    char name[NAME_BYTES];
    char *path;
    weft_probe_t probe;
    weft_net_vtable_t net;
    void *state;
    int endpoints;
} plugin_t;

/* Memory that NCCL has registered. */
typedef struct region {
    TAILQ_ENTRY(region) list;
    weft_allocation_t allocation;
    int requests;
    bool withdrawn;
} region_t;

typedef struct request {
    weft_net_op_t op;
    link_t *link;
    region_t *region;
    uint64_t number;
    bool busy;    /* until `test` has reported it */
    bool carried; /* the plugin is done with it */
} request_t;

/* A message that came before its receive: a copy, or else a ticket. */
typedef struct early {
    void *payload;
    uint64_t length, ticket;
    bool announced;
} early_t;

/* A TCP connection, and how much of the next record has been read. */
typedef struct line {
    int fd;
    size_t have;
} line_t;

typedef enum phase {
    PHASE_DIALLING,
    PHASE_AGREEING,
    PHASE_OPEN,
    PHASE_ENDED
} phase_t;

struct link {
    weft_net_link_t view; /* first, for the plugin's callbacks; the sending end leads */
    TAILQ_ENTRY(link) list;
    phase_t phase;
    bool has_opened, given_to_nccl;
    line_t line;
    union {
        introduction_t introduction;
        note_t note;
    } incoming;

    struct {
        handle_t handle;
        size_t attempts;
        bool introduced;
        double deadline, polled_at;
    } dial;

    plugin_t *choices[MOST_PLUGINS];
    int choice_count, choice;
    plugin_t *plugin; /* while there is an endpoint */
    void *endpoint;
    bool has_offer, connected, connected_there, broken;
    size_t offer_bytes;
    uint8_t offer[WEFT_NET_MAX_HANDLE];

    request_t requests[WINDOW], receipt;
    early_t early[WINDOW];
    uint64_t posted, arrived;
    uint64_t received; /* in an unbroken run; at the sending end, as far as it has heard */
    TAILQ_ENTRY(link) due_list;
    bool receipt_due;

    nccl_result_t result; /* not NCCL_OK from the first sign of the end */
    double ends_at;
    char cause[CAUSE_BYTES];
};

typedef struct listener {
    TAILQ_ENTRY(listener) list;
    handle_t handle;
    link_t *link; /* that has come, and that NCCL has not taken */
    bool spent;
} listener_t;

/* A connection that has not shown a token yet. */
typedef struct caller {
    TAILQ_ENTRY(caller) list;
    line_t line;
    introduction_t introduction;
} caller_t;

typedef struct exporter {
    weft_job_t job;
    setting_t *settings;
    plugin_t plugins[MOST_PLUGINS];
    int plugin_count;
    inet_list_t addresses;
    introduction_t introduction;

    int door; /* the listening socket of all listeners, or -1 */
    uint16_t port;
    int door_error;
    TAILQ_HEAD(, listener) listeners;
    TAILQ_HEAD(, caller) callers;
    size_t listener_count, caller_count;

    TAILQ_HEAD(, link) links, receipts_due;
    uint32_t channels;
    TAILQ_HEAD(, region) regions;
    uint64_t region_ids;
    size_t withdrawn_regions;
    struct segment *segments;
    struct warning *warnings;
    double now, lines_read_at;
} exporter_t;

extern exporter_t exporter;

/* ---- exporter.c ---- */

/* Takes the lock, and starts the exporter if this process has not. `logger` may be NULL. */
nccl_result_t exporter_enter(nccl_logger_t *logger);
nccl_result_t exporter_leave(nccl_result_t result);
/* Moves everything a little, and says whether a plugin had work. */
bool exporter_pump(void);
void say(int level, const char *format, ...) WEFT_PRINTF(2);
/* Gives NCCL the words as a warning, and returns `result`. */
nccl_result_t refuse(nccl_result_t result, const char *format, ...) WEFT_PRINTF(2);

/* ---- survey.c, plugins.c and services.c ---- */

/* Fills in the settings, and the name and path of each plugin that weft would choose. */
nccl_result_t survey(void);
void survey_discard(void);
nccl_result_t plugins_open(void);

extern const weft_host_t services;
/* What a plugin last gave to `fail`. */
const char *plugin_complaint(void);
const weft_value_t *setting(const char *name);

/* ---- memory.c ---- */

region_t *region_add(void *base, size_t bytes);
void region_withdraw(region_t *region);
/* Around a request. NULL is ignored. */
void region_hold(region_t *region);
void region_release(region_t *region);
__typeof__(*services.allocation_find) allocation_find;
__typeof__(*services.segment_create) segment_create;
__typeof__(*services.segment_attach) segment_attach;
__typeof__(*services.segment_release) segment_release;

/* ---- line.c ---- */

/* Takes a new socket, or -1, for line_close to close. */
line_t line_of(int fd);
/* Closes a forked child's copies, which would hide its parent's death from the peers. */
void lines_drop_in_child(void);
/* Reads on until `record` has `bytes`. 1: it has; 0: not yet; -1: the line has ended, see errno. */
int line_read(line_t *line, void *record, size_t bytes);
/* All or nothing, with errno. */
bool line_write(const line_t *line, const void *data, size_t bytes);
bool line_introduce(const line_t *line, const uint8_t token[TOKEN_BYTES]);
void line_close(line_t *line);

/* ---- listener.c and dial.c ---- */

nccl_result_t listener_open(void *handle, listener_t **opened);
nccl_result_t listener_accept(listener_t *listener, link_t **accepted);
void listener_close(listener_t *listener);
void listeners_serve(void);

nccl_result_t dial_connect(const void *handle, link_t **connected);
void dial_advance(link_t *link);
/* NCCL has no call to cancel a connect; it just stops asking. */
bool dial_is_forgotten(const link_t *link);

/* ---- link.c and handshake.c ---- */

link_t *link_create(bool sends);
void link_advance(link_t *link);
void link_tell(link_t *link, note_kind_t kind, uint64_t number, const void *body, size_t bytes);
/* Has the link end soon, for the first cause given. Safe in a plugin's callback. */
void link_fail(link_t *link, nccl_result_t result, const char *format, ...) WEFT_PRINTF(3);
void link_close_endpoint(link_t *link);
/* Ends it now: the plugin touches none of its buffers again. */
void link_end(link_t *link);
/* Tells NCCL why the link has ended. */
nccl_result_t link_report(const link_t *link);
void link_destroy(link_t *link);

void handshake_begin(link_t *link, const introduction_t *peer);
void handshake_take(link_t *link, const note_t *note);
void handshake_advance(link_t *link);
void handshake_offer(const weft_net_link_t *view, const void *handle, size_t handle_bytes);

/* ---- transfer.c ---- */

extern const weft_net_host_t transfer_services;
/* Sends or receives, as the link does. Leaves `*request` NULL while the window is full. */
nccl_result_t transfer_post(link_t *link, void *data, size_t bytes, region_t *region,
                            void **request);
nccl_result_t transfer_test(request_t *request, int *done, int *bytes);
/* False if the peer claims more than was sent. */
bool transfer_take_receipt(link_t *link, uint64_t count);
void transfer_send_receipts(void);
/* Ends each link on which the plugin may still touch the region. */
void transfer_cancel_in(const region_t *region);
/* Once the endpoint is closed. */
void transfer_drop_all(link_t *link);

#endif
