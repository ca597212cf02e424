/* Giving things back to a driver, which may then wait for the whole device. While a stream or a
 * kernel waits for this rank's progress that wait would never end, so they are put off. Any
 * other kernel may wait for the program, and that for weft, so a thread without the lock does those
 * that the program has not asked for. */
#include "comm/shared.h"
#include "device.h"

#include <stdlib.h>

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
} disposal_t;

/* With no memory for the note, the thing lasts until the process ends. */
static void put_off(context_t *context, const weft_device_t *device, thing_t thing, void *base)
{
    disposal_t *disposal = malloc(sizeof(*disposal));
    if (!disposal)
        return;
    *disposal = (disposal_t){.device = device, .thing = thing, .base = base};
    list_append(&context->devices.disposals, &disposal->in_devices);
}

void device_discard(const weft_job_t *job, const weft_device_t *device, void *base, bool pinned)
{
    put_off(context_of(job), device, pinned ? THING_PINNED : THING_MEMORY, base);
}

void device_discard_pin(context_t *context, const weft_device_t *device, void *block)
{
    put_off(context, device, THING_PIN, block);
}

void device_discard_import(context_t *context, const weft_device_t *device, void *base)
{
    put_off(context, device, THING_IMPORT, base);
}

/* Needs no lock. */
static void *give_back(void *argument)
{
    devices_t *devices = argument;
    LIST_EACH (node, &devices->disposing) {
        const disposal_t *disposal = LIST_OWNER(node, disposal_t, in_devices);
        const weft_device_t *device = disposal->device;
        if (disposal->thing == THING_IMPORT)
            device->calls->ipc_close(device, disposal->base);
        else if (disposal->thing == THING_PIN)
            device->calls->unpin(device, disposal->base);
        else
            device->calls->release(device, disposal->base, disposal->thing == THING_PINNED);
    }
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

static void forget_given(context_t *context)
{
    LIST_EACH (node, &context->devices.disposing) {
        disposal_t *disposal = LIST_OWNER(node, disposal_t, in_devices);
        if (disposal->thing == THING_PIN)
            arena_release(context, disposal->base);
        list_remove(node);
        free(disposal);
    }
}

void disposals_await(context_t *context)
{
    if (list_empty(&context->devices.disposing))
        return;
    pthread_join(context->devices.disposer, NULL);
    forget_given(context);
}

void disposals_start(context_t *context)
{
    devices_t *devices = &context->devices;
    if (devices->disposer_busy)
        return;
    disposals_await(context);
    if (devices->holds || list_empty(&devices->disposals))
        return;
    move_all(&devices->disposals, &devices->disposing);
    devices->disposer_busy = true;
    if (!background_spawn(&devices->disposer, "weft-disposer", give_back, devices)) {
        devices->disposer_busy = false;
        move_all(&devices->disposing, &devices->disposals);
    }
}

bool disposals_run(context_t *context)
{
    devices_t *devices = &context->devices;
    if (devices->holds)
        return false;
    disposals_await(context);
    move_all(&devices->disposals, &devices->disposing);
    give_back(devices);
    forget_given(context);
    return true;
}
