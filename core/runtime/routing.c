/* Routes the control plane's events to whatever they concern. */
#include "clock.h"
#include "comm/members.h"
#include "comm/upcalls.h"
#include "device/hooks.h"
#include "failure/failure.h"
#include "lifecycle/lifecycle.h"
#include "memory/shared.h"
#include "rma/hooks.h"
#include "runtime.h"
#include "transfer/transfer.h"

#include <stdlib.h>
#include <unistd.h>

/* What to do with a notice for a communicator that this rank does not have. */
typedef enum absence {
    NEEDS_NONE,
    DROP,
    PARK,     /* a faster rank may send it before this one has made the communicator */
    SAY_LEFT, /* the sender waits for a reply */
} absence_t;

static const struct {
    void (*handle)(arrival_t *arrival);
    absence_t absence;
} kinds[NOTICE_KINDS] = {
    [NOTICE_SEGMENT_WANTED] = {on_segment_wanted, NEEDS_NONE},
    [NOTICE_SEGMENT] = {on_segment, NEEDS_NONE},
    [NOTICE_NODE_SEGMENT] = {on_node_segment, PARK},
    [NOTICE_VOTE] = {on_vote, PARK},
    [NOTICE_FORMED] = {on_formed, DROP},
    [NOTICE_OFFER] = {on_offer, SAY_LEFT},
    [NOTICE_CONNECTED] = {on_connected, DROP},
    [NOTICE_PAUSE] = {on_pause, DROP},
    [NOTICE_WATCH] = {on_watch, SAY_LEFT},
    [NOTICE_LEFT] = {on_left, PARK},
    [NOTICE_PROBE] = {on_probe, SAY_LEFT},
    [NOTICE_QUESTION] = {on_question, SAY_LEFT},
    [NOTICE_ANSWER] = {on_answer, DROP},
    [NOTICE_VERDICT] = {on_verdict, PARK},
    [NOTICE_SHRINK_JOIN] = {on_shrink_join, PARK},
    [NOTICE_SHRINK_ASK] = {on_shrink_ask, PARK},
    [NOTICE_SHRINK_PASSED_OVER] = {on_shrink_passed_over, PARK},
    [NOTICE_SHRINK_DECISION] = {on_shrink_decision, PARK},
    [NOTICE_KEY_WANTED] = {on_key_wanted, SAY_LEFT},
    [NOTICE_KEY] = {on_key, DROP},
    [NOTICE_KEY_REVOKED] = {on_key_revoked, SAY_LEFT},
    [NOTICE_KEY_RELEASED] = {on_key_released, DROP},
    [NOTICE_DEVICE_FREED] = {on_device_freed, NEEDS_NONE},
};

typedef struct parked {
    list_t in_context;
    uint64_t comm_id;
    double since;
    control_event_t *event;
} parked_t;

static void discard(control_event_t *event)
{
    if (event->fd >= 0)
        close(event->fd);
    free(event);
}

static weft_comm_t *find_comm(const context_t *context, uint64_t id)
{
    LIST_EACH (node, &context->comms) {
        weft_comm_t *comm = LIST_OWNER(node, weft_comm_t, in_context);
        if (comm->id == id)
            return comm;
    }
    return NULL;
}

static const tombstone_t *find_tombstone(const context_t *context, uint64_t id)
{
    for (size_t i = 0; i < CONTEXT_TOMBSTONES && i < context->tombstone_count; i++)
        if (context->tombstones[i].id == id)
            return &context->tombstones[i];
    return NULL;
}

/* Says whether it has kept the event. */
static bool handle_absent(context_t *context, control_event_t *event, notice_kind_t kind,
                          uint64_t id)
{
    const tombstone_t *tombstone = find_tombstone(context, id);
    bool not_made_yet = !tombstone && (kinds[kind].absence == PARK || kind == NOTICE_WATCH);
    if (not_made_yet) {
        parked_t *parked = malloc(sizeof(*parked));
        if (parked) {
            *parked = (parked_t){.comm_id = id, .since = clock_now(), .event = event};
            list_append(&context->parked, &parked->in_context);
        }
        return parked;
    }
    if (kinds[kind].absence == SAY_LEFT || kind == NOTICE_SHRINK_JOIN || kind == NOTICE_SHRINK_ASK)
        departure_send(
            context, event->peer, id,
            &(answer_t){.completed = tombstone ? tombstone->completed : COMPLETED_UNKNOWN,
                        .waits_for = -1});
    return false;
}

static void handle_message(context_t *context, control_event_t *event)
{
    arrival_t arrival = {context, NULL, event->peer, {event->data, event->bytes}, event->fd};
    notice_kind_t kind = wire_get_index(&arrival.in, NOTICE_KINDS);
    uint64_t id = wire_get_u64(&arrival.in);
    if (!arrival.in.bad && kinds[kind].absence != NEEDS_NONE) {
        arrival.comm = find_comm(context, id);
        if (!arrival.comm) {
            if (!handle_absent(context, event, kind, id))
                discard(event);
            return;
        }
        arrival.rank = members_find(&arrival.comm->group, event->peer);
    }
    if (!arrival.in.bad && arrival.rank >= 0)
        kinds[kind].handle(&arrival);
    if (arrival.in.bad)
        job_log(&context->job.view, WEFT_LOG_WARN,
                "ignored a malformed control message from job rank %d", event->peer);
    discard(event);
}

static void handle_end(context_t *context, control_event_t *event)
{
    LIST_EACH (node, &context->comms) {
        weft_comm_t *comm = LIST_OWNER(node, weft_comm_t, in_context);
        int rank = members_find(&comm->group, event->peer);
        if (event->kind == CONTROL_FAULT && (rank >= 0 || event->peer < 0))
            verdict_raise(comm, WEFT_ERR_SYSTEM, "%s could not keep in touch with the others: %s",
                          rank_label(comm, comm->group.rank).text, (const char *)event->data);
        else if (rank >= 0)
            departure_of_process(comm, rank, event);
    }
    if (event->kind == CONTROL_FAULT) {
        discard(event);
        return;
    }
    event->next = context->ended_peers;
    context->ended_peers = event;
}

void notices_handle(context_t *context)
{
    for (control_event_t *event = control_take(context->control), *next; event; event = next) {
        next = event->next;
        if (event->kind == CONTROL_MESSAGE)
            handle_message(context, event);
        else
            handle_end(context, event);
    }
}

static control_event_t *unpark(parked_t *parked)
{
    control_event_t *event = parked->event;
    list_remove(&parked->in_context);
    free(parked);
    return event;
}

void notices_replay(weft_comm_t *comm)
{
    context_t *context = comm->context;
    LIST_EACH (node, &context->parked) {
        parked_t *parked = LIST_OWNER(node, parked_t, in_context);
        if (parked->comm_id == comm->id)
            handle_message(context, unpark(parked));
    }
    for (const control_event_t *event = context->ended_peers; event; event = event->next) {
        int rank = members_find(&comm->group, event->peer);
        if (rank >= 0)
            departure_of_process(comm, rank, event);
    }
}

void notices_expire(context_t *context, double now)
{
    LIST_EACH (node, &context->parked) {
        parked_t *parked = LIST_OWNER(node, parked_t, in_context);
        if (now - parked->since > context->default_timeout)
            discard(unpark(parked));
    }
}

void notices_free(context_t *context)
{
    LIST_EACH (node, &context->parked)
        discard(unpark(LIST_OWNER(node, parked_t, in_context)));
    for (control_event_t *event = context->ended_peers, *next; event; event = next) {
        next = event->next;
        discard(event);
    }
}
