/* Giving things back to a driver, which may then wait for the whole device. While a stream or a
 * kernel waits for this rank's progress that wait would never end, so they are put off. */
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

bool disposals_run(context_t *context)
{
    if (context->devices.holds)
        return false;
    LIST_EACH (node, &context->devices.disposals) {
        disposal_t *disposal = LIST_OWNER(node, disposal_t, in_devices);
        const weft_device_t *device = disposal->device;
        if (disposal->thing == THING_IMPORT) {
            device->calls->ipc_close(device, disposal->base);
        } else if (disposal->thing == THING_PIN) {
            device->calls->unpin(device, disposal->base);
            arena_release(context, disposal->base);
        } else {
            device->calls->release(device, disposal->base, disposal->thing == THING_PINNED);
        }
        list_remove(node);
        free(disposal);
    }
    return true;
}
