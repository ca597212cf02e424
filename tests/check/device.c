/* The cuda plugin. With stale-id, an allocation's id is its address. */
#include "flawed.h"

#include <weft/plugin/device.h>

static weft_device_vtable_t sound, flawed;

static weft_status_t describe_by_address(void *state, const void *address,
                                         weft_allocation_t *allocation)
{
    weft_status_t status = sound.describe(state, address, allocation);
    allocation->id = (uintptr_t)allocation->base;
    return status;
}

static weft_status_t device_at(void *state, int index, const weft_device_t **device)
{
    weft_status_t status = sound.device_at(state, index, device);
    if (status == WEFT_OK)
        ((weft_device_t *)*device)->calls = &flawed;
    return status;
}

weft_plugin_t flawed_device(const weft_host_t *host)
{
    weft_plugin_t plugin = *sound_plugin("weft-device-cuda.so", host);
    flawed = sound = *(const weft_device_vtable_t *)plugin.vtable;
    flawed.device_at = device_at;
    if (has_flaw("stale-id"))
        flawed.describe = describe_by_address;
    plugin.vtable = &flawed;
    return plugin;
}
