/* Prices an algorithm from the work that its plugin states and the ratings of the net plugins. The
 * constants are not measured at run time, because every rank must come to the same prices. */
#include <math.h>
#include <weft/plugin/tuner.h>

#define FLAG_SECONDS 0.1e-6       /* for a flag in shared memory to reach another core */
#define TURN_SECONDS 1e-6         /* for a waiting rank to be scheduled, look and yield */
#define DEVICE_STEP_SECONDS 10e-6 /* to start a copy or a kernel, and see it end */
#define MEMORY_BANDWIDTH 20e9
#define SENDER_SHARE 0.5 /* of the latency of a message */

#define CACHED_CHUNK (256 << 10) /* it, its operand and its result fit a core's own cache */
#define CHEAP_MESSAGE_CHUNK (1 << 20)
#define MOST_CHUNK (4 << 20)
#define BUSY_LATENCIES 4
#define CHEAP_MESSAGE_LATENCIES 32

typedef struct link {
    double latency, bandwidth;
} link_t;

static double transfer_seconds(link_t link, double bytes)
{
    return bytes > 0 && link.bandwidth > 0 ? bytes / link.bandwidth : 0;
}

/* A message's latency is part waiting and part work for its sender, so one that overlaps others
 * costs only the second. With no core to spare, the receiver's work is in the way as well. */
static double message_seconds(link_t link, double steps, double messages, double crowding)
{
    double work =
        crowding > 1 ? fmax(crowding * messages, steps) : SENDER_SHARE * fmax(messages, steps);
    return ((1 - SENDER_SHARE) * steps + work) * link.latency;
}

/* Ranks that share a core take turns. The wire does not care, but every step waits for a turn, and
 * all work of the processor is that much slower. */
static double seconds(const weft_group_t *group, const weft_coll_choice_t *choice)
{
    link_t local = {group->local_latency, group->local_bandwidth};
    link_t remote = {group->remote_latency, group->remote_bandwidth};
    double crowding = fmax(group->crowding, 1);
    double steps = choice->local_steps + choice->remote_steps + choice->sync_steps;
    double turns = crowding > 1 ? steps * crowding * TURN_SECONDS : 0;
    double copying =
        transfer_seconds(local, choice->local_bytes) + choice->memory_bytes / MEMORY_BANDWIDTH;
    return message_seconds(local, choice->local_steps, choice->local_messages, crowding) +
           message_seconds(remote, choice->remote_steps, choice->remote_messages, crowding) +
           choice->sync_steps * FLAG_SECONDS + turns + crowding * copying +
           transfer_seconds(remote, choice->remote_bytes);
}

/* Long enough to keep the slowest link busy for several latencies, and otherwise cache-sized.
 * Within a host a message's latency is all work, which nothing hides, so chunks are longer still
 * unless a root's must fill a pipeline. */
static size_t chunk_bytes(const weft_group_t *group, const weft_coll_shape_t *shape,
                          const weft_coll_choice_t *choice)
{
    if (choice->local_steps + choice->remote_steps == 0)
        return 0;
    double in_flight = choice->remote_steps > 0 ? group->remote_latency * group->remote_bandwidth
                                                : group->local_latency * group->local_bandwidth;
    double wanted = BUSY_LATENCIES * in_flight;
    if (choice->remote_steps == 0 && (shape->root < 0 || group->ranks == 2))
        wanted = fmax(wanted, fmin(CHEAP_MESSAGE_LATENCIES * in_flight, CHEAP_MESSAGE_CHUNK));
    size_t chunk = CACHED_CHUNK;
    while (chunk < MOST_CHUNK && (double)chunk < wanted)
        chunk *= 2;
    return chunk;
}

static void price(void *tuner, const weft_group_t *group, const weft_coll_shape_t *shape,
                  weft_coll_choice_t *const *choices, size_t count)
{
    (void)tuner;
    for (size_t i = 0; i < count; i++) {
        choices[i]->seconds = seconds(group, choices[i]);
        if (shape->device)
            choices[i]->seconds +=
                (choices[i]->local_steps + choices[i]->remote_steps) * DEVICE_STEP_SECONDS;
        else
            choices[i]->chunk_bytes = chunk_bytes(group, shape, choices[i]);
    }
}

static weft_status_t probe(const weft_host_t *host, const weft_job_t *job, weft_probe_t *result)
{
    (void)host;
    (void)job;
    result->score = 1;
    return WEFT_OK;
}

const weft_plugin_t *const *weft_plugin_entry(const weft_host_t *host)
{
    static const weft_tuner_vtable_t vtable = {.size = sizeof vtable, .price = price};
    static const weft_plugin_t model = {
        .size = sizeof model,
        .abi_major = WEFT_ABI_MAJOR,
        .kind = WEFT_KIND_TUNER,
        .name = "model",
        .summary = "Prices algorithms with a model of latency, bandwidth and crowded cores",
        .probe = probe,
        .vtable = &vtable};
    static const weft_plugin_t *const plugins[] = {&model, NULL};
    (void)host;
    return plugins;
}
