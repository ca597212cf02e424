/* A collective plugin with one algorithm for one kind of call: an all-reduce that sums float32 on
 * rank 0, as a switch might. Other plugins serve every other call.
 *
 * A piece at a time, rank 0 hears from each rank in turn and then answers each in turn. It adds in
 * rank order, so the algorithm also serves a group that is `reproducible`. */
#include <stdlib.h>
#include <string.h>
#include <weft/plugin/coll.h>

#define PIECE_BYTES 65536

typedef struct hub {
    const weft_coll_host_t *core;
    const weft_group_t *group;
    const weft_coll_call_t *call;
    size_t offset; /* of the current piece */
    int step;      /* this rank's next or pending message of that piece */
    bool pending;
    weft_coll_message_t message;
    float incoming[PIECE_BYTES / sizeof(float)];
} hub_t;

static weft_status_t create(const weft_host_t *host, const weft_job_t *job,
                            const weft_group_t *group, void **result)
{
    (void)job;
    hub_t *hub = calloc(1, sizeof(*hub));
    if (!hub)
        return host->fail(WEFT_ERR_NO_MEMORY, "hub has no memory for its state");
    hub->core = host->coll;
    hub->group = group;
    *result = hub;
    return WEFT_OK;
}

static bool estimate(void *state, const weft_coll_shape_t *shape, weft_coll_choice_t *choice)
{
    const weft_group_t *group = ((hub_t *)state)->group;
    if (shape->collective != WEFT_COLL_ALLREDUCE || shape->type != WEFT_FLOAT32 ||
        shape->op != WEFT_SUM)
        return false;

    size_t bytes = shape->count * sizeof(float);
    size_t pieces = bytes ? (bytes - 1) / PIECE_BYTES + 1 : 1;
    for (int peer = 1; peer < group->ranks; peer++) {
        bool local = group->host_of[peer] == group->host_of[0];
        *(local ? &choice->local_steps : &choice->remote_steps) += 2 * (double)pieces;
        *(local ? &choice->local_messages : &choice->remote_messages) += (double)pieces;
        *(local ? &choice->local_bytes : &choice->remote_bytes) += 2 * (double)bytes;
    }
    choice->memory_bytes = (double)bytes * group->ranks;
    return true;
}

/* The caller's buffers need not be aligned. */
static void add(char *sums, const float *terms, size_t bytes)
{
    for (size_t i = 0; i < bytes / sizeof(float); i++) {
        float sum;
        memcpy(&sum, sums + i * sizeof(sum), sizeof(sum));
        sum += terms[i];
        memcpy(sums + i * sizeof(sum), &sum, sizeof(sum));
    }
}

/* Carries on with one piece, and returns whether it is finished. */
static bool exchange(hub_t *hub, char *piece, size_t bytes, bool *moved)
{
    bool is_first = hub->group->rank == 0;
    int peers = is_first ? hub->group->ranks - 1 : 1;
    for (; hub->step < 2 * peers; hub->step++) {
        bool inwards = hub->step < peers, adds = is_first && inwards;
        if (!hub->pending) {
            hub->message = (weft_coll_message_t){.size = sizeof(hub->message),
                                                 .peer = is_first ? hub->step % peers + 1 : 0,
                                                 .buffer = adds ? (char *)hub->incoming : piece,
                                                 .bytes = bytes};
            (is_first == inwards ? hub->core->recv : hub->core->send)(hub->group, &hub->message);
            hub->pending = *moved = true;
        }
        if (!hub->message.done)
            return false;
        if (adds)
            add(piece, hub->incoming, bytes);
        hub->pending = false;
        *moved = true;
    }
    hub->step = 0;
    return true;
}

/* A call with no elements has one empty piece, so that the core can compare the ranks' calls. */
static weft_status_t progress(void *state, bool *moved)
{
    hub_t *hub = state;
    const weft_coll_call_t *call = hub->call;
    size_t left = call->shape->count * sizeof(float) - hub->offset;
    size_t bytes = left < PIECE_BYTES ? left : PIECE_BYTES;
    char *piece = bytes ? (char *)call->recv + hub->offset : (char *)hub->incoming;
    if (bytes && !call->in_place && hub->step == 0 && !hub->pending)
        memcpy(piece, (const char *)call->send + hub->offset, bytes);
    if (!exchange(hub, piece, bytes, moved))
        return WEFT_PENDING;
    hub->offset += bytes;
    *moved = true;
    return bytes == left ? WEFT_OK : WEFT_PENDING;
}

static weft_status_t start(void *state, const weft_coll_call_t *call,
                           const weft_coll_choice_t *choice)
{
    (void)choice; /* with several algorithms, choice->algorithm says which */
    hub_t *hub = state;
    hub->call = call;
    hub->offset = 0;
    bool moved = false;
    return progress(hub, &moved);
}

static weft_status_t probe(const weft_host_t *host, const weft_job_t *job, weft_probe_t *result)
{
    (void)host, (void)job;
    result->score = 1; /* prices decide; this only loses ties */
    return WEFT_OK;
}

const weft_plugin_t *const *weft_plugin_entry(const weft_host_t *host)
{
    (void)host;
    static const char *const algorithms[] = {"serial", NULL};
    static const weft_coll_vtable_t vtable = {
        .size = sizeof(vtable),
        .algorithms = algorithms,
        .create = create,
        .destroy = free,
        .estimate = estimate,
        .start = start,
        .progress = progress,
    };
    static const weft_plugin_t plugin = {
        .size = sizeof(plugin),
        .abi_major = WEFT_ABI_MAJOR,
        .kind = WEFT_KIND_COLL,
        .name = "hub",
        .summary = "sums float32 on rank 0",
        .probe = probe,
        .vtable = &vtable,
    };
    static const weft_plugin_t *const all[] = {&plugin, NULL};
    return all;
}
