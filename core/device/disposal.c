/* Giving things back to a driver, which may then wait for the whole device. While a stream or a
 * kernel waits for this rank's progress that wait would never end, so they are put off. Any
 * other kernel may wait for the program, and that for weft, so a thread without the lock does those
 * that the program has not asked for. */
#include "background.h"
#include "device.h"

#include <stdlib.h>
#include <unistd.h>

#define AWAIT_MICROSECONDS 100
#define MAX_STALE_BYTES ((uint64_t)1 << 30)

typedef enum thing {
    THING_MEMORY,
    THING_PINNED,
    THING_PIN,
    THING_IMPORT
} thing_t;

typedef struct disposal {
    list_t in_devices;
    const weft_device_t *device;
    thing_t thing;
    void *base;
    uint64_t stale_bytes;
    bool done;
} disposal_t;

/* The process's, since its jobs share the devices. Each side raises its own count before it reads
 * the other's, so they never both go ahead. */
static atomic_size_t holds, givers;

void hold_begin(void)
{
    holds++;
}

void hold_end(void)
{
    holds--;
}

bool hold_is_on(void)
{
    return holds;
}

void hold_await(const uint32_t *needless)
{
    while (givers && !(needless && __atomic_load_n(needless, __ATOMIC_ACQUIRE)))
        usleep(AWAIT_MICROSECONDS);
}

/* With no memory for the note, the thing lasts until the process ends. */
static void put_off(context_t *context, const weft_device_t *device, thing_t thing, void *base,
                    uint64_t stale_bytes)
{
    disposal_t *disposal = malloc(sizeof(*disposal));
    if (!disposal)
        return;
    *disposal = (disposal_t){.device = device, .thing = thing, .base = base, stale_bytes};
    context->devices.stale_bytes += stale_bytes;
    list_append(&context->devices.disposals, &disposal->in_devices);
}

void disposal_of_memory(context_t *context, const weft_device_t *device, void *base, bool pinned)
{
    put_off(context, device, pinned ? THING_PINNED : THING_MEMORY, base, 0);
}

void device_discard_pin(context_t *context, const weft_device_t *device, void *block)
{
    put_off(context, device, THING_PIN, block, 0);
}

void disposal_of_import(context_t *context, const weft_device_t *device, void *base, uint64_t bytes)
{
    put_off(context, device, THING_IMPORT, base, bytes);
}

bool disposals_are_overdue(const context_t *context)
{
    return context->devices.stale_bytes > MAX_STALE_BYTES;
}

/* Needs no lock. */
static void give_back(list_t *disposals, bool despite_holds)
{
    givers++;
    LIST_EACH (node, disposals) {
        if (holds && !despite_holds)
            break;
        disposal_t *disposal = LIST_OWNER(node, disposal_t, in_devices);
        const weft_device_t *device = disposal->device;
        if (disposal->done)
            continue;
        if (disposal->thing == THING_IMPORT)
            device->calls->ipc_close(device, disposal->base);
        else if (disposal->thing == THING_PIN)
            device->calls->unpin(device, disposal->base);
        else
            device->calls->release(device, disposal->base, disposal->thing == THING_PINNED);
        disposal->done = true;
    }
    givers--;
}

static void *run_disposer(void *argument)
{
    devices_t *devices = argument;
    give_back(&devices->disposing, false);
    devices->disposer_busy = false;
    return NULL;
}

static void move_all(list_t *from, list_t *to)
{
    LIST_EACH (node, from) {
        list_remove(node);
        list_append(to, node);
    }
}

static void forget_done(context_t *context)
{
    LIST_EACH (node, &context->devices.disposals) {
        disposal_t *disposal = LIST_OWNER(node, disposal_t, in_devices);
        if (!disposal->done)
            continue;
        if (disposal->thing == THING_PIN)
            arena_release(context, disposal->base);
        context->devices.stale_bytes -= disposal->stale_bytes;
        list_remove(node);
        free(disposal);
    }
}

static void join_disposer(context_t *context)
{
    devices_t *devices = &context->devices;
    if (list_empty(&devices->disposing))
        return;
    pthread_join(devices->disposer, NULL);
    move_all(&devices->disposing, &devices->disposals);
}

void disposals_start(context_t *context)
{
    devices_t *devices = &context->devices;
    if (devices->disposer_busy)
        return;
    join_disposer(context);
    forget_done(context);
    if (holds || list_empty(&devices->disposals))
        return;
    move_all(&devices->disposals, &devices->disposing);
    devices->disposer_busy = true;
    if (!background_spawn(&devices->disposer, "weft-disposer", run_disposer, devices)) {
        devices->disposer_busy = false;
        move_all(&devices->disposing, &devices->disposals);
    }
}

static void dispose_here(context_t *context, bool despite_holds)
{
    join_disposer(context);
    give_back(&context->devices.disposals, despite_holds);
    forget_done(context);
}

bool disposals_run(context_t *context)
{
    const devices_t *devices = &context->devices;
    if (!holds)
        dispose_here(context, false);
    return list_empty(&devices->disposals) && list_empty(&devices->disposing);
}

void disposals_finish(context_t *context)
{
    dispose_here(context, true);
}
